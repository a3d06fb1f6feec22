package storage

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/fiedlerdb/fiedler/storage/internal/source"
)

// What fiedler_private.hold_source returns, besides "held".
const (
	sourceTrusted = "trusted"
	sourceBusy    = "busy"
	sourceExposed = "exposed"
)

// check is [readableBy], and also guards against what its owners could do to the source meanwhile.
func (s *Session) check(ctx context.Context, tx pgx.Tx, relation uint32) (source.Hazard, error) {
	a := s.attempt
	hazard, err := readableBy(a.Job, a.mark())(ctx, tx, relation)
	if err != nil {
		return hazard, err
	}
	var hold string
	var renamable bool
	err = tx.QueryRow(ctx, `SELECT * FROM fiedler_private.hold_source($1::oid)`, relation).Scan(&hold, &renamable)
	if renamable {
		hazard = source.Renaming
	}
	switch {
	case err != nil || hold == sourceTrusted:
		return hazard, explain(err)
	case hold == sourceBusy:
		return hazard, waitForSource("another job, or maintenance, to finish with the source")
	case hold == sourceExposed:
		return source.Planning, nil
	}
	s.held = true
	// The planner sees what was added after the snapshot, so the check must too.
	_, err = s.pool.Exec(ctx, `SELECT fiedler_private.check_job_source($1, $2::oid)`, a.Job, relation)
	return hazard, explain(err)
}

// readableBy checks a source for a job, and marks the transaction that reads it.
func readableBy(job int64, m mark) func(context.Context, pgx.Tx, uint32) (source.Hazard, error) {
	return func(ctx context.Context, tx pgx.Tx, relation uint32) (source.Hazard, error) {
		_, err := tx.Exec(ctx, `SELECT `+takeMark+`, fiedler_private.check_job_source($3, $4::oid)`, m.class, m.id, job, relation)
		return source.NoHazard, explain(err)
	}
}
