package storage

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/fiedlerdb/fiedler/internal/table"
	"github.com/fiedlerdb/fiedler/jobs"
	"github.com/fiedlerdb/fiedler/storage/internal/source"
)

const (
	// Sharing a snapshot and a model costs more than it saves on shorter work.
	defaultSplitSeconds = 3
	// Parts are short, so that workers end together and a lost one costs little.
	partSeconds = 1
	// What Postgres spends on each row that is read and written, and on each byte read.
	rowSeconds, byteSeconds = 1e-6, 5e-9

	partPoll = 25 * time.Millisecond
)

// labelled is what a part, or the whole source, has given.
type labelled struct {
	tally []byte
	found int64 // Rows that the classification already had.
}

// label runs work on a source and stores what it writes.
func (s *Store) label(ctx context.Context, r run, p *part, from *source.Source, work jobs.Part) (labelled, error) {
	counted := &countingSource{Source: from}
	var result labelled
	err := s.write(ctx, r, p, func(w jobs.Writer) (err error) {
		result.tally, err = work(ctx, counted, w)
		result.found = counted.found
		if p != nil {
			p.labelled = result
		}
		return err
	})
	return result, err
}

// countingSource counts known rows. If all are still there, none need be looked for.
type countingSource struct {
	jobs.Source
	found int64
}

func (c *countingSource) Scan(ctx context.Context, scan jobs.Scan, yield func(*table.Batch) error) error {
	if scan.Known {
		c.found = 0
	}
	return c.Source.Scan(ctx, scan, func(batch *table.Batch) error {
		for _, known := range batch.Known {
			if known.Found {
				c.found++
			}
		}
		return yield(batch)
	})
}

// labelInParts labels the source whole or, where other workers can help, by key
// range. It does every part that they leave or lose, so it never depends on them.
func (k *sink) labelInParts(ctx context.Context, task jobs.Task, local jobs.Part) ([]labelled, error) {
	ranges, err := k.split(ctx, task)
	if err != nil {
		return nil, err
	}
	if ranges == nil {
		whole, err := k.store.label(ctx, *k.run, nil, k.source, local)
		return []labelled{whole}, err
	}
	if err := k.offer(ctx, task, ranges); err != nil {
		return nil, err
	}
	for {
		p, err := k.takePart(ctx)
		if err == nil {
			if _, err := k.store.label(ctx, *k.run, p, k.source.Range(p.within), local); err != nil {
				return nil, err
			}
			continue
		}
		if !errors.Is(err, ErrClaimed) {
			return nil, err
		}
		results, err := k.finishedParts(ctx, len(ranges))
		if err != nil || results != nil {
			return results, err
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(partPoll):
		}
	}
}

// split returns nil for work that should stay whole.
func (k *sink) split(ctx context.Context, task jobs.Task) ([]source.Range, error) {
	schema := k.source.Schema()
	seconds := task.Seconds + float64(schema.Rows)*rowSeconds + float64(schema.Bytes)*byteSeconds
	if task.Payload == nil || k.held || k.hooks.Spare == nil || k.hooks.Offer == nil || seconds < k.store.splitSeconds {
		return nil, nil
	}
	workers := 1 + k.hooks.Spare(ctx)
	if workers == 1 {
		return nil, nil
	}
	return k.source.Split(ctx, task.Scan.Key, min(max(int(seconds/partSeconds), 4*workers), 32*workers))
}

func (k *sink) offer(ctx context.Context, task jobs.Task, ranges []source.Range) error {
	snapshot, err := k.source.Export(ctx)
	if err != nil {
		return err
	}
	payload, err := task.Payload()
	if err != nil {
		return err
	}
	var knownRun *int32
	if task.Incremental {
		knownRun = &k.base.result.Run
	}
	var parts []int64
	err = k.store.pool.QueryRow(ctx, `
		WITH task AS (INSERT INTO fiedler_private.task VALUES ($1, $2, $3, $4, $5)),
		part AS (
			INSERT INTO fiedler_private.part (run, key_range)
			SELECT $1, key_range FROM pg_catalog.jsonb_array_elements($6) WITH ORDINALITY r (key_range, place) ORDER BY place
			RETURNING id)
		SELECT ARRAY(SELECT id FROM part ORDER BY id)`,
		k.run.id, snapshot, knownRun, k.run.keyColumns, payload, ranges).Scan(&parts)
	if err != nil {
		return explain(err)
	}
	slices.Reverse(parts) // The attempt starts at the front, and the others meet it from the back.
	k.hooks.Offer(ctx, parts)
	return nil
}

// takePart claims the first part that nobody holds, or returns [ErrClaimed].
func (k *sink) takePart(ctx context.Context) (*part, error) {
	if err := k.store.evictLapsedParts(ctx, k.run.id); err != nil {
		return nil, err
	}
	return k.store.claimPart(ctx, k.attempt.Worker, attemptLease, `run = $3`, k.run.id)
}

// finishedParts returns nil until all the parts are done.
func (k *sink) finishedParts(ctx context.Context, count int) ([]labelled, error) {
	var all, done int
	err := k.store.pool.QueryRow(ctx, `SELECT count(*), count(*) FILTER (WHERE done) FROM fiedler_private.part WHERE run = $1`,
		k.run.id).Scan(&all, &done)
	switch {
	case err != nil:
		return nil, err
	case all < count:
		return nil, ErrLeaseLost // The run has been swept.
	case done < count:
		return nil, nil
	}
	rows, _ := k.store.pool.Query(ctx, `SELECT tally, found FROM fiedler_private.part WHERE run = $1 ORDER BY id`, k.run.id)
	return pgx.CollectRows(rows, func(row pgx.CollectableRow) (l labelled, err error) {
		err = row.Scan(&l.tally, &l.found)
		return l, err
	})
}
