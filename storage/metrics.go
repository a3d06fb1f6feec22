package storage

import (
	"context"

	"github.com/jackc/pgx/v5"
)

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
	rows, _ := s.pool.Query(ctx, `
		SELECT queue, count(*) FILTER (WHERE state = 'queued'), count(*) FILTER (WHERE state = 'running'),
			coalesce(extract(epoch FROM clock_timestamp() - min(created_at) FILTER (WHERE state = 'queued')), 0)::float8,
			(SELECT count(*) FROM fiedler.workers w WHERE w.state = $2 AND j.queue = ANY (w.queues))
		FROM (SELECT queue, state, created_at FROM fiedler_private.job WHERE state = 'queued' OR state = 'running'
			UNION ALL SELECT pg_catalog.unnest($1::text[]), NULL, NULL) j
		GROUP BY queue ORDER BY queue`, names, string(WorkerReady))
	queues, err := pgx.CollectRows(rows, pgx.RowToStructByPos[Queue])
	return queues, explain(err)
}
