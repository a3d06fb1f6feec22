package cut

import (
	"context"
	"slices"
)

// smoothingRounds lets a boundary cross a whole group of nodes.
const smoothingRounds = 4

// smoothBoundaries moves single nodes to the cluster that has most of their links, and empties
// none. Labels that were found for groups of nodes need it. Moves that lower the normalised
// cut would be worse: in noise, they swell the small, leaky clusters with the nodes of large ones.
func (p *Problem) smoothBoundaries(ctx context.Context, labels []int32, k int) ([]int32, error) {
	sizes, links := make([]int, k), make([]float64, k)
	for _, c := range labels {
		sizes[c]++
	}
	waiting := slices.Repeat([]bool{true}, len(labels)) // After the first round, the neighbours of nodes that moved.
	for round := 0; round < smoothingRounds && ctx.Err() == nil; round++ {
		for i, from := range labels {
			if !waiting[i] {
				continue
			}
			waiting[i] = false
			targets, weights := p.Graph.Row(i)
			if sizes[from] == 1 || !slices.ContainsFunc(targets, func(j int32) bool { return labels[j] != from }) {
				continue
			}
			links[from] = p.Volume[i] // What the edges leave of it is the links among the node's own rows.
			for e, j := range targets {
				links[from] -= weights[e]
				links[labels[j]] += weights[e]
			}
			to := from
			for _, j := range targets {
				if links[labels[j]] > links[to] {
					to = labels[j]
				}
			}
			links[from] = 0
			for _, j := range targets {
				links[labels[j]], waiting[j] = 0, waiting[j] || to != from
			}
			labels[i] = to
			sizes[from]--
			sizes[to]++
		}
	}
	return labels, ctx.Err()
}
