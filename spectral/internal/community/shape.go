package community

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/fiedlerdb/fiedler/internal/seq"
	"github.com/fiedlerdb/fiedler/spectral/internal/cut"
	"github.com/fiedlerdb/fiedler/spectral/internal/graph"
)

// OfNeighborhoods reports whether a graph looks drawn from distances, as kernels,
// nearest neighbours and grids are: neighbours have about as many links as each
// other, and most edges lie on short cycles. Such a graph is to be cut at its necks.
func OfNeighborhoods(g *graph.Graph) bool {
	if len(g.Target) == 0 {
		return true
	}
	var uneven, cycles float64
	random, near := rand.New(rand.NewPCG(1, 1)), make([]bool, g.Nodes())
	for range probes {
		edge := random.IntN(len(g.Target))
		after, _ := slices.BinarySearch(g.Start, edge+1)
		i, j := int32(after-1), g.Target[edge]
		mine, _ := g.Row(int(i))
		theirs, _ := g.Row(int(j))
		if uneven += math.Abs(math.Log(float64(len(mine)) / float64(len(theirs)))); uneven > evenDegrees*probes {
			return false
		}
		for _, a := range mine {
			near[a] = a != j
		}
		if slices.ContainsFunc(theirs, func(b int32) bool {
			next, _ := g.Row(int(b))
			return b != i && (near[b] || slices.ContainsFunc(next, func(a int32) bool { return near[a] }))
		}) {
			cycles++
		}
		for _, a := range mine {
			near[a] = false
		}
	}
	return cycles >= shortCycles*probes
}

// Contracted stands in for a graph too large to solve: each community is drawn
// together into a few pieces. Its eigenvalues bound those of the graph without its
// loose nodes from above. It also returns each node's piece, and each piece's community.
func (r *Result) Contracted() (p *cut.Problem, piece, community []int32) {
	n, each := r.network, int32(max(2, mostBlocks/r.K))
	pieces := partition{make([]int32, len(r.labels)), r.K * int(each)}
	for _, i := range n.core {
		pieces.labels[i] = r.labels[i]*each + r.groups.labels[i]%each
	}
	n.compact(&pieces)
	community = make([]int32, pieces.count)
	for _, i := range n.core {
		community[pieces.labels[i]] = r.labels[i]
	}
	b := n.sum(pieces)[0]
	var edges []graph.Edge
	for c, row := range b.link {
		for d, link := range row[:c] {
			edges = append(edges, graph.Edge{From: int32(c), To: int32(d), Weight: link})
		}
	}
	if r.node != nil {
		pieces.labels = seq.Pick(pieces.labels, r.node)
	}
	for i, loose := range r.Loose {
		if loose {
			pieces.labels[i] = int32(slices.Index(community, r.Labels[i]))
		}
	}
	return &cut.Problem{Graph: graph.FromEdges(pieces.count, edges), Rows: b.size, Volume: b.volume}, pieces.labels, community
}
