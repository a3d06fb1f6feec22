// Package migrations holds Fiedler's schema as forward-only SQL, and applies it.
//
// A file's name starts with the four digits of its schema version, and files
// run in order of name. All that are pending run in one transaction under a
// transaction-level lock, which works through PgBouncer too.
package migrations

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"strconv"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
)

//go:embed *.sql
var files embed.FS

// NewerSchemaError reports a database that a later release has migrated.
type NewerSchemaError struct{ Found, Known int }

func (e *NewerSchemaError) Error() string {
	return fmt.Sprintf("the database has schema version %d, but this fiedler knows only versions up to %d: upgrade fiedler",
		e.Found, e.Known)
}

// Latest is the schema version that this release uses.
func Latest() int {
	all := names()
	return versionOf(all[len(all)-1])
}

func names() []string {
	all, _ := fs.Glob(files, "*.sql") // Only a bad pattern can fail.
	return all
}

func versionOf(name string) int {
	version, err := strconv.Atoi(name[:4])
	if err != nil {
		panic("migrations: " + name + " does not start with a version")
	}
	return version
}

const readVersion = `SELECT schema_version FROM fiedler_private.installation`

// Apply brings the schema up to [Latest] and returns the version that it found,
// 0 for none. When there is nothing to do it costs one query.
func Apply(ctx context.Context, pool *pgxpool.Pool) (found int, err error) {
	err = pool.QueryRow(ctx, readVersion, pgx.QueryExecModeExec).Scan(&found)
	const undefinedTable = "42P01"
	if e, ok := errors.AsType[*pgconn.PgError](err); ok && e.Code == undefinedTable || err == nil && found < Latest() {
		err = pgx.BeginTxFunc(ctx, pool, pgx.TxOptions{IsoLevel: pgx.ReadCommitted}, func(tx pgx.Tx) error {
			found, err = migrate(ctx, tx)
			return err
		})
	}
	if err == nil && found > Latest() {
		err = &NewerSchemaError{Found: found, Known: Latest()}
	}
	return found, err
}

const begin = `
	SET LOCAL search_path = pg_catalog, pg_temp;
	SET LOCAL statement_timeout = 0;
	SELECT pg_advisory_xact_lock(hashtext('fiedler migration'), 0)`

// finish undoes what Postgres gives away by default, and extends the rights
// already granted to the new objects.
const finish = `
	REVOKE ALL ON ALL ROUTINES IN SCHEMA fiedler, fiedler_private FROM PUBLIC;
	SELECT fiedler_private.withhold('SCHEMA fiedler, fiedler_results, fiedler_imports, fiedler_private');
	SELECT fiedler_private.withhold('ALL ' || kind || ' IN SCHEMA fiedler, fiedler_private')
	FROM unnest(ARRAY['TABLES', 'SEQUENCES', 'ROUTINES']) kind;
	SELECT fiedler_private.apply_rights(role) FROM fiedler_private.live_access GROUP BY role;
	UPDATE fiedler_private.installation SET schema_version = %d`

func migrate(ctx context.Context, tx pgx.Tx) (found int, err error) {
	if _, err := tx.Exec(ctx, begin); err != nil {
		return 0, err
	}
	// New objects belong to the installation's owner, even if a superuser migrates.
	installed, err := tx.Exec(ctx, `
		SELECT set_config('role', pg_get_userbyid(nspowner), true) FROM pg_namespace WHERE nspname = 'fiedler_private'`)
	if err == nil && installed.RowsAffected() > 0 {
		err = tx.QueryRow(ctx, readVersion, pgx.QueryExecModeExec).Scan(&found)
	}
	if err != nil || found >= Latest() {
		return found, err
	}
	for _, name := range names() {
		if versionOf(name) <= found {
			continue
		}
		sql, err := files.ReadFile(name)
		if err == nil {
			_, err = tx.Exec(ctx, string(sql))
		}
		if err != nil {
			return found, fmt.Errorf("migration %s: %w", name, err)
		}
	}
	_, err = tx.Exec(ctx, fmt.Sprintf(finish, Latest()))
	return found, err
}
