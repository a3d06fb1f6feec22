package storage

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/fiedlerdb/fiedler/jobs/spec"
)

// JobRecord is a row of fiedler.jobs.
type JobRecord struct {
	ID         int64           `json:"id"`
	Kind       spec.Kind       `json:"kind"`
	Model      string          `json:"model"`
	Source     string          `json:"source"`
	Result     string          `json:"result"` // The view's name in fiedler_results.
	Options    json.RawMessage `json:"options"`
	Queue      string          `json:"queue"`
	Owner      string          `json:"owner"`
	State      spec.State      `json:"state"`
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
	State spec.State
	Model string
	Limit int
}

// List lists the newest jobs, without their outcomes.
func (s Jobs) List(ctx context.Context, filter JobFilter) ([]JobRecord, error) {
	return queryValues[JobRecord](ctx, s.pool, `
		SELECT to_jsonb(j) - 'outcome' FROM (
			SELECT * FROM fiedler.jobs WHERE $1 IN ('', state) AND $2 IN ('', model) ORDER BY id DESC LIMIT nullif($3, 0)) j
		ORDER BY id DESC`, filter.State, filter.Model, filter.Limit)
}

// Get reads one job.
func (s Jobs) Get(ctx context.Context, id int64) (*JobRecord, error) {
	job, err := queryValue[*JobRecord](ctx, s.pool, `SELECT to_jsonb(j) FROM fiedler.jobs j WHERE id = $1`, id)
	return job, explainJob(id, err)
}

func explainJob(id int64, err error) error {
	if errors.Is(err, pgx.ErrNoRows) {
		return spec.NotFound.Refuse("there is no job %d that you may see", id).Advise("`fiedler jobs` lists them")
	}
	return explain(err)
}

// JobStatus is what somebody who waits for a job needs to know.
type JobStatus struct {
	State    spec.State
	Stage    string
	Progress float64
	Error    string // Of the last attempt.
	Queue    string
	Served   bool // A live worker takes jobs from its queue.
	MayWork  bool // The connection's role could run it.
}

// Status reads the status of a job that the connection's role may see.
func (s Jobs) Status(ctx context.Context, job int64) (JobStatus, error) {
	rows, _ := s.pool.Query(ctx, `
		SELECT state, coalesce(stage, ''), progress::float8, coalesce(error, ''), queue,
			EXISTS (SELECT FROM fiedler.workers w WHERE w.state = $2 AND j.queue = ANY (w.queues)),
			pg_catalog.has_table_privilege('fiedler_private.job', 'UPDATE')
		FROM fiedler.jobs j WHERE id = $1`, job, string(WorkerReady))
	status, err := pgx.CollectOneRow(rows, pgx.RowToStructByPos[JobStatus])
	return status, explainJob(job, err)
}
