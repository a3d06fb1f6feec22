// Package storage keeps jobs, models and results in Postgres.
//
// Start with [Open]. Producers submit with [Jobs.Cluster] and [Jobs.Classify].
// A worker takes a job with [Queues.Claim], keeps it with [Attempt.Renew], and
// reads and writes through the [Session] from [Attempt.Open]. The rules that SQL users share, such as who may do
// what and how a version is published, are functions in package migrations.
//
// Nothing but [Queues.Listen] relies on a session, so PgBouncer's transaction
// mode works. A Store is safe for concurrent use.
package storage

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/fiedlerdb/fiedler/migrations"
)

const (
	// A job holds one connection while it asks for the next, so a tight limit
	// could deadlock. The worker's concurrency is what bounds them.
	maxConnections     = 1000
	controlConnections = 4
	connectTimeout     = 10 * time.Second
	idleTime           = time.Minute
)

// Store is one installation of Fiedler in a database. Its calls are grouped by subject.
type Store struct {
	*database
	Jobs      Jobs
	Models    Models
	Results   Results
	Sources   Sources
	Schedules Schedules
	Rights    Rights
	Queues    Queues
	Workers   Workers

	foundVersion int
}

type (
	// Jobs submits jobs and reads them.
	Jobs struct{ *database }
	// Models reads and manages models and their versions.
	Models struct{ *database }
	// Results reads the rows that jobs have published.
	Results struct{ *database }
	// Sources imports files and queries, and describes relations.
	Sources struct{ *database }
	// Schedules manages schedules and fires them.
	Schedules struct{ *database }
	// Rights says what each role may do.
	Rights struct{ *database }
	// Queues hands jobs to workers, and takes them back from those that are lost.
	Queues struct{ *database }
	// Workers records which workers are alive.
	Workers struct{ *database }
)

// database is the connections that a store's subjects share.
type database struct {
	pool    *pgxpool.Pool
	control *pgxpool.Pool // For claims and leases, which are brief and must not wait behind jobs.
}

// Open connects to a database and installs or migrates the schema if it needs
// that. It refuses a schema from a later release. No error shows a password.
func Open(ctx context.Context, url string) (*Store, error) {
	config, err := poolConfig(url)
	if err != nil {
		return nil, err
	}
	db := &database{}
	s := &Store{
		database: db, Jobs: Jobs{db}, Models: Models{db}, Results: Results{db}, Sources: Sources{db},
		Schedules: Schedules{db}, Rights: Rights{db}, Queues: Queues{db}, Workers: Workers{db},
	}
	control := config.Copy()
	control.MaxConns = controlConnections
	if s.control, err = pgxpool.NewWithConfig(context.WithoutCancel(ctx), control); err != nil {
		return nil, err
	}
	if s.pool, err = pgxpool.NewWithConfig(context.WithoutCancel(ctx), config); err != nil {
		s.control.Close()
		return nil, err
	}
	if s.foundVersion, err = migrations.Apply(ctx, s.pool); err != nil {
		s.Close()
		return nil, explainOpen(err)
	}
	return s, nil
}

func poolConfig(url string) (*pgxpool.Config, error) {
	config, err := pgxpool.ParseConfig(url)
	// Errors quote the parts of a URL, and an unescaped @ or / puts a piece of
	// the password in the host or the database.
	if err != nil || strings.Contains(config.ConnConfig.Database, "@") ||
		strings.Contains(config.ConnConfig.Host, "@") && !strings.HasPrefix(config.ConnConfig.Host, "/") {
		return nil, unreadableURL(err)
	}
	config.MaxConns, config.MaxConnIdleTime = maxConnections, idleTime
	c := config.ConnConfig
	c.DefaultQueryExecMode = pgx.QueryExecModeCacheDescribe // Unnamed statements, for PgBouncer.
	c.ConnectTimeout = cmp.Or(c.ConnectTimeout, connectTimeout)
	c.RuntimeParams["client_encoding"] = "UTF8"
	c.RuntimeParams["application_name"] = cmp.Or(c.RuntimeParams["application_name"], "fiedler")
	return config, nil
}

// Close ends the store's connections.
func (s *Store) Close() {
	s.pool.Close()
	s.control.Close()
}

// SchemaVersions returns the version of the schema that Open found, 0 for none,
// and the version that it has now.
func (s *Store) SchemaVersions() (found, now int) { return s.foundVersion, migrations.Latest() }

// Installation identifies this database among those that share a Redis.
func (s *Store) Installation(ctx context.Context) (string, error) {
	// A database restored from a dump, or made from a template, has the same id as the original.
	return queryValue[string](ctx, s.pool, `
		SELECT i.id::text || '-' || d.oid::text FROM fiedler_private.installation i, pg_catalog.pg_database d
		WHERE d.datname = pg_catalog.current_database()`)
}

// longBatch returns a batch whose statements may be long: they share a
// transaction without the role's statement_timeout.
func longBatch() *pgx.Batch {
	batch := &pgx.Batch{}
	batch.Queue(`SELECT pg_catalog.set_config('statement_timeout', '0', true), pg_catalog.set_config('jit', 'off', true),
		pg_catalog.set_config('search_path', 'pg_catalog, pg_temp', true), pg_catalog.set_config('work_mem', '64MB', true)`)
	return batch
}

// execLong runs one statement that may be long.
func (s *database) execLong(ctx context.Context, sql string, args ...any) error {
	batch := longBatch()
	batch.Queue(sql, args...)
	return explain(s.pool.SendBatch(ctx, batch).Close())
}

// queryValue reads one row of one column.
func queryValue[T any](ctx context.Context, pool *pgxpool.Pool, sql string, args ...any) (value T, err error) {
	err = pool.QueryRow(ctx, sql, args...).Scan(&value)
	return value, explain(err)
}

// queryValues reads one column, which may be JSON. With no rows the list is empty, not nil.
func queryValues[T any](ctx context.Context, pool *pgxpool.Pool, sql string, args ...any) ([]T, error) {
	rows, _ := pool.Query(ctx, sql, args...)
	values, err := pgx.CollectRows(rows, pgx.RowTo[T])
	return values, explain(err)
}

// queryStructs reads columns into fields, by position.
func queryStructs[T any](ctx context.Context, pool *pgxpool.Pool, sql string, args ...any) ([]T, error) {
	rows, _ := pool.Query(ctx, sql, args...)
	structs, err := pgx.CollectRows(rows, pgx.RowToStructByPos[T])
	return structs, explain(err)
}

// storable replaces what Postgres refuses in text.
func storable(text string) string {
	return strings.ReplaceAll(strings.ToValidUTF8(text, "\uFFFD"), "\x00", "\uFFFD")
}

// Ping reports whether Postgres answers.
func (s *Store) Ping(ctx context.Context) error { return s.control.Ping(ctx) }
