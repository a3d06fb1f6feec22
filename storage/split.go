package storage

import (
	"context"
	"errors"
	"time"

	"github.com/fiedlerdb/fiedler/jobs"
)

const (
	partPoll = 25 * time.Millisecond
	// The attempt's own parts need no lease: they end with it.
	attemptLease = 100 * 365 * 24 * time.Hour
)

// Split cuts the run that was begun into at most n parts by key range, and
// reports false if the source must stay whole. [Session.Offer] comes next.
func (s *Session) Split(ctx context.Context, key []string, n int) (split bool, err error) {
	if !s.held {
		s.ranges, err = s.source.Split(ctx, key, n)
	}
	return s.ranges != nil, err
}

// Offer stores the parts and their task for [Queues.ClaimPart], and returns their ids in key order.
func (s *Session) Offer(ctx context.Context, task []byte) (parts []int64, err error) {
	snapshot, err := s.source.Export(ctx)
	if err != nil {
		return nil, err
	}
	var knownRun *int32
	if s.incremental {
		knownRun = &s.base.result.Run
	}
	err = s.pool.QueryRow(ctx, `
		WITH task AS (INSERT INTO fiedler_private.task VALUES ($1, $2, $3, $4, $5)),
		part AS (
			INSERT INTO fiedler_private.part (run, key_range)
			SELECT $1, key_range FROM pg_catalog.jsonb_array_elements($6) WITH ORDINALITY r (key_range, place) ORDER BY place
			RETURNING id)
		SELECT ARRAY(SELECT id FROM part ORDER BY id)`,
		s.run.id, snapshot, knownRun, s.run.keyColumns, task, s.ranges).Scan(&parts)
	return parts, explain(err)
}

// nextRange waits for a part that nobody holds, or until all are done. The
// attempt does every part that others leave or lose, so it never depends on them.
func (s *Session) nextRange(ctx context.Context) (jobs.Part, error) {
	for {
		if err := s.evictLapsedParts(ctx, s.run.id); err != nil {
			return nil, err
		}
		p, err := claimPart(ctx, s.pool, s.attempt.Worker, attemptLease, `run = $3`, s.run.id)
		if err == nil {
			p.pool, p.run, p.source = s.pool, *s.run, s.source
			return p, p.begin(ctx)
		}
		if !errors.Is(err, ErrClaimed) {
			return nil, err
		}
		var done *bool
		if err := s.pool.QueryRow(ctx, `SELECT bool_and(done) FROM fiedler_private.part WHERE run = $1`, s.run.id).Scan(&done); err != nil {
			return nil, err
		}
		if done == nil {
			return nil, ErrLeaseLost // The run has been swept.
		}
		if *done {
			return nil, nil
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(partPoll):
		}
	}
}
