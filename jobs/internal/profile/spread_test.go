package profile

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
)

func TestSpreadCountsRowsByWeight(t *testing.T) {
	s := &Sample{Weights: []float64{1, 50, 6, 2, 1}}
	d := s.Spread([]float64{9, math.NaN(), -3, 0, 2})
	if got := d.Range(); got != (Range{-3, -3, 2}) {
		t.Errorf("range %v", got)
	}
	if got := d.Sizes(); !slices.Equal(got.values, []float64{2, 3, 9}) || !slices.Equal(got.weights, []float64{1, 6, 1}) {
		t.Errorf("sizes %v", got)
	}
	if got := d.ranks(5); !floats.EqualApprox(got, []float64{0.95, 0.5, 0.3, 0.7, 0.85}, 1e-12) {
		t.Errorf("ranks %v", got)
	}
	if got := d.Distance(d.By([]int32{1, 1, 2, 1, 1})[1]); math.Abs(got-0.6) > 1e-12 {
		t.Errorf("distance %v", got)
	}
}
