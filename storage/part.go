package storage

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/fiedlerdb/fiedler/internal/table"
	"github.com/fiedlerdb/fiedler/jobs"
	"github.com/fiedlerdb/fiedler/storage/internal/source"
)

const (
	partLease   = 10 * time.Second
	partRenewal = 500 * time.Millisecond // Also how soon a part learns that its job has ended.
	// The attempt's own parts need no lease: they end with it.
	attemptLease = 100 * 365 * 24 * time.Hour
)

// part is a hold on one key range of a run.
type part struct {
	id     int64
	run    int32
	claim  int32
	within source.Range
	labelled
}

// claimPart takes the first free part that meets a condition on $3, or returns [ErrClaimed].
func (s *Store) claimPart(ctx context.Context, worker string, lease time.Duration, condition string, value any) (*part, error) {
	p := &part{}
	err := s.control.QueryRow(ctx, `
		UPDATE fiedler_private.part SET claim = claim + 1, worker = $1, lease_until = now() + $2::interval
		WHERE id = (SELECT id FROM fiedler_private.part WHERE `+condition+` AND NOT done AND coalesce(lease_until < now(), true)
			ORDER BY id LIMIT 1 FOR UPDATE SKIP LOCKED)
		RETURNING id, run, claim, key_range`, worker, lease, value).Scan(&p.id, &p.run, &p.claim, &p.within)
	if errors.Is(err, pgx.ErrNoRows) {
		return nil, ErrClaimed
	}
	return p, explain(err)
}

// commitWith runs write and marks the part as done, provided that it is still held.
func (p *part) commitWith(ctx context.Context, tx pgx.Tx, write func() error) error {
	held := func(sql string, first, second any) error {
		tag, err := tx.Exec(ctx, sql+` WHERE id = $3 AND claim = $4`, first, second, p.id, p.claim)
		if err == nil && tag.RowsAffected() == 0 {
			return ErrLeaseLost
		}
		return err
	}
	if err := held(`SELECT `+takeMark+` FROM fiedler_private.part`, partMark, int32(p.id)); err != nil {
		return err
	}
	if err := write(); err != nil {
		return err
	}
	return held(`UPDATE fiedler_private.part SET done = true, tally = $1, found = $2`, p.tally, p.found)
}

// RunPart labels a part that another worker's attempt has offered, from that
// attempt's snapshot. It returns [ErrClaimed] if the part is taken or no longer
// needed. After any error the attempt does the part itself. admit is as in [Hooks].
func (s *Store) RunPart(ctx context.Context, id int64, worker string, admit func(table.Schema, jobs.Need) error) error {
	// A part whose lease has run out is the attempt's to take, since only that evicts the last writer.
	p, err := s.claimPart(ctx, worker, partLease, `id = $3 AND lease_until IS NULL`, id)
	if err != nil {
		return err
	}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	go s.keepPart(ctx, p, stop)
	if err = s.labelPart(ctx, p, admit); err == nil {
		return nil
	}
	if cause := context.Cause(ctx); errors.Is(cause, ErrLeaseLost) || errors.Is(err, ErrLeaseLost) {
		err = ErrClaimed
	}
	stop(nil)
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
	defer cancel()
	// If this fails too, the lease runs out.
	_, _ = s.control.Exec(ctx, `UPDATE fiedler_private.part SET lease_until = NULL, claim = claim + 1 WHERE id = $1 AND claim = $2`, p.id, p.claim)
	return err
}

// keepPart renews a part's lease until the context ends, and stops it when the part or its attempt is lost.
func (s *Store) keepPart(ctx context.Context, p *part, stop context.CancelCauseFunc) {
	for ticks := time.Tick(partRenewal); ; {
		select {
		case <-ctx.Done():
			return
		case <-ticks:
		}
		tag, err := s.control.Exec(ctx, `
			UPDATE fiedler_private.part SET lease_until = now() + $3::interval
			WHERE id = $1 AND claim = $2 AND NOT EXISTS (SELECT FROM fiedler_private.dead_run d WHERE d.run = part.run)`,
			p.id, p.claim, partLease)
		if err == nil && tag.RowsAffected() == 0 {
			stop(ErrLeaseLost)
		}
	}
}

func (s *Store) labelPart(ctx context.Context, p *part, admit func(table.Schema, jobs.Need) error) error {
	r := run{id: p.run}
	config := source.Config{Range: p.within}
	var a Attempt
	var knownRun *int32
	var payloadBytes int
	err := s.pool.QueryRow(ctx, `
		SELECT l.labels, t.key_columns, t.snapshot, t.known_run, octet_length(t.payload), j.relation[1], j.relation[2],
			j.id, j.claim, j.owner::oid
		FROM fiedler_private.task t JOIN fiedler_private.loose_run l USING (run)
		JOIN fiedler_private.job j ON (j.id, j.claim, j.state) = (l.job_id, l.claim, 'running') WHERE run = $1`, p.run,
	).Scan(&r.labels, &r.keyColumns, &config.Snapshot, &knownRun, &payloadBytes, &config.Schema, &config.Name, &a.Job, &a.claim, &a.owner)
	if errors.Is(err, pgx.ErrNoRows) {
		return ErrLeaseLost
	}
	if err != nil {
		return explain(err)
	}
	r.mark = a.mark()
	config.Check = readableBy(a.owner, r.mark)
	from, err := source.Open(ctx, s.pool, config)
	if err != nil {
		return err
	}
	defer from.Close()
	if admit != nil {
		if err := admit(from.Schema(), jobs.ClassifyNeed(from.Schema(), payloadBytes)); err != nil {
			return err
		}
	}
	if knownRun != nil {
		from.SetKnown(labelTable(r.labels), *knownRun)
	}
	var payload []byte
	if err := s.pool.QueryRow(ctx, `SELECT payload FROM fiedler_private.task WHERE run = $1`, p.run).Scan(&payload); err != nil {
		return explain(err)
	}
	_, err = s.label(ctx, r, p, from, func(ctx context.Context, source jobs.Source, w jobs.Writer) ([]byte, error) {
		return jobs.RunPart(ctx, payload, source, w)
	})
	return err
}
