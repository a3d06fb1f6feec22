package storage

import (
	"context"
	"fmt"
)

// A worker that freezes, or whose host is cut off, leaves its transactions
// open: their locks would keep the source from being rebuilt, and their
// uncommitted keys would block whoever takes over. So each one holds a mark, by
// which another worker can find it and end its session.

// mark is a shared advisory lock.
type mark struct{ class, id int32 }

const (
	attemptMarks int32 = 0x46440000 // Plus the low 16 bits of the claim; the id is the job's.
	partMark     int32 = 0x46450000 // The id is the part's.

	takeMark = `pg_catalog.pg_advisory_xact_lock_shared($1, $2)`
)

func (a *Attempt) mark() mark { return mark{attemptMarks + a.claim&0xffff, int32(a.Job)} }

// marks lists those that this database's sessions hold, with the process and its role.
const marks = `(
	SELECT pid, usesysid, classid::integer AS class, objid::integer AS id
	FROM pg_catalog.pg_locks JOIN pg_catalog.pg_stat_activity USING (pid)
	WHERE locktype = 'advisory' AND objsubid = 2 AND datname = pg_catalog.current_database()) mark`

// evictEndedAttempts ends the sessions that attempts have left open, where this
// role may. An attempt claimed since the statement began has a later claim, so is spared.
func (s Queues) evictEndedAttempts(ctx context.Context) error {
	// All are told before any is waited for: a worker that is alive would meanwhile put its others to new use.
	return s.exec(ctx, `
		SELECT pg_catalog.pg_terminate_backend(pid, 1000) FROM pg_catalog.unnest((
			SELECT array_agg(pid) FILTER (WHERE pg_catalog.pg_terminate_backend(pid)) FROM `+marks+` JOIN fiedler_private.job j USING (id)
			WHERE class BETWEEN $1::integer AND $1 + (j.claim & 65535) - (j.state = 'running')::integer
				AND pg_catalog.pg_has_role(usesysid, 'USAGE'))) pid`, attemptMarks)
}

// evictLapsedParts ends the sessions that write a run's parts with no lease.
// Where this role may not, the error has the attempt start again with a new run.
func (s *Session) evictLapsedParts(ctx context.Context, run int32) error {
	_, err := s.pool.Exec(ctx, `
		WITH lapsed AS (SELECT id::bit(32)::integer FROM fiedler_private.part WHERE run = $1 AND NOT done AND lease_until < now())
		SELECT pg_catalog.pg_terminate_backend(pid) FROM `+marks+`
		WHERE EXISTS (TABLE lapsed) AND class = $2 AND id IN (TABLE lapsed)`, run, partMark)
	if err != nil {
		return fmt.Errorf("take over from a worker that has stopped responding: %v", err) //nolint:errorlint // A missing privilege is no refusal here.
	}
	return nil
}
