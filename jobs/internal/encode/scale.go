package encode

import (
	"cmp"
	"context"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/fiedlerdb/fiedler/internal/feature"
	"github.com/fiedlerdb/fiedler/internal/scale"
	"github.com/fiedlerdb/fiedler/spectral"
)

// blockColumns is how many columns a vector counts as, at most, beside others.
const blockColumns = 4

// weigh brings the columns to comparable units and gives each its weight.
func (s *Selection) weigh(ctx context.Context, chosen []*candidate, sample *Sample) (classes *Classes, err error) {
	weights := s.request.Weights
	continuous, discrete := s.split(chosen, sample)
	continuous, dates := s.splitDates(continuous, discrete, sample)
	if s.request.Scale != spectral.ScaleNone {
		unit := setScales(continuous, sample, s.request.Scale)
		if len(discrete)+len(dates) > 0 {
			w := weigher{request: s.request, sample: sample, all: chosen, unit: unit}
			if classes, err = w.weigh(ctx, continuous, discrete, dates); err != nil {
				return nil, err
			}
		}
	}
	for _, c := range chosen {
		if w, given := weights[c.Source.Name]; given {
			c.Weight, c.Factor = w, c.Factor*w
		}
	}
	if s.request.Scale == spectral.ScaleAuto {
		blur(continuous, sample)
	}
	return classes, nil
}

// setScales sets the scales of numbers and the factors of vectors. It returns the
// standard deviation of an ordinary column after that.
func setScales(columns []*candidate, sample *Sample, how spectral.Scale) (unit float64) {
	var numbers, blocks []*candidate
	var values [][]float64
	for _, c := range columns {
		if c.scalar() {
			numbers, values = append(numbers, c), append(values, c.cells.numbers)
		} else {
			blocks = append(blocks, c)
		}
	}
	if len(numbers) > 0 {
		scales, standardized := scale.Choose(values, sample.Copies, string(how))
		for i, c := range numbers {
			switch c.Scale = scales[i]; {
			case c.Scale.Knee != 0:
				c.Note = "heavy tail compressed"
			case standardized:
				c.Note = "standardised"
			}
			drawn := present(sample.drawn(values[i]))
			for j, x := range drawn {
				drawn[j] = c.Scale.Apply(x)
			}
			if len(drawn) > 0 {
				unit += stat.PopVariance(drawn, nil) / float64(len(numbers))
			}
		}
	}
	unit = math.Sqrt(unit)
	for _, c := range blocks {
		spread := 1.0 // Of a set: two members differ.
		if c.Type != feature.Set {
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
