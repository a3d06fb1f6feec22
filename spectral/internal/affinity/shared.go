// Package affinity turns lists of neighbours into weighted graphs.
package affinity

import (
	"context"
	"math"

	"gonum.org/v1/gonum/stat"

	"github.com/fiedlerdb/fiedler/internal/allowance"
	"github.com/fiedlerdb/fiedler/spectral/internal/graph"
	"github.com/fiedlerdb/fiedler/spectral/internal/neighbors"
)

// Recipe describes a shared-neighbour graph. With r a row's distance to its
// last neighbour, two neighbours at distance d are linked with the weight
//
//	(share of their neighbours that they have in common)³
//	× min(1, median r / max(rᵢ, rⱼ))², cubed if Cores is set,
//	× exp(-Falloff d² / rᵢrⱼ).
//
// The first factor weakens links across a gap, the second links through sparse
// regions, and the third lets the very nearest rows follow a thin curve.
type Recipe struct {
	Neighbors int
	Falloff   float64
	Cores     bool
}

const (
	bridgeWeight = 1e-3 // Of a link between components, relative to the degrees of its ends.
	leastFactor  = 1e-9 // Keeps the weights of very remote rows within the solver's range.
	longest      = 1.5  // In radii: a longer link is no weaker, so that a remote row keeps some.
)

// About what a row, and its link to a neighbour, take while a shared-neighbour graph is built.
const nodeBytes, sharedLinkBytes = 56, 20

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
	if err := allowance.Ask(ctx, n*(sharedLinkBytes*k+nodeBytes)); err != nil {
		return Joined{}, err
	}
	near := neighborhoods{lists: lists, k: k, copies: copies}
	radius, spacing := near.radii()
	median := weightedMedian(spacing, copies)
	density := make([]float64, n)
	for i, s := range spacing {
		if density[i] = thinning(median, s); recipe.Cores {
			density[i] = max(leastFactor, density[i]*density[i]*density[i])
		}
	}

	g, err := near.graph(ctx, func(i, rank int, shared float64) float64 {
		j, d := lists.Index[i*lists.K+rank], lists.Distance[i*lists.K+rank]
		return shared * shared * shared * min(density[i], density[j]) * math.Sqrt(copies[i]*copies[j]) *
			math.Exp(-recipe.Falloff*min(d/radius[i]*(d/radius[j]), longest*longest))
	})
	if err != nil {
		return Joined{}, err
	}
	component, count := g.Components()
	volume := g.Degrees()
	for i := range volume {
		if loop := near.loop(i); loop > 0 {
			nearest := lists.Distance[i*lists.K] / radius[i]
			volume[i] += loop * density[i] * math.Exp(-recipe.Falloff*nearest*nearest)
		}
	}
	if count == 1 || bridge == nil {
		return Joined{g, volume, count}, nil
	}
	links, err := bridge(ctx, component, count)
	if err != nil {
		return Joined{}, err
	}
	var bridges []graph.Edge
	for _, link := range links {
		w := bridgeWeight * thinning(median, link.Distance) * min(volume[link.From], volume[link.To])
		bridges = append(bridges, graph.Edge{From: link.From, To: link.To, Weight: w}, graph.Edge{From: link.To, To: link.From, Weight: w})
	}
	for _, b := range bridges {
		volume[b.From] += b.Weight
	}
	g.Insert(bridges)
	return Joined{g, volume, count}, nil
}

// thinning weakens a link where rows are further apart than usual.
func thinning(usual, spacing float64) float64 {
	ratio := min(1, usual/spacing)
	return max(leastFactor, ratio*ratio)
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
