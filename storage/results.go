package storage

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/fiedlerdb/fiedler/internal/seq"
	"github.com/fiedlerdb/fiedler/internal/table"
	"github.com/fiedlerdb/fiedler/jobs/spec"
	"github.com/fiedlerdb/fiedler/storage/internal/pool"
)

// ResultRow is a row of a result, after some columns of its source as text.
type ResultRow struct {
	Cells       []string // Empty for NULL.
	Cluster     int32    // 0 for a row that could not be used.
	Confidence  float32
	Outlier     bool
	Reason      string
	ClusterName string
	LeftOut     bool // The job did not select this row of its import, so it has no label.
}

// ResultReader reads the rows that one job published.
type ResultReader struct {
	Key        []string
	KeyColumns []ImportColumn

	tx        pgx.Tx
	view      string
	rows      int64
	selective bool   // The job read only some rows of its source.
	labels    string // The view's columns for a ResultRow, under the alias r.
}

// Read calls read while the result is as the job left it, and fails if
// another job has replaced it since.
func (s Results) Read(ctx context.Context, job *JobRecord, read func(*ResultReader) error) error {
	return explain(pgx.BeginTxFunc(ctx, s.pool, pgx.TxOptions{IsoLevel: pgx.RepeatableRead, AccessMode: pgx.ReadOnly}, func(tx pgx.Tx) error {
		r := &ResultReader{tx: tx, view: pgx.Identifier{"fiedler_results", job.Result}.Sanitize()}
		var writer int64
		if err := tx.QueryRow(ctx, `SELECT key, job, row_count, $2::jsonb ?| '{where, within}', `+pool.NoTimeouts+`
			FROM fiedler.results WHERE result = $1`, job.Result, job.Options).
			Scan(&r.Key, &writer, &r.rows, &r.selective, nil, nil, nil); err != nil {
			return err
		}
		if writer != job.ID {
			return fmt.Errorf("job %d has replaced the result of job %d, so the output was not written: "+
				"give jobs that run at the same time names of their own, with --name or --into", writer, job.ID)
		}
		// Cells are read as text, which must be the same on every server.
		if _, err := tx.Exec(ctx, `SET LOCAL DateStyle = ISO`); err != nil {
			return err
		}
		columns, err := r.Columns(ctx, r.view)
		if err != nil {
			return err
		}
		r.KeyColumns = columns[:len(r.Key)]
		own := aliased("r", columnNames(columns[len(r.Key):])) // By position: a key may have taken one of their names.
		r.labels = fmt.Sprintf("coalesce(%s, 0), coalesce(%s, 0), coalesce(%s, false), coalesce(%s, ''), coalesce(%s, ''), %s IS NULL",
			own[0], own[2], own[3], own[4], own[1], aliased("r", r.Key)[0])
		return read(r)
	}))
}

// Columns lists the columns of a relation, each with the nearest type that
// imports have, or else text. A numeric key is text, which loses no digit.
func (r *ResultReader) Columns(ctx context.Context, relation string) ([]ImportColumn, error) {
	rows, _ := r.tx.Query(ctx, `SELECT attname::text, CASE
			WHEN typname IN ('int2', 'int4', 'int8') THEN 'int8'
			WHEN typname IN ('float4', 'float8') OR typname = 'numeric' AND attname <> ALL ($2::text[]) THEN 'float8'
			WHEN typname IN ('_float4', '_float8', '_int2', '_int4') THEN '_float8'
			WHEN typname IN ('timestamp', 'timestamptz') THEN 'timestamptz'
			WHEN typname IN ('bool', 'date', 'time') THEN typname::text
			ELSE 'text' END
		FROM pg_attribute LEFT JOIN pg_type t ON t.oid = atttypid AND typnamespace = 'pg_catalog'::regnamespace
		WHERE attrelid = $1::text::regclass AND attnum > 0 AND NOT attisdropped ORDER BY attnum`, relation, r.Key)
	return pgx.CollectRows(rows, pgx.RowToStructByPos[ImportColumn])
}

func columnNames(columns []ImportColumn) []string {
	return seq.Map(columns, func(c ImportColumn) string { return c.Name })
}

// ByKey yields the rows in key order, with the key as their cells. A row is valid until yield returns.
func (r *ResultReader) ByKey(ctx context.Context, yield func(*ResultRow) error) error {
	key := aliased("r", r.Key)
	return r.each(ctx, key, r.view+" r ORDER BY "+strings.Join(key, ", "), yield)
}

// ByImport yields a row for each one of the import that the job read, in its
// order, with the given columns of the import as cells.
func (r *ResultReader) ByImport(ctx context.Context, imported string, columns []ImportColumn, yield func(*ResultRow) error) error {
	from := fmt.Sprintf("%s i LEFT JOIN %s r ON (%s) = (%s) ORDER BY i.%s", imported, r.view,
		strings.Join(aliased("i", r.Key), ", "), strings.Join(aliased("r", r.Key), ", "), table.RowNumber)
	if slices.Equal(r.Key, []string{table.RowNumber}) && len(columns) == 0 && !r.selective {
		from = r.view + " r ORDER BY r." + table.RowNumber
	}
	var labelled int64
	return r.each(ctx, aliased("i", columnNames(columns)), from, func(row *ResultRow) error {
		if !row.LeftOut {
			labelled++
		}
		if labelled > r.rows {
			return spec.Refuse("rows that were left out share a key with rows that were read, so the output was not written").
				Advise("give --key columns that are unique in the whole source")
		}
		return yield(row)
	})
}

func (r *ResultReader) each(ctx context.Context, cells []string, from string, yield func(*ResultRow) error) error {
	row := ResultRow{Cells: make([]string, len(cells))}
	selected, targets := r.labels, []any{&row.Cluster, &row.Confidence, &row.Outlier, &row.Reason, &row.ClusterName, &row.LeftOut}
	for i, cell := range cells {
		selected += ", coalesce(" + cell + "::text, '')"
		targets = append(targets, &row.Cells[i])
	}
	rows, _ := r.tx.Query(ctx, "SELECT "+selected+" FROM "+from)
	_, err := pgx.ForEachRow(rows, targets, func() error { return yield(&row) })
	return err
}

func aliased(alias string, columns []string) []string {
	return seq.Map(columns, func(column string) string { return alias + "." + pgx.Identifier{column}.Sanitize() })
}

// Relation is how SQL names a result's view, quoted only where it must be.
func (s Results) Relation(ctx context.Context, result string) (string, error) {
	return queryValue[string](ctx, s.pool, `SELECT 'fiedler_results.' || quote_ident($1)`, result)
}

// ExampleQuery is a statement that shows the first rows of a relation.
func ExampleQuery(relation string) string { return "SELECT * FROM " + relation + " LIMIT 10" }
