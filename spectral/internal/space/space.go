// Package space holds the rows that a graph is built on, and their neighbours.
package space

import (
	"context"
	"math"
	"slices"

	"github.com/fiedlerdb/fiedler/internal/allowance"
	"github.com/fiedlerdb/fiedler/internal/seq"
	"github.com/fiedlerdb/fiedler/spectral/internal/neighbors"
)

// Space has a node for each distinct row. Nodes are numbered so that near ones
// are close in memory, which the eigensolver's speed rests on.
type Space struct {
	Rows   neighbors.Rows // All that were given, scaled.
	Config neighbors.Config
	Index  *neighbors.Index
	Order  []int32 // Each node's number in the index.
	Node   []int32 // The reverse.
	Row    []int   // Each node's place in Rows.
	Copies []float64
	Lists  neighbors.Lists // By node.
}

// New indexes the rows listed in row, which are in order of hash, and finds
// count neighbours of each. Rows at distance 0 become one node.
func New(ctx context.Context, rows neighbors.Rows, row []int, copies []float64, config neighbors.Config, count int) (*Space, error) {
	index, err := neighbors.Build(ctx, neighbors.Choose(rows, row), config)
	if err != nil {
		return nil, err
	}
	order := index.Order()
	s := &Space{
		Rows: rows, Config: config, Index: index, Order: order,
		Node: make([]int32, len(row)), Row: seq.Pick(row, order), Copies: seq.Pick(copies, order),
	}
	for node, i := range order {
		s.Node[i] = int32(node)
	}
	if err := s.Search(ctx, count); err != nil {
		return nil, err
	}
	for node := range row {
		if _, ok := s.twin(node); ok {
			return s.Prefix(ctx, len(row), count)
		}
	}
	return s, nil
}

// Nodes is the number of nodes.
func (s *Space) Nodes() int { return len(s.Row) }

// Search replaces the lists with ones of count neighbours.
func (s *Space) Search(ctx context.Context, count int) (err error) {
	s.Lists = neighbors.Lists{}
	if err := allowance.Ask(ctx, 20*s.Nodes()*min(count, s.Nodes())); err != nil { // The lists, and the keys that they are sorted by.
		return err
	}
	s.Lists, err = s.Index.SelfInOrder(ctx, count)
	return err
}

// twin finds an earlier row of the index that the distance cannot tell from a
// node's, such as a multiple of it under cosine.
func (s *Space) twin(node int) (earlier int32, ok bool) {
	if s.Lists.K == 0 || s.Lists.Distance[node*s.Lists.K] > 0 {
		return 0, false
	}
	earlier = s.Order[s.Lists.Index[node*s.Lists.K]]
	return earlier, earlier < s.Order[node]
}

// Prefix keeps up to that many nodes: the first in order of hash, which are a
// fair sample of all. Twins become copies.
func (s *Space) Prefix(ctx context.Context, nodes, count int) (*Space, error) {
	var row []int
	var copies []float64
	place := make([]int, s.Nodes())
	for i, node := range s.Node {
		if earlier, ok := s.twin(int(node)); ok {
			place[i] = place[earlier]
			copies[place[i]] += s.Copies[node]
			continue
		}
		place[i] = len(row)
		row, copies = append(row, s.Row[node]), append(copies, s.Copies[node])
	}
	nodes = min(nodes, len(row))
	return New(ctx, s.Rows, row[:nodes], copies[:nodes], s.Config, count)
}

// Bridges joins groups of nodes by their closest pairs, and gives their lengths.
func (s *Space) Bridges(ctx context.Context, group []int32, count int) ([]neighbors.Link, error) {
	links, err := s.Index.Bridges(ctx, seq.Pick(group, s.Node), count)
	for i, link := range links {
		links[i] = neighbors.Link{From: s.Node[link.From], To: s.Node[link.To], Distance: s.Length(link.Distance)}
	}
	return links, err
}

// Length turns a distance into one that adds up along a line.
func (s *Space) Length(distance float64) float64 {
	if s.Config.Metric.Squared() {
		return math.Sqrt(distance)
	}
	return distance
}

// Lengths are the lists with each distance turned into its [Space.Length].
func (s *Space) Lengths() neighbors.Lists {
	lists := s.Lists
	if s.Config.Metric.Squared() {
		lists.Distance = make([]float64, len(lists.Index))
		for i, d := range s.Lists.Distance {
			lists.Distance[i] = s.Length(d)
		}
	}
	return lists
}

// Reach is the distance from a node to its neighbour of that rank, from 1, or else to its last.
func (s *Space) Reach(node, rank int) float64 {
	return s.Lists.Distance[node*s.Lists.K+min(rank, s.Lists.K)-1]
}

// OutlierLimit is as far beyond the 99th percentile as that is beyond the
// median, which suits the long tail of few dimensions and the short one of
// many. It sorts its argument.
func OutlierLimit(distances []float64) float64 {
	slices.Sort(distances)
	quantile := func(p float64) float64 { return distances[int(p*float64(len(distances)-1))] }
	top := min(quantile(0.99), 3*quantile(0.9)) // Outliers may be more than one in a hundred.
	margin := 1.15 + 3/float64(len(distances))  // A few rows say little about the next.
	return min(max(2*top-quantile(0.5), margin*top, math.SmallestNonzeroFloat64), math.MaxFloat64)
}
