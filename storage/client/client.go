// Package client submits jobs to Fiedler from Go.
//
// A [Client] calls the SQL functions on whatever it is given. On a transaction,
// a job exists only once that commits, and then sees the rows it wrote. The
// package never talks to Redis, and needs a worker to run the jobs.
package client

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/fiedlerdb/fiedler/jobs/spec"
)

// DB is a *pgxpool.Pool, a *pgx.Conn or a pgx.Tx.
type DB interface {
	QueryRow(ctx context.Context, sql string, args ...any) pgx.Row
}

// Client submits jobs and follows them.
type Client struct{ db DB }

// New returns a client that works on db.
func New(db DB) *Client { return &Client{db: db} }

// Delivery says how a job is run. The zero value is ready to use.
type Delivery struct {
	Queue   string        // Empty means "default".
	Timeout time.Duration // For each attempt. Zero means none.
	// IdempotencyKey makes a repeat of the same request return the first job.
	IdempotencyKey string
}

// ClusterRequest asks for a new version of a model.
type ClusterRequest struct {
	Model   string // Empty means the source's name, with a number if another source has a model of that name.
	Source  string // A table or a view, as SQL names it. With Options.Within, empty means that model's.
	Options spec.ClusterOptions
	Delivery
}

// ClassifyRequest asks for a source to be classified by a model's current version.
type ClassifyRequest struct {
	Model   string
	Source  string
	Options spec.ClassifyOptions
	Delivery
}

// Cluster validates and submits a cluster job, and returns its id.
func (c *Client) Cluster(ctx context.Context, r ClusterRequest) (int64, error) {
	return c.submit(ctx, spec.KindCluster, r.Model, r.Source, r.Options, r.Delivery)
}

// Classify validates and submits a classify job, and returns its id.
func (c *Client) Classify(ctx context.Context, r ClassifyRequest) (int64, error) {
	return c.submit(ctx, spec.KindClassify, r.Model, r.Source, r.Options, r.Delivery)
}

func (c *Client) submit(ctx context.Context, kind spec.Kind, model, source string, options interface{ Validate() error }, d Delivery) (int64, error) {
	if err := options.Validate(); err != nil {
		return 0, err
	}
	encoded, err := json.Marshal(options)
	if err != nil {
		return 0, err
	}
	var id int64
	err = c.db.QueryRow(ctx, `SELECT fiedler.`+string(kind)+`(nullif($1::text, ''), $2::text, $3::text::jsonb,
		nullif($4::text, ''), nullif($5::interval, '0'), nullif($6::text, ''))`,
		model, source, string(encoded), d.Queue, d.Timeout, d.IdempotencyKey).Scan(&id)
	return id, err
}

// Cancel ends a job. It reports false if the job had already ended.
func (c *Client) Cancel(ctx context.Context, job int64) (cancelled bool, err error) {
	err = c.db.QueryRow(ctx, `SELECT fiedler.cancel($1)`, job).Scan(&cancelled)
	return cancelled, err
}

// Job is where a job stands.
type Job struct {
	ID       int64
	State    spec.State
	Stage    string
	Progress float64       // From 0 to 1.
	Error    string        // Why it failed, or why its last attempt did.
	Refusal  *spec.Refusal // Error in parts, if the job failed in a way that no attempt could avoid.
	Model    string
	Result   string // The name of its view in fiedler_results.
	Version  int    // The version that it made or classified with, once it has succeeded.
	HeldBack string // Why that version did not become current.
}

// Ended reports whether the job has succeeded, failed or been cancelled.
func (j Job) Ended() bool { return j.State.Ended() }

// Job reads a job.
func (c *Client) Job(ctx context.Context, id int64) (Job, error) {
	j := Job{ID: id}
	err := c.db.QueryRow(ctx, `
		SELECT state, coalesce(stage, ''), progress, coalesce(error, ''), model, result, coalesce(version, 0), coalesce(held_back, ''), refusal
		FROM fiedler.jobs WHERE id = $1`, id,
	).Scan(&j.State, &j.Stage, &j.Progress, &j.Error, &j.Model, &j.Result, &j.Version, &j.HeldBack, &j.Refusal)
	if errors.Is(err, pgx.ErrNoRows) {
		return j, spec.NotFound.Refuse("there is no job %d that this role may see", id).Advise("fiedler jobs lists them")
	}
	return j, err
}

// JobError says that a job failed or was cancelled, as its State tells.
type JobError struct{ Job Job }

func (e *JobError) Error() string {
	if e.Job.State == spec.Cancelled {
		return fmt.Sprintf("job %d was cancelled", e.Job.ID)
	}
	return fmt.Sprintf("job %d failed: %s", e.Job.ID, e.Job.Error)
}

// Unwrap returns the job's refusal, if it has one.
func (e *JobError) Unwrap() error {
	if e.Job.Refusal == nil {
		return nil
	}
	return e.Job.Refusal
}

// Wait returns a job once it has ended, with a [*JobError] unless it succeeded. It
// cannot be used on a transaction, which would hide the job or its end.
func (c *Client) Wait(ctx context.Context, id int64) (Job, error) {
	if _, ok := c.db.(pgx.Tx); ok {
		return Job{ID: id}, errors.New("cannot wait inside a transaction: commit it, and wait with a client on the pool")
	}
	for pause := 10 * time.Millisecond; ; pause = min(pause+pause/4, time.Second) {
		j, err := c.Job(ctx, id)
		switch {
		case err != nil || j.State == spec.Succeeded:
			return j, err
		case j.Ended():
			return j, &JobError{Job: j}
		}
		select {
		case <-ctx.Done():
			return j, ctx.Err()
		case <-time.After(pause):
		}
	}
}
