// Package affinity turns lists of neighbours into weighted graphs.
package affinity

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/fiedlerdb/fiedler/internal/parallel"
	"github.com/fiedlerdb/fiedler/spectral/internal/graph"
	"github.com/fiedlerdb/fiedler/spectral/internal/neighbors"
)

// Recipe describes a shared-neighbour graph. With r a row's distance to its
// last neighbour, two neighbours at distance d are linked with the weight
//
//	(share of their neighbours that they have in common)³
//	× min(1, median r / max(rᵢ, rⱼ))²
//	× exp(-Falloff d² / rᵢrⱼ).
//
// The first factor weakens links across a gap, the second links through sparse
// regions, and the third lets the very nearest rows follow a thin curve.
type Recipe struct {
	Neighbors int
	Falloff   float64
}

const (
	bridgeWeight = 1e-3 // Of a link between components, relative to the degrees of its ends.
	leastFactor  = 1e-9 // Keeps the weights of very remote rows within the solver's range.
)

// Bridger joins components by their closest pairs, as neighbors.Index.Bridges does.
type Bridger func(ctx context.Context, component []int32, count int) ([]neighbors.Link, error)

// Joined is a graph whose components have been joined.
type Joined struct {
	Graph      *graph.Graph
	Volume     []float64 // Degrees, with the links among the copies of a row.
	Components int       // Before they were joined.
}

// Shared builds a recipe's graph, in which each row stands for copies rows. It
// joins the components with weak links, the weaker the longer, unless bridge is nil.
func Shared(ctx context.Context, lists neighbors.Lists, copies []float64, recipe Recipe, bridge Bridger) (Joined, error) {
	n, k := len(copies), min(recipe.Neighbors, lists.K)
	if k == 0 {
		return Joined{graph.FromEdges(n, nil), make([]float64, n), n}, nil
	}
	near := neighborhoods{lists: lists, k: k, copies: copies}
	radius, spacing := near.radii()
	median := weightedMedian(spacing, copies)
	density := make([]float64, n)
	for i, s := range spacing {
		density[i] = thinning(median, s)
	}

	edges := make([]graph.Edge, n*k)
	err := parallel.ForEach(ctx, n, 512, func() func(lo, hi int) {
		mark := make([]int32, n)
		return func(lo, hi int) {
			for i := lo; i < hi; i++ {
				near.share(i, mark, func(rank, j int, shared float64) {
					w := shared * shared * shared * min(density[i], density[j]) * math.Sqrt(copies[i]*copies[j])
					if recipe.Falloff > 0 {
						d := lists.Distance[i*lists.K+rank]
						w *= math.Exp(-recipe.Falloff * min(d/radius[i]*(d/radius[j]), 1.5))
					}
					edges[i*k+rank] = graph.Edge{From: int32(i), To: int32(j), Weight: w}
				})
			}
		}
	})
	if err != nil {
		return Joined{}, err
	}
	g := graph.FromEdges(n, edges)
	component, count := g.Components()
	volume := g.Degrees()
	for i := range volume {
		volume[i] += density[i] * near.loop(i)
	}
	if count == 1 || bridge == nil {
		return Joined{g, volume, count}, nil
	}
	links, err := bridge(ctx, component, count)
	if err != nil {
		return Joined{}, err
	}
	bridges := make([]graph.Edge, len(links))
	for i, link := range links {
		w := bridgeWeight * thinning(median, link.Distance) * min(volume[link.From], volume[link.To])
		bridges[i] = graph.Edge{From: link.From, To: link.To, Weight: w}
	}
	for _, b := range bridges {
		volume[b.From] += b.Weight
		volume[b.To] += b.Weight
	}
	return Joined{graph.FromEdges(n, edges, bridges), volume, count}, nil
}

// thinning weakens a link where rows are further apart than usual.
func thinning(usual, spacing float64) float64 {
	ratio := min(1, usual/spacing)
	return max(leastFactor, ratio*ratio)
}

// neighborhoods are the first k of each row's neighbours.
type neighborhoods struct {
	lists  neighbors.Lists
	k      int
	copies []float64
}

func (h neighborhoods) of(i int) []int32 { return h.lists.Index[i*h.lists.K:][:h.k] }

// share reports how much of row i's neighbourhood, itself included, each of its
// neighbours has too. A mutual pair is reported from its lower row only.
// mark is all zeros before and after.
func (h neighborhoods) share(i int, mark []int32, report func(rank, j int, shared float64)) {
	const self = 1 << 16 // So that one sum also tells whether the pair is mutual.
	mine := h.of(i)
	mark[i] = self + 1
	for _, j := range mine {
		mark[j] = 1
	}
	for rank, j := range mine {
		sum := int32(1) // Row j itself.
		for _, t := range h.of(int(j)) {
			sum += mark[t]
		}
		if sum < self || int(j) > i {
			report(rank, int(j), float64(sum%self)/float64(h.k+1))
		}
	}
	mark[i] = 0
	for _, j := range mine {
		mark[j] = 0
	}
}

// loop weighs the links among the copies of row i, so that a row repeated far
// more often than its neighbours can be a cluster by itself.
func (h neighborhoods) loop(i int) float64 {
	const few, many = 8, 30 // Copies: too few for a cluster, and enough to fill a neighbourhood.
	if h.copies[i] <= few {
		return 0
	}
	return h.copies[i] * (h.copies[i] - few) * many / h.around(i)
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
	last, n := lists.K, len(lists.Index)/lists.K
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

// weightedMedian takes the median of evenly spaced values, which is close enough.
func weightedMedian(values, weights []float64) float64 {
	var x, w []float64
	for i := 0; i < len(values); i += 1 + len(values)/4096 {
		x, w = append(x, values[i]), append(w, weights[i])
	}
	stat.SortWeighted(x, w)
	return stat.Quantile(0.5, stat.Empirical, x, w)
}
