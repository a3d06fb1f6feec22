package neighbors

import (
	"context"
	"math"
)

// items is the indexed rows in the form that their distance is quickest on.
type items interface {
	newRuler() ruler
	// cost is roughly the nanoseconds that one distance takes.
	cost() int
	encode(e *encoder)
}

// ruler measures from one query to indexed rows, on one goroutine.
type ruler interface {
	fromRow(row []float64) // The row is usable, and stays unchanged while it is the query.
	fromItem(id int32)
	measure(dst []float64, ids []int32)
	// hash is the same for equal queries.
	hash() uint64
}

func newItems(ctx context.Context, s shape, rows Rows) (items, error) {
	switch {
	case s.metric.Func != nil || s.metric.geometric():
		return newTable(ctx, s, rows)
	case s.metric.Name == edit:
		return newTexts(ctx, s, rows)
	}
	return newBitRows(ctx, s, rows)
}

// eachRow visits the rows in order.
func eachRow(ctx context.Context, rows Rows, visit func(i int, row []float64)) error {
	n, columns := rows.Dims()
	buf := make([]float64, columns, max(columns, 1024))
	for i := range n {
		if err := ctx.Err(); err != nil {
			return err
		}
		visit(i, rows.Row(i, buf))
	}
	return nil
}

// stir adds a value to a hash.
func stir(hash, value uint64) uint64 {
	hash = (hash + value + 1) * 0x9e3779b97f4a7c15
	return hash ^ hash>>32
}

// ragged is a list of lists in one piece of memory.
type ragged[T any] struct {
	values []T
	start  []int // One more than there are lists, once there are any.
}

// end closes the list whose values were appended last.
func (r *ragged[T]) end() {
	if len(r.start) == 0 {
		r.start = append(r.start, 0)
	}
	r.start = append(r.start, len(r.values))
}

func (r *ragged[T]) row(id int32) []T { return r.values[r.start[id]:r.start[id+1]:r.start[id+1]] }

// table holds embedded rows in float64.
type table struct {
	ragged[float64]
	metric Metric
}

func newTable(ctx context.Context, s shape, rows Rows) (*table, error) {
	t, embedded := &table{metric: s.metric}, make([]float64, s.metric.Columns(s.columns))
	t.values = make([]float64, 0, s.rows*len(embedded))
	return t, eachRow(ctx, rows, func(_ int, row []float64) {
		t.values = append(t.values, s.metric.Embed(embedded, row)...)
		t.end()
	})
}

func (t *table) distance(embedded []float64, id int32) float64 {
	return t.metric.embeddedDistance(embedded, t.row(id))
}

func (t *table) cost() int {
	if t.metric.Func != nil {
		return 2000 // Unknown, so on the slow side.
	}
	return 10 + len(t.row(0))
}

func (t *table) newRuler() ruler { return &tableRuler{table: t} }

type tableRuler struct {
	*table
	query, room []float64
}

func (r *tableRuler) fromRow(row []float64) {
	r.room = resized(r.room, r.metric.Columns(len(row)))
	r.query = r.metric.Embed(r.room, row)
}

func (r *tableRuler) fromItem(id int32) { r.query = r.row(id) }

func (r *tableRuler) measure(dst []float64, ids []int32) {
	for i, id := range ids {
		dst[i] = r.distance(r.query, id)
	}
}

func (r *tableRuler) hash() (hash uint64) {
	for _, v := range r.query {
		hash = stir(hash, math.Float64bits(v+0))
	}
	return hash
}
