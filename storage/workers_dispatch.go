package storage

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
)

// QueuedJob is a job to hand to the workers of its queue.
type QueuedJob struct {
	ID    int64
	Queue string
}

// firstWaiting finds the oldest job in the queues $1 that was handed back for
// lack of room and that a worker with memory $2 could hold. Such jobs go in order,
// and one that was just claimed keeps its place until it has had time to take its room.
const firstWaiting = `(
	SELECT min(id) FROM fiedler_private.job
	WHERE finished_at IS NULL AND memory_need <= $2 AND queue = ANY ($1) AND run_after <= now() AND (state = 'queued' OR stage IS NULL))`

// Dispatch picks up to limit jobs from a worker's queues, and keeps other calls
// from picking them until expiry has passed. Each queue goes oldest first, and
// the queues take turns. A job that waits for room is picked when room bytes
// will do, or when no live worker could ever hold it, so that it gets refused.
func (s Queues) Dispatch(ctx context.Context, w Worker, limit int, room int64, expiry time.Duration) ([]QueuedJob, error) {
	// A dispatch that a crash undoes is simply made again, so it need not wait for the disk.
	rows, _ := s.control.Query(ctx, `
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
		SELECT id, queue FROM dispatched ORDER BY id`, w.Queues, w.Memory, limit, room, expiry)
	queued, err := pgx.CollectRows(rows, pgx.RowToStructByPos[QueuedJob])
	return queued, explain(err)
}

// EarlierJobWaits reports whether a job older than this one waits for room that the worker could make.
func (s Queues) EarlierJobWaits(ctx context.Context, w Worker, job int64) (bool, error) {
	var waits bool
	err := s.control.QueryRow(ctx, `SELECT coalesce(`+firstWaiting+` < $3, false)`, w.Queues, w.Memory, job).Scan(&waits)
	return waits, explain(err)
}
