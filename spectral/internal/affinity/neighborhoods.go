package affinity

import (
	"context"
	"math"
	"slices"

	"github.com/fiedlerdb/fiedler/internal/parallel"
	"github.com/fiedlerdb/fiedler/spectral/internal/graph"
	"github.com/fiedlerdb/fiedler/spectral/internal/neighbors"
)

const grain = 512

// neighborhoods are the first k of each row's neighbours.
type neighborhoods struct {
	lists  neighbors.Lists
	k      int
	copies []float64
}

func (h neighborhoods) of(i int) []int32 { return h.lists.Index[i*h.lists.K:][:h.k] }

// weights weighs the link from each row to each of its neighbours by the share
// of their neighbourhoods, themselves included, that they have in common. A
// mutual pair is weighed at its lower row and left 0 at the other. A link that
// is not mutual is also listed, reversed, in oneWay.
func (h neighborhoods) weights(ctx context.Context, weigh func(i, rank, j int, shared float64) float64) (weights []float64, oneWay [][]graph.Edge, err error) {
	const self = 1 << 16 // So that one sum also tells whether a pair is mutual.
	n := len(h.copies)
	weights, oneWay = make([]float64, n*h.k), make([][]graph.Edge, (n+grain-1)/grain)
	err = parallel.ForEach(ctx, n, grain, func() func(lo, hi int) {
		mark := make([]int32, n)
		var reversed []graph.Edge
		return func(lo, hi int) {
			reversed = reversed[:0]
			for i := lo; i < hi; i++ {
				mine := h.of(i)
				mark[i] = self + 1
				for _, j := range mine {
					mark[j] = 1
				}
				for rank, j := range mine {
					sum := 1 + marked(mark, h.of(int(j)))
					if sum >= self && int(j) < i {
						continue
					}
					w := weigh(i, rank, int(j), float64(sum%self)/float64(h.k+1))
					if weights[i*h.k+rank] = w; sum < self {
						reversed = append(reversed, graph.Edge{From: j, To: int32(i), Weight: w})
					}
				}
				mark[i] = 0
				for _, j := range mine {
					mark[j] = 0
				}
			}
			oneWay[lo/grain] = slices.Clone(reversed)
		}
	})
	return weights, oneWay, err
}

func marked(mark, rows []int32) (sum int32) {
	for _, row := range rows {
		sum += mark[row]
	}
	return sum
}

// graph gives each row the links to its neighbours, and then the extra ones that start from it.
func (h neighborhoods) graph(ctx context.Context, weights []float64, extra [][]graph.Edge) (*graph.Graph, error) {
	n := len(h.copies)
	g := &graph.Graph{Start: make([]int, n+1)}
	for _, edges := range extra {
		for _, e := range edges {
			g.Start[e.From+1]++
		}
	}
	for i := range n {
		g.Start[i+1] += g.Start[i] + h.k
	}
	g.Target, g.Weight = make([]int32, g.Start[n]), make([]float64, g.Start[n])
	err := parallel.For(ctx, n, grain, func(lo, hi int) {
		for i := lo; i < hi; i++ {
			targets, row := g.Row(i)
			copy(targets, h.of(i))
			for rank, w := range weights[i*h.k:][:h.k] {
				if j := int(targets[rank]); w == 0 {
					w = weights[j*h.k+slices.Index(h.of(j), int32(i))]
				}
				row[rank] = w
			}
		}
	})
	filled := make([]int32, n)
	for _, edges := range extra {
		for _, e := range edges {
			at := g.Start[e.From] + h.k + int(filled[e.From])
			g.Target[at], g.Weight[at] = e.To, e.Weight
			filled[e.From]++
		}
	}
	return g, err
}

// loop weighs the links among the copies of row i, in units of a link to its
// nearest neighbour. A row repeated far more often than any near it can then be
// a cluster by itself, while the points of a lattice stay together.
func (h neighborhoods) loop(i int) float64 {
	const few = 8 // Copies that are not worth a cluster.
	if h.copies[i] <= few {
		return 0
	}
	var most float64
	for _, j := range h.of(i) {
		most = max(most, h.copies[j])
	}
	return h.copies[i] * (h.copies[i] - few) / most
}

// around counts the rows that row i's neighbours stand for.
func (h neighborhoods) around(i int) (rows float64) {
	for _, j := range h.of(i) {
		rows += h.copies[j]
	}
	return rows
}

// radii gives each row's distance to its last neighbour, and its spacing: what
// that distance would be if the copies around it were spread out.
func (h neighborhoods) radii() (radius, spacing []float64) {
	n := len(h.copies)
	radius = make([]float64, n)
	for i := range radius {
		radius[i] = max(h.lists.Distance[i*h.lists.K+h.k-1], math.SmallestNonzeroFloat64)
	}
	if slices.Max(h.copies) == 1 {
		return radius, radius
	}
	spacing = make([]float64, n)
	exponent := -1 / Dimension(h.lists)
	for i := range spacing {
		spacing[i] = radius[i] * math.Pow((h.copies[i]+h.around(i))/float64(h.k+1), exponent)
	}
	return radius, spacing
}

// Dimension estimates the dimension that the rows fill, from how fast the
// distance to a neighbour grows with its rank.
func Dimension(lists neighbors.Lists) float64 {
	last, n := lists.K, len(lists.Index)/max(1, lists.K)
	half := (last + 1) / 2
	var growth, rows float64
	for i := 0; i < n; i += 1 + n/2048 {
		if d := lists.Distance[i*last:]; d[half-1] > 0 {
			growth += min(1, math.Log(d[last-1]/d[half-1]))
			rows++
		}
	}
	if growth == 0 {
		return math.Inf(1)
	}
	return max(1, math.Log(float64(last)/float64(half))*rows/growth)
}
