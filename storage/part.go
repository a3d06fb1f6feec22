package storage

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/fiedlerdb/fiedler/internal/table"
	"github.com/fiedlerdb/fiedler/jobs"
	"github.com/fiedlerdb/fiedler/storage/internal/pool"
	"github.com/fiedlerdb/fiedler/storage/internal/source"
)

// part is a [jobs.Part]. It stores its rows in one transaction.
type part struct {
	*labelStream
	pool   *pool.Pinned
	tx     pgx.Tx
	run    run
	source *source.Source

	// The hold on one key range of a run that is split. The whole source has id 0.
	id     int64
	claim  int32
	within source.Range

	totals []byte
	known  int64 // Rows that the classification already had. If all are still there, none need be looked for.
}

// claimPart takes the first free part that meets a condition on $3, or returns [ErrClaimed].
func claimPart(ctx context.Context, db connection, worker string, lease time.Duration, condition string, value any) (*part, error) {
	p := &part{}
	err := db.QueryRow(ctx, `
		UPDATE fiedler_private.part SET claim = claim + 1, worker = $1, lease_until = now() + $2::interval
		WHERE id = (SELECT id FROM fiedler_private.part WHERE `+condition+` AND NOT done AND coalesce(lease_until < now(), true)
			ORDER BY id LIMIT 1 FOR UPDATE SKIP LOCKED)
		RETURNING id, run, claim, key_range`, worker, lease, value).Scan(&p.id, &p.run.id, &p.claim, &p.within)
	if errors.Is(err, pgx.ErrNoRows) {
		return nil, ErrClaimed
	}
	return p, explain(err)
}

// begin starts writing, provided that the run is alive and the part still held.
func (p *part) begin(ctx context.Context) (err error) {
	if p.tx, err = p.pool.BeginTx(ctx, pgx.TxOptions{BeginQuery: `SET LOCAL lock_timeout = '1min'`}); err != nil {
		return err
	}
	err = fenced(p.tx.Exec(ctx, `SELECT FROM fiedler_private.loose_run WHERE run = $1 FOR KEY SHARE`, p.run.id))
	if err == nil && p.id != 0 {
		err = fenced(p.tx.Exec(ctx, `SELECT `+takeMark+` FROM fiedler_private.part WHERE id = $3 AND claim = $4`, partMark, int32(p.id), p.id, p.claim))
	}
	if err != nil {
		_ = p.tx.Rollback(ctx)
		return err
	}
	p.labelStream = copyLabels(ctx, p.tx, p.run)
	return nil
}

// fenced takes a statement that found no row to mean that the hold on it is lost.
func fenced(tag pgconn.CommandTag, err error) error {
	if err == nil && tag.RowsAffected() == 0 {
		return ErrLeaseLost
	}
	return explain(err)
}

// Scan implements [jobs.Part].
func (p *part) Scan(ctx context.Context, scan jobs.Scan, yield func(*table.Batch) error) error {
	return p.source.Range(p.within).Scan(ctx, scan, func(batch *table.Batch) error {
		for _, known := range batch.Known {
			if known.Found {
				p.known++
			}
		}
		return yield(batch)
	})
}

// Commit implements [jobs.Part].
func (p *part) Commit(ctx context.Context, totals []byte) error {
	p.totals = totals
	err := p.finish()
	if err == nil && p.id != 0 {
		err = fenced(p.tx.Exec(ctx, `UPDATE fiedler_private.part SET done = true, tally = $1, found = $2 WHERE id = $3 AND claim = $4`,
			totals, p.known, p.id, p.claim))
	}
	if err != nil {
		return err
	}
	return p.tx.Commit(ctx)
}

// Close implements [jobs.Part].
func (p *part) Close() {
	p.abort()
	_ = p.tx.Rollback(p.ctx) // That context has ended, so a part that is not committed closes its connection.
}
