package profile

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/fiedlerdb/fiedler/internal/seq"
	"github.com/fiedlerdb/fiedler/internal/table"
)

// expression spells the element in SQL. It is empty where SQL would have to
// parse or convert the values, which could fail.
func (e element) expression() string {
	source := e.column.Source
	switch {
	case source.Kind == table.Vector && !strings.HasPrefix(source.Type, "boolean"):
		return fmt.Sprintf("%s[%d]", source.Expression(), e.m+1)
	case e.Numbers == nil && !strings.HasSuffix(source.Type, "]"),
		source.Kind == table.Time && e.column.Traits().Dated,
		source.Kind == table.Integer, source.Kind == table.Number:
		return source.Expression()
	}
	return ""
}

func (t term) String() string {
	if t.Numbers != nil {
		if t.above {
			return t.sql + " > " + t.threshold()
		}
		return t.sql + " <= " + t.threshold()
	}
	literals := seq.Map(slices.Sorted(slices.Values(seq.Pick(t.names, t.levels))), t.literal)
	if len(literals) == 1 {
		return t.sql + " = " + literals[0]
	}
	return t.sql + " IN (" + strings.Join(literals, ", ") + ")"
}

// threshold is the roundest value near the middle of the gap that is at least lo and below hi.
func (t term) threshold() string {
	middle, quarter := t.lo/2+t.hi/2, t.hi/4-t.lo/4
	if t.column.Traits().Dated {
		seconds := t.lo
		for _, unit := range []time.Duration{time.Second, time.Hour, 24 * time.Hour} {
			if round := math.Floor(middle/unit.Seconds()) * unit.Seconds(); round >= t.lo {
				seconds = round
			}
		}
		moment := time.UnixMicro(int64(math.Round(seconds * 1e6))).UTC()
		if t.Clock {
			return t.literal(moment.Format("15:04:05.999999"))
		}
		return t.literal(strings.TrimSuffix(moment.Format("2006-01-02 15:04:05.999999"), " 00:00:00"))
	}
	x := t.lo
	if whole := t.lo == math.Floor(t.lo) && t.hi-t.lo == 1; !whole {
		for digits := 1; digits < 18; digits++ {
			if round := significant(middle, digits); math.Abs(round-middle) <= quarter && round < t.hi {
				x = round
				break
			}
		}
	}
	if size := math.Abs(x); size != 0 && size < 1e-6 || size > 1e15 {
		return strconv.FormatFloat(x, 'g', -1, 64)
	}
	return strconv.FormatFloat(x, 'f', -1, 64)
}

// literal quotes a value so that it means the same whatever the reader's settings are.
func (t term) literal(text string) string {
	if source := t.column.Source.Type; strings.HasPrefix(source, "timestamp") && strings.HasSuffix(source, "with time zone") {
		text += " UTC"
	}
	quoted := "'" + strings.ReplaceAll(text, "'", "''") + "'"
	if strings.Contains(text, `\`) {
		return "E" + strings.ReplaceAll(quoted, `\`, `\\`)
	}
	return quoted
}
