package weigh

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/fiedlerdb/fiedler/internal/scale"
	"github.com/fiedlerdb/fiedler/jobs/internal/encode"
	"github.com/fiedlerdb/fiedler/spectral"
)

// blockColumns is how many columns a vector counts as, at most, beside others.
const blockColumns = 4

// setScales sets the scales of numbers and the factors of vectors. It returns the
// standard deviation of an ordinary column after that.
func setScales(columns []*encode.Draft, sample *encode.Sample, how spectral.Scale) (unit float64) {
	var numbers, blocks []*encode.Draft
	var values [][]float64
	for _, c := range columns {
		if c.Form() == encode.Quantity {
			numbers, values = append(numbers, c), append(values, c.Cells.Numbers)
		} else {
			blocks = append(blocks, c)
		}
	}
	if len(numbers) > 0 {
		if how == spectral.ScaleAuto && slices.ContainsFunc(numbers, func(c *encode.Draft) bool { return c.Period > 0 }) {
			how = scale.Mixed
		}
		scales, standardized := scale.Choose(values, sample.Copies, string(how))
		for i, c := range numbers {
			switch c.Scale = scales[i]; {
			case c.Scale.Knee != 0:
				c.Note = "heavy tail compressed"
			case standardized:
				c.Note = "standardised"
			}
		}
		for _, c := range numbers {
			if c.Period > 0 {
				goAround(c, numbers)
			}
		}
		for i, c := range numbers {
			drawn := slices.DeleteFunc(sample.Drawn(values[i]), math.IsNaN)
			for j, x := range drawn {
				drawn[j] = c.Scale.Apply(x)
			}
			if c.Period > 0 {
				unit += math.Pow(c.Spread()/c.Scale.Spread, 2) / float64(len(numbers))
			} else if len(drawn) > 0 {
				unit += stat.PopVariance(drawn, nil) / float64(len(numbers))
			}
		}
	}
	unit = math.Sqrt(unit)
	for _, c := range blocks {
		spread := 1.0 // Of a set: two members differ.
		if c.Form() != encode.Members {
			spread = floats.Norm(c.Deviation, 2) / math.Sqrt(float64(min(max(1, c.Length), blockColumns)))
		}
		if unit == 0 {
			unit = spread
		} else if spread > 0 {
			c.Factor = unit / spread
		}
	}
	if math.IsInf(unit, 0) || math.IsNaN(unit) {
		return 1
	}
	return cmp.Or(unit, 1)
}

// goAround puts a quantity that wraps around on a circle or, if its latitude is among
// the numbers, both on a sphere, where a mile counts the same in every direction.
func goAround(c *encode.Draft, numbers []*encode.Draft) {
	together, deviation := []*encode.Draft{c}, c.Spread()
	c.GoAround()
	if i := slices.IndexFunc(numbers, func(other *encode.Draft) bool { return other.Source.Name == c.Latitude }); i >= 0 && c.Latitude != "" {
		latitude := numbers[i]
		c.GoAroundWith(&latitude.Column)
		together = append(together, latitude)
		deviation = math.Hypot(latitude.Deviation[0], deviation*math.Cos(latitude.Mean[0]*math.Pi/180)) / math.Sqrt2
	}
	for _, c := range together {
		c.Scale, c.Note = scale.Column{Spread: cmp.Or(deviation, 1)}, "compared around"
	}
}
