package community

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/fiedlerdb/fiedler/spectral/internal/graph"
)

// fold draws the twigs of a large network that is mostly trees into the nodes that they hang
// from, where the search would put them anyway. Such a network has several times the nodes of
// another with as many edges. Folding leaves room for least communities, and keeps earlier ones apart.
// It returns each former node's new number, or nil if it changed nothing, and the new nodes' earlier communities.
func (n *network) fold(least int, earlier []int32) (node, foldedEarlier []int32) {
	g := n.graph
	if g.Nodes() < foldedNodes || float64(n.edges) > treeLike*float64(g.Nodes()) {
		return nil, earlier
	}
	labels := slices.Clone(earlier)
	node, roots := n.peel(least, labels)
	if len(roots) < leastFolded*least {
		return nil, earlier
	}
	degree, size, inner := make([]float64, len(roots)), make([]float64, len(roots)), make([][mostWholes]float64, len(roots))
	var edges []graph.Edge
	for i, from := range node {
		degree[from] += n.degree[i]
		size[from]++
		targets, weights := g.Row(i)
		for e, j := range targets {
			if int(j) < i {
				continue
			}
			if to := node[j]; to != from { // No other edge links these two, or they would lie on a cycle.
				edges = append(edges, graph.Edge{From: from, To: to, Weight: weights[e]})
				continue
			}
			for w, whole := range n.wholes {
				inner[from][w] += 2 * min(weights[e], whole)
			}
		}
	}
	for _, root := range roots[:min(len(roots), len(labels))] {
		foldedEarlier = append(foldedEarlier, labels[root])
	}
	n.graph, n.degree, n.size, n.inner = graph.FromEdges(len(roots), edges), degree, size, inner
	return node, foldedEarlier
}

// stub is what is left of a node while trees are peeled. Volumes and weights are shares of the whole.
type stub struct {
	edges int32
	// The exclusive or of its remaining edges' far ends, and of their weights' bits. Of the last edge, they are its own.
	parent int32
	weight uint32
	volume float32 // With all that has joined it.
}

// peel takes leaves off until none is left. Each joins its parent if it has no other edge at all,
// or if that clearly raises modularity. A root takes a label from those that join it, if it has none.
func (n *network) peel(least int, labels []int32) (node, roots []int32) {
	total, stubs := floats.Sum(n.degree), make([]stub, len(n.degree))
	for i := range stubs {
		targets, weights := n.graph.Row(i)
		s := stub{edges: int32(len(targets)), volume: float32(n.degree[i] / total)}
		for e, j := range targets {
			s.parent, s.weight = s.parent^j, s.weight^math.Float32bits(float32(weights[e]/total))
		}
		stubs[i] = s
	}
	const joined = -1 // In place of a stub's edges.
	largest, order := 1/float32(leastFolded*least), make([]int32, 0, len(stubs))
	for i := range int32(len(stubs)) {
		if stubs[i].edges == 1 {
			order = append(order, i)
		}
	}
	for at := 0; at < len(order); at++ {
		i := order[at]
		s := &stubs[i]
		if s.edges == 0 {
			continue // It is the last of its tree.
		}
		parent, weight := &stubs[s.parent], math.Float32frombits(s.weight)
		parent.parent, parent.weight = parent.parent^i, parent.weight^s.weight
		if parent.edges--; parent.edges == 1 {
			order = append(order, s.parent)
		}
		if labels != nil && labels[i] != 0 && cmp.Or(labels[s.parent], labels[i]) != labels[i] {
			continue
		}
		if s.volume == weight || foldedGain*s.volume*parent.volume < weight && s.volume+parent.volume < largest {
			if s.edges, parent.volume = joined, parent.volume+s.volume; labels != nil {
				labels[s.parent] = cmp.Or(labels[s.parent], labels[i])
			}
		}
	}
	node = make([]int32, len(stubs))
	for i, s := range stubs {
		if s.edges != joined {
			node[i], roots = int32(len(roots)), append(roots, int32(i))
		}
	}
	for _, i := range slices.Backward(order) {
		if stubs[i].edges == joined {
			node[i] = node[stubs[i].parent]
		}
	}
	return node, roots
}
