package affinity

import (
	"context"
	"math"
	"slices"

	"github.com/fiedlerdb/fiedler/internal/allowance"
	"github.com/fiedlerdb/fiedler/internal/parallel"
	"github.com/fiedlerdb/fiedler/spectral/internal/graph"
	"github.com/fiedlerdb/fiedler/spectral/internal/neighbors"
)

// linkBytes is about what a link takes while a kernel's graph is built.
const linkBytes = 32

const (
	tie        = 1e-9   // Distances within this relative difference are equal.
	negligible = 1e-14  // A similarity this far below a row's strongest changes nothing.
	underflow  = 1e-150 // Below this, the product of two similarities is zero.
)

// Kernel is a textbook similarity graph: a function of distance, and a rule for
// the pairs that keep it. An edge stays if either of its ends keeps it.
type Kernel struct {
	Similarity func(distance float64) float64
	// Reach is how far a row's edges go, given its neighbours and its number.
	Reach func(lists neighbors.Lists, i int) float64
}

// Gaussian is exp(-d²/2r²) on all pairs for which that is not negligible.
func Gaussian(radius float64) Kernel {
	return Kernel{
		Similarity: func(d float64) float64 { return math.Exp(-(d / radius) * (d / radius) / 2) },
		Reach: func(lists neighbors.Lists, i int) float64 {
			return min(math.Hypot(lists.Distance[i*lists.K], radius*math.Sqrt(-2*math.Log(negligible))),
				radius*math.Sqrt(-2*math.Log(underflow)))
		},
	}
}

// Threshold is exp(-d/r) on the pairs for which that is at least least.
func Threshold(radius, least float64) Kernel {
	return Kernel{
		Similarity: exponential(radius),
		Reach:      func(neighbors.Lists, int) float64 { return -radius * math.Log(least) * (1 + 1e-12) },
	}
}

// Nearest is exp(-d/r) from each row to its count nearest others and to all that
// tie with the last. A row's own copies come first, and every copy counts.
func Nearest(radius float64, count int, copies []float64) Kernel {
	return Kernel{
		Similarity: exponential(radius),
		Reach: func(lists neighbors.Lists, i int) float64 {
			reach, rows := 0.0, copies[i]-1
			for at := i * lists.K; rows < float64(count); at++ {
				if at == (i+1)*lists.K {
					return math.Inf(1)
				}
				reach, rows = lists.Distance[at], rows+copies[lists.Index[at]]
			}
			return reach * (1 + tie)
		},
	}
}

func exponential(radius float64) func(float64) float64 {
	return func(d float64) float64 { return math.Exp(-d / radius) }
}

// Covered reports whether the lists hold every edge of the kernel's graph.
func (k Kernel) Covered(lists neighbors.Lists, rows int) bool {
	if lists.K == rows-1 {
		return true
	}
	for i := range rows {
		if lists.Distance[(i+1)*lists.K-1] <= k.Reach(lists, i) {
			return false
		}
	}
	return true
}

// Graph builds the graph in which one node stands for all copies of a row, so
// an edge weighs as much as all the edges between their copies. The lists must
// cover the kernel.
func (k Kernel) Graph(ctx context.Context, lists neighbors.Lists, copies []float64) (*graph.Graph, error) {
	n := len(copies)
	if lists.K == 0 {
		return graph.FromEdges(n, nil), nil
	}
	reach, links := make([]float64, n), 0
	for i := range reach {
		reach[i] = k.Reach(lists, i)
		within, _ := slices.BinarySearch(lists.Distance[i*lists.K:][:lists.K], reach[i])
		links += within
	}
	if err := allowance.Ask(ctx, linkBytes*links); err != nil {
		return nil, err
	}
	grain := 1 + 32768/lists.K
	parts := make([][]graph.Edge, (n+grain-1)/grain)
	err := parallel.For(ctx, n, grain, func(lo, hi int) {
		var edges []graph.Edge
		for i := lo; i < hi; i++ {
			for at := i * lists.K; at < (i+1)*lists.K && lists.Distance[at] <= reach[i]; at++ {
				j, d := lists.Index[at], lists.Distance[at]
				if int(j) < i && d <= reach[j] {
					continue // Row j has made this edge.
				}
				if s := k.Similarity(d); s >= underflow {
					edges = append(edges, graph.Edge{From: int32(i), To: j, Weight: s * copies[i] * copies[j]})
				}
			}
		}
		parts[lo/grain] = edges
	})
	return graph.FromEdges(n, parts...), err
}
