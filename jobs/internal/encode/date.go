package encode

import (
	"math"
	"slices"
	"strings"
	"time"

	"github.com/fiedlerdb/fiedler/internal/feature"
	"github.com/fiedlerdb/fiedler/internal/literal"
	"github.com/fiedlerdb/fiedler/internal/table"
	"github.com/fiedlerdb/fiedler/spectral"
)

func init() {
	register(feature.Date, date{}, Traits{Form: Quantity, Kinds: []table.Kind{table.Time, table.Text}, Dated: true})
}

const day = 24 * 60 * 60

// date is seconds since 1970, or since midnight for a time of day.
type date struct{ number }

func (date) claims(d *Draft, _ *Sample, _ spectral.Distance) bool { return d.Source.Kind == table.Time }

// fit takes a text for a time of day if nearly all of its values are.
func (date) fit(d *Draft, s *Sample, _ spectral.Distance) {
	if d.Source.Clock() || d.Source.Kind == table.Text && d.share(s, func(i int) bool {
		moment, ok := literal.Time(strings.TrimSpace(string(d.Values.Blobs.At(i))))
		return ok && !moment.HasDate
	}) > nearlyAll {
		d.Period = day
	}
}

// read keeps only the time of day of a timestamp that is given for one.
func (date) read(c *Column, v *table.Values, rows int, reject rejecter) Cells {
	cells := readNumbers(c, v, rows, reject, c.parseTime, "is not "+c.timeExample())
	if c.Clock() && slices.ContainsFunc(cells.Numbers, func(x float64) bool { return x < 0 || x > day }) {
		cells.Numbers = slices.Clone(cells.Numbers)
		for i, x := range cells.Numbers {
			cells.Numbers[i] = x - day*math.Floor(x/day)
		}
	}
	return cells
}

// Clock reports whether the column holds times of day.
func (c *Column) Clock() bool { return c.Source.Clock() || c.Period == day }

// parseTime refuses a lone date for a time of day, and a lone time of day for a
// timestamp. A time of day is taken as the clock showed it, whatever its zone.
func (c *Column) parseTime(text string) (seconds float64, ok bool) {
	m, ok := literal.Time(text)
	if c.Clock() {
		m.Time, ok = literal.Wall(m.Time), ok && m.HasClock
	} else if c.Source.Kind == table.Time {
		ok = ok && m.HasDate
	}
	return float64(m.Unix()) + float64(m.Nanosecond())/1e9, ok
}

func (c *Column) timeExample() string {
	if c.Clock() {
		return "a time of day like 09:30"
	}
	return "a date like 2024-01-31"
}

// format leaves out the time of day of dates that spread over more than a few days.
func (date) format(c *Column, x float64, m int) string {
	if c.Deviation[m] > 3*day {
		x -= math.Mod(x, day)
	}
	return formatTime(x, c.Clock())
}

func formatTime(seconds float64, clock bool) string {
	t := time.Unix(int64(seconds), 0).UTC()
	if clock {
		return t.Format(time.TimeOnly)
	}
	return strings.TrimSuffix(t.Format(time.DateTime), " 00:00:00")
}
