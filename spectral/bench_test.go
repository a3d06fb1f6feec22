package spectral_test

import (
	"math/rand/v2"
	"testing"

	"github.com/fiedlerdb/fiedler/internal/datasets"
	"github.com/fiedlerdb/fiedler/spectral"
)

// For profiles. The comparison with scikit-learn is in the folder bench.
func BenchmarkFit(b *testing.B) {
	for _, tc := range []struct {
		name    string
		data    func() datasets.Set
		options spectral.Options
	}{
		{"moons 1k", func() datasets.Set { return datasets.Moons(1000, 1) }, spectral.Options{K: 2}},
		{"moons 1M", func() datasets.Set { return datasets.Moons(1_000_000, 1) }, spectral.Options{K: 2}},
		{"moons 1M any k", func() datasets.Set { return datasets.Moons(1_000_000, 1) }, spectral.Options{}},
		{"moons 1M exact", func() datasets.Set { return datasets.Moons(1_000_000, 1) }, spectral.Options{K: 2, Exact: true}},
		{"blobs 100k", func() datasets.Set { return datasets.Blobs(100_000, 16, 10, 1) }, spectral.Options{K: 10}},
		{"blobs 100k any k", func() datasets.Set { return datasets.Blobs(100_000, 16, 10, 1) }, spectral.Options{}},
	} {
		b.Run(tc.name, func(b *testing.B) {
			data := tc.data().Data
			for b.Loop() {
				if _, err := spectral.Fit(b.Context(), data, tc.options); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

func BenchmarkFitGraph(b *testing.B) {
	const edges = 3_000_000
	planted := func(communities int) func() (spectral.Graph, []int) {
		return func() (spectral.Graph, []int) {
			return network(datasets.Network{Nodes: edges / 6, Edges: edges, Communities: communities, Mixing: 0.3}, 1)
		}
	}
	tree := func() (spectral.Graph, []int) {
		g, random := spectral.Graph{Nodes: edges + 1}, rand.New(rand.NewPCG(1, 1))
		for i := range edges {
			g.Edges = append(g.Edges, spectral.Edge{From: i + 1, To: random.IntN(i + 1), Weight: 1})
		}
		return g, make([]int, g.Nodes)
	}
	for name, draw := range map[string]func() (spectral.Graph, []int){"planted": planted(50), "random": planted(1), "tree": tree} {
		b.Run(name, func(b *testing.B) {
			g, truth := draw()
			for b.Loop() {
				r, err := spectral.FitGraph(b.Context(), g, spectral.Options{})
				if err != nil {
					b.Fatal(err)
				}
				b.ReportMetric(spectral.MutualInformation(truth, r.Labels), "NMI")
				b.ReportMetric(float64(r.K), "clusters")
			}
		})
	}
}
