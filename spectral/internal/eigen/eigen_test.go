package eigen

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math"
	"runtime"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/fiedlerdb/fiedler/spectral/internal/graph"
)

var randomCases = flag.Int("cases", 12, "number of random graphs to compare with the dense solver")

func mustSolve(t testing.TB, g *graph.Graph, mass []float64, count int, o Options) *Pairs {
	t.Helper()
	p, err := Smallest(t.Context(), g, mass, count, o)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

// symmetrized returns M^(1/2) V, which has orthonormal columns if the pairs are right.
func symmetrized(p *Pairs, mass []float64) *mat.Dense {
	var u mat.Dense
	u.Apply(func(i, _ int, v float64) float64 { return v * math.Sqrt(mass[i]) }, p.Vectors)
	return &u
}

// reference solves the problem with gonum's dense routine.
func reference(t *testing.T, g *graph.Graph, mass []float64) ([]float64, *mat.Dense) {
	t.Helper()
	a := mat.NewSymDense(g.Nodes(), nil)
	for i, d := range g.Degrees() {
		a.SetSym(i, i, d/mass[i])
		targets, weights := g.Row(i)
		for e, j := range targets {
			a.SetSym(i, int(j), -weights[e]/math.Sqrt(mass[i])/math.Sqrt(mass[j]))
		}
	}
	var eigen mat.EigenSym
	var vectors mat.Dense
	if !eigen.Factorize(a, true) {
		t.Fatal("the dense solver failed")
	}
	eigen.VectorsTo(&vectors)
	return eigen.Values(nil), &vectors
}

// checkPairs checks orthonormality and, from the definition, the residuals.
func checkPairs(t *testing.T, g *graph.Graph, mass []float64, p *Pairs, orthogonality, residual float64) {
	t.Helper()
	u := symmetrized(p, mass)
	var gram mat.Dense
	gram.Mul(u.T(), u)
	gram.Apply(func(i, j int, v float64) float64 { return math.Abs(v - float64(oneIf(i == j))) }, &gram)
	if worst := mat.Max(&gram); !(worst <= orthogonality) || math.IsNaN(mat.Sum(&gram)) {
		t.Errorf("VᵀMV is %g from the identity", worst)
	}
	norm := 0.0
	for i, d := range g.Degrees() {
		norm = max(norm, d/mass[i])
	}
	for j, value := range p.Values {
		r := make([]float64, g.Nodes())
		for i := range r {
			targets, weights := g.Row(i)
			r[i] = -value * u.At(i, j)
			for e, k := range targets {
				r[i] += weights[e] / math.Sqrt(mass[i]) * (p.Vectors.At(i, j) - p.Vectors.At(int(k), j))
			}
		}
		if got := floats.Norm(r, 2); !(got <= norm*min(residual, 4*p.Residual+orthogonality)) {
			t.Errorf("pair %d has residual %g; %g is reported", j, got/norm, p.Residual)
		}
	}
}

// checkAgainstDense compares eigenvalues, and subspaces below each gap.
func checkAgainstDense(t *testing.T, g *graph.Graph, mass []float64, count int) {
	t.Helper()
	want, wantVectors := reference(t, g, mass)
	n, norm := g.Nodes(), want[g.Nodes()-1]
	for _, c := range []struct{ tolerance, values, floor, vectors, orthogonality, residual float64 }{
		{0, 1e-10, 1e-13, 1e-5, 1e-10, 1e-6},
		{0.01, 0.1, 1e-9, 0.1, 1e-3, 0.05},
	} {
		p := mustSolve(t, g, mass, count, Options{Tolerance: c.tolerance})
		checkPairs(t, g, mass, p, c.orthogonality, c.residual)
		var cosines mat.Dense
		cosines.Mul(wantVectors.T(), symmetrized(p, mass))
		for j, got := range p.Values {
			if !(math.Abs(got-want[j]) <= c.values*(want[j]+want[count-1]/20)+c.floor*norm) {
				t.Fatalf("tolerance %g: eigenvalue %d = %.12g, want %.12g", c.tolerance, j, got, want[j])
			}
			if j+1 < n && want[j+1]-want[j] > 0.2*want[count-1]+1e-8*norm {
				if sine := mat.Norm(cosines.Slice(j+1, n, 0, j+1), 2); !(sine <= c.vectors) {
					t.Fatalf("tolerance %g: the first %d vectors are %g from the true subspace", c.tolerance, j+1, sine)
				}
			}
		}
	}
}

func TestAgreesWithDenseSolver(t *testing.T) {
	var star, scattered builder
	rng := seeded(1)
	for i := 1; i < 150; i++ {
		star.link(0, i, 1)
	}
	for c := range 4 {
		scattered.addRandom(rng, c*40, 40, 40, rng.Float64)
	}
	for name, c := range map[string]struct {
		g     *graph.Graph
		count int
	}{
		"one node":             {graph.FromEdges(1, nil), 1},
		"no edges":             {graph.FromEdges(120, nil), 10},
		"one edge":             {chain(2, func(int) float64 { return 3 }), 2},
		"every pair":           {randomGraph(1, 70, 100, 1), 70},
		"a wide block":         {randomGraph(2, 200, 400, 1), 35},
		"repeated eigenvalues": {grid(13), 12},
		"identical components": {blocks(6, 25, 0), 14},
		"many components":      {blocks(30, 5, 0), 10},
		"isolated nodes":       {graph.FromEdges(163, scattered), 11},
		"nearly components":    {blocks(20, 8, 1e-9), 21},
		"some of those":        {blocks(20, 8, 1e-9), 10},
		"star":                 {graph.FromEdges(150, star), 10},
		"hubs":                 {hubs(1, 160, 2), 10},
		"complete":             {allPairs(120, func(int, int) float64 { return 1 }), 10},
		"bipartite":            {allPairs(120, func(i, j int) float64 { return float64((i + j) % 2) }), 10},
		"wide kernel":          {gaussian(1, 140, 10), 10},
		"narrow kernel":        {gaussian(2, 140, 0.25), 10},
		"huge weights":         {chain(130, func(i int) float64 { return 1e200 * float64(1+i%7) }), 10},
		"tiny weights":         {chain(130, func(i int) float64 { return 1e-300 * float64(1+i%7) }), 10},
	} {
		for kind, mass := range masses {
			t.Run(name+"/"+kind, func(t *testing.T) { checkAgainstDense(t, c.g, mass(c.g), c.count) })
		}
	}
}

func TestAgreesWithDenseSolverOnRandomGraphs(t *testing.T) {
	for seed := range *randomCases {
		rng := seeded(seed)
		n := 100 + rng.IntN(100+min(200, seed))
		var g *graph.Graph
		switch seed % 4 {
		case 0:
			g = randomGraph(seed, n, rng.IntN(3*n), 12*rng.Float64())
		case 1:
			g = gaussian(seed, n, math.Pow(10, 1-2.5*rng.Float64()))
		case 2:
			g = hubs(seed, n, 1+rng.IntN(3))
		case 3:
			count := 2 + rng.IntN(30)
			g = blocks(count, n/count, math.Pow(10, -16*rng.Float64()))
		}
		kind := []string{"unit", "degree", "floored"}[rng.IntN(3)]
		t.Run(fmt.Sprint(seed, kind), func(t *testing.T) { checkAgainstDense(t, g, masses[kind](g), 2+rng.IntN(30)) })
	}
}

func TestGridMatchesClosedForm(t *testing.T) {
	const side = 70
	var want []float64
	for i := range side {
		for j := range side {
			want = append(want, 4-2*math.Cos(math.Pi*float64(i)/side)-2*math.Cos(math.Pi*float64(j)/side))
		}
	}
	slices.Sort(want)
	g := grid(side)
	for tolerance, within := range map[float64]float64{0: 1e-11, 1e-3: 1e-4, 0.1: 0.05, 1: 0.5} {
		for j, got := range mustSolve(t, g, unitMass(g), 11, Options{Tolerance: tolerance}).Values {
			if !(math.Abs(got-want[j]) <= within*want[j]) {
				t.Errorf("tolerance %g: eigenvalue %d = %.12g, want %.12g", tolerance, j, got, want[j])
			}
		}
	}
}

func TestGradedChainIsCutAtWeakLinks(t *testing.T) {
	const n = 3000
	rng := seeded(1)
	weights := make([]float64, n-1)
	for i := range weights {
		weights[i] = math.Pow(10, -8*rng.Float64())
	}
	g := chain(n, func(i int) float64 { return weights[i] })
	for kind, mass := range masses {
		t.Run(kind, func(t *testing.T) {
			p := mustSolve(t, g, mass(g), 10, Options{})
			checkPairs(t, g, mass(g), p, 1e-9, 1e-9)
			for j := 1; j < 10; j++ {
				// On a chain, vector j changes sign exactly j times.
				v, crossings, steepest := mat.Col(nil, j, p.Vectors), 0, 0
				for i := range weights {
					crossings += oneIf(v[i]*v[i+1] < 0)
					if math.Abs(v[i+1]-v[i]) > math.Abs(v[steepest+1]-v[steepest]) {
						steepest = i
					}
				}
				if crossings != j || weights[steepest] > 1e-7 {
					t.Errorf("vector %d changes sign %d times and jumps most at weight %g", j, crossings, weights[steepest])
				}
			}
		})
	}
}

func TestFarOutlierFollowsItsNeighbour(t *testing.T) {
	for _, n := range []int{40, 200} {
		g := chain(n, func(i int) float64 { return []float64{1e-300, 1e-100, 1}[min(i, 2)] })
		p := mustSolve(t, g, degreeMass(g), 4, Options{})
		for j, value := range p.Values {
			for i := range 2 {
				if got, want := p.Vectors.At(i, j), p.Vectors.At(i+1, j)/(1-value); !(math.Abs(got-want) < 1e-9) {
					t.Errorf("%d nodes: vector %d is %g at node %d, want %g", n, j, got, i, want)
				}
			}
		}
	}
}

// A filter takes a wide block in panels, and a large graph's small levels carry more columns.
func TestManyPairsOfACycleMatchClosedForm(t *testing.T) {
	const n = 2000
	var ring builder
	ring.addRandom(nil, 0, n, 0, func() float64 { return 1 })
	g := graph.FromEdges(n, ring)
	p := mustSolve(t, g, unitMass(g), 70, Options{Tolerance: 1e-3})
	for j, got := range p.Values {
		if want := 2 - 2*math.Cos(2*math.Pi*float64((j+1)/2)/n); !(math.Abs(got-want) <= 1e-5*p.Values[69]) {
			t.Errorf("eigenvalue %d = %.9g, want %.9g", j, got, want)
		}
	}
}

func TestThreadsChangeNothing(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	g := grid(160)
	want := mustSolve(t, g, degreeMass(g), 10, Options{Tolerance: 0.01})
	runtime.GOMAXPROCS(5)
	if got := mustSolve(t, g, degreeMass(g), 10, Options{Tolerance: 0.01}); !mat.Equal(got.Vectors, want.Vectors) {
		t.Error("one thread and five give different vectors")
	}
}

func TestCancellationAndProgress(t *testing.T) {
	g := grid(30)
	var reports []float64
	mustSolve(t, g, unitMass(g), 10, Options{Progress: func(done float64) { reports = append(reports, done) }})
	if len(reports) < 3 || !slices.IsSorted(reports) || reports[0] < 0 || reports[len(reports)-1] != 1 {
		t.Errorf("progress went %v", reports)
	}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	for _, when := range []string{"midway", "before"} {
		if _, err := Smallest(ctx, g, unitMass(g), 10, Options{Progress: func(float64) { cancel() }}); !errors.Is(err, context.Canceled) {
			t.Errorf("cancelled %s: got %v", when, err)
		}
	}
}

func TestBadProblemsAreRefused(t *testing.T) {
	g := grid(2)
	for _, mass := range [][]float64{{1, 1, 1}, {1, 1, 1, 0}, {1, 1, 1, -1}, {1, 1, 1, math.NaN()}} {
		if _, err := Smallest(t.Context(), g, mass, 2, Options{}); err == nil {
			t.Errorf("masses %v were accepted", mass)
		}
	}
	if _, err := Smallest(t.Context(), g, unitMass(g), 5, Options{}); err == nil {
		t.Error("more pairs than nodes were accepted")
	}
}

func TestLargestAgreesWithDenseSolver(t *testing.T) {
	signed := randomGraph(1, 150, 500, 1)
	for i := range signed.Nodes() {
		targets, weights := signed.Row(i)
		for e, j := range targets {
			weights[e] *= float64((i+int(j))%3 - 1)
		}
	}
	sameBlock := func(i, j int) float64 { return float64(oneIf(i%2 == j%2)) }
	for name, g := range map[string]*graph.Graph{
		"small blocks": allPairs(6, sameBlock), "large blocks": allPairs(130, sameBlock),
		"signed": signed, "kernel": gaussian(1, 130, 1), "identity": graph.FromEdges(130, nil),
	} {
		a := mat.NewSymDense(g.Nodes(), nil)
		for i := range g.Nodes() {
			a.SetSym(i, i, 1)
			targets, weights := g.Row(i)
			for e, j := range targets {
				a.SetSym(i, int(j), weights[e])
			}
		}
		var eigen mat.EigenSym
		eigen.Factorize(a, false)
		want := eigen.Values(nil)
		slices.Reverse(want)
		got, err := Largest(t.Context(), g, unitMass(g), 6, Options{})
		if err != nil || !floats.EqualApprox(got, want[:6], 1e-9) {
			t.Errorf("%s: got %v, %v, want %v", name, got, err, want[:6])
		}
	}
}
