package source

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/fiedlerdb/fiedler/internal/table"
)

// known is where an earlier classification is stored.
type known struct {
	table string
	run   int32
}

// SetKnown names the earlier classification that scans join to fill
// [table.Batch.Known]: one run in a table with the columns run, k1 to kn,
// hash, cluster and outlier. It is read from the source's snapshot.
func (s *Source) SetKnown(labels pgx.Identifier, run int32) {
	s.known = &known{table: labels.Sanitize(), run: run}
}

func knownColumn(i int, _ *column) string { return fmt.Sprintf("k.k%d", i+1) }

// join joins the classification within some bounds to t, as k. Without the
// ORDER BY, Postgres before 16 misses that the run's rows come in key order.
func (k *known) join(key []*column, bounds string) string {
	return fmt.Sprintf(` LEFT JOIN (SELECT %[1]s, hash, coalesce(cluster::int8 * 2 + (outlier IS TRUE)::int, 0) AS label
		FROM %[2]s k WHERE run = %[3]d %[4]s ORDER BY %[1]s) k ON %[5]s`, list(key, ", ", knownColumn), k.table, k.run, bounds, sameKey(key))
}

func sameKey(key []*column) string {
	return list(key, " AND ", func(i int, c *column) string {
		if c.base.extension() {
			// Arrays compare by the type's own equality, with no schema to name.
			return "ARRAY[" + c.sql() + "]" + operator("=") + "ARRAY[" + knownColumn(i, c) + "]"
		}
		return c.sql() + operator("=") + knownColumn(i, c)
	})
}

// knownFields are two where four would be plainer, since each field costs the
// server as much as a feature. The second is NULL for a new row.
var knownFields = []string{"k.hash", "k.label"}

func decodeKnown(fields [][]byte) table.Known {
	if fields[1] == nil {
		return table.Known{}
	}
	label := int64Of(fields[1])
	k := table.Known{Found: true, Cluster: int32(label >> 1), Outlier: label&1 == 1}
	if fields[0] != nil {
		k.Hash = int64Of(fields[0])
	}
	return k
}

// Gone returns the keys of the classification named by [Source.SetKnown] that
// are no longer anywhere in the source.
func (s *Source) Gone(ctx context.Context, names []string) (table.Blobs, error) {
	var gone table.Blobs
	key, err := s.findKey(names)
	if err != nil || s.known == nil {
		return gone, err
	}
	if _, err := s.tx.Exec(ctx, `SET LOCAL enable_nestloop = off`); err != nil {
		return gone, s.explain(err)
	}
	q := query{sql: fmt.Sprintf(`SELECT %s FROM %s k WHERE k.run = %d AND NOT EXISTS (SELECT %s AND %s)`,
		list(key, ", ", knownColumn), s.known.table, s.known.run, s.from(""), sameKey(key))}
	err = q.each(ctx, s.conn(), func(fields [][]byte) error { return appendKey(&gone, key, fields) })
	if err == nil {
		err = s.stillNamed(ctx, s.conn())
	}
	return gone, s.explain(err)
}
