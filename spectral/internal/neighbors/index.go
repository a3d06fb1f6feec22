// Package neighbors finds the nearest rows to a row, under any distance.
package neighbors

import (
	"bytes"
	"context"
	"encoding/gob"
	"math"
	"slices"

	"github.com/fiedlerdb/fiedler/internal/parallel"
)

// Rows is spectral.Rows.
type Rows interface {
	Dims() (rows, columns int)
	Row(i int, buf []float64) []float64
}

// Config says how to build an index.
type Config struct {
	Metric  Metric
	Seed    uint64
	Precise bool // No projection or approximation; distances are those of Metric.Distance.
}

// Lists holds K neighbours for each of some rows, nearest first, ties by index.
type Lists struct {
	K        int
	Index    []int32   // -1 throughout for a row that holds a NaN or an infinity, or has the wrong length.
	Distance []float64 // In the metric's own units. Always finite.
	// Residual is nil unless the index projects its rows. Then it has, for each
	// row, its distance from its own projection, which Distance leaves out.
	Residual []float64
}

// Link joins two indexed rows.
type Link struct {
	From, To int32
	Distance float64
}

// Index is a searchable copy of some rows. It is safe for concurrent use.
type Index struct {
	metric  Metric
	columns int
	rows    [][]float64
}

// Build indexes rows, which are finite, distinct and in random order.
func Build(_ context.Context, rows Rows, c Config) (*Index, error) {
	n, columns := rows.Dims()
	x := &Index{metric: c.Metric, columns: columns}
	buf := make([]float64, columns)
	for i := range n {
		x.rows = append(x.rows, slices.Clone(rows.Row(i, buf)))
	}
	return x, nil
}

// Len is the number of indexed rows.
func (x *Index) Len() int { return len(x.rows) }

// Between is the distance between two indexed rows.
func (x *Index) Between(i, j int) float64 { return x.metric.Distance(x.rows[i], x.rows[j]) }

// Order lists the indexed rows so that near ones tend to be close in the list.
func (x *Index) Order() []int32 {
	order := make([]int32, x.Len())
	for i := range order {
		order[i] = int32(i)
	}
	return order
}

func (x *Index) nearest(row []float64, skip int, l Lists, at int) {
	index, distance := l.Index[at*l.K:][:0], l.Distance[at*l.K:][:0]
	for j, other := range x.rows {
		d := x.metric.Distance(row, other)
		if j == skip || l.K == 0 || len(index) == l.K && d >= distance[l.K-1] {
			continue
		}
		p := min(len(index), l.K-1)
		index, distance = index[:p+1], distance[:p+1]
		for ; p > 0 && distance[p-1] > d; p-- {
			index[p], distance[p] = index[p-1], distance[p-1]
		}
		index[p], distance[p] = int32(j), d
	}
}

func newLists(n, k int) Lists {
	return Lists{K: k, Index: make([]int32, n*k), Distance: make([]float64, n*k)}
}

// Self finds each indexed row's k nearest others. k is lowered to Len-1.
func (x *Index) Self(ctx context.Context, k int) (Lists, error) {
	l := newLists(x.Len(), min(k, x.Len()-1))
	return l, parallel.For(ctx, x.Len(), 16, func(lo, hi int) {
		for i := lo; i < hi; i++ {
			x.nearest(x.rows[i], i, l, i)
		}
	})
}

// Searcher answers queries on one goroutine.
type Searcher struct {
	x *Index
	k int
}

// NewSearcher returns a searcher for k neighbours. k is lowered to Len.
func (x *Index) NewSearcher(k int) *Searcher { return &Searcher{x, min(k, x.Len())} }

// Grain is how many rows to give Search at a time: enough to be efficient, and
// few enough to take milliseconds.
func (x *Index) Grain() int { return 256 }

// Search finds the neighbours of rows lo to hi-1. The lists are valid until the next call.
func (s *Searcher) Search(rows Rows, lo, hi int) Lists {
	l := newLists(hi-lo, s.k)
	_, columns := rows.Dims()
	buf := make([]float64, columns)
	for i := lo; i < hi; i++ {
		row := rows.Row(i, buf)
		if s.x.columns > 0 && len(row) != s.x.columns || slices.ContainsFunc(row, func(v float64) bool { return math.IsNaN(v - v) }) {
			for j := range s.k {
				l.Index[(i-lo)*s.k+j] = -1
			}
			continue
		}
		s.x.nearest(row, -1, l, i-lo)
	}
	return l
}

// Bridges returns count-1 links that join the components, numbered from 0, by their closest pairs.
func (x *Index) Bridges(ctx context.Context, component []int32, count int) ([]Link, error) {
	var links []Link
	joined := make([]bool, count)
	best := make([]Link, x.Len())
	for j := range best {
		best[j].Distance = math.Inf(1)
	}
	for c := int32(0); len(links) < count-1 && ctx.Err() == nil; {
		joined[c] = true
		next := Link{Distance: math.Inf(1)}
		for j := range x.rows {
			if joined[component[j]] {
				continue
			}
			for i := range x.rows {
				if component[i] == c && x.Between(i, j) < best[j].Distance {
					best[j] = Link{int32(i), int32(j), x.Between(i, j)}
				}
			}
			if best[j].Distance < next.Distance {
				next = best[j]
			}
		}
		links, c = append(links, next), component[next.To]
	}
	return links, ctx.Err()
}

type stored struct {
	Name    string
	Columns int
	Rows    [][]float64
}

// MarshalBinary encodes the index.
func (x *Index) MarshalBinary() ([]byte, error) {
	var b bytes.Buffer
	err := gob.NewEncoder(&b).Encode(stored{x.metric.Name, x.columns, x.rows})
	return b.Bytes(), err
}

// Unmarshal decodes an index. distance is the Metric.Func it was built with, or nil.
func Unmarshal(data []byte, distance func(a, b []float64) float64) (*Index, error) {
	var s stored
	if err := gob.NewDecoder(bytes.NewReader(data)).Decode(&s); err != nil {
		return nil, err
	}
	return &Index{Metric{s.Name, distance}, s.Columns, s.Rows}, nil
}
