package storage

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/fiedlerdb/fiedler/internal/table"
	"github.com/fiedlerdb/fiedler/jobs"
	"github.com/fiedlerdb/fiedler/storage/internal/source"
)

// sink is the [jobs.Sink] of one attempt. It writes a run: rows in the result's
// label table that no view shows until they are published.
type sink struct {
	store   *Store
	attempt *Attempt
	hooks   Hooks
	base    base
	source  *source.Source
	// A source that is held against its owner is not split, since a part could outlive the lock.
	held bool

	run         *run // Nil before Label, and once published.
	key         []string
	incremental bool
	indexed     chan error // Reports the building of a new table's index.
}

// run is where rows are written.
type run struct {
	id, labels int32
	keyColumns int
	mark       mark // Of the attempt that it belongs to.
}

func labelTable(labels int32) pgx.Identifier {
	return pgx.Identifier{"fiedler_private", fmt.Sprintf("labels_%d", labels)}
}

// keyList spells a format once for each of n key columns, with its number as the argument.
func keyList(n int, format, separator string) string {
	items := make([]string, n)
	for i := range items {
		items[i] = fmt.Sprintf(format, i+1)
	}
	return strings.Join(items, separator)
}

// Label implements [jobs.Sink].
func (k *sink) Label(ctx context.Context, key []table.Column, task jobs.Task, local jobs.Part) ([][]byte, error) {
	k.discard(ctx)
	if err := k.begin(ctx, key); err != nil {
		return nil, err
	}
	if task.Incremental {
		k.source.SetKnown(labelTable(k.base.result.Labels), k.base.result.Run)
	}
	results, err := k.labelInParts(ctx, task, local)
	if err != nil {
		return nil, err
	}
	var tallies [][]byte
	var found int64
	for _, r := range results {
		tallies = append(tallies, r.tally)
		found += r.found
	}
	k.incremental = task.Incremental && found > 0 // Otherwise every row has been written.
	if k.incremental && found < k.base.result.Rows {
		return tallies, k.forgetGone(ctx)
	}
	if k.base.result == nil {
		// The job describes its clusters meanwhile.
		k.indexed = make(chan error, 1)
		go func(r run, done chan<- error) {
			done <- k.store.execLong(ctx, `SELECT fiedler_private.index_labels($1, $2)`, r.labels, r.keyColumns)
		}(*k.run, k.indexed)
	}
	return tallies, nil
}

func (k *sink) begin(ctx context.Context, key []table.Column) error {
	k.key = make([]string, len(key))
	types := make([]string, len(key))
	for i, c := range key {
		k.key[i], types[i] = c.Name, c.Type
	}
	r := &run{keyColumns: len(key), mark: k.attempt.mark()}
	err := k.store.pool.QueryRow(ctx, `SELECT * FROM fiedler_private.begin_run($1, $2, $3, $4, $5)`,
		k.attempt.Job, k.attempt.claim, k.attempt.result, k.key, types).Scan(&r.id, &r.labels)
	if err != nil {
		return explain(err)
	}
	k.run = r
	if stored := k.base.result; stored == nil && r.labels != r.id || stored != nil && stored.Labels != r.labels {
		return errOvertaken
	}
	return nil
}

// forgotten is the cluster that marks, in an incremental run, a key to delete.
const forgotten = -1

// forgetGone marks the keys that have left the source, for publishing to delete.
func (k *sink) forgetGone(ctx context.Context) error {
	gone, err := k.source.Gone(ctx, k.key)
	if err != nil {
		return err
	}
	const rowsAtOnce = 1 << 14
	return k.store.write(ctx, *k.run, nil, func(w jobs.Writer) error {
		for lo := 0; lo < len(gone.Ends); lo += rowsAtOnce {
			n := min(rowsAtOnce, len(gone.Ends)-lo)
			batch := &jobs.Labels{Cluster: slices.Repeat([]int32{forgotten}, n)}
			for i := range n {
				batch.Keys.Append(gone.At(lo + i))
			}
			if err := w.Write(ctx, batch); err != nil {
				return err
			}
		}
		return nil
	})
}

// awaitIndex returns once a new table has its index.
func (k *sink) awaitIndex() (err error) {
	if k.indexed != nil {
		err = <-k.indexed
		k.indexed = nil
	}
	return err
}

// discard removes a run that will not be published. What it cannot do quickly
// is left to [Store.Retain].
func (k *sink) discard(ctx context.Context) {
	_ = k.awaitIndex()
	if k.run == nil {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 500*time.Millisecond)
	defer cancel()
	if _, err := k.store.pool.Exec(ctx, `UPDATE fiedler_private.loose_run SET job_id = NULL WHERE run = $1`, k.run.id); err == nil {
		_, _ = k.store.sweep(ctx, k.run.id)
	}
	k.run = nil
}

func (k *sink) close(ctx context.Context) {
	if k.source != nil {
		k.source.Close()
	}
	k.discard(ctx)
}
