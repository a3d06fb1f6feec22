package eigen

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/fiedlerdb/fiedler/spectral/internal/graph"
)

func seeded(seed int) *rand.Rand { return rand.New(rand.NewPCG(uint64(seed), 1)) }

// builder collects edges.
type builder []graph.Edge

func (b *builder) link(i, j int, weight float64) {
	*b = append(*b, graph.Edge{From: int32(i), To: int32(j), Weight: weight})
}

// addRandom links the n nodes from first on in a ring, with extra random edges.
func (b *builder) addRandom(rng *rand.Rand, first, n, extra int, weight func() float64) {
	for i := range n {
		b.link(first+i, first+(i+1)%n, weight())
	}
	for range extra {
		b.link(first+rng.IntN(n), first+rng.IntN(n), weight())
	}
}

func randomGraph(seed, n, extra int, decades float64) *graph.Graph {
	var b builder
	rng := seeded(seed)
	b.addRandom(rng, 0, n, extra, func() float64 { return math.Pow(10, -decades*rng.Float64()) })
	return graph.FromEdges(n, b)
}

// blocks are identical random graphs, joined in a ring by edges of the given weight.
func blocks(count, size int, join float64) *graph.Graph {
	var b builder
	for c := range count {
		rng := seeded(1)
		b.addRandom(rng, c*size, size, 3*size, rng.Float64)
		b.link(c*size, (c+1)%count*size, join)
	}
	return graph.FromEdges(count*size, b)
}

func chain(n int, weight func(i int) float64) *graph.Graph {
	var b builder
	for i := range n - 1 {
		b.link(i, i+1, weight(i))
	}
	return graph.FromEdges(n, b)
}

func grid(side int) *graph.Graph {
	var b builder
	for i := range side {
		for j := range side - 1 {
			b.link(i*side+j, i*side+j+1, 1)
			b.link(j*side+i, (j+1)*side+i, 1)
		}
	}
	return graph.FromEdges(side*side, b)
}

func allPairs(n int, weight func(i, j int) float64) *graph.Graph {
	var b builder
	for i := range n {
		for j := range i {
			b.link(i, j, weight(i, j))
		}
	}
	return graph.FromEdges(n, b)
}

// gaussian links all pairs of heavy-tailed points in the plane.
func gaussian(seed, n int, radius float64) *graph.Graph {
	rng := seeded(seed)
	x, y := make([]float64, n), make([]float64, n)
	for i := range n {
		spread := math.Exp(rng.NormFloat64() / 2)
		x[i], y[i] = spread*rng.NormFloat64()+float64(i%3*4), spread*rng.NormFloat64()
	}
	return allPairs(n, func(i, j int) float64 {
		d := math.Hypot(x[i]-x[j], y[i]-y[j]) / radius
		return math.Exp(-d * d / 2)
	})
}

// hubs grows by preferential attachment.
func hubs(seed, n, links int) *graph.Graph {
	b, rng := builder{{From: 1, To: 0, Weight: 1}}, seeded(seed)
	for i := 2; i < n; i++ {
		for range links {
			e := b[rng.IntN(len(b))]
			b.link(i, int([]int32{e.From, e.To}[rng.IntN(2)]), 1)
		}
	}
	return graph.FromEdges(n, b)
}

func unitMass(g *graph.Graph) []float64 { return slices.Repeat([]float64{1}, g.Nodes()) }

func degreeMass(g *graph.Graph) []float64 {
	mass := g.Degrees()
	for i, d := range mass {
		if d == 0 {
			mass[i] = 1
		}
	}
	return mass
}

func flooredMass(g *graph.Graph) []float64 {
	mass, mean := degreeMass(g), 0.0
	for _, d := range mass {
		mean += d / float64(len(mass))
	}
	for i := range mass {
		mass[i] = max(mass[i], mean)
	}
	return mass
}

var masses = map[string]func(*graph.Graph) []float64{"unit": unitMass, "degree": degreeMass, "floored": flooredMass}
