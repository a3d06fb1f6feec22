package community

import (
	"cmp"
	"math"
	"slices"

	"github.com/fiedlerdb/fiedler/internal/seq"
	"github.com/fiedlerdb/fiedler/spectral/internal/graph"
)

// levels are ever coarser partitions, from single nodes up.
type levels []partition

func (l levels) top() partition { return l[len(l)-1] }

// louvain joins nodes, and then the groups so formed, for as long as that raises modularity.
//
// See Blondel, Guillaume, Lambiotte and Lefebvre, J. Stat. Mech. P10008, 2008.
func (n *network) louvain(resolution float64) levels {
	l := n.climb(levels{n.singles()}, resolution)
	for range partings {
		pieces := n.partOvergrown(l.top())
		if pieces.count == l.top().count {
			break
		}
		again := n.climb(append(slices.Clip(l[:min(2, len(l))]), pieces), resolution)
		if again.top().count <= l.top().count {
			break
		}
		l = again
	}
	return l
}

// partOvergrown searches within each community that is much larger than the usual one. In a large, sparse
// graph the first communities to form spread into those that have yet to, and no move parts them again.
func (n *network) partOvergrown(p partition) partition {
	u, communities := n.unitsOf(p), n.newMover(p, 1).communities
	large := seq.Filter(seq.UpTo[int](p.count), func(c int) bool { return len(u.at(c)) >= max(spreadNodes, len(n.core)/mostBlocks) })
	slices.SortFunc(large, func(a, b int) int { return cmp.Compare(communities[a].volume, communities[b].volume) })
	p = p.clone()
	for _, c := range large {
		members, volume := u.at(c), communities[c].volume
		if volume < overgrown*communities[large[(len(large)-1)/2]].volume || volume > largestParted*n.total {
			continue
		}
		within := *n
		within.graph, within.core = n.graph.Subgraph(members), seq.UpTo[int32](len(members))
		within.degree, within.total = seq.Pick(n.degree, members), volume
		pieces := within.climb(levels{within.singles()}, 1).top()
		for i, piece := range pieces.labels {
			if piece > 0 {
				p.labels[members[i]] = int32(p.count) + piece - 1
			}
		}
		p.count += pieces.count - 1
	}
	return p
}

// climb adds levels for as long as joining the groups of the top one raises modularity.
func (n *network) climb(l levels, resolution float64) levels {
	work, p := n, l.top().clone()
	var place []int32 // Of each node in work, once that is a contraction.
	for {
		work.newMover(p, resolution).settle(work.unitsOf(p))
		if work.compact(&p); p.count == l.top().count {
			return l
		}
		level := p.clone()
		if place != nil {
			level.labels = seq.Pick(p.labels, place)
		}
		if l = append(l, level); work.crossings(p) <= len(n.core) {
			work, place = work.contract(p), level.labels
			p = work.singles()
		}
	}
}

// crossings estimates how many ends of edges lead out of their community.
func (n *network) crossings(p partition) (ends int) {
	step := 1 + len(n.core)/shuffledRuns
	for at := 0; at < len(n.core); at += step {
		targets, _ := n.graph.Row(int(n.core[at]))
		for _, j := range targets {
			if p.labels[j] != p.labels[n.core[at]] {
				ends += step
			}
		}
	}
	return ends
}

// contract returns the network whose nodes are the communities of p.
func (n *network) contract(p partition) *network {
	u, m, small := n.unitsOf(p), n.newMover(p, 1), *n
	g := &graph.Graph{Start: make([]int, 1, p.count+1)}
	small.graph, small.core, small.degree = g, seq.UpTo[int32](p.count), make([]float64, p.count)
	for c := range p.count {
		_, small.degree[c] = m.lift(u.at(c))
		for _, other := range m.linked {
			if int(other) < p.count {
				g.Target, g.Weight = append(g.Target, other), append(g.Weight, m.communities[other].link)
			}
		}
		g.Start = append(g.Start, len(g.Target))
		m.drop(u.at(c), small.degree[c], int32(c))
	}
	return &small
}

// middle is the coarsest level that still has many groups, or else the finest.
func (l levels) middle() partition {
	for _, level := range slices.Backward(l) {
		if level.count >= 8*mostBlocks {
			return level
		}
	}
	return l[0]
}

// refine moves the groups of each level, from the coarsest down to single nodes,
// between the communities of p, and empties none.
func (n *network) refine(p partition, l levels, resolution float64) {
	m := n.newMover(p, resolution)
	m.keep = true
	for _, level := range slices.Backward(l) {
		m.settle(n.unitsOf(n.meet(level, p)))
	}
}

// absorb has the smallest communities join their best neighbours, until there are at
// most so many. While there are more than least, it also does away with twigs.
func (n *network) absorb(p *partition, least, most int) {
	for before := 0; p.count != before; n.compact(p) {
		before = p.count
		u, m, left := n.unitsOf(*p), n.newMover(*p, 1), p.count
		order, grown := seq.UpTo[int](p.count), make([]bool, p.count)
		slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(m.communities[a].volume, m.communities[b].volume) })
		for _, c := range order {
			twig := m.communities[c].volume < n.total/float64(min(before, most))/twigRatio
			if !grown[c] && (left > most || left > least && twig) {
				from, volume := m.lift(u.at(c))
				to := m.best(from, volume, math.Inf(-1))
				if m.drop(u.at(c), volume, to); to != from {
					grown[to] = true
					left--
				}
			}
		}
	}
}
