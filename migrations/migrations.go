// Package migrations holds Fiedler's SQL, and applies it.
//
// The files in schema change tables and data. Each runs once, and its name
// starts with the four digits of its schema version. The files in functions
// define every function and view, and all run again after any change to either
// folder. Files run in order of name, in one transaction under a
// transaction-level lock, which works through PgBouncer too. An upgrade starts
// with lock.sql, which waits for a moment at which it can hold all that it changes.
package migrations

import (
	"context"
	"crypto/sha256"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strconv"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
)

//go:embed *.sql schema/*.sql functions/*.sql
var files embed.FS

// Neither a constant pattern nor an embedded file can fail.
var (
	schema, _    = fs.Glob(files, "schema/*")
	functions, _ = fs.Glob(files, "functions/*")
)

func read(name string) string {
	sql, _ := files.ReadFile(name)
	return string(sql)
}

// NewerSchemaError reports a database that a later release has migrated.
type NewerSchemaError struct{ Found, Known int }

func (e *NewerSchemaError) Error() string {
	return fmt.Sprintf("the database has schema version %d, but this fiedler knows only versions up to %d: upgrade fiedler",
		e.Found, e.Known)
}

// Latest is the schema version that this release uses.
func Latest() int { return versionOf(schema[len(schema)-1]) }

func versionOf(name string) int {
	version, _ := strconv.Atoi(path.Base(name)[:4])
	return version
}

func digest() string {
	hash := sha256.New()
	for _, name := range functions {
		hash.Write([]byte(read(name)))
	}
	return fmt.Sprintf("%x", hash.Sum(nil))
}

// readState gives the schema version and whether nothing is pending. The
// column functions is read through JSON, since version 2 lacks it.
const readState = `SELECT schema_version, schema_version > $1 OR schema_version = $1 AND pg_catalog.to_jsonb(i) ->> 'functions' = $2
	FROM fiedler_private.installation i`

// Apply brings the schema up to [Latest] and returns the version that it found,
// 0 for none. It also repairs the privileges and owners of a database that was
// restored from a dump. When there is nothing to do it costs two queries.
func Apply(ctx context.Context, pool *pgxpool.Pool) (found int, err error) {
	var current bool
	err = pool.QueryRow(ctx, readState, pgx.QueryExecModeExec, Latest(), digest()).Scan(&found, &current)
	const undefinedTable = "42P01"
	if e, ok := errors.AsType[*pgconn.PgError](err); ok && e.Code == undefinedTable || err == nil && !current {
		err = pgx.BeginTxFunc(ctx, pool, pgx.TxOptions{IsoLevel: pgx.ReadCommitted}, func(tx pgx.Tx) error {
			found, err = migrate(ctx, tx)
			return err
		})
	}
	if err != nil {
		return found, err
	}
	if found > Latest() {
		return found, &NewerSchemaError{Found: found, Known: Latest()}
	}
	_, err = pool.Exec(ctx, `SELECT fiedler_private.repair()`)
	return found, err
}

func migrate(ctx context.Context, tx pgx.Tx) (found int, err error) {
	var current bool
	installed, err := tx.Exec(ctx, read("begin.sql")+`SELECT FROM pg_namespace WHERE nspname = 'fiedler_private'`)
	if err == nil && installed.RowsAffected() > 0 {
		err = tx.QueryRow(ctx, readState, pgx.QueryExecModeExec, Latest(), digest()).Scan(&found, &current)
	}
	if err != nil || current {
		return found, err
	}
	pending := slices.DeleteFunc(slices.Clone(schema), func(name string) bool { return versionOf(name) <= found })
	if found > 0 {
		mode := "SHARE ROW EXCLUSIVE" // Enough to replace a trigger, while running jobs go on reading.
		if len(pending) > 0 {
			mode = "ACCESS EXCLUSIVE"
		}
		if _, err := tx.Exec(ctx, `SET LOCAL fiedler.table_lock = '`+mode+`';`+read("lock.sql")); err != nil {
			return found, err
		}
	}
	if err := run(ctx, tx, pending); err != nil {
		return found, err
	}
	// A call that has waited for the upgrade fails if its function has been dropped meanwhile, so that comes second.
	if pgx.BeginFunc(ctx, tx, func(tx pgx.Tx) error { return replaceInPlace(ctx, tx) }) != nil {
		if err := run(ctx, tx, append([]string{"drop.sql"}, functions...)); err != nil {
			return found, err
		}
	}
	_, err = tx.Exec(ctx, `UPDATE fiedler_private.installation SET schema_version = $1, functions = $2`, Latest(), digest())
	return found, err
}

func run(ctx context.Context, tx pgx.Tx, names []string) error {
	for _, name := range names {
		if _, err := tx.Exec(ctx, read(name)); err != nil {
			return fmt.Errorf("migration %s: %w", name, err)
		}
	}
	return nil
}

// replaceInPlace defines the functions and views over the old ones. It fails if that leaves any private one of those behind.
func replaceInPlace(ctx context.Context, tx pgx.Tx) error {
	if err := run(ctx, tx, functions); err != nil {
		return err
	}
	var defined, present int
	definition := regexp.MustCompile(`(?m)^CREATE OR REPLACE (FUNCTION|PROCEDURE|VIEW) fiedler_private\.`)
	for _, name := range functions {
		defined += len(definition.FindAllString(read(name), -1))
	}
	err := tx.QueryRow(ctx, `SELECT (SELECT count(*) FROM pg_proc WHERE pronamespace = 'fiedler_private'::regnamespace) +
		(SELECT count(*) FROM pg_class WHERE relnamespace = 'fiedler_private'::regnamespace AND relkind = 'v')`).Scan(&present)
	if err == nil && present != defined {
		return fmt.Errorf("%d private functions and views are left over", present-defined)
	}
	return err
}
