package storage

import (
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"
)

// Retain removes the versions, jobs and imports that fiedler.retention no
// longer keeps, and the rows and sessions that ended attempts have left. It passes over
// whatever is in use, and is cheap when there is nothing to do. It needs the
// right to work.
func (s *Store) Retain(ctx context.Context) error {
	if err := s.Queues.evictEndedAttempts(ctx); err != nil {
		return err
	}
	if err := s.repeat(ctx, `SELECT fiedler_private.expire()`); err != nil {
		return err
	}
	dead, err := queryStructs[struct{ Run, Labels int32 }](ctx, s.pool, `SELECT run, labels FROM fiedler_private.dead_run ORDER BY run`)
	if err != nil {
		return err
	}
	swept := map[int32]bool{}
	for _, d := range dead {
		many, err := s.sweep(ctx, d.Run)
		if err != nil {
			return err
		}
		if many {
			swept[d.Labels] = true
		}
	}
	return s.reclaim(ctx, swept)
}

// reclaim frees the room of swept rows for later runs and, where there is far more than they need, for the disk.
func (s *Store) reclaim(ctx context.Context, swept map[int32]bool) error {
	unseen, err := queryValues[int32](ctx, s.pool, `SELECT labels FROM fiedler_private.swept_labels`)
	for _, labels := range unseen {
		delete(swept, labels)
	}
	// On a full disk one table's failure must not keep the others from making room. For a role
	// that may not vacuum, VACUUM does nothing, and autovacuum follows.
	for labels := range swept {
		_, failure := s.pool.Exec(ctx, `VACUUM (SKIP_LOCKED) `+labelTable(labels).Sanitize())
		err = errors.Join(err, failure)
	}
	for _, labels := range unseen {
		// Cutting off its empty end takes no room, and may make the room that compacting needs.
		bloated, failure := queryValue[bool](ctx, s.pool, `SELECT fiedler_private.is_bloated($1)`, labels)
		if failure == nil {
			_, failure = s.pool.Exec(ctx, fmt.Sprintf(`VACUUM (SKIP_LOCKED, TRUNCATE %t) %s`, bloated, labelTable(labels).Sanitize()))
		}
		err = errors.Join(err, failure, s.repeat(ctx, `SELECT fiedler_private.compact($1)`, labels))
	}
	return explain(err)
}

// repeat runs a statement that may be long, each time in a transaction of its own, until it gives false.
func (s *database) repeat(ctx context.Context, sql string, args ...any) (err error) {
	for again := true; again && err == nil; {
		again, err = s.askLong(ctx, sql, args...)
	}
	return err
}

// sweep removes a dead run, and reports whether that is worth a vacuum.
func (s *database) sweep(ctx context.Context, run int32) (many bool, err error) {
	return s.askLong(ctx, `SELECT fiedler_private.sweep($1)`, run)
}

func (s *database) askLong(ctx context.Context, sql string, args ...any) (answer bool, err error) {
	batch := longBatch()
	batch.Queue(sql, args...).QueryRow(func(row pgx.Row) error { return row.Scan(&answer) })
	err = s.pool.Send(ctx, batch)
	return answer, explain(err)
}
