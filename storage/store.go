// Package storage keeps jobs, models and results in Postgres.
//
// Start with [Open]. Producers submit with [Jobs.Cluster] and [Jobs.Classify].
// A worker takes a job with [Queues.Claim], keeps it with [Attempt.Renew], and
// reads and writes through the [Session] from [Attempt.Open]. The rules that SQL
// users share, such as who may do what and how a version is published, are
// functions in package migrations.
//
// Nothing but [Queues.Listen] relies on a session, so PgBouncer's transaction
// mode works. A Store is safe for concurrent use.
package storage

import (
	"context"
	"strings"

	"github.com/fiedlerdb/fiedler/migrations"
	"github.com/fiedlerdb/fiedler/storage/internal/pool"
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
	Alerts    Alerts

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
	// Alerts keeps the jobs that a webhook has yet to be told of.
	Alerts struct{ *database }
)

// database is the connections that a store's subjects share.
type database struct{ pool *pool.Pool }

// Open connects to a database and installs or migrates the schema if it needs
// that. It refuses a schema from a later release. No error shows a password.
func Open(ctx context.Context, url string) (*Store, error) {
	connections, err := pool.Open(ctx, url)
	if err != nil {
		return nil, err
	}
	db, workers := &database{connections}, &database{connections.Strict()}
	s := &Store{
		database: db, Jobs: Jobs{db}, Models: Models{db}, Results: Results{db}, Sources: Sources{db},
		Schedules: Schedules{db}, Rights: Rights{db}, Queues: Queues{workers}, Workers: Workers{workers}, Alerts: Alerts{workers},
	}
	if s.foundVersion, err = migrations.Apply(ctx, s.pool.Pool); err != nil {
		s.Close()
		return nil, explainOpen(err)
	}
	return s, nil
}

// Close ends the store's connections.
func (s *Store) Close() { s.pool.Close() }

// MaxJobs is how many jobs pool_max_conns has room for, beside a connection for brief calls.
func (s *Store) MaxJobs() int { return int(s.pool.Config().MaxConns-1) / pool.PerJob }

// Full reports whether a job has just found too few connections, so that the next would too.
func (s *Store) Full() bool { return s.pool.Resting() }

// CloseIdle leaves the connections that are not in use to other processes.
func (s *Store) CloseIdle(ctx context.Context) { s.pool.CloseIdle(ctx) }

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

// storable replaces what Postgres refuses in text.
func storable(text string) string {
	return strings.ReplaceAll(strings.ToValidUTF8(text, "\uFFFD"), "\x00", "\uFFFD")
}

// Ping reports whether Postgres answers.
func (s *Store) Ping(ctx context.Context) error { return s.pool.Ping(ctx) }
