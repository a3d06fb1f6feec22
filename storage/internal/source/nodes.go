package source

import (
	"context"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/fiedlerdb/fiedler/internal/allowance"
	"github.com/fiedlerdb/fiedler/internal/table"
	"github.com/fiedlerdb/fiedler/jobs/spec"
)

// textField stands for a value of text that is no column of the source.
var textField = &column{base: &pgType{OID: pgtype.TextOID, Array: pgtype.TextArrayOID}}

// Nodes reads an edge list, as [jobs.Source] describes.
func (s *Source) Nodes(ctx context.Context, from, to, weight string, asText bool, yield func(*table.Batch) error) (table.Blobs, error) {
	ends, err := s.findKey([]string{from, to})
	if err != nil {
		return table.Blobs{}, err
	}
	like, fields := ends[0], make([]string, 2)
	if asText {
		like = textField
	}
	for i, end := range ends {
		if fields[i], err = asTypeOf(end, like); err != nil {
			return table.Blobs{}, err
		}
	}
	// The ends are numbered as they are met, and renumbered once all are known.
	met := &numbering{others: map[string]int32{}}
	if slices.Contains([]uint32{pgtype.Int2OID, pgtype.Int4OID, pgtype.Int8OID}, like.base.OID) {
		met.dense = uint64(min(max(0, 4*s.schema.Rows), mostDenseIDs))
	}
	end := &column{decoder: scalar(table.Integer, 0, func(field []byte) float64 { return float64(met.number(field)) })}
	l := &layout{fields: fields, columns: []*column{end, end}, at: []int{0, 1}, packed: -1, known: -1}
	if weight != "" {
		weights, err := s.find([]string{weight})
		if err != nil {
			return table.Blobs{}, err
		}
		l.fields, l.columns, l.at = append(l.fields, weights[0].sql()), append(l.columns, weights[0]), append(l.at, 2)
	}
	var batches []*table.Batch
	b := newBuilder(l, s.schema.Rows, func(batch *table.Batch) error {
		batches = append(batches, batch)
		return allowance.Ask(ctx, len(met.Data)+8*len(met.Ends)) // Enough to grow the list, or to sort it.
	})
	q := query{sql: `SELECT ` + strings.Join(l.fields, ", ") + s.from("")}
	if err := s.readChunk(ctx, s.conn(), &q, b); err != nil {
		return table.Blobs{}, s.explain(err)
	}
	nodes, positions, err := s.sortNodes(ctx, like.base, met.Blobs)
	if err != nil {
		return table.Blobs{}, s.explain(err)
	}
	for i, batch := range batches {
		for _, v := range batch.Columns[:2] {
			for row, number := range v.Numbers {
				if !v.IsNull(row) {
					v.Numbers[row] = float64(positions[int(number)])
				}
			}
		}
		batches[i] = nil
		if err := yield(batch); err != nil {
			return table.Blobs{}, err
		}
	}
	return nodes, nil
}

// mostDenseIDs bounds the table of small ids, at 4 bytes each.
const mostDenseIDs = 1 << 24

// numbering numbers values from 0 as they are met. Nodes are mostly small integers, for which a table is far quicker than a map.
type numbering struct {
	table.Blobs
	dense  uint64  // Integers below this are looked up in small.
	small  []int32 // One past each number.
	others map[string]int32
}

func (n *numbering) number(field []byte) int32 {
	var id uint64
	for _, b := range field[:min(len(field), 8)] {
		id = id<<8 | uint64(b)
	}
	next := int32(len(n.Ends))
	if id < n.dense {
		if missing := int(id) + 1 - len(n.small); missing > 0 {
			n.small = append(n.small, make([]int32, missing)...)
		}
		if n.small[id] > 0 {
			return n.small[id] - 1
		}
		n.small[id] = next + 1
	} else if number, ok := n.others[string(field)]; ok {
		return number
	} else {
		n.others[string(field)] = next
	}
	n.Append(field)
	return next
}

// asTypeOf gives SQL for column c in the binary form of the column like.
func asTypeOf(c, like *column) (string, error) {
	isText := func(c *column) bool {
		return slices.Contains([]uint32{pgtype.TextOID, pgtype.VarcharOID}, c.base.OID)
	}
	switch {
	case like.base.Array == 0:
		return "", spec.Refuse("column %q has the type %s, which cannot name a node", like.Name, like.Type).Advise("convert it with --query")
	case c.base.OID == like.base.OID, isText(c) && isText(like):
		return c.sql(), nil
	case c.Kind == table.Integer && (like.Kind == table.Integer || like.base.OID == pgtype.NumericOID):
		return c.sql() + "::pg_catalog." + like.base.Name, nil
	case isText(like):
		return "CASE WHEN num_nulls(" + c.sql() + ") = 0 THEN " + keyText(c.sql(), 1) + " END", nil
	}
	return "", spec.Refuse("the ends of the edges have different types, %s in %q and %s in %q", like.Type, like.Name, c.Type, c.Name).
		Advise("give them the same type")
}

// sortNodes has Postgres order the values, since only it knows that 1.0 and
// 1.00 are one node. It returns the nodes as keys, and each value's position.
func (s *Source) sortNodes(ctx context.Context, t *pgType, values table.Blobs) (nodes table.Blobs, positions []int, err error) {
	array := ArrayHeader(t.OID, len(values.Ends))
	for i := range values.Ends {
		array = AppendField(array, values.At(i))
	}
	var q query
	q.sql = `SELECT n, dense_rank() OVER (ORDER BY v) FROM unnest(` + q.param(array, t.Array) + `) WITH ORDINALITY u(v, n) ORDER BY v`
	positions = make([]int, len(values.Ends))
	err = q.each(ctx, s.conn(), func(fields [][]byte) error {
		value, position := int(int64Of(fields[0]))-1, int(int64Of(fields[1]))-1
		positions[value] = position
		if position == len(nodes.Ends) {
			nodes.Append(AppendField(nil, values.At(value)))
		}
		return nil
	})
	return nodes, positions, err
}
