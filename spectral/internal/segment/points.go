// Package segment divides rows that have no gaps between them into compact
// segments, and tells which bodies of rows call for that.
//
// In such rows the thinnest cut of a graph is an accident of the sample. The
// segments that k-means draws depend on all the rows, and so hold still.
package segment

import (
	"github.com/tphakala/simd/f64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/fiedlerdb/fiedler/internal/seq"
	"github.com/fiedlerdb/fiedler/spectral/internal/kmeans"
)

// Points are weighted rows in an order that makes the first of them a fair sample.
type Points struct {
	*mat.Dense
	Weights []float64
}

// Len is the number of points.
func (p Points) Len() int { return len(p.Weights) }

func (p Points) columns() int { return p.RawMatrix().Cols }

// Head is the first n points, or all if there are fewer.
func (p Points) Head(n int) Points {
	n = min(n, p.Len())
	return Points{p.Slice(0, n, 0, p.columns()).(*mat.Dense), p.Weights[:n]}
}

// Subset copies the points at some places, of which there must be one at least.
func (p Points) Subset(places []int) Points {
	if len(places) == p.Len() {
		return p
	}
	return Points{kmeans.Rows(p.Dense, places), seq.Pick(p.Weights, places)}
}

// Members lists the places of each of k labels.
func Members(labels []int32, k int) [][]int {
	members := make([][]int, k)
	for i, c := range labels {
		members[c] = append(members[c], i)
	}
	return members
}

// Means returns the mean and the weight of each of k labels.
func (p Points) Means(labels []int32, k int) (means *mat.Dense, mass []float64) {
	means, mass = mat.NewDense(k, p.columns(), nil), make([]float64, k)
	for i, w := range p.Weights {
		mass[labels[i]] += w
		f64.AddScaled(means.RawRowView(int(labels[i])), w, p.RawRowView(i))
	}
	for c, m := range mass {
		if m > 0 {
			floats.Scale(1/m, means.RawRowView(c))
		}
	}
	return means, mass
}

// inertia is the weighted sum of the squared distances from the points to the means of their labels.
func (p Points) inertia(labels []int32, k int) (sum float64) {
	means, _ := p.Means(labels, k)
	for i, w := range p.Weights {
		d := f64.EuclideanDistance(p.RawRowView(i), means.RawRowView(int(labels[i])))
		sum += w * d * d
	}
	return sum
}

// Shortfall returns a measure of how much less compact k labels are than the segments best.
func (p Points) Shortfall(best []int32, k int) func(labels []int32) float64 {
	total, least := p.totalInertia(), p.inertia(best, k)
	return func(labels []int32) float64 { return shortfall(p.inertia(labels, k), least, total) }
}

func (p Points) totalInertia() float64 { return p.inertia(make([]int32, p.Len()), 1) }

// shortfall is the inertia beyond the least, as a share of the variance that the
// least explains or, where that is nearly all, of a multiple of what it leaves.
func shortfall(inertia, least, total float64) float64 {
	if added := inertia - least; added > 1e-12*total {
		return added / min(total-least, unexplainedWorth*least)
	}
	return 0
}

// Used lists the labels that have members.
func Used(members [][]int) (labels []int) {
	for label, places := range members {
		if len(places) > 0 {
			labels = append(labels, label)
		}
	}
	return labels
}
