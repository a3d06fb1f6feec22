package cut

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// Groups sums a graph over a partition of its nodes.
type Groups struct {
	Rows   []float64   // In each group.
	volume []float64   // The sum of its nodes' degrees.
	link   [][]float64 // The weight between two different groups.
	into   []int32     // The group that each has been merged into, or itself.
}

// Groups sums the graph over labels from 0 to k-1.
func (p *Problem) Groups(labels []int32, k int) *Groups {
	g := &Groups{Rows: make([]float64, k), volume: make([]float64, k), link: make([][]float64, k), into: make([]int32, k)}
	for c := range k {
		g.link[c], g.into[c] = make([]float64, k), int32(c)
	}
	for i, c := range labels {
		g.Rows[c] += p.Rows[i]
		g.volume[c] += p.Volume[i]
		targets, weights := p.Graph.Row(i)
		for e, j := range targets {
			if labels[j] != c {
				g.link[c][labels[j]] += weights[e]
			}
		}
	}
	return g
}

// Leak is the share of a group's links that leave it.
func (g *Groups) Leak(c int) float64 {
	if g.volume[c] == 0 {
		return 0
	}
	return floats.Sum(g.link[c]) / g.volume[c]
}

// NormalizedCut is the sum of the leaks.
func (g *Groups) NormalizedCut() (sum float64) {
	for c := range g.Rows {
		sum += g.Leak(c)
	}
	return sum
}

// leakiest finds the group with the largest leak; among equals, the smallest.
func (g *Groups) leakiest() (group int, leak float64) {
	group, leak = -1, -1
	for c, rows := range g.Rows {
		if l := g.Leak(c); rows > 0 && (l > leak || l == leak && rows < g.Rows[group]) {
			group, leak = c, l
		}
	}
	return group, leak
}

// absorb merges a group into the one it is most linked to, or else the largest.
func (g *Groups) absorb(c int) {
	rows := g.Rows[c]
	g.Rows[c] = 0
	to := floats.MaxIdx(g.link[c])
	if g.link[c][to] == 0 {
		to = floats.MaxIdx(g.Rows)
	}
	g.Rows[to] += rows
	g.volume[to] += g.volume[c]
	g.volume[c] = 0
	floats.Add(g.link[to], g.link[c])
	clear(g.link[c])
	for d, links := range g.link {
		links[to] += links[c]
		links[c] = 0
		if g.into[d] == int32(c) {
			g.into[d] = int32(to)
		}
	}
	g.link[to][to] = 0
}

// relabel follows the merges, and numbers the groups that are left from 0.
func (g *Groups) relabel(labels []int32) []int32 {
	left := slices.Compact(slices.Sorted(slices.Values(g.into)))
	number := make([]int32, len(g.into))
	for c, to := range g.into {
		number[c] = int32(slices.Index(left, to))
	}
	merged := make([]int32, len(labels))
	for i, c := range labels {
		merged[i] = number[c]
	}
	return merged
}

// Cost ranks partitions of one graph into the same number of groups: it is the
// logarithm of their typical leak. Each group is charged for a fraction of one
// row's links besides, or slivers, whose leaks are noise, would always win.
func (g *Groups) Cost() float64 {
	var sum float64
	for c, rows := range g.Rows {
		sum += math.Sqrt(g.Leak(c) + Charge/max(rows, 1))
	}
	return 2 * math.Log(sum/float64(len(g.Rows)))
}

var Charge = 0.1
