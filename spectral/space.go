package spectral

import (
	"context"
	"math"

	"github.com/fiedlerdb/fiedler/spectral/internal/neighbors"
)

// space holds the rows of a graph and their neighbours. Nodes are numbered so
// that near ones are close in memory, which the eigensolver's speed rests on.
type space struct {
	rows   Rows // All that were given, scaled.
	config neighbors.Config
	index  *neighbors.Index
	order  []int32 // Each node's number in the index.
	node   []int32 // The reverse.
	row    []int   // Each node's place in rows.
	copies []float64
	lists  neighbors.Lists // By node.
}

// newSpace indexes the rows listed in row, which are in order of hash, and
// finds count neighbours of each. Rows at distance 0 become one node.
func newSpace(ctx context.Context, rows Rows, row []int, copies []float64, config neighbors.Config, count int) (*space, error) {
	index, err := neighbors.Build(ctx, chosenRows{rows, row}, config)
	if err != nil {
		return nil, err
	}
	n := len(row)
	s := &space{
		rows: rows, config: config, index: index, order: index.Order(),
		node: make([]int32, n), row: make([]int, n), copies: make([]float64, n),
	}
	for node, i := range s.order {
		s.node[i] = int32(node)
		s.row[node], s.copies[node] = row[i], copies[i]
	}
	if err := s.search(ctx, count); err != nil {
		return nil, err
	}
	for node := range n {
		if _, ok := s.twin(node); ok {
			row, copies = s.withoutTwins()
			return newSpace(ctx, rows, row, copies, config, count)
		}
	}
	return s, nil
}

func (s *space) nodes() int { return len(s.row) }

// search replaces the lists with ones of count neighbours.
func (s *space) search(ctx context.Context, count int) (err error) {
	s.lists, err = s.index.SelfInOrder(ctx, count)
	return err
}

// twin finds an earlier row of the index that the distance cannot tell from a
// node's, such as a multiple of it under Cosine.
func (s *space) twin(node int) (earlier int32, ok bool) {
	if s.lists.K == 0 || s.lists.Distance[node*s.lists.K] > 0 {
		return 0, false
	}
	earlier = s.order[s.lists.Index[node*s.lists.K]]
	return earlier, earlier < s.order[node]
}

// withoutTwins lists the rows again, in order of hash, with twins as copies.
func (s *space) withoutTwins() (row []int, copies []float64) {
	place := make([]int, s.nodes())
	for i, node := range s.node {
		if earlier, ok := s.twin(int(node)); ok {
			place[i] = place[earlier]
			copies[place[i]] += s.copies[node]
			continue
		}
		place[i] = len(row)
		row, copies = append(row, s.row[node]), append(copies, s.copies[node])
	}
	return row, copies
}

// prefix keeps the first rows in order of hash, which are a fair sample of all.
func (s *space) prefix(ctx context.Context, nodes, count int) (*space, error) {
	row, copies := s.withoutTwins()
	return newSpace(ctx, s.rows, row[:nodes], copies[:nodes], s.config, count)
}

// bridges joins groups of nodes by their closest pairs.
func (s *space) bridges(ctx context.Context, group []int32, count int) ([]neighbors.Link, error) {
	links, err := s.index.Bridges(ctx, inIndexOrder(s, group), count)
	for i, link := range links {
		links[i] = neighbors.Link{From: s.node[link.From], To: s.node[link.To], Distance: s.length(link.Distance)}
	}
	return links, err
}

// lengths are the lists with distances that add up along a line, which cosine
// and correlation, being squares, do not.
func (s *space) lengths() neighbors.Lists {
	lists := s.lists
	if s.length(4) != 4 {
		lists.Distance = make([]float64, len(lists.Index))
		for i, d := range s.lists.Distance {
			lists.Distance[i] = s.length(d)
		}
	}
	return lists
}

func (s *space) length(distance float64) float64 {
	if name := Distance(s.config.Metric.Name); name == Cosine || name == Correlation {
		return math.Sqrt(distance)
	}
	return distance
}

func inIndexOrder[T any](s *space, byNode []T) []T { return pickOut(byNode, s.node) }

func pickOut[T any, I int | int32](values []T, places []I) []T {
	picked := make([]T, len(places))
	for i, at := range places {
		picked[i] = values[at]
	}
	return picked
}
