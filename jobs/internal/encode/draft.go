package encode

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/fiedlerdb/fiedler/internal/feature"
	"github.com/fiedlerdb/fiedler/internal/table"
	"github.com/fiedlerdb/fiedler/spectral"
)

const (
	// MaxSteps is the most distinct values with which a number can slice a graph as a category does.
	MaxSteps = 12
	// nearlyAll is the share of its values that must fit a type for a column to be taken for it.
	nearlyAll = 0.9
)

// Draft is a column with what a sample shows of it, while a plan is made.
type Draft struct {
	Column
	Values *table.Values
	Cells  Cells

	Present  float64            // The share of rows that have a value.
	Counts   map[string]float64 // Of a category's values, or a set's members.
	Steps    []float64          // A quantity's distinct values, if they are few.
	Rounding float64            // The step that a quantity is rounded to, if that makes many ties.
	Unvaried bool               // A quantity or a category has at most one value.
	Notices  []string           // What users should know of how its values are read.
}

// Survey reads a column of the sample as a type, and measures it. With no type
// given, the one that claims the column has it, or else array or category.
func Survey(source table.Column, values *table.Values, t feature.Type, s *Sample, distance spectral.Distance) *Draft {
	d := &Draft{Column: Column{Source: source, Type: t}, Values: values}
	for _, other := range TypesOf(source.Kind) {
		if d.Type == "" && types[other].claims(d, s, distance) {
			d.Type = other
		}
	}
	if source.Kind == table.Vector {
		d.Type = cmp.Or(d.Type, feature.Array)
	}
	d.Type = cmp.Or(d.Type, feature.Category)
	d.kind = types[d.Type]
	if d.kind.fit(d, s, distance); d.Length > MaxWidth {
		return d // It is refused or skipped, and measuring it would be slow.
	}
	d.Measure(s)
	return d
}

// Measure reads the column's values and sums them up, anew if its Codes or Period were changed.
func (d *Draft) Measure(s *Sample) {
	d.Cells, d.Steps, d.Edges = d.read(d.Values, s.Batch.Rows, func(int, string) {}), nil, nil
	d.Present = s.share(d.Cells.Has)
	switch d.Form() {
	case Quantity:
		if d.measureNumber(s); d.Period > 0 {
			d.measureAround(s)
		}
	case Vector, Opaque:
		d.measureVector(s)
	}
}

// Objection says why the column's type makes it a feature only when named, if it
// does. A last resort is still better than no feature at all.
func (d *Draft) Objection(s *Sample, distance spectral.Distance) (why string, lastResort bool) {
	return d.kind.objection(d, s, distance)
}

// share returns the part of the values, NULLs aside, that match.
func (d *Draft) share(s *Sample, match func(i int) bool) float64 {
	matching := s.share(func(i int) bool { return !d.Values.IsNull(i) && match(i) })
	if matching == 0 {
		return 0
	}
	return matching / s.share(func(i int) bool { return !d.Values.IsNull(i) })
}

// usualLength is the commonest length of the column's values, but for 0.
func (d *Draft) usualLength(s *Sample, length func(i int) int) int {
	counts := map[int]float64{}
	for i, copies := range s.Copies {
		counts[length(i)] += copies
	}
	if delete(counts, 0); len(counts) == 0 {
		return 1
	}
	return commonestFirst(counts)[0]
}

func commonestFirst[K cmp.Ordered](counts map[K]float64) []K {
	return slices.SortedFunc(maps.Keys(counts), func(a, b K) int {
		return cmp.Or(cmp.Compare(counts[b], counts[a]), cmp.Compare(a, b))
	})
}

func (d *Draft) measureNumber(s *Sample) {
	for _, x := range d.Cells.Numbers {
		if !math.IsNaN(x) && !slices.Contains(d.Steps, x) {
			if d.Steps = append(d.Steps, x); len(d.Steps) > MaxSteps {
				break
			}
		}
	}
	d.Unvaried = len(d.Steps) < 2
	d.Mean, d.Deviation = []float64{0}, []float64{0}
	drawn := Sorted(s.Drawn(d.Cells.Numbers))
	if len(drawn) > 0 {
		d.Mean[0], d.Deviation[0] = stat.PopMeanStdDev(drawn, nil)
	}
	d.Rounding = rounding(drawn)
	if slices.Sort(d.Steps); len(d.Steps) <= MaxSteps {
		for i := 1; i < len(d.Steps); i++ {
			d.Edges = append(d.Edges, d.Steps[i-1]/2+d.Steps[i]/2)
		}
		if len(d.Steps) > 2 {
			d.Rounding = UsualGap(d.Steps)
		}
		return
	}
	d.Steps, d.Edges = nil, Quantiles(drawn, 10)
	if last := len(d.Edges) - 1; last > 0 {
		// A few huge values must not hide differences among the rest. The
		// outer deciles of a normal distribution are 2.56 deviations apart.
		d.Deviation[0] = min(d.Deviation[0], (d.Edges[last]-d.Edges[0])/2.56)
	}
}

func (d *Draft) measureVector(s *Sample) {
	d.Mean, d.Deviation = make([]float64, d.Length), make([]float64, d.Length)
	if d.Length == 0 {
		return
	}
	buf, counts := make([]float64, d.Length), make([]float64, d.Length)
	for _, i := range s.Draws {
		if !d.Cells.Has(i) {
			continue
		}
		for j, x := range d.Cells.Vectors.Copy(buf, i) {
			if !math.IsNaN(x) { // Welford's update, which a large offset does not upset.
				counts[j]++
				step := x - d.Mean[j]
				d.Mean[j] += step / counts[j]
				d.Deviation[j] += step * (x - d.Mean[j])
			}
		}
	}
	for j, n := range counts {
		d.Deviation[j] = math.Sqrt(d.Deviation[j] / max(1, n))
	}
}
