package storage

import (
	"context"
	"time"
)

// WorkerState says whether a worker takes jobs.
type WorkerState string

// The states of a live worker.
const (
	WorkerReady    WorkerState = "ready"
	WorkerNoRedis  WorkerState = "no redis"
	WorkerStopping WorkerState = "stopping"
)

// Worker is a row of fiedler.workers.
type Worker struct {
	ID          string      `json:"worker"`
	Host        string      `json:"host"`
	PID         int         `json:"pid"`
	Version     string      `json:"version"`
	Queues      []string    `json:"queues"`
	Concurrency int         `json:"concurrency"`
	Memory      int64       `json:"memory"` // The most bytes that it gives one job.
	State       WorkerState `json:"state"`
	StartedAt   time.Time   `json:"started_at"`
}

// Report records that a worker is alive, and forgets those long dead.
func (s Workers) Report(ctx context.Context, w Worker) error {
	return s.exec(ctx, `
		WITH dead AS (
			DELETE FROM fiedler_private.worker WHERE id IN (
				SELECT id FROM fiedler_private.worker WHERE seen_at < now() - interval '1 hour' AND id <> $1 FOR UPDATE SKIP LOCKED))
		INSERT INTO fiedler_private.worker (id, host, pid, version, queues, concurrency, memory, state, started_at)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)
		ON CONFLICT (id) DO UPDATE SET state = excluded.state, seen_at = now()`,
		w.ID, w.Host, w.PID, w.Version, w.Queues, w.Concurrency, w.Memory, string(w.State), w.StartedAt)
}

// Remove records that a worker has stopped.
func (s Workers) Remove(ctx context.Context, id string) error {
	return s.exec(ctx, `DELETE FROM fiedler_private.worker WHERE id = $1`, id)
}

// List lists the workers that are alive.
func (s Workers) List(ctx context.Context) ([]Worker, error) {
	return queryStructs[Worker](ctx, s.pool, `
		SELECT worker, host, pid, version, queues, concurrency, memory, state, started_at FROM fiedler.workers ORDER BY started_at`)
}

// Serve reports whether a live worker takes jobs from a queue.
func (s Workers) Serve(ctx context.Context, queue string) (bool, error) {
	return queryValue[bool](ctx, s.pool, `SELECT EXISTS (SELECT FROM fiedler.workers WHERE $1 = ANY (queues) AND state = 'ready')`, queue)
}
