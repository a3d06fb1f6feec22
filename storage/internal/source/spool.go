package source

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"

	"github.com/jackc/pgx/v5"

	"github.com/fiedlerdb/fiedler/internal/seq"
	"github.com/fiedlerdb/fiedler/jobs/spec"
)

// Hazard is how someone could make a reader run their code, in spite of its
// lock. A table with one is read once, into a spool: a temporary table that
// serves every later statement.
type Hazard int

const (
	// NoHazard lets a table be read in place.
	NoHazard Hazard = iota
	// Renaming its schema could make the table's name mean a view.
	Renaming
	// Planning a query could evaluate an index or statistics that were just
	// added. What guards against this guards against Renaming too.
	Planning
)

const spool = "pg_temp.fiedler_spool"

// spoolByQuery fills the spool with a read-only query, after setup. The query
// goes through a view, which keeps to one relation whatever becomes of the name.
func (r *relation) spoolByQuery(ctx context.Context, setup string) error {
	const view = "pg_temp.fiedler_source"
	// A view's column can have a name that tables reserve, such as xmin, so all go by their place.
	names := list(r.attributes, ", ", func(i int, c *column) string {
		if c.renamed = c.Name; c.Name != PackedColumn {
			c.renamed = fmt.Sprint("c", i+1)
		}
		return c.renamed
	})
	if names != "" {
		names = "(" + names + ")"
	}
	_, err := r.tx.Exec(ctx, fmt.Sprintf(`CREATE TEMPORARY VIEW %[1]s %[4]s AS SELECT t.* %[2]s;
		CREATE TEMPORARY TABLE %[3]s (LIKE %[1]s)`, view, r.from(""), spool, names))
	if err != nil {
		return err
	}
	err = r.confirm(ctx, `SELECT EXISTS (SELECT FROM pg_rewrite w JOIN pg_depend ON (classid, objid) = (w.tableoid, w.oid)
		WHERE ev_class = '`+view+`'::regclass AND refclassid = 'pg_class'::regclass AND refobjid = $1::oid)`, r.oid)
	if err != nil {
		return err
	}
	selected, err := r.selection(ctx)
	if err != nil {
		return err
	}
	if _, err := r.tx.Exec(ctx, `SET TRANSACTION READ ONLY;`+setup); err != nil {
		return err
	}
	if err := selected.exec(ctx, `INSERT INTO `+spool+` SELECT * FROM `+view+` t WHERE %s`); err != nil {
		return err
	}
	if _, err := r.tx.Exec(ctx, settings+`SET LOCAL enable_nestloop TO DEFAULT`); err != nil {
		return err
	}
	return r.useSpool(ctx)
}

// spoolByCopy fills the spool with COPY of each member, which Postgres does
// not plan, and refuses for a view. A connection copies one way at a time, so
// the rows pass through a file.
func (r *relation) spoolByCopy(ctx context.Context) error {
	columns := seq.Filter(r.attributes, func(c *column) bool { return c.spoolAs != 0 })
	if len(columns) == 0 {
		return spec.Refuse("%s has no column that can be a feature", r.label).Advise("convert some with --query")
	}
	if err := r.createSpool(ctx, columns); err != nil {
		return err
	}
	rows, _ := r.tx.Query(ctx, `SELECT oid::regclass::text FROM pg_class WHERE oid = ANY ($1::oid[]) AND relkind <> 'p' ORDER BY oid`,
		pgx.QueryExecModeExec, r.members)
	members, err := pgx.CollectRows(rows, pgx.RowTo[string])
	if err != nil {
		return err
	}
	names := list(columns, ", ", func(_ int, c *column) string { return pgx.Identifier{c.Name}.Sanitize() })
	for _, member := range members {
		if err := r.copyToSpool(ctx, member+" ("+names+")"); err != nil {
			return err
		}
	}
	if r.selects() { // COPY takes no condition without planning it.
		selected, err := r.selection(ctx)
		if err == nil {
			err = selected.exec(ctx, `DELETE FROM `+spool+` t WHERE (%s) IS NOT TRUE`)
		}
		if err != nil {
			return err
		}
	}
	return r.useSpool(ctx)
}

// createSpool makes a spool whose types check no domain as values come in.
func (r *relation) createSpool(ctx context.Context, columns []*column) error {
	types := seq.Map(columns, func(c *column) uint32 { return c.spoolAs })
	var definition string
	err := r.tx.QueryRow(ctx, `
		SELECT string_agg(format('%I %s', name, format_type(type, -1))
			|| coalesce(' COLLATE ' || nullif(attcollation, 0)::regcollation::text, ''), ', ' ORDER BY attnum)
		FROM unnest($2::text[], $3::oid[]) c (name, type) JOIN pg_attribute ON attrelid = $1::oid AND attname = name`,
		pgx.QueryExecModeExec, r.oid, names(columns), types).Scan(&definition)
	if err != nil {
		return err
	}
	if _, err := r.tx.Exec(ctx, `CREATE TEMPORARY TABLE `+spool+` (`+definition+`); SET TRANSACTION READ ONLY;`+noRowSecurity); err != nil {
		return err
	}
	// A type, too, can be renamed.
	return r.confirm(ctx, `SELECT array_agg(atttypid ORDER BY attnum) = $1::oid[] FROM pg_attribute
		WHERE attrelid = '`+spool+`'::regclass AND attnum > 0`, types)
}

// copyToSpool appends the rows of one member, given with its list of columns.
func (r *relation) copyToSpool(ctx context.Context, member string) error {
	file, err := os.CreateTemp("", "fiedler-spool-")
	if err != nil {
		return err
	}
	defer file.Close()
	_ = os.Remove(file.Name()) // Removed while open, it does not outlast a crash.
	// The members are locked already, so a new lock shows that COPY read something else.
	const locks = `(SELECT count(DISTINCT relation) FROM pg_locks WHERE pid = pg_backend_pid())`
	var before int64
	if err := r.tx.QueryRow(ctx, `SELECT `+locks, pgx.QueryExecModeExec).Scan(&before); err != nil {
		return err
	}
	buffered := bufio.NewWriterSize(file, 1<<16)
	if _, err := r.conn().CopyTo(ctx, buffered, `COPY `+member+` TO STDOUT (FORMAT binary)`); err != nil {
		return r.explainCopy(err)
	}
	if err := buffered.Flush(); err != nil {
		return err
	}
	if err := r.confirm(ctx, `SELECT `+locks+` = $1::int8`, before); err != nil {
		return err
	}
	if _, err := file.Seek(0, io.SeekStart); err != nil {
		return err
	}
	_, err = r.conn().CopyFrom(ctx, file, `COPY `+spool+` FROM STDIN (FORMAT binary)`)
	return err
}

// confirm returns errReplaced unless a query gives true.
func (r *relation) confirm(ctx context.Context, sql string, argument any) error {
	var same bool
	err := r.tx.QueryRow(ctx, sql, pgx.QueryExecModeExec, argument).Scan(&same)
	if err == nil && !same {
		return errReplaced
	}
	return err
}

func (r *relation) useSpool(ctx context.Context) error {
	r.name, r.spooled, r.indexes = spool, true, nil
	_, err := r.identify(ctx)
	return err
}
