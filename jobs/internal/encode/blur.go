package encode

import (
	"math"
	"slices"
)

// blur finds the numbers that are rounded so coarsely that the neighbour graph
// would fall into one slice for each value, as ages do beside incomes in a large
// table. Their values are spread over the step that they were rounded to.
func blur(columns []*candidate, sample *Sample) {
	steps := make([]float64, len(columns)) // As prepared; zero if not rounded.
	for i, c := range columns {
		if c.rounding > 0 {
			middle := c.Edges[len(c.Edges)/2]
			steps[i] = (c.Scale.Apply(middle+c.rounding) - c.Scale.Apply(middle)) * c.Factor
		}
	}
	// On an even grid, every direction is as near as the others.
	if len(columns) < 2 || sample.Batch.Rows < enoughRows || slices.Max(steps) <= 2*slices.Min(steps) {
		return
	}
	points := sketch(columns, sample)
	fillWithMeans(points)
	least := max(reach(points, sample.Batch.Rows)/2, 2*slices.Min(steps))
	for i, c := range columns {
		if steps[i] > least {
			c.Blur = c.rounding
		}
	}
}

// rounding returns the usual gap between the common values of a sorted column,
// if they make up most of it, and otherwise 0.
func rounding(sorted []float64) float64 {
	var common []float64
	covered := 0
	for lo, hi := 0, 0; lo < len(sorted); lo = hi {
		for hi < len(sorted) && sorted[hi] == sorted[lo] {
			hi++
		}
		if hi-lo >= max(5, len(sorted)/400) {
			common, covered = append(common, sorted[lo]), covered+hi-lo
		}
	}
	if len(common) < 4 || 3*covered < 2*len(sorted) {
		return 0
	}
	return usualGap(common)
}

// usualGap is the median distance from one distinct value of sorted to the next.
func usualGap(sorted []float64) float64 {
	var gaps []float64
	for i := 1; i < len(sorted); i++ {
		if gap := sorted[i] - sorted[i-1]; gap > 0 {
			gaps = append(gaps, gap)
		}
	}
	if slices.Sort(gaps); len(gaps) == 0 {
		return 0
	}
	return gaps[(len(gaps)-1)/2]
}

// offset is where in its step the value of row i in column j goes, from -½ to ½.
// It depends only on the row's numbers, so equal rows stay equal.
func (r *Rows) offset(i, j int) float64 {
	const golden = 0x9e3779b97f4a7c15
	h := uint64(j+1) * golden
	for c := range r.cells {
		if in := &r.cells[c]; r.plan.Columns[c].Width > 0 && in.has(i) {
			h = (h ^ uint64(math.Float32bits(in.first(i)))) * golden
			h ^= h >> 29
		}
	}
	return float64((h*golden)>>11)/(1<<53) - 0.5
}

// first is the number in row i, or the first of them. As a float32 it is the
// same whether it came as a real or as a double.
func (c *cells) first(i int) float32 {
	if c.vectors == nil {
		return float32(c.numbers[i])
	}
	switch lo, hi := c.vectors.Span(i); {
	case lo == hi || len(c.vectors.MissingIn(i)) > 0:
		return 0
	case len(c.vectors.Wide) > 0:
		return float32(c.vectors.Wide[lo])
	default:
		return c.vectors.Narrow[lo]
	}
}
