package graph

import (
	"cmp"
	"slices"
)

// Edge links two nodes.
type Edge struct {
	From, To int32
	Weight   float64
}

// FromEdges builds a graph from lists of edges given in either direction. Weights of
// repeated edges add up. Loops and weights that are not positive are dropped.
func FromEdges(nodes int, lists ...[]Edge) *Graph {
	start := make([]int, nodes+2)
	for _, edges := range lists {
		for _, e := range edges {
			if e.From != e.To && e.Weight > 0 {
				start[e.From+2]++
				start[e.To+2]++
			}
		}
	}
	g, next := allot(start)
	for _, edges := range lists {
		for _, e := range edges {
			if e.From != e.To && e.Weight > 0 {
				g.put(&next[e.From], e.To, e.Weight)
				g.put(&next[e.To], e.From, e.Weight)
			}
		}
	}
	g.mergeRepeats()
	return g
}

// allot makes room for start[i+2] edges in each row i. The graph is whole once each has been put at next[i].
func allot(start []int) (g *Graph, next []int) {
	last := len(start) - 1
	for i := 2; i <= last; i++ {
		start[i] += start[i-1]
	}
	return &Graph{Start: start[:last], Target: make([]int32, start[last]), Weight: make([]float64, start[last])}, start[1:]
}

func (g *Graph) put(at *int, target int32, weight float64) {
	g.Target[*at], g.Weight[*at] = target, weight
	*at++
}

func (g *Graph) mergeRepeats() {
	after := make([]int, g.Nodes()) // One past where each target was last written.
	size, lo := 0, 0
	for i := range g.Nodes() {
		hi := g.Start[i+1]
		g.Start[i] = size
		for e := lo; e < hi; e++ {
			j := g.Target[e]
			if after[j] > g.Start[i] {
				g.Weight[after[j]-1] += g.Weight[e]
				continue
			}
			g.Target[size], g.Weight[size] = j, g.Weight[e]
			size++
			after[j] = size
		}
		lo = hi
	}
	g.Start[g.Nodes()] = size
	g.Target, g.Weight = g.Target[:size], g.Weight[:size]
}

// Insert adds each arc to the end of its source's row, in place if there is room. The caller keeps the graph symmetric.
func (g *Graph) Insert(arcs []Edge) {
	arcs = slices.SortedStableFunc(slices.Values(arcs), func(a, b Edge) int { return cmp.Compare(a.From, b.From) })
	end, row := len(g.Target), g.Nodes()
	g.Target, g.Weight = append(g.Target, make([]int32, len(arcs))...), append(g.Weight, make([]float64, len(arcs))...)
	for before, a := range slices.Backward(arcs) { // The rows after a's move up by a and the arcs before it.
		from := end
		for ; row > int(a.From); row-- {
			from = g.Start[row]
			g.Start[row] += before + 1
		}
		copy(g.Target[from+before+1:], g.Target[from:end])
		copy(g.Weight[from+before+1:], g.Weight[from:end])
		g.Target[from+before], g.Weight[from+before], end = a.To, a.Weight, from
	}
}

// Subgraph keeps the listed nodes, which it numbers in that order, and the edges among them.
func (g *Graph) Subgraph(nodes []int32) *Graph {
	after := make([]int32, g.Nodes()) // One past each kept node's new number.
	for i, node := range nodes {
		after[node] = int32(i + 1)
	}
	sub := &Graph{Start: make([]int, 1, len(nodes)+1)}
	for _, node := range nodes {
		targets, weights := g.Row(int(node))
		for e, j := range targets {
			if after[j] > 0 {
				sub.Target, sub.Weight = append(sub.Target, after[j]-1), append(sub.Weight, weights[e])
			}
		}
		sub.Start = append(sub.Start, len(sub.Target))
	}
	return sub
}
