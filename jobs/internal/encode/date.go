package encode

import (
	"math"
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

func (date) read(c *Column, v *table.Values, rows int, reject rejecter) Cells {
	return readNumbers(c, v, rows, reject, parseTime, "is not a date like 2024-01-31")
}

// format leaves out the time of day of dates that spread over more than a few days.
func (date) format(c *Column, x float64, m int) string {
	if c.Deviation[m] > 3*day {
		x -= math.Mod(x, day)
	}
	return formatTime(x, c.Clock())
}

// Clock reports whether the column holds times of day.
func (c *Column) Clock() bool {
	return strings.HasPrefix(c.Source.Type, "time") && !strings.HasPrefix(c.Source.Type, "timestamp")
}

func parseTime(text string) (float64, bool) {
	moment, ok := literal.Time(text)
	return seconds(moment.Time), ok
}

func seconds(t time.Time) float64 { return float64(t.Unix()) + float64(t.Nanosecond())/1e9 }

func formatTime(seconds float64, clock bool) string {
	t := time.Unix(int64(seconds), 0).UTC()
	if clock {
		return t.Format(time.TimeOnly)
	}
	return strings.TrimSuffix(t.Format(time.DateTime), " 00:00:00")
}
