package cut

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/floats/scalar"

	"github.com/fiedlerdb/fiedler/spectral/internal/graph"
)

func problem(nodes int, edges []graph.Edge) *Problem {
	g := graph.FromEdges(nodes, edges)
	return &Problem{Graph: g, Rows: slices.Repeat([]float64{1}, nodes), Volume: g.Degrees(), Starts: 3}
}

func cycle(nodes int32) *Problem {
	var edges []graph.Edge
	for i := range nodes {
		edges = append(edges, graph.Edge{From: i, To: (i + 1) % nodes, Weight: 1})
	}
	return problem(int(nodes), edges)
}

// cliques links each to the one before by one edge, and also returns each node's clique.
func cliques(link float64, sizes ...int32) (p *Problem, truth []int32) {
	var edges []graph.Edge
	for c, size := range sizes {
		first := int32(len(truth))
		for i := first; i < first+size; i++ {
			truth = append(truth, int32(c))
			for j := first; j < i; j++ {
				edges = append(edges, graph.Edge{From: i, To: j, Weight: 1})
			}
		}
		if c > 0 {
			edges = append(edges, graph.Edge{From: first - 1, To: first, Weight: link})
		}
	}
	return problem(len(truth), edges), truth
}

func samePartition(a, b []int32) bool {
	for i := range a {
		if slices.Index(a, a[i]) != slices.Index(b, b[i]) {
			return false
		}
	}
	return true
}

func TestEigenvaluesOfACycle(t *testing.T) {
	for unnormalized, degree := range map[bool]float64{false: 1, true: 2} {
		p := cycle(40)
		p.Unnormalized = unnormalized
		if err := p.Solve(t.Context(), 5); err != nil {
			t.Fatal(err)
		}
		value := func(j float64) float64 { return degree * (1 - math.Cos(2*math.Pi*j/40)) }
		if want := []float64{0, value(1), value(1), value(2), value(2)}; !floats.EqualApprox(p.Pairs.Values, want, 1e-9) {
			t.Errorf("unnormalized %v: got %v, want %v", unnormalized, p.Pairs.Values, want)
		}
	}
}

func TestLeaksOfAChainOfCliques(t *testing.T) {
	p, truth := cliques(0.5, 4, 5, 6)
	groups := p.Groups(truth, 3)
	want := []float64{0.5 / (4*3 + 0.5), 1.0 / (5*4 + 1), 0.5 / (6*5 + 0.5)}
	got := []float64{groups.Leak(0), groups.Leak(1), groups.Leak(2), groups.NormalizedCut()}
	if !floats.EqualApprox(got, append(want, floats.Sum(want)), 1e-12) {
		t.Errorf("the leaks and their sum are %v, want %v", got, want)
	}
}

// Each half of a cycle leaks 2/n, and √λ₃ tends to √2 π/n.
func TestACycleHasNoNeckAtAnySize(t *testing.T) {
	for _, nodes := range []int32{60, 600} {
		p := cycle(nodes)
		d, err := p.Divide(t.Context(), 2)
		if err != nil {
			t.Fatal(err)
		}
		if grade := p.Grade(d); !scalar.EqualWithinRel(grade.Separation, math.Pi/math.Sqrt2, 0.01) || grade.Margin >= 0 {
			t.Errorf("%d nodes: %+v, want a separation of π/√2 and no margin", nodes, grade)
		}
	}
}

func TestLevelsPeakAtTheNumberOfCliques(t *testing.T) {
	p, truth := cliques(0.1, 20, 30, 25, 20, 40)
	if err := p.Solve(t.Context(), 13); err != nil {
		t.Fatal(err)
	}
	levels, err := p.Levels(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	if levels[5].Margin < Sharp || !samePartition(levels[5].Division().Labels, truth) {
		t.Errorf("five clusters: %+v, with the labels %v", levels[5].Grade, levels[5].Division().Labels)
	}
	for k := 6; k < len(levels); k++ {
		if levels[k].Margin >= 0 {
			t.Errorf("%d clusters part a clique, yet have the margin %v", k, levels[k].Margin)
		}
	}
}

func TestAFewRowsThatStandApartGiveWay(t *testing.T) {
	p, truth := cliques(1, 50, 50)
	edges := []graph.Edge{{From: 100, To: 101, Weight: 1}, {From: 101, To: 99, Weight: 1e-6}}
	for i := range int32(100) {
		targets, _ := p.Graph.Row(int(i))
		for _, j := range targets {
			edges = append(edges, graph.Edge{From: i, To: j, Weight: 0.5})
		}
	}
	d, err := problem(102, edges).Divide(t.Context(), 2)
	if err != nil {
		t.Fatal(err)
	}
	if !samePartition(d.Labels, append(truth, 1, 1)) || slices.Index(d.Loose, true) != 100 || d.Vectors != 3 {
		t.Errorf("got %+v, want the two cliques, and the pair loose in the second", d)
	}
}
