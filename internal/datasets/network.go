package datasets

import (
	"math"
	"math/rand/v2"
	"slices"
)

// Network describes a graph with planted communities, in which node i is of community i mod Communities.
// Its degrees follow Pareto's law with shape 2, up to 100 times the least.
type Network struct {
	Nodes, Edges, Communities int
	Mixing                    float64 // The share of edges that are drawn with no regard to communities.
}

// Draw returns the ends of the edges, among which are a few loops and repeats, and each node's community, from 1.
func (n Network) Draw(seed uint64) (ends [][2]int32, communities []int) {
	random, communities := rand.New(rand.NewPCG(seed, 3)), make([]int, n.Nodes)
	sums := make([][]float64, n.Communities) // Of the members' propensities to link.
	for i := range communities {
		c, sum := i%n.Communities, min(100, 1/math.Sqrt(1-random.Float64()))
		if i >= n.Communities {
			sum += sums[c][len(sums[c])-1]
		}
		communities[i], sums[c] = c+1, append(sums[c], sum)
	}
	member := func(c int) int32 {
		at, _ := slices.BinarySearch(sums[c], random.Float64()*sums[c][len(sums[c])-1])
		return int32(at*n.Communities + c)
	}
	ends = make([][2]int32, n.Edges)
	for e := range ends {
		c := random.IntN(n.Communities)
		if ends[e][0] = member(c); random.Float64() < n.Mixing {
			c = random.IntN(n.Communities)
		}
		ends[e][1] = member(c)
	}
	return ends, communities
}
