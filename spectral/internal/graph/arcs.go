package graph

import (
	"context"
	"iter"
	"math"
	"slices"

	"github.com/fiedlerdb/fiedler/internal/allowance"
	"github.com/fiedlerdb/fiedler/internal/parallel"
)

// Pairs counts the pairs of nodes that [FromArcs] met, by kind.
type Pairs struct {
	OneWay, TwoWay int
	Unequal        int // Of those given both ways.
	Negative       int
}

// FromArcs builds a symmetric matrix from directed edges, whose weights may be
// negative. Repeats in one direction add up, and the two directions of a pair
// are averaged where both are given. Loops are dropped. It reads the arcs twice,
// and holds nothing beside the matrix.
func FromArcs(ctx context.Context, nodes int, arcs iter.Seq[Edge]) (*Graph, Pairs, error) {
	const grain = 2048
	g, err := scatter(ctx, nodes, arcs)
	if err != nil {
		return nil, Pairs{}, err
	}
	// Each range of rows is first closed up by itself.
	ends, counts := make([]int, nodes), make([]Pairs, (nodes+grain-1)/grain)
	err = parallel.ForEach(ctx, nodes, grain, func() func(lo, hi int) {
		var order []uint64
		var weights []float64
		return func(lo, hi int) {
			size, met := g.Start[lo], Pairs{}
			for i := lo; i < hi; i++ {
				targets, row := g.Row(i)
				order, weights = order[:0], append(weights[:0], row...)
				for e, j := range targets { // The other end, the direction and the place.
					order = append(order, uint64(max(j, ^j))<<33|uint64(uint32(j)>>31)<<32|uint64(e))
				}
				slices.Sort(order) // So that the order of the arcs does not matter.
				var sums [2]float64
				for at, key := range order {
					sums[key>>32&1] += weights[uint32(key)]
					if at+1 == len(order) || order[at+1]>>33 != key>>33 {
						g.put(&size, int32(key>>33), met.join(sums[0], sums[1]))
						sums = [2]float64{}
					}
				}
				ends[i] = size
			}
			counts[lo/grain] = met
		}
	})
	if err != nil {
		return nil, Pairs{}, err
	}
	size, met := 0, Pairs{}
	for r, c := range counts {
		lo, hi := r*grain, min(nodes, (r+1)*grain)
		from, to := g.Start[lo], ends[hi-1]
		copy(g.Target[size:], g.Target[from:to])
		copy(g.Weight[size:], g.Weight[from:to])
		for i := lo; i < hi; i++ {
			g.Start[i], size, from = size, size+ends[i]-from, ends[i]
		}
		met = Pairs{met.OneWay + c.OneWay, met.TwoWay + c.TwoWay, met.Unequal + c.Unequal, met.Negative + c.Negative}
	}
	g.Start[nodes], g.Target, g.Weight = size, g.Target[:size], g.Weight[:size]
	return g, Pairs{met.OneWay / 2, met.TwoWay / 2, met.Unequal / 2, met.Negative / 2}, nil // Each was met at both ends.
}

// scatter lists each arc in the rows of both its ends. Where it arrives, its target is the complement of its source.
func scatter(ctx context.Context, nodes int, arcs iter.Seq[Edge]) (*Graph, error) {
	start, ends := make([]int, nodes+2), 0
	for a := range arcs {
		if a.From != a.To {
			start[a.From+2]++
			start[a.To+2]++
			ends += 2
		}
	}
	if err := allowance.Ask(ctx, 12*ends+8*nodes); err != nil {
		return nil, err
	}
	g, next := allot(start)
	for a := range arcs {
		if a.From != a.To {
			g.put(&next[a.From], a.To, a.Weight)
			g.put(&next[a.To], ^a.From, a.Weight)
		}
	}
	return g, nil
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

// DropNonPositive removes the edges that have no positive weight.
func (g *Graph) DropNonPositive() {
	size, lo := 0, 0
	for i := range g.Nodes() {
		for e := lo; e < g.Start[i+1]; e++ {
			if g.Weight[e] > 0 {
				g.put(&size, g.Target[e], g.Weight[e])
			}
		}
		lo, g.Start[i+1] = g.Start[i+1], size
	}
	g.Target, g.Weight = g.Target[:size], g.Weight[:size]
}

// Clone returns a copy that shares nothing.
func (g *Graph) Clone() *Graph {
	return &Graph{slices.Clone(g.Start), slices.Clone(g.Target), slices.Clone(g.Weight)}
}
