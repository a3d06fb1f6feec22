// Package source reads one unchanging state of a Postgres relation for a job.
//
// Start with [Open]. Values arrive in binary and are decoded here, so no cast
// or function that a user wrote runs while a table is read. A key is its
// columns' binary COPY fields end to end, each after its 32-bit length.
//
// Everything happens in one transaction and with unnamed statements, as
// PgBouncer's transaction mode needs. A [Source] serves one call at a time.
package source

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/fiedlerdb/fiedler/internal/filter"
	"github.com/fiedlerdb/fiedler/internal/table"
	"github.com/fiedlerdb/fiedler/jobs/spec"
)

// Config says what [Open] reads.
type Config struct {
	Schema, Name string
	// Check decides whether the relation may be read, and how. It runs once the
	// lock is held, and before any statement on the relation is planned. Nil allows it.
	Check func(ctx context.Context, tx pgx.Tx, oid uint32) (Hazard, error)
	// Where and Within, unless nil, select the rows to read. Within is asked under the snapshot.
	Where  filter.Condition
	Within func(context.Context, pgx.Tx) (Cluster, error)
	// Snapshot, from [Source.Export], opens the state that another worker reads.
	Snapshot string
	// LockTimeout bounds the wait for the relation's locks, with [ErrLocked]. Zero means no bound.
	LockTimeout time.Duration
	// Spare may give a further connection to read on, and its release, or nil. It may be nil itself.
	Spare func(context.Context) (Beginner, func())
}

var (
	// errSnapshotLost says that the transaction that exported a snapshot has ended.
	errSnapshotLost = errors.New("the snapshot of the source is gone")
	// ErrLocked says that another session alters the source, or waits to.
	// Whoever has it open already can still read.
	ErrLocked = errors.New("another session has locked the source")

	errReplaced = errors.New("the source was replaced while it was being read")
)

const (
	// A worker that joins a snapshot may queue behind a session that itself
	// waits for the exporter, a deadlock that Postgres cannot see.
	joinTimeout  = 500 * time.Millisecond
	closeTimeout = 5 * time.Second
	openAttempts = 5
)

// Source is a relation under a lock and a snapshot. It implements [jobs.Source].
type Source struct {
	*relation
	within Range
}

// relation is what a source and its ranges share.
type relation struct {
	config   Config
	tx       pgx.Tx
	role     string // The reader's.
	label    string // The name as messages give it.
	name     string // Quoted; the spool's once there is one.
	oid      uint32
	lockable bool
	spooled  bool
	snapshot string
	members  []uint32 // Of a table with partitions or children: those in the snapshot.
	pages    int64    // Of all members.
	longest  int64    // The pages of the largest member.

	schema     table.Schema
	columns    map[string]*column
	attributes []*column // As Postgres has them, with the packed column whole.
	indexes    []index
	proven     [][]string // Keys that CheckKey has passed.
	known      *known
}

// Open locks a relation and takes a snapshot, in that order: a snapshot from
// before a TRUNCATE or a rewrite would see an empty table. A view is read
// once, into a temporary table, since it may not repeat itself. So are a table
// with a [Hazard], and the rows that a job selects.
func Open(ctx context.Context, db Beginner, config Config) (*Source, error) {
	for attempt := 1; ; attempt++ {
		r := &relation{
			config:   config,
			label:    config.Schema + "." + config.Name,
			name:     pgx.Identifier{config.Schema, config.Name}.Sanitize(),
			snapshot: config.Snapshot,
			lockable: true,
		}
		s := &Source{relation: r}
		err := r.open(ctx, db)
		if err == nil {
			return s, nil
		}
		s.Close()
		switch {
		case config.Snapshot != "":
			return nil, r.explainJoin(err)
		case r.oid == 0 && (code(err) == undefinedTable || code(err) == invalidSchemaName):
			return nil, r.missing(ctx, db)
		case code(err) == lockNotAvailable:
			return nil, ErrLocked
		case !errors.Is(err, errReplaced) || attempt == openAttempts:
			return nil, r.explain(err)
		}
	}
}

// Close releases the lock and the snapshot, for the source and all its ranges.
func (s *Source) Close() {
	if s.tx == nil {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), closeTimeout)
	defer cancel()
	_ = s.tx.Rollback(ctx) // On failure pgx closes the connection, which releases them too.
}

// Schema describes the source. Its estimates are for all rows, even in a range.
func (s *Source) Schema() table.Schema { return s.schema }

func (r *relation) open(ctx context.Context, db Beginner) (err error) {
	r.tx, err = r.begin(ctx, db)
	if code(err) == wrongObjectType {
		r.lockable = false
		r.tx, err = r.begin(ctx, db)
	}
	if err != nil {
		return err
	}
	stored, err := r.identify(ctx)
	if err != nil {
		return err
	}
	hazard := NoHazard
	if r.config.Check != nil {
		if hazard, err = r.config.Check(ctx, r.tx, r.oid); err != nil {
			return err
		}
	}
	if err := r.describe(ctx); err != nil {
		return err
	}
	switch {
	case !stored:
		// A view runs with the search path that its functions may rely on.
		err = r.spoolByQuery(ctx, `SET LOCAL search_path TO DEFAULT; SET LOCAL lock_timeout = 0;`)
	case hazard == Planning:
		err = r.spoolByCopy(ctx)
	case hazard == Renaming, r.selects():
		err = r.spoolByQuery(ctx, noRowSecurity)
	}
	if err != nil {
		return err
	}
	if _, err := r.tx.Exec(ctx, `SET TRANSACTION READ ONLY;`+noRowSecurity); err != nil {
		return err
	}
	if err := r.estimate(ctx); err != nil || r.config.Snapshot != "" {
		return err
	}
	// Planning a query locks the indexes too. Once they are held there is nothing left to wait for.
	_, err = r.tx.Exec(ctx, `SELECT`+r.from("")+` LIMIT 0; SET LOCAL lock_timeout = 0`)
	return err
}

// settings holds no statement that takes a snapshot. The last two fix how keys are spelled.
const settings = `
	SET LOCAL search_path = pg_catalog, pg_temp;
	SET LOCAL client_encoding = 'UTF8';
	SET LOCAL statement_timeout = 0;
	SET LOCAL idle_in_transaction_session_timeout = 0;
	SET LOCAL constraint_exclusion = off;
	SET LOCAL synchronize_seqscans = off;
	SET LOCAL jit = off;
	SET LOCAL work_mem = '128MB';
	SET LOCAL TimeZone = 'UTC';
	SET LOCAL DateStyle = 'ISO';`

// noRowSecurity makes row security an error: it would hide rows and run its policies' functions.
const noRowSecurity = `SET LOCAL row_security = off;`

// Beginner is a connection, or a pool.
type Beginner interface {
	BeginTx(context.Context, pgx.TxOptions) (pgx.Tx, error)
}

// begin starts a transaction that holds the lock, on r.snapshot if there is one.
func (r *relation) begin(ctx context.Context, db Beginner) (pgx.Tx, error) {
	tx, err := db.BeginTx(ctx, pgx.TxOptions{IsoLevel: pgx.RepeatableRead})
	if err != nil {
		return nil, err
	}
	r.role = tx.Conn().PgConn().ParameterStatus("session_authorization")
	sql := settings + fmt.Sprintf(`SET LOCAL lock_timeout = %d;`, r.config.LockTimeout.Milliseconds())
	if r.snapshot != "" {
		sql = settings + fmt.Sprintf(`SET LOCAL lock_timeout = %d; SET TRANSACTION READ ONLY;
			SET TRANSACTION SNAPSHOT %s;`, joinTimeout.Milliseconds(), Literal(r.snapshot))
	}
	var major int
	if _, err := fmt.Sscanf(tx.Conn().PgConn().ParameterStatus("server_version"), "%d", &major); err == nil && major >= 17 {
		sql += `SET LOCAL transaction_timeout = 0;`
	}
	if r.lockable {
		sql += `LOCK TABLE ` + r.name + ` IN ACCESS SHARE MODE`
	}
	_, err = tx.Conn().PgConn().Exec(ctx, sql).ReadAll()
	if err == nil && !r.lockable {
		// LOCK refuses materialized views and foreign tables. Parsing a query
		// takes the same lock without planning it, but only after the snapshot,
		// so identify looks for a rewrite in between.
		_, err = tx.Conn().PgConn().Prepare(ctx, "", `SELECT FROM `+r.name, nil)
	}
	if err != nil {
		_ = tx.Rollback(ctx)
		return nil, err
	}
	return tx, nil
}

// identify finds the locked relation and its members, and reports whether all
// its rows are stored in this database. The name may have come to mean another
// relation since it was locked.
func (r *relation) identify(ctx context.Context) (stored bool, err error) {
	var kind string
	var current bool
	err = r.tx.QueryRow(ctx, `
		WITH RECURSIVE root(oid) AS MATERIALIZED (SELECT to_regclass($1)::oid), member(oid) AS (
			TABLE root
			UNION SELECT inhrelid FROM pg_inherits, member WHERE inhparent = member.oid)
		SELECT r.oid, r.relkind::text, array_agg(c.oid), bool_and(c.relkind IN ('r', 'p', 'm')),
			bool_and(c.relfilenode = 0 OR c.relfilenode = pg_relation_filenode(c.oid))
				AND r.oid IN (SELECT relation FROM pg_locks WHERE pid = pg_backend_pid())
		FROM pg_class r, member JOIN pg_class c USING (oid)
		WHERE r.oid = (TABLE root) GROUP BY 1, 2`, pgx.QueryExecModeExec, r.name,
	).Scan(&r.oid, &kind, &r.members, &stored, &current)
	switch {
	case errors.Is(err, pgx.ErrNoRows), err == nil && !current:
		return false, errReplaced
	case err != nil:
		return false, err
	case kind == "S":
		return false, spec.Refuse("%s is a sequence", r.label).Advise("name a table or a view")
	}
	return stored, nil
}

// stillNamed fails if the name now means another relation, which renaming its
// schema can bring about in spite of the lock.
func (r *relation) stillNamed(ctx context.Context, conn *pgconn.PgConn) error {
	q := query{sql: fmt.Sprintf(`SELECT WHERE to_regclass(%s)::oid IS DISTINCT FROM %d::oid`, Literal(r.name), r.oid)}
	return q.each(ctx, conn, func([][]byte) error { return errReplaced })
}
