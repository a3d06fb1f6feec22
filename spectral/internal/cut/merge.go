package cut

import (
	"context"
	"math"
)

// Pieces splits the graph roughly into count parts, or fewer if it has few nodes.
func (p *Problem) Pieces(ctx context.Context, count int) (Division, error) {
	count = min(count, p.Graph.Nodes())
	labels, err := p.split(ctx, count, roughIterations)
	return Division{K: count, Labels: labels}, err
}

// Merge joins the two linked groups with the highest affinity until k are left,
// and returns the labels that the groups were summed over, renumbered to match.
// joined, unless nil, is told of each merge. The graph must be connected.
func (g *Groups) Merge(labels []int32, k int, affinity func(c, d int) float64, joined func(from, to int)) []int32 {
	for range len(g.Rows) - k {
		from, to, best := 0, 0, math.Inf(-1)
		for c, edges := range g.edges {
			for d, count := range edges[:c] {
				if count == 0 {
					continue
				}
				if a := affinity(c, d); a > best || from == to {
					from, to, best = c, d, a
				}
			}
		}
		if g.join(from, to); joined != nil {
			joined(from, to)
		}
	}
	return relabel(labels, g.into)
}

// Continuity is high for two groups that are parts of one shape. It is about the
// logarithm of the mean weight of the edges between them, which is low across a gap or
// a sparse bridge however long the boundary. It is higher for small groups, since
// chance often leaves a short boundary weak.
func (g *Groups) Continuity(c, d int) float64 {
	weight := g.link[c][d] / min(g.volume[c]/g.Rows[c], g.volume[d]/g.Rows[d])
	edges := g.edges[c][d] / min(g.ends[c]/g.Rows[c], g.ends[d]/g.Rows[d])
	small, large := min(g.Rows[c], g.Rows[d]), max(g.Rows[c], g.Rows[d])
	return math.Log(weight+leastWeight) - edgesPower*math.Log(edges+leastEdges) -
		smallPower*math.Log(small) - largePower*math.Log(large) + handful/small
}

// Contact is the number of edges between two groups, over what is in proportion to their sizes.
func (g *Groups) Contact(c, d int) float64 { return g.edges[c][d] / g.ends[c] / g.ends[d] }
