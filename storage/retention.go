package storage

import (
	"context"

	"github.com/jackc/pgx/v5"
)

// vacuumRows is how many deleted rows are worth a vacuum of our own: a server
// that runs only while commands do may never get round to it.
const vacuumRows = 1000

// Retain removes the versions, jobs and imports that fiedler.retention no
// longer keeps, and the rows and sessions that ended attempts have left. It passes over
// whatever is in use, and is cheap when there is nothing to do. It needs the
// right to work.
func (s *Store) Retain(ctx context.Context) error {
	if err := s.evictEndedAttempts(ctx); err != nil {
		return err
	}
	for more := true; more; {
		batch := longBatch()
		batch.Queue(`SELECT fiedler_private.expire()`).QueryRow(func(row pgx.Row) error { return row.Scan(&more) })
		if err := s.pool.Send(ctx, batch); err != nil {
			return explain(err)
		}
	}
	rows, _ := s.pool.Query(ctx, `SELECT run, labels FROM fiedler_private.dead_run ORDER BY run`)
	dead, err := pgx.CollectRows(rows, pgx.RowToStructByPos[struct{ Run, Labels int32 }])
	if err != nil {
		return explain(err)
	}
	deleted := map[int32]int64{}
	for _, d := range dead {
		n, err := s.sweep(ctx, d.Run)
		if err != nil {
			return err
		}
		deleted[d.Labels] += n
	}
	for labels, n := range deleted {
		if n < vacuumRows {
			continue
		}
		// For a role that does not own the table this does nothing, and autovacuum follows.
		if _, err := s.pool.Exec(ctx, `VACUUM (SKIP_LOCKED) `+labelTable(labels).Sanitize()); err != nil {
			return explain(err)
		}
	}
	return nil
}

func (s *database) sweep(ctx context.Context, run int32) (deleted int64, err error) {
	batch := longBatch()
	batch.Queue(`SELECT fiedler_private.sweep($1)`, run).QueryRow(func(row pgx.Row) error { return row.Scan(&deleted) })
	err = s.pool.Send(ctx, batch)
	return deleted, explain(err)
}
