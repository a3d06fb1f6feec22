package figures

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/fiedlerdb/fiedler/internal/seq"
	"github.com/fiedlerdb/fiedler/spectral"
)

// Matrix is the similarity of each pair of some rows, ordered by cluster.
type Matrix struct {
	Rows  []int  `json:"rows"`  // Places in the sample.
	Cells []byte `json:"cells"` // Row after row, from 0 for unlike to 255 for alike.
	// Values are what the cells stand for: distances, or the given similarities. NaN is one too small to have been kept.
	Values []float64 `json:"-"`
}

// similarities turns distances into a Gaussian that is 1 at a typical nearest
// neighbour and fades across about one of k clusters. Taking both from the
// distances keeps the contrast in many columns, where all of them are close.
func similarities(distances *mat.SymDense, k int) *mat.SymDense {
	n := distances.SymmetricDim()
	var all []float64
	for i := range n {
		for j := range i {
			if d := distances.At(i, j); d > 0 {
				all = append(all, d*d)
			}
		}
	}
	slices.Sort(all)
	near, width := 0.0, 1.0
	if len(all) > 0 {
		near = all[len(all)/(2*n)]
		width = cmp.Or(all[len(all)/(2*k)]-near, near/4)
	}
	s := mat.NewSymDense(n, nil)
	for i := range n {
		for j := range i + 1 {
			d := distances.At(i, j)
			s.SetSym(i, j, min(1, math.Exp((near-d*d)/width)))
		}
	}
	return s
}

// adjacency is the matrix of a graph as it was given, with absent where it has no edge.
// Repeats add up, and a pair that was given one way only is mirrored.
func adjacency(nodes int, edges []spectral.Edge, absent float64) *mat.Dense {
	given, m := mat.NewDense(nodes, nodes, nil), mat.NewDense(nodes, nodes, nil)
	for _, e := range edges {
		given.Set(e.From, e.To, given.At(e.From, e.To)+e.Weight)
	}
	m.Apply(func(i, j int, weight float64) float64 { return cmp.Or(weight, given.At(j, i), absent) }, given)
	return m
}

// shades scales given similarities to at most 1. A few very heavy ones do not wash out the rest.
func shades(given *mat.Dense) *mat.Dense {
	weights := slices.DeleteFunc(slices.Clone(given.RawMatrix().Data), func(w float64) bool { return !(w > 0) })
	slices.Sort(weights)
	var s mat.Dense
	s.Apply(func(_, _ int, weight float64) float64 {
		if !(weight > 0) {
			return 0
		}
		return min(1, weight/weights[len(weights)*19/20])
	}, given)
	return &s
}

// orderedMatrix sorts rows, whose similarities are s, by their cluster.
func orderedMatrix(rows []int, clusters []int, s, values mat.Matrix) *Matrix {
	members := groups(seq.Pick(clusters, rows))
	var order []int
	for _, id := range slices.Sorted(maps.Keys(members)) {
		order = append(order, seriate(members[id], s)...)
	}
	m := &Matrix{Rows: seq.Pick(rows, order)}
	for _, i := range order {
		for _, j := range order {
			m.Cells = append(m.Cells, byte(math.Round(255*s.At(i, j))))
			m.Values = append(m.Values, values.At(i, j))
		}
	}
	return m
}

// seriate puts like rows side by side. It starts from the least central one and
// always adds the row most like the last few, so that a chain becomes a band.
func seriate(members []int, s mat.Matrix) []int {
	const memory = 0.8
	pull := make([]float64, len(members))
	for a, i := range members {
		for _, j := range members {
			pull[a] += s.At(i, j)
		}
	}
	next := floats.MinIdx(pull)
	clear(pull)
	order := make([]int, 0, len(members))
	for range members {
		order = append(order, members[next])
		pull[next] = math.Inf(-1)
		for a, i := range members {
			pull[a] = memory*pull[a] + s.At(i, members[next])
		}
		next = floats.MaxIdx(pull)
	}
	return order
}
