package storage

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/fiedlerdb/fiedler/internal/feature"
	"github.com/fiedlerdb/fiedler/internal/parallel"
	"github.com/fiedlerdb/fiedler/internal/seq"
	"github.com/fiedlerdb/fiedler/internal/table"
	"github.com/fiedlerdb/fiedler/jobs/spec"
	"github.com/fiedlerdb/fiedler/storage/internal/pool"
	"github.com/fiedlerdb/fiedler/storage/internal/source"
)

// A table has at most 1,600 columns, and a row must fit in a page even after
// its long values are moved out, which 300 columns of any type do. Well before
// that, one value for many columns is far quicker to write and to read.
const (
	maxUnpacked  = 100 // An import with more columns has most of them packed.
	firstColumns = 16  // These never are, since a key is usually among them.
)

// ImportRows copies rows into a new table, numbered in [table.RowNumber], and
// returns the table's name for a job's source.
func (s Sources) ImportRows(ctx context.Context, rows Import) (string, error) {
	return s.importTable(ctx, rows.Name, rows.Origin, func(tx pgx.Tx, relation string) error {
		if _, err := tx.Exec(ctx, `SELECT `+pool.NoTimeouts); err != nil {
			return err
		}
		w := &RowWriter{columns: rows.Columns}
		if _, err := tx.Conn().PgConn().Exec(ctx, w.define(relation, rows.Key)).ReadAll(); err != nil {
			return err
		}
		reader, writer := io.Pipe()
		written := make(chan error, 1)
		go func() {
			var err error
			defer func() {
				writer.CloseWithError(err)
				written <- err
			}()
			defer parallel.Recover(&err)
			err = w.copyTo(writer, rows.Write)
		}()
		// FREEZE saves the first reader from writing every page again.
		_, err := tx.Conn().PgConn().CopyFrom(ctx, reader, `COPY `+relation+` FROM STDIN (FORMAT binary, FREEZE)`)
		reader.Close()
		if writeErr := <-written; writeErr != nil && !errors.Is(writeErr, io.ErrClosedPipe) {
			return writeErr
		}
		return err
	})
}

// define chooses the columns to pack, and returns SQL that creates the table.
func (w *RowWriter) define(relation string, key []string) string {
	w.packed = make([]bool, len(w.columns))
	packing := source.Packing{Version: source.PackingVersion}
	var fields []string
	var after strings.Builder
	add := func(name string, t ImportType) {
		name = pgx.Identifier{name}.Sanitize()
		fields = append(fields, name+" pg_catalog."+string(t))
		if t == TypeVector || t == TypeBytes {
			// Compressing costs more than all the rest, and saves little on such values.
			fmt.Fprintf(&after, `ALTER TABLE %s ALTER %s SET STORAGE EXTERNAL;`, relation, name)
		}
	}
	add(table.RowNumber, TypeInteger)
	for i, name := range ColumnNames(columnNames(w.columns)) {
		t := w.columns[i].Type
		mayBeKey := i < firstColumns || slices.Contains(key, name) ||
			len(fields) < maxUnpacked && (t == TypeText || feature.IsID(table.Column{Name: name}))
		if w.packed[i] = len(w.columns) > maxUnpacked && !mayBeKey; w.packed[i] {
			packing.Columns = append(packing.Columns, source.Packed{Name: name, Type: string(t), Place: i + 1})
		} else {
			add(name, t)
		}
	}
	if len(packing.Columns) > 0 {
		add(source.PackedColumn, TypeBytes)
		comment, _ := json.Marshal(packing) // Strings and integers cannot fail.
		fmt.Fprintf(&after, `COMMENT ON COLUMN %s.%s IS %s;`, relation, source.PackedColumn, source.Literal(string(comment)))
	}
	w.fields = len(fields)
	return `CREATE TABLE ` + relation + ` (` + strings.Join(fields, ", ") + `);` + after.String()
}

// queryEnd is a semicolon, with any comments, at the end of a query.
var queryEnd = regexp.MustCompile(`(;(\s|--[^\n']*)*)+$`)

// ImportQuery runs a query with the caller's own rights and timeouts, and copies its rows
// into a new table, as [Sources.ImportRows] does.
func (s Sources) ImportQuery(ctx context.Context, query string) (string, error) {
	query = strings.TrimSpace(queryEnd.ReplaceAllString(query, ""))
	return s.importTable(ctx, "query", "query "+query, func(tx pgx.Tx, relation string) error {
		// What Postgres denies after this, it denies to the query.
		if _, err := tx.Exec(ctx, `CREATE TABLE `+relation+` (); DROP TABLE `+relation); err != nil {
			return err
		}
		conn := tx.Conn().PgConn()
		// Parsing it alone shows that it is one whole statement, so it cannot
		// reach out of the parentheses that it is put in.
		described, err := conn.Prepare(ctx, "", query, nil)
		if err != nil {
			return s.refuseQuery(ctx, query, err)
		}
		if len(described.Fields) == 0 || len(described.ParamOIDs) > 0 {
			return spec.Refuse("the query must return columns and take no parameters").Advise("give a SELECT")
		}
		names := make([]string, len(described.Fields))
		for i, field := range described.Fields {
			if field.Name != "?column?" {
				names[i] = field.Name
			}
		}
		names = seq.Map(ColumnNames(names), func(name string) string { return pgx.Identifier{name}.Sanitize() })
		sql := fmt.Sprintf("CREATE TABLE %s (%s, %s) AS SELECT pg_catalog.row_number() OVER (), * FROM (\n%s\n) q",
			relation, table.RowNumber, strings.Join(names, ", "), query)
		_, err = conn.ExecParams(ctx, sql, nil, nil, nil, nil).Close()
		return s.refuseQuery(ctx, sql, err)
	})
}

// refuseQuery blames the query for an error, unless the server or the connection is at fault.
func (s Sources) refuseQuery(ctx context.Context, sql string, err error) error {
	e, ok := errors.AsType[*pgconn.PgError](err)
	switch {
	case !ok, slices.Contains([]string{"08", "40", "53", "57", "58", "XX"}, e.Code[:2]):
		return err
	case strings.HasPrefix(e.Code, "54"):
		return spec.Refuse("the query's rows cannot be stored (%s)", e.Message).Advise("select fewer columns, or gather them with ARRAY[...]")
	case e.Hint != "":
		return spec.Refuse("the query failed: %s. %s", e.Message, e.Hint)
	}
	return spec.Refuse("the query failed: %s", s.withHint(ctx, sql, e))
}

// importTable has fill create a table, and hands that to the workers, all or nothing.
func (s Sources) importTable(ctx context.Context, name, origin string, fill func(tx pgx.Tx, relation string) error) (string, error) {
	relation := newImport()
	err := pgx.BeginFunc(ctx, s.pool, func(tx pgx.Tx) error {
		if err := fill(tx, relation.Sanitize()); err != nil {
			return err
		}
		if _, err := tx.Exec(ctx, `SELECT `+pool.NoTimeouts+`; ALTER TABLE `+relation.Sanitize()+` ADD PRIMARY KEY (`+table.RowNumber+`)`); err != nil {
			return err
		}
		return registerImport(ctx, tx, relation, name, origin)
	})
	if err != nil {
		return "", explain(err)
	}
	return relation.Sanitize(), nil
}

// newImport names a table for an import to create.
func newImport() pgx.Identifier {
	return pgx.Identifier{"fiedler_imports", "import_" + strings.ToLower(rand.Text()[:16])}
}

// registerImport hands an import's table to the workers and to retention. name
// is the default for its model, and origin tells its file or query from others.
func registerImport(ctx context.Context, tx pgx.Tx, relation pgx.Identifier, name, origin string) error {
	_, err := tx.Exec(ctx, `SELECT fiedler_private.register_import($1, $2, $3)`, relation[1], storable(name), storable(origin))
	return explain(err)
}
