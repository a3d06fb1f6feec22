package community

import (
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/fiedlerdb/fiedler/internal/datasets"
	"github.com/fiedlerdb/fiedler/internal/seq"
	"github.com/fiedlerdb/fiedler/spectral/internal/graph"
	"github.com/fiedlerdb/fiedler/spectral/internal/overlap"
)

// It takes millions of edges for one to spread by itself, so two start as one.
func TestACommunityThatHasSpreadIsParted(t *testing.T) {
	const k, nodes = 8, 8 * spreadNodes
	ends, truth := datasets.Network{Nodes: nodes, Edges: 8 * nodes, Communities: k, Mixing: 0.2}.Draw(1)
	ends = seq.Filter(ends, func(e [2]int32) bool { return e[0] != e[1] })
	g := graph.FromEdges(nodes, seq.Map(ends, func(e [2]int32) graph.Edge { return graph.Edge{From: e[0], To: e[1], Weight: 1} }))
	n := &network{ctx: t.Context(), graph: g, core: seq.UpTo[int32](nodes), total: floats.Sum(g.Weight), random: rand.New(rand.NewPCG(1, 0))}
	weights := make([]float64, nodes)
	for i := range weights {
		_, links := g.Row(i)
		n.degree, weights[i] = append(n.degree, floats.Sum(links)), 1
	}
	joined := partition{seq.Map(truth, func(c int) int32 { return int32(max(0, c-2)) }), k - 1}
	p := n.climb(levels{n.singles(), n.partOvergrown(joined)}, 1).top()
	planted := seq.Map(truth, func(c int) int32 { return int32(c - 1) })
	if agreement := overlap.Count(planted, k, p.labels, p.count, weights).Agreement(); agreement < 0.98 {
		t.Errorf("%d communities agree with the planted ones on %.3f of the nodes", p.count, agreement)
	}
}
