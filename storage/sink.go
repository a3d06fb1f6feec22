package storage

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/fiedlerdb/fiedler/internal/seq"
	"github.com/fiedlerdb/fiedler/internal/table"
	"github.com/fiedlerdb/fiedler/jobs"
)

// run is where rows are written.
type run struct {
	id, labels int32
	keyColumns int
}

func labelTable(labels int32) pgx.Identifier {
	return pgx.Identifier{"fiedler_private", fmt.Sprintf("labels_%d", labels)}
}

// keyList spells a format once for each of n key columns, with its number as the argument.
func keyList(n int, format string) string {
	return strings.Join(seq.Map(seq.UpTo[int](n), func(i int) string { return fmt.Sprintf(format, i+1) }), ", ")
}

// Begin implements [jobs.Sink].
func (s *Session) Begin(ctx context.Context, key []table.Column, incremental bool) error {
	s.discard(ctx)
	s.incremental, s.ranges, s.whole = incremental, nil, nil
	if incremental {
		s.source.SetKnown(labelTable(s.base.result.Labels), s.base.result.Run)
	}
	s.key = table.Names(key)
	types := seq.Map(key, func(c table.Column) string { return c.Type })
	r := &run{keyColumns: len(key)}
	err := s.pool.QueryRow(ctx, `SELECT * FROM fiedler_private.begin_run($1, $2, $3, $4, $5)`,
		s.attempt.Job, s.attempt.claim, s.attempt.result, s.key, types).Scan(&r.id, &r.labels)
	if err != nil {
		return explain(err)
	}
	s.run = r
	if stored := s.base.result; stored == nil && r.labels != r.id || stored != nil && stored.Labels != r.labels {
		return ErrOvertaken
	}
	return nil
}

// Next implements [jobs.Sink].
func (s *Session) Next(ctx context.Context) (jobs.Part, error) {
	switch {
	case s.ranges != nil:
		return s.nextRange(ctx)
	case s.whole != nil:
		return nil, nil
	}
	s.whole = &part{pool: s.pool, run: *s.run, source: s.source}
	return s.whole, s.whole.begin(ctx)
}

// Finish implements [jobs.Sink].
func (s *Session) Finish(ctx context.Context) (totals [][]byte, err error) {
	var known int64
	if s.ranges == nil {
		totals, known = [][]byte{s.whole.totals}, s.whole.known
	} else if err := s.pool.QueryRow(ctx, `SELECT array_agg(tally ORDER BY id), sum(found) FROM fiedler_private.part WHERE run = $1
		HAVING count(*) > 0`, s.run.id).Scan(&totals, &known); err != nil {
		return nil, err
	}
	s.incremental = s.incremental && known > 0 // Otherwise every row has been written.
	if s.incremental && known < s.base.result.Rows {
		return totals, s.forgetGone(ctx)
	}
	if s.base.result == nil {
		// The job describes its clusters meanwhile.
		s.indexed = make(chan error, 1)
		go func(r run, done chan<- error) {
			done <- explainLabels(s.pool.Send(ctx, longStatement(`SELECT fiedler_private.index_labels($1, $2)`, r.labels, r.keyColumns)))
		}(*s.run, s.indexed)
	}
	return totals, nil
}

// forgotten is the cluster that marks, in an incremental run, a key to delete.
const forgotten = -1

// forgetGone marks the keys that have left the source, for publishing to delete.
func (s *Session) forgetGone(ctx context.Context) error {
	gone, err := s.source.Gone(ctx, s.key)
	if err != nil {
		return err
	}
	p := &part{pool: s.pool, run: *s.run}
	if err := p.begin(ctx); err != nil {
		return err
	}
	defer p.Close()
	const rowsAtOnce = 1 << 14
	for rows := range slices.Chunk(seq.UpTo[int](len(gone.Ends)), rowsAtOnce) {
		batch := &jobs.Labels{Keys: gone.Take(rows), Cluster: slices.Repeat([]int32{forgotten}, len(rows))}
		if err := p.Write(ctx, batch); err != nil {
			return err
		}
	}
	return p.Commit(ctx, nil)
}

// awaitIndex returns once a new table has its index.
func (s *Session) awaitIndex() (err error) {
	if s.indexed != nil {
		err = <-s.indexed
		s.indexed = nil
	}
	return err
}

// discard removes a run that will not be published. What it cannot do quickly
// is left to [Store.Retain].
func (s *Session) discard(ctx context.Context) {
	_ = s.awaitIndex()
	if s.run == nil {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 500*time.Millisecond)
	defer cancel()
	if _, err := s.shared.Exec(ctx, `UPDATE fiedler_private.loose_run SET job_id = NULL WHERE run = $1`, s.run.id); err == nil {
		_, _ = s.attempt.sweep(ctx, s.run.id)
	}
	s.run = nil
}
