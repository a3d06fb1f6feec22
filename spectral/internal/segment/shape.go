package segment

import (
	"context"
	"math"
	"slices"

	"github.com/tphakala/simd/f64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/fiedlerdb/fiedler/internal/pca"
)

// Columns keeps some of the columns, of which there must be one at least.
func (p Points) Columns(kept []int) Points {
	some := mat.NewDense(p.Len(), len(kept), nil)
	some.Apply(func(i, j int, _ float64) float64 { return p.At(i, kept[j]) }, some)
	return Points{some, p.Weights}
}

// Symmetric reports whether weighted values, of which some may be NaN, could be one bell or one box.
func Symmetric(values, weights []float64) bool {
	var p Points
	var z []float64
	for i, x := range values[:min(len(values), shapeRows)] {
		if !math.IsNaN(x) {
			z, p.Weights = append(z, x), append(p.Weights, weights[i])
		}
	}
	return len(z) == 0 || p.plainAxis(p.standardize(z))
}

// evidence is the number of rows that the points' moments rest on.
func (p Points) evidence() float64 { return min(floats.Sum(p.Weights), shapeRows) }

// Plain reports whether the points could be one bell or one box: symmetric
// about their mean, and no hollower than a box along any axis.
//
// See Mardia, "Measures of multivariate skewness and kurtosis with
// applications", Biometrika 57(3), 1970.
func (p Points) Plain(ctx context.Context) (bool, error) {
	p = p.Head(shapeRows)
	standard := mat.NewDense(p.Len(), p.columns(), nil)
	for j := range p.columns() {
		z := p.standardize(mat.Col(nil, j, p))
		if !p.plainAxis(z) {
			return false, nil
		}
		standard.SetCol(j, z)
	}
	components, err := pca.Leading(ctx, standard, shapeAxes)
	var axes [][]float64
	for _, c := range components {
		if c.Share > 1e-6 { // The rest is rounding.
			axes = append(axes, p.standardize(c.Scores))
		}
	}
	// Mardia's skewness sums the squares of all third moments. Times rows/6, a bell's is χ².
	var skewness, freedom float64
	product := make([]float64, p.Len())
	for a := range axes {
		if !p.plainAxis(axes[a]) {
			return false, err
		}
		for b := range axes {
			floats.MulTo(product, axes[a], axes[b])
			floats.Mul(product, p.Weights)
			for c := range axes {
				moment := floats.Dot(product, axes[c]) / floats.Sum(p.Weights)
				if skewness += moment * moment; a <= b && b <= c {
					freedom++
				}
			}
		}
	}
	byChance := 6 / p.evidence() * (freedom + chance*math.Sqrt(2*freedom))
	return skewness <= byChance+float64(len(axes))*plainSkew*plainSkew, err
}

// standardize turns values into clipped z-scores, in place.
func (p Points) standardize(values []float64) []float64 {
	for round := range 3 {
		mean, deviation := stat.PopMeanStdDev(values, p.Weights)
		for i, x := range values {
			if values[i] = 0; deviation > 0 {
				values[i] = (x - mean) / deviation
			}
			if round < 2 {
				values[i] = max(-clip, min(clip, values[i]))
			}
		}
	}
	return values
}

// plainAxis judges z-scores by their third and fourth moments.
func (p Points) plainAxis(z []float64) bool {
	var skew, kurtosis float64
	for i, x := range z {
		skew, kurtosis = skew+p.Weights[i]*x*x*x, kurtosis+p.Weights[i]*x*x*x*x
	}
	total, rows := floats.Sum(p.Weights), p.evidence()
	// The standard error of a bell's skewness is √(6/n), and of a box's kurtosis about √(1.3/n).
	return kurtosis == 0 ||
		math.Abs(skew/total) <= plainSkew+chance*math.Sqrt(6/rows) && kurtosis/total >= plainKurtosis-chance*math.Sqrt(1.3/rows)
}

// Solid reports whether the points fill the space between them, as a ring or a curve does not.
func (p Points) Solid() bool {
	p = p.Head(shapeRows)
	pairs := min(solidPairs, p.Len()/2)
	if pairs == 0 {
		return true
	}
	spacing, gaps, midpoint := make([]float64, pairs), make([]float64, pairs), make([]float64, p.columns())
	for i := range pairs {
		floats.AddTo(midpoint, p.RawRowView(2*i), p.RawRowView(2*i+1))
		floats.Scale(0.5, midpoint)
		_, spacing[i] = p.nearest(p.RawRowView(i), func(_ int, d float64) bool { return d > 0 })
		_, gaps[i] = p.nearest(midpoint, func(int, float64) bool { return true })
	}
	slices.Sort(spacing)
	slices.Sort(gaps)
	return stat.Quantile(solidShare, stat.Empirical, gaps, nil) <= solidReach*stat.Quantile(0.9, stat.Empirical, spacing, nil)
}

// Parted reports whether the points keep k labels apart: nearly all of each
// label's points have their nearest neighbour under the same label.
func (p Points) Parted(labels []int32, k int) bool {
	p = p.Head(shapeRows)
	tried, mixed := make([]int, k), make([]int, k)
	for i, c := range labels[:p.Len()] {
		if tried[c] < max(solidPairs/k, partedRows) {
			tried[c]++
			if j, _ := p.nearest(p.RawRowView(i), func(j int, _ float64) bool { return j != i }); labels[j] != c {
				mixed[c]++
			}
		}
	}
	for c := range tried {
		if float64(mixed[c]) > 1+mixedShare*float64(tried[c]) {
			return false
		}
	}
	return true
}

// nearest finds the nearest of the points that count.
func (p Points) nearest(to []float64, counts func(i int, distance float64) bool) (at int, distance float64) {
	distance = math.Inf(1)
	for i := range p.Len() {
		if d := f64.EuclideanDistance(to, p.RawRowView(i)); d < distance && counts(i, d) {
			at, distance = i, d
		}
	}
	return at, distance
}
