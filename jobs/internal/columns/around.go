package columns

import (
	"slices"

	"github.com/fiedlerdb/fiedler/internal/ablation"
	"github.com/fiedlerdb/fiedler/internal/feature"
	"github.com/fiedlerdb/fiedler/jobs/internal/encode"
)

var wrapping = ablation.New("columns: hours and places wrap around")

// findPeriods gives a period to the numbers that wrap around: an hour of the day,
// and a longitude that has a latitude. A time of day has one from its type.
func (s *Selection) findPeriods(chosen []*encode.Draft, sample *encode.Sample) {
	within := func(c *encode.Draft, least, greatest float64) bool {
		return c.Type == feature.Number && !slices.ContainsFunc(c.Cells.Numbers, func(x float64) bool { return x < least || x > greatest })
	}
	for _, c := range chosen {
		name := c.Source.Name
		switch place, isLongitude := feature.Without(name, feature.LongitudeWords); {
		case s.request.Types[name] != "" || !wrapping.On():
			continue
		case feature.NamesHour(name) && within(c, 0, 24) && !within(c, 2, 24) && !within(c, 0, 21):
			c.Period = 24
		case isLongitude && within(c, -180, 360):
			i := only(chosen, func(other *encode.Draft) bool {
				rest, isLatitude := feature.Without(other.Source.Name, feature.LatitudeWords)
				return isLatitude && rest == place && within(other, -90, 90)
			})
			if i < 0 {
				continue
			}
			c.Period, c.Signed = 360, within(c, -180, 180)
			if latitude := chosen[i].Source.Name; s.request.Weights[latitude] == s.request.Weights[name] {
				c.Latitude = latitude
			}
		default:
			continue
		}
		c.Measure(sample)
	}
}
