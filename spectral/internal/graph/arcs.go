package graph

import (
	"math"
	"slices"
)

// Pairs counts the pairs of nodes that [FromArcs] met, by kind.
type Pairs struct {
	OneWay, TwoWay int
	Unequal        int // Of those given both ways.
	Negative       int
}

// FromArcs builds a symmetric matrix from directed edges, whose weights may be
// negative. Repeats in one direction add up, and the two directions of a pair
// are averaged where both are given. Loops are dropped.
func FromArcs(nodes int, arcs []Edge) (*Graph, Pairs) {
	// Group the arcs by their lower end.
	start := make([]int, nodes+2)
	for _, a := range arcs {
		start[min(a.From, a.To)+2]++
	}
	for i := 2; i < len(start); i++ {
		start[i] += start[i-1]
	}
	sorted := make([]Edge, len(arcs))
	for _, a := range arcs {
		at := &start[min(a.From, a.To)+1]
		sorted[*at] = a
		*at++
	}

	var met Pairs
	var others []int32
	edges := sorted[:0] // Never overtakes the arcs still to be read.
	up, down := make([]float64, nodes), make([]float64, nodes)
	for i := range int32(nodes) {
		others = others[:0]
		for _, a := range sorted[start[i]:start[i+1]] {
			if a.From == i {
				up[a.To] += a.Weight
			} else {
				down[a.From] += a.Weight
			}
			others = append(others, max(a.From, a.To))
		}
		slices.Sort(others) // So that the order of the arcs does not matter.
		for _, j := range slices.Compact(others) {
			if j != i {
				edges = append(edges, Edge{From: i, To: j, Weight: met.join(up[j], down[j])})
			}
			up[j], down[j] = 0, 0
		}
	}
	return build(nodes, math.Inf(-1), edges), met
}

// join gives the weight of a pair from those of its two directions.
func (p *Pairs) join(up, down float64) float64 {
	weight := up + down
	switch {
	case up != 0 && down != 0:
		weight /= 2
		p.TwoWay++
		if math.Abs(up-down) > 1e-9*math.Abs(weight) {
			p.Unequal++
		}
	case weight != 0:
		p.OneWay++
	}
	if weight < 0 {
		p.Negative++
	}
	return weight
}

// Positive drops the edges that have no positive weight.
func (g *Graph) Positive() *Graph {
	if !slices.ContainsFunc(g.Weight, func(w float64) bool { return w <= 0 }) {
		return g
	}
	kept := &Graph{Start: make([]int, 1, len(g.Start))}
	for i := range g.Nodes() {
		targets, weights := g.Row(i)
		for e, w := range weights {
			if w > 0 {
				kept.Target, kept.Weight = append(kept.Target, targets[e]), append(kept.Weight, w)
			}
		}
		kept.Start = append(kept.Start, len(kept.Target))
	}
	return kept
}
