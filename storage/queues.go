package storage

import (
	"context"
	"time"
)

// QueuedJob is a job to hand to the workers of its queue.
type QueuedJob struct {
	ID    int64
	Queue string
}

// firstWaiting finds the oldest job in the queues $1 that was handed back for
// lack of memory and that a worker with memory $2 could hold. Such jobs go in order,
// and one that was just claimed keeps its place until it has had time to take its share.
const firstWaiting = `(
	SELECT min(id) FROM fiedler_private.job
	WHERE finished_at IS NULL AND memory_need <= $2 AND queue = ANY ($1) AND run_after <= now() AND (state = 'queued' OR stage IS NULL))`

// Dispatch picks up to limit jobs from a worker's queues, and keeps other calls
// from picking them until expiry has passed. Each queue goes oldest first, and
// the queues take turns. A job that waits for memory is picked when free bytes
// will do, or when no live worker could ever hold it, so that it gets refused.
func (s Queues) Dispatch(ctx context.Context, w Worker, limit int, free int64, expiry time.Duration) ([]QueuedJob, error) {
	// A dispatch that a crash undoes is simply made again, so it need not wait for the disk.
	return queryStructs[QueuedJob](ctx, s.pool, `
		WITH picked AS (
			SELECT j.id FROM pg_catalog.unnest($1::text[]) q (name), LATERAL (
				SELECT id FROM fiedler_private.job
				WHERE state = 'queued' AND queue = q.name AND run_after <= now() AND coalesce(dispatched_until < now(), true)
					AND (memory_need IS NULL OR memory_need <= $4 AND id = `+firstWaiting+`
						OR memory_need > greatest($2, (SELECT max(memory) FROM fiedler.workers WHERE q.name = ANY (queues))))
				ORDER BY id LIMIT $3 FOR UPDATE SKIP LOCKED) j
			ORDER BY row_number() OVER (PARTITION BY q.name ORDER BY j.id), random() LIMIT $3
		), dispatched AS (
			UPDATE fiedler_private.job SET dispatched_until = now() + $5::interval WHERE id = ANY (ARRAY(SELECT id FROM picked))
			RETURNING id, queue, pg_catalog.set_config('synchronous_commit', 'off', true))
		SELECT id, queue FROM dispatched ORDER BY id`, w.Queues, w.Memory, limit, free, expiry)
}

// EarlierJobWaits reports whether a job older than this one waits for memory that the worker could free.
func (s Queues) EarlierJobWaits(ctx context.Context, w Worker, job int64) (bool, error) {
	return queryValue[bool](ctx, s.pool, `SELECT coalesce(`+firstWaiting+` < $3, false)`, w.Queues, w.Memory, job)
}

// Queue is the load on one queue.
type Queue struct {
	Name          string
	Queued        int
	Running       int
	OldestSeconds float64 // Since the oldest queued job was submitted.
	Workers       int     // That are ready to serve it.
}

// List describes the queues that are named, and any other with unfinished jobs.
func (s Queues) List(ctx context.Context, names []string) ([]Queue, error) {
	return queryStructs[Queue](ctx, s.pool, `
		SELECT queue, count(*) FILTER (WHERE state = 'queued'), count(*) FILTER (WHERE state = 'running'),
			coalesce(extract(epoch FROM clock_timestamp() - min(created_at) FILTER (WHERE state = 'queued')), 0)::float8,
			(SELECT count(*) FROM fiedler.workers w WHERE w.state = $2 AND j.queue = ANY (w.queues))
		FROM (SELECT queue, state, created_at FROM fiedler_private.job WHERE state = 'queued' OR state = 'running'
			UNION ALL SELECT pg_catalog.unnest($1::text[]), NULL, NULL) j
		GROUP BY queue ORDER BY queue`, names, string(WorkerReady))
}

// Listen calls notify with the queue of each job that is queued, and with "" when
// retention changes, until the context ends or the connection fails or is needed for a job. Through
// PgBouncer's transaction mode few notifications arrive or none, so callers poll as well.
func (s Queues) Listen(ctx context.Context, notify func(queue string)) error {
	return s.pool.Listen(ctx, "fiedler_submitted", notify)
}

// Rescue queues again the jobs whose leases have run out, or fails those that
// have lost maxLostLeases, and returns the ids of both.
func (s Queues) Rescue(ctx context.Context) (queued, failed []int64, err error) {
	// From the second loss on, a random wait parts a job that kills workers from those that died with it.
	err = s.pool.QueryRow(ctx, `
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
