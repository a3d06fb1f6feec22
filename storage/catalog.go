package storage

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/fiedlerdb/fiedler/jobs"
)

// The catalog files read the public views, so they show what the caller's role may see.

// JobRecord is a row of fiedler.jobs.
type JobRecord struct {
	ID         int64           `json:"id"`
	Kind       jobs.Kind       `json:"kind"`
	Model      string          `json:"model"`
	Source     string          `json:"source"`
	Result     string          `json:"result"` // The view's name in fiedler_results.
	Options    json.RawMessage `json:"options"`
	Queue      string          `json:"queue"`
	Owner      string          `json:"owner"`
	State      jobs.State      `json:"state"`
	Stage      string          `json:"stage,omitempty"`
	Progress   float64         `json:"progress"`
	Attempts   int             `json:"attempts"`
	Worker     string          `json:"worker,omitempty"`
	Version    int             `json:"version,omitempty"`
	HeldBack   string          `json:"held_back,omitempty"`
	Error      string          `json:"error,omitempty"`
	CreatedAt  *time.Time      `json:"created_at"`
	StartedAt  *time.Time      `json:"started_at"`
	FinishedAt *time.Time      `json:"finished_at"`
	Outcome    json.RawMessage `json:"outcome,omitempty"` // A jobs.ClusterOutcome or a jobs.ClassifyOutcome.
}

// JobFilter selects jobs. An empty field selects all.
type JobFilter struct {
	State jobs.State
	Model string
	Limit int
}

// List lists the newest jobs, without their outcomes.
func (s Jobs) List(ctx context.Context, filter JobFilter) ([]JobRecord, error) {
	return readRecords[JobRecord](ctx, s.pool, `
		SELECT to_jsonb(j) - 'outcome' FROM (
			SELECT * FROM fiedler.jobs WHERE $1 IN ('', state) AND $2 IN ('', model) ORDER BY id DESC LIMIT nullif($3, 0)) j
		ORDER BY id DESC`, filter.State, filter.Model, filter.Limit)
}

// Get reads one job.
func (s Jobs) Get(ctx context.Context, id int64) (*JobRecord, error) {
	found, err := readRecords[JobRecord](ctx, s.pool, `SELECT to_jsonb(j) FROM fiedler.jobs j WHERE id = $1`, id)
	if err != nil {
		return nil, err
	}
	if len(found) == 0 {
		return nil, fmt.Errorf("there is no job %d that you may see: `fiedler jobs` lists them", id)
	}
	return &found[0], nil
}

// Serve reports whether a live worker takes jobs from a queue.
func (s Workers) Serve(ctx context.Context, queue string) (served bool, err error) {
	err = s.pool.QueryRow(ctx, `SELECT EXISTS (SELECT FROM fiedler.workers WHERE $1 = ANY (queues) AND state = 'ready')`, queue).Scan(&served)
	return served, explain(err)
}

// Columns lists the columns of a source, named as a job would name it. One that is not there has none.
func (s Sources) Columns(ctx context.Context, source string) ([]string, error) {
	return readRecords[string](ctx, s.pool, `
		SELECT a.attname::text FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace JOIN pg_attribute a ON a.attrelid = c.oid
		WHERE ARRAY[n.nspname, c.relname] = (SELECT fiedler_private.resolve($1)) AND a.attnum > 0 AND NOT a.attisdropped
		ORDER BY a.attnum`, source)
}

// Relation is how SQL names a result's view, quoted only where it must be.
func (s Results) Relation(ctx context.Context, result string) (relation string, err error) {
	err = s.pool.QueryRow(ctx, `SELECT 'fiedler_results.' || quote_ident($1)`, result).Scan(&relation)
	return relation, explain(err)
}

// ExampleQuery is a statement that shows the first rows of a relation.
func ExampleQuery(relation string) string { return "SELECT * FROM " + relation + " LIMIT 10" }

// readRecords decodes the one JSON column of each row. With no rows the list is empty, not nil.
func readRecords[T any](ctx context.Context, pool *pgxpool.Pool, query string, args ...any) ([]T, error) {
	rows, _ := pool.Query(ctx, query, args...)
	records, err := pgx.CollectRows(rows, pgx.RowTo[T])
	return records, explain(err)
}
