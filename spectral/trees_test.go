package spectral_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/fiedlerdb/fiedler/spectral"
)

// There are enough nodes for twigs to be folded. A tree can be cut into k even parts at a few edges.
func TestALargeTreeIsCutEvenlyAtFewEdges(t *testing.T) {
	const nodes, k = 60_000, 6
	random, g := rand.New(rand.NewPCG(1, 1)), spectral.Graph{Nodes: nodes + 3}
	for i := 1; i < nodes; i++ {
		g.Edges = append(g.Edges, spectral.Edge{From: i, To: random.IntN(i), Weight: 1 + random.Float64()})
	}
	g.Edges = append(g.Edges, spectral.Edge{From: g.Nodes - 1, To: g.Nodes - 2, Weight: 1}) // A pair and a node stand apart.
	r := mustFitGraph(t, g, spectral.Options{K: k})
	cut, sizes := 0, make([]int, k)
	for _, e := range g.Edges {
		if sizes[r.Labels[e.From]-1]++; r.Labels[e.From] != r.Labels[e.To] {
			cut++
		}
	}
	if cut > 10*k || slices.Min(sizes) < nodes/k/2 || r.Quality.Components != 3 {
		t.Errorf("%d edges are cut, leaving %v, in %d components", cut, sizes, r.Quality.Components)
	}
	for i, outlier := range r.Outlier {
		if outlier != (i >= nodes) {
			t.Fatalf("node %d is an outlier: %v", i, outlier)
		}
	}

	// A refit folds other twigs, since the graph has grown, and yet moves hardly a node.
	g.Earlier = r.Labels
	for range nodes / 50 {
		g.Edges = append(g.Edges, spectral.Edge{From: g.Nodes, To: random.IntN(nodes), Weight: 1})
		g.Nodes, g.Earlier = g.Nodes+1, append(g.Earlier, 0)
	}
	again := mustFitGraph(t, g, spectral.Options{K: k})
	if ari := spectral.AdjustedRand(r.Labels[:nodes], again.Labels[:nodes]); ari < 0.99 {
		t.Errorf("the refit has ARI %v", ari)
	}
}

func TestALargeStarIsOneCluster(t *testing.T) {
	g := spectral.Graph{Nodes: 60_000}
	for i := 1; i < g.Nodes; i++ {
		g.Edges = append(g.Edges, spectral.Edge{From: 0, To: i, Weight: 1})
	}
	if r := mustFitGraph(t, g, spectral.Options{}); r.K != 1 {
		t.Errorf("a star has %d clusters", r.K)
	}
}
