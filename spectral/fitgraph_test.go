package spectral_test

import (
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/fiedlerdb/fiedler/spectral"
)

func mustFitGraph(t *testing.T, g spectral.Graph, o spectral.Options) *spectral.Result {
	t.Helper()
	result, err := spectral.FitGraph(t.Context(), g, o)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

// blocks is a matrix of count blocks of size nodes, and each node's block.
func blocks(count, size int, similarity func(i, j int, same bool) float64) (spectral.Graph, []int) {
	g := spectral.Graph{Nodes: count * size, Matrix: true}
	truth := make([]int, g.Nodes)
	for i := range g.Nodes {
		truth[i] = i / size
		for j := range g.Nodes {
			if w := similarity(i, j, i/size == j/size); w != 0 {
				g.Edges = append(g.Edges, spectral.Edge{From: i, To: j, Weight: w})
			}
		}
	}
	return g, truth
}

func ones(between float64) func(int, int, bool) float64 {
	return func(_, _ int, same bool) float64 {
		if same {
			return 1
		}
		return between
	}
}

func TestBlockMatrix(t *testing.T) {
	g, truth := blocks(2, 3, ones(0))
	r := mustFitGraph(t, g, spectral.Options{})
	wantAgreement(t, truth, r.Labels, 1)
	if want := []float64{3, 3, 0, 0, 0, 0}; !floats.EqualApprox(r.MatrixEigenvalues, want, 1e-9) {
		t.Errorf("the matrix's eigenvalues are %v, want %v", r.MatrixEigenvalues, want)
	}
	if want := []float64{0, 0, 1.5, 1.5, 1.5, 1.5}; !floats.EqualApprox(r.Eigenvalues, want, 1e-9) {
		t.Errorf("the Laplacian's eigenvalues are %v, want %v", r.Eigenvalues, want)
	}
	for seed := range uint64(50) {
		var noise mat.Dense
		root := newPlanted(seed).blob(6, 0.25, make([]float64, 6)...).matrix()
		noise.Mul(root.T(), root)
		g, _ = blocks(2, 3, func(i, j int, same bool) float64 { return ones(0)(i, j, same) + noise.At(i, j) })
		wantAgreement(t, truth, mustFitGraph(t, g, spectral.Options{}).Labels, 1)
	}
}

func TestIdenticalBlocksGiveExactlyK(t *testing.T) {
	all, truth := blocks(20, 10, ones(1e-9))
	chain, _ := blocks(20, 10, func(i, j int, same bool) float64 {
		if !same && (i-j == 1 || j-i == 1) {
			return 1e-9
		}
		return ones(0)(i, j, same)
	})
	for _, g := range []spectral.Graph{all, chain} {
		g.Matrix = false
		for k := 2; k <= 25; k++ {
			r := mustFitGraph(t, g, spectral.Options{K: k})
			if distinct(r.Labels) != k || k <= 20 && !within(truth, r.Labels) || k == 20 && !within(r.Labels, truth) {
				t.Errorf("k = %d: %d clusters with ARI %.3f", k, distinct(r.Labels), spectral.AdjustedRand(truth, r.Labels))
			}
		}
		wantAgreement(t, truth, mustFitGraph(t, g, spectral.Options{}).Labels, 1)
	}
}

func TestStarsJoinedAtTheirHubs(t *testing.T) {
	g := spectral.Graph{Nodes: 40, Edges: []spectral.Edge{{From: 0, To: 20, Weight: 0.01}}}
	truth := make([]int, g.Nodes)
	for i := range truth {
		truth[i] = i / 20
		g.Edges = append(g.Edges, spectral.Edge{From: i / 20 * 20, To: i, Weight: 1})
	}
	for _, o := range []spectral.Options{{}, {K: 2}, {K: 2, Laplacian: spectral.Unnormalized}, {K: 2, Laplacian: spectral.RandomWalk}} {
		wantAgreement(t, truth, mustFitGraph(t, g, o).Labels, 1)
	}
}

func TestCommunitiesAreFoundAndScrapsSetAside(t *testing.T) {
	for between, want := range map[float64]int{0.005: 4, 0.03: 4, 0.2: 1} {
		random := newPlanted(1)
		g, truth := blocks(4, 100, func(i, j int, same bool) float64 {
			if i < j && random.Float64() < max(between, 0.2*ones(0)(i, j, same)) {
				return 1
			}
			return 0
		})
		g.Nodes, g.Matrix = g.Nodes+30, false // With no edges.
		r := mustFitGraph(t, g, spectral.Options{})
		if r.K != want || countTrue(r.Outlier) != 30 || r.Quality.Components != 31 {
			t.Fatalf("mixing %v: k = %d with %d outliers and %d components", between, r.K, countTrue(r.Outlier), r.Quality.Components)
		}
		if want > 1 {
			wantAgreement(t, truth, r.Labels[:400], 0.97)
			wantAgreement(t, truth, mustFitGraph(t, g, spectral.Options{K: 4}).Labels[:400], 0.97)
		}
	}
}

func TestPairsAreMadeSymmetricByTheStatedRule(t *testing.T) {
	edges := func(triples ...[3]float64) (list []spectral.Edge) {
		for _, e := range triples {
			list = append(list, spectral.Edge{From: int(e[0]), To: int(e[1]), Weight: e[2]})
		}
		return list
	}
	o := spectral.Options{K: 2, Laplacian: spectral.Unnormalized}
	messy := mustFitGraph(t, spectral.Graph{Nodes: 3, Edges: edges(
		[3]float64{0, 1, 0.5}, [3]float64{1, 0, 1.5}, [3]float64{2, 1, 0.25}, [3]float64{2, 1, 0.75}, [3]float64{0, 2, -4}, [3]float64{1, 1, 9},
	)}, o)
	if path := []float64{0, 1, 3}; !floats.EqualApprox(messy.Eigenvalues, path, 1e-9) {
		t.Errorf("eigenvalues %v, want those of a path of three, %v", messy.Eigenvalues, path)
	}
	for _, want := range []string{"one direction", "different weight", "negative"} {
		if !slices.ContainsFunc(messy.Notices, func(n string) bool { return strings.Contains(n, want) }) {
			t.Errorf("no notice of %q in %q", want, messy.Notices)
		}
	}
	_, err := spectral.FitGraph(t.Context(), spectral.Graph{Nodes: 2, Edges: edges([3]float64{0, 1, math.NaN()})}, o)
	wantRefusal(t, err, "finite")
	_, err = spectral.FitGraph(t.Context(), spectral.Graph{Nodes: 2}, spectral.Options{Neighbors: 3})
	wantRefusal(t, err, "used as given")
}
