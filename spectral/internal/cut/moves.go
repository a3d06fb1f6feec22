package cut

import (
	"context"
	"slices"
)

// smoothingRounds lets a boundary cross a whole group of nodes.
const smoothingRounds = 4

// smoothBoundaries moves single nodes to wherever they lower the normalised cut
// most, and empties no cluster. Labels that were found for groups of nodes need it.
//
// See Dhillon, Guan and Kulis, "Weighted graph cuts without eigenvectors", IEEE TPAMI 29(11), 2007.
func (p *Problem) smoothBoundaries(ctx context.Context, labels []int32, k int) ([]int32, error) {
	mass := p.Mass()
	masses, cuts, sizes := make([]float64, k), make([]float64, k), make([]int, k)
	waiting := make([]bool, len(labels)) // At first those on a boundary, then the neighbours of nodes that moved.
	for i, c := range labels {
		masses[c] += mass[i]
		sizes[c]++
		targets, weights := p.Graph.Row(i)
		for e, j := range targets {
			if labels[j] != c {
				cuts[c], waiting[i] = cuts[c]+weights[e], true
			}
		}
	}
	links, near := make([]float64, k), []int32{}
	for range smoothingRounds {
		for i, from := range labels {
			if !waiting[i] || sizes[from] == 1 || masses[from] <= mass[i] {
				continue
			}
			waiting[i] = false
			targets, weights := p.Graph.Row(i)
			degree := 0.0
			for e, j := range targets {
				if links[labels[j]] == 0 {
					near = append(near, labels[j])
				}
				links[labels[j]] += weights[e]
				degree += weights[e]
			}
			// The change in a cluster's leak if node i joins it (1) or leaves it (-1).
			change := func(c int32, sign float64) float64 {
				return (cuts[c]+sign*(degree-2*links[c]))/(masses[c]+sign*mass[i]) - cuts[c]/masses[c]
			}
			to, least := from, -change(from, -1)
			for _, c := range near {
				if rise := change(c, 1); c != from && rise < least {
					to, least = c, rise
				}
			}
			if to != from {
				cuts[from], masses[from], sizes[from] = cuts[from]-degree+2*links[from], masses[from]-mass[i], sizes[from]-1
				cuts[to], masses[to], sizes[to] = cuts[to]+degree-2*links[to], masses[to]+mass[i], sizes[to]+1
				labels[i] = to
				for _, j := range targets {
					waiting[j] = true
				}
			}
			for _, c := range near {
				links[c] = 0
			}
			near = near[:0]
		}
		if ctx.Err() != nil || !slices.Contains(waiting, true) {
			break
		}
	}
	return labels, ctx.Err()
}
