package eigen

import (
	"fmt"
	"math"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/fiedlerdb/fiedler/internal/datasets"
	"github.com/fiedlerdb/fiedler/spectral/internal/graph"
	"github.com/fiedlerdb/fiedler/spectral/internal/neighbors"
)

type denseRows struct{ *mat.Dense }

func (d denseRows) Row(i int, _ []float64) []float64 { return d.RawRowView(i) }

// neighborGraph links each row to 15 others, with near rows numbered close together.
func neighborGraph(b testing.TB, set datasets.Set) *graph.Graph {
	b.Helper()
	index, err := neighbors.Build(b.Context(), denseRows{set.Data}, neighbors.Config{})
	if err != nil {
		b.Fatal(err)
	}
	lists, err := index.Self(b.Context(), 15)
	if err != nil {
		b.Fatal(err)
	}
	node := make([]int, index.Len())
	for i, row := range index.Order() {
		node[row] = i
	}
	var edges builder
	for e, j := range lists.Index {
		row := e / lists.K
		edges.link(node[row], node[j], math.Exp(-2*lists.Distance[e]/lists.Distance[(row+1)*lists.K-1]))
	}
	return graph.FromEdges(index.Len(), edges)
}

func BenchmarkSmallest(b *testing.B) {
	for _, c := range []struct {
		set   datasets.Set
		count int
	}{
		{datasets.Moons(1000, 1), 10},
		{datasets.Moons(20000, 1), 10},
		{datasets.Blobs(20000, 16, 26, 1), 27},
		{datasets.Blobs(30000, 2, 100, 1), 101},
		{datasets.Moons(1000000, 1), 10},
	} {
		b.Run(fmt.Sprintf("%s-%d-%d", c.set.Name, len(c.set.References[0]), c.count), func(b *testing.B) {
			g := neighborGraph(b, c.set)
			mass := flooredMass(g)
			for _, tolerance := range []float64{0.1, 1e-3, defaultTolerance} {
				b.Run(fmt.Sprint(tolerance), func(b *testing.B) {
					for b.Loop() {
						mustSolve(b, g, mass, c.count, Options{Tolerance: tolerance})
					}
				})
			}
		})
	}
}
