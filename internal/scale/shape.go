package scale

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
)

// shape is the distribution of one column.
type shape struct {
	values  []float64 // Ascending.
	weights []float64 // Nil when all are equal.
}

// newShape takes evenly spaced rows, about limit at most.
func newShape(values, copies []float64, limit int) shape {
	var s shape
	weighted := len(copies) > 0 && floats.Max(copies) > floats.Min(copies)
	for i := 0; i < len(values); i += max(1, len(values)/max(1, limit)) {
		if x := values[i]; x-x == 0 {
			s.values = append(s.values, x)
			if weighted {
				s.weights = append(s.weights, copies[i])
			}
		}
	}
	stat.SortWeighted(s.values, s.weights)
	if limit < len(values) && (len(s.values) == 0 || s.values[0] == s.values[len(s.values)-1]) {
		return newShape(values, copies, len(values)) // It may vary in the rows that were skipped.
	}
	return s
}

func (s shape) quantile(p float64) float64 {
	if s.weights == nil {
		return s.values[int(p*float64(len(s.values)-1)+0.5)]
	}
	return stat.Quantile(p, stat.Empirical, s.values, s.weights)
}

func (s shape) standard() Column {
	center, spread := s.moments()
	if spread == 0 {
		spread = 1
	}
	return Column{Center: center, Spread: spread}
}

// moments gives the mean and standard deviation, even of values whose squares overflow.
func (s shape) moments() (mean, deviation float64) {
	if len(s.values) == 0 {
		return 0, 0
	}
	lo, hi := s.values[0], s.values[len(s.values)-1]
	if lo == hi {
		return lo, 0
	}
	unit := max(-lo, hi)
	scaled := s.mapped(func(x float64) float64 { return x / unit })
	mean, deviation = stat.PopMeanStdDev(scaled.values, scaled.weights)
	return mean * unit, deviation * unit
}

func (s shape) mapped(increasing func(x float64) float64) shape {
	values := make([]float64, len(s.values))
	for i, x := range s.values {
		values[i] = increasing(x)
	}
	return shape{values, s.weights}
}

// from leaves out the values before place i.
func (s shape) from(i int) shape {
	if s.values = s.values[i:]; s.weights != nil {
		s.weights = s.weights[i:]
	}
	return s
}

// clipped pulls stray values in, so that they do not set the spread: those
// further beyond the outer percentiles than these are apart.
func (s shape) clipped() shape {
	n := len(s.values)
	if n < 5 || !clipping.On() {
		return s
	}
	lo, hi := max(s.quantile(0.01), s.values[1]), min(s.quantile(0.99), s.values[n-2])
	if lo >= hi {
		return s
	}
	return s.mapped(func(x float64) float64 { return min(max(x, 2*lo-hi), 2*hi-lo) })
}

// step is the typical size of a difference between two values. For a column
// that is mostly one value, it is how far the other values are from that one.
func (s shape) step() float64 {
	if len(s.values) == 0 {
		return 0
	}
	s = s.clipped()
	_, deviation := s.moments()
	median := s.quantile(0.5)
	var usual, total float64
	for i, x := range s.values {
		weight := 1.0
		if s.weights != nil {
			weight = s.weights[i]
		}
		total += weight
		if x == median {
			usual += weight
		}
	}
	if share := usual / total; share > 0.5 && share < 1 && sparse.On() {
		return deviation / (2 * math.Sqrt(share*(1-share)))
	}
	return deviation
}

// robust standardises by step, so that neither a stray value nor a nearly
// constant column makes outliers of ordinary rows.
func (s shape) robust(knee float64) Column {
	if knee != 0 {
		s = s.mapped(Column{Knee: knee, Spread: 1}.Apply)
	}
	scale := s.clipped().standard()
	scale.Knee = knee
	if step := s.step(); step > 0 {
		scale.Spread = step
	}
	return scale
}

// knee is where to start compressing a heavy tail, or 0 when there is none.
func (s shape) knee() float64 {
	const tightShare = 40 // Values so many times smaller than the largest may be one tight group.
	var sizes shape
	var positive int
	resolution := math.Inf(1)
	for i, x := range s.values {
		if i > 0 && x > s.values[i-1] {
			resolution = min(resolution, x-s.values[i-1])
		}
		if x > 0 {
			positive++
		}
		if x != 0 {
			sizes.values = append(sizes.values, math.Abs(x))
			if s.weights != nil {
				sizes.weights = append(sizes.weights, s.weights[i])
			}
		}
	}
	n := len(sizes.values)
	if n < 30 || !compressing.On() {
		return 0
	}
	if positive < n {
		stat.SortWeighted(sizes.values, sizes.weights)
	}
	// Amounts have one sign and are compressed from near their bottom. Values
	// around zero must show a far longer tail, and keep their middle as it is.
	reach, knee := 5.0, sizes.quantile(0.1)
	if min(positive, n-positive) > n/10 {
		reach, knee = 20, sizes.quantile(0.5)
	}
	top := min(sizes.quantile(0.99), sizes.values[n-3])
	if top < reach*sizes.quantile(0.5) || stat.Skew(sizes.clipped().values, sizes.weights) < 1 {
		return 0
	}
	// A group that is tight around 0 lowers the median, but gives the other values no tail.
	loose, _ := slices.BinarySearch(sizes.values, top/tightShare)
	if tightGroup.On() && top < min(reach, 10)*sizes.from(loose).quantile(0.5) {
		return 0
	}
	return max(knee, 3*resolution) // Small counts must not drift apart.
}
