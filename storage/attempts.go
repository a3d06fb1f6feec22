package storage

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/fiedlerdb/fiedler/jobs/spec"
)

const (
	// MaxAttempts is how often a job is tried before a passing fault fails it.
	MaxAttempts = 10
	// maxLostLeases is how many workers may die under a job before it fails.
	maxLostLeases = 4
)

// Attempt is a worker's hold on a job. It ends when its [Session] publishes,
// with [Attempt.Fail], [Attempt.TryAgain] or [Attempt.HandBack], or when
// its lease runs out. Once it has ended without publishing,
// every call with it returns [ErrLeaseLost].
type Attempt struct {
	Job     int64
	Kind    spec.Kind
	Model   string
	Queue   string
	Timeout time.Duration // Zero means none.
	Number  int           // From 1.
	Worker  string

	// Once it has published: why its result was held back, or else the verdict of a classification that has drifted.
	HeldBack, Drift string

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
	err := s.pool.QueryRow(ctx, `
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
func (a *Attempt) Fail(ctx context.Context, cause error) error {
	var refusal *spec.Refusal
	if r := spec.RefusalOf(cause); r != nil {
		refusal = &spec.Refusal{Code: r.Code, Cause: storable(r.Cause), Advice: storable(r.Advice)}
	}
	return a.update(ctx, `state = 'failed', error = $3, refusal = $4, stage = NULL, lease_until = NULL, finished_at = clock_timestamp()`,
		storable(cause.Error()), refusal)
}

// TryAgain queues the job for another attempt after a delay, or fails it if
// this was attempt [MaxAttempts].
func (a *Attempt) TryAgain(ctx context.Context, delay time.Duration, message string) error {
	if a.Number >= MaxAttempts {
		return a.Fail(ctx, errors.New("gave up after too many attempts; the last error was: "+message))
	}
	return a.update(ctx, requeue+`, stage = NULL, error = $4`, delay, storable(message))
}

// WaitError says that a job cannot start yet, and must go back to its queue.
type WaitError struct {
	For    string
	Delay  time.Duration // Before it is tried again.
	Source bool          // What it waits for holds up every job on its source.
	Memory int64         // The bytes that a worker must have free, if that is what it waits for.
}

func (e *WaitError) Error() string { return "waiting for " + e.For }

func waitFor(what string) error { return &WaitError{For: what, Delay: 500 * time.Millisecond} }

func waitForSource(what string) error { return &WaitError{For: what, Delay: time.Second, Source: true} }

// HandBack queues the job again without counting the attempt. What it waits
// for, if anything, is shown as its stage.
func (a *Attempt) HandBack(ctx context.Context, wait WaitError) error {
	if wait.Source {
		// The others wait with it. If each took a slot to find out, enough of them would keep later jobs from ever starting.
		_, err := a.pool.Exec(ctx, `
			UPDATE fiedler_private.job SET run_after = now() + $3::interval, dispatched_until = NULL, stage = 'waiting for ' || $4
			WHERE id IN (SELECT id FROM fiedler_private.job
				WHERE state = 'queued' AND queue = $1 AND relation = $2 AND run_after <= now() FOR UPDATE SKIP LOCKED)`,
			a.Queue, a.relation, wait.Delay, wait.For)
		if err != nil {
			return explain(err)
		}
	}
	return a.update(ctx, requeue+`, attempts = attempts - 1, memory_need = nullif($4::bigint, 0), stage = 'waiting for ' || nullif($5, ''),
		started_at = CASE WHEN attempts > 1 THEN started_at END`, wait.Delay, wait.Memory, wait.For)
}

const requeue = `state = 'queued', progress = 0, worker = NULL, lease_until = NULL, run_after = now() + $3::interval`

// update sets columns of the job if the attempt still holds it. args start at $3.
func (a *Attempt) update(ctx context.Context, set string, args ...any) error {
	err := fenced(a.pool.Exec(ctx, `UPDATE fiedler_private.job SET `+set+` WHERE id = $1 AND claim = $2 AND state = 'running'`,
		append([]any{a.Job, a.claim}, args...)...))
	if !errors.Is(err, ErrLeaseLost) {
		return err
	}
	switch ended, _ := queryValue[spec.State](ctx, a.pool,
		`SELECT state FROM fiedler_private.job WHERE id = $1 AND (state = 'cancelled' OR claim = $2)`, a.Job, a.claim); ended {
	case spec.Cancelled:
		return ErrCancelled
	case spec.Succeeded:
		return nil // The attempt has published, and has yet to hear so.
	}
	return err
}
