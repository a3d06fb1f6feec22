package storage

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/fiedlerdb/fiedler/jobs"
)

const (
	// MaxAttempts is how often a job is tried before a passing fault fails it.
	MaxAttempts = 10
	// maxLostLeases is how many workers may die under a job before it fails.
	maxLostLeases = 4
)

// Attempt is a worker's hold on a job. It ends with a [Store.Run] that
// succeeds, with [Attempt.Fail], [Attempt.TryAgain] or [Attempt.HandBack], or when
// its lease runs out. After that, every call with it returns [ErrLeaseLost].
type Attempt struct {
	Job     int64
	Kind    jobs.Kind
	Model   string
	Queue   string
	Timeout time.Duration // Zero means none.
	Number  int           // From 1.
	Worker  string

	*database
	claim    int32
	owner    uint32
	relation []string
	result   string
	options  []byte
}

// Claim starts an attempt at a queued job, or returns [ErrClaimed].
func (s Queues) Claim(ctx context.Context, job int64, worker string, lease time.Duration) (*Attempt, error) {
	a := &Attempt{database: s.database, Job: job, Worker: worker}
	err := s.control.QueryRow(ctx, `
		UPDATE fiedler_private.job SET state = 'running', attempts = attempts + 1, claim = claim + 1, worker = $2,
			lease_until = clock_timestamp() + $3::interval, stage = NULL, progress = 0, dispatched_until = NULL,
			started_at = coalesce(started_at, clock_timestamp())
		WHERE id = (SELECT id FROM fiedler_private.job WHERE id = $1 AND state = 'queued' AND run_after <= now() FOR UPDATE)
		RETURNING kind, model, queue, make_interval(secs => coalesce(extract(epoch FROM timeout), 0)::float8), attempts,
			claim, owner::oid, relation, result, options`, job, worker, lease,
	).Scan(&a.Kind, &a.Model, &a.Queue, &a.Timeout, &a.Number, &a.claim, &a.owner, &a.relation, &a.result, &a.options)
	if errors.Is(err, pgx.ErrNoRows) {
		return nil, ErrClaimed
	}
	if err != nil {
		return nil, explain(err)
	}
	return a, nil
}

// Renew extends an attempt's lease and records its progress. It returns
// [ErrCancelled] or [ErrLeaseLost] when the attempt must stop.
func (a *Attempt) Renew(ctx context.Context, lease time.Duration, stage string, progress float64) error {
	return a.update(ctx, `lease_until = clock_timestamp() + $3::interval, stage = nullif($4, ''), progress = $5`, lease, stage, progress)
}

// Fail ends the job with an error that no other attempt would avoid.
func (a *Attempt) Fail(ctx context.Context, message string) error {
	return a.update(ctx, `state = 'failed', error = $3, stage = NULL, lease_until = NULL, finished_at = clock_timestamp()`, storable(message))
}

// TryAgain queues the job for another attempt after a delay, or fails it if
// this was attempt [MaxAttempts].
func (a *Attempt) TryAgain(ctx context.Context, delay time.Duration, message string) error {
	if a.Number >= MaxAttempts {
		return a.Fail(ctx, "gave up after too many attempts; the last error was: "+message)
	}
	return a.update(ctx, requeue+`, stage = NULL, error = $4`, delay, storable(message))
}

// HandBack queues the job again without counting the attempt. need is the
// memory that it waits for, or 0, and why is shown as its stage.
func (a *Attempt) HandBack(ctx context.Context, need int64, why string) error {
	return a.handBack(ctx, 0, need, why)
}

func (a *Attempt) handBack(ctx context.Context, delay time.Duration, need int64, why string) error {
	return a.update(ctx, requeue+`, attempts = attempts - 1, memory_need = nullif($4::bigint, 0), stage = nullif($5, ''),
		started_at = CASE WHEN attempts > 1 THEN started_at END`, delay, need, why)
}

const requeue = `state = 'queued', progress = 0, worker = NULL, lease_until = NULL, run_after = now() + $3::interval`

// update sets columns of the job if the attempt still holds it. args start at $3.
func (a *Attempt) update(ctx context.Context, set string, args ...any) error {
	tag, err := a.control.Exec(ctx, `UPDATE fiedler_private.job SET `+set+` WHERE id = $1 AND claim = $2 AND state = 'running'`,
		append([]any{a.Job, a.claim}, args...)...)
	if err != nil || tag.RowsAffected() > 0 {
		return explain(err)
	}
	tag, err = a.control.Exec(ctx, `SELECT FROM fiedler_private.job WHERE id = $1 AND state = 'cancelled'`, a.Job)
	if err == nil && tag.RowsAffected() > 0 {
		return ErrCancelled
	}
	return ErrLeaseLost
}

// Rescue queues again the jobs whose leases have run out, or fails those that
// have lost maxLostLeases, and returns the ids of both.
func (s Queues) Rescue(ctx context.Context) (queued, failed []int64, err error) {
	// From the second loss on, a random wait parts a job that kills workers from those that died with it.
	err = s.control.QueryRow(ctx, `
		WITH lost AS (
			SELECT id, lost_leases + 1 >= $1 OR attempts >= $2 AS last FROM fiedler_private.job
			WHERE state = 'running' AND lease_until < now() FOR UPDATE SKIP LOCKED
		), rescued AS (
			UPDATE fiedler_private.job j SET lost_leases = lost_leases + 1, stage = NULL, progress = 0, lease_until = NULL, worker = NULL,
				state = CASE WHEN last THEN 'failed' ELSE 'queued' END,
				finished_at = CASE WHEN last THEN clock_timestamp() END,
				run_after = now() + random() * lost_leases * interval '3 seconds',
				error = CASE WHEN last THEN 'gave up after ' || attempts::text || ' attempts: its worker died or stopped responding '
						|| (lost_leases + 1)::text || ' times, so the job may be killing it; look in the workers'' logs, and check their memory'
					ELSE 'its worker died or stopped responding' END
			FROM lost WHERE j.id = lost.id RETURNING j.id, last)
		SELECT ARRAY(SELECT id FROM rescued WHERE NOT last), ARRAY(SELECT id FROM rescued WHERE last)`,
		maxLostLeases, MaxAttempts).Scan(&queued, &failed)
	return queued, failed, explain(err)
}
