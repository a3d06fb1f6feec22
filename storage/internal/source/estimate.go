package source

import (
	"context"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/fiedlerdb/fiedler/internal/table"
)

const (
	estimatePages = 128 // Counted to estimate the rows.
	estimateRows  = 64  // Measured to estimate the size of values whose size varies.
)

// estimate sets the schema's rows and bytes from a sample of pages. Statistics
// are no help: a table that was just loaded has none, or those of its old rows.
func (r *relation) estimate(ctx context.Context) error {
	err := r.tx.QueryRow(ctx, `
		SELECT coalesce(sum(pages), 0)::int8, coalesce(max(pages), 0)
		FROM (SELECT pg_relation_size(m) / current_setting('block_size')::int AS pages FROM unnest($1::oid[]) m) sizes`,
		pgx.QueryExecModeExec, r.members).Scan(&r.pages, &r.longest)
	if err != nil {
		return err
	}
	fixed, varying := r.rowSize()
	// A table of mostly dead rows needs a larger sample.
	for pages := int64(estimatePages); ; pages *= 16 {
		clause, share := r.sample(pages)
		var rows int64
		var size float64
		sql := fmt.Sprintf(`SELECT (SELECT count(*) %[1]s), (SELECT coalesce(sum(size) / greatest(count(DISTINCT n), 1), 0)::float8
			FROM (SELECT row_number() OVER () AS n, ARRAY[%[2]s]::int8[] AS sizes %[1]s LIMIT %[3]d) r, unnest(sizes) size)`,
			r.from(clause), strings.Join(varying, ", "), estimateRows)
		if err := r.tx.QueryRow(ctx, sql, pgx.QueryExecModeExec).Scan(&rows, &size); err != nil {
			return err
		}
		if rows >= estimatePages/4 || share == 1 {
			r.schema.Rows = int64(float64(rows) / share)
			r.schema.Bytes = int64(float64(r.schema.Rows) * (float64(fixed) + size))
			return nil
		}
	}
}

// rowSize gives the bytes that every row takes in a batch, and SQL for the rest.
func (r *relation) rowSize() (fixed int, varying []string) {
	packed := false
	for _, described := range r.schema.Columns {
		c := r.columns[described.Name]
		if c.cell > 0 {
			packed = true
			continue
		}
		fixed += 8 // A number, or the end of a value.
		switch {
		case c.Kind == table.Vector && c.base.Element != 0 && c.decoder.narrow:
			varying = append(varying, "4 * cardinality("+c.sql()+")::int8")
		case c.Kind == table.Vector && c.base.Element != 0:
			varying = append(varying, "8 * cardinality("+c.sql()+")::int8")
		case c.Kind == table.Vector && c.base.Name == "halfvec":
			varying = append(varying, "2 * pg_column_size("+c.sql()+")")
		case (c.base.extension() || c.base.Element != 0) && c.Kind != table.Other:
			varying = append(varying, "pg_column_size("+c.sql()+")")
		case c.Enum, c.Type == "uuid":
			fixed += uuidLength
		case c.Kind == table.Text, c.Kind == table.Bytes:
			varying = append(varying, "octet_length("+c.sql()+")")
		}
	}
	if packed {
		varying = append(varying, "octet_length(t."+PackedColumn+")")
	}
	return fixed, varying
}
