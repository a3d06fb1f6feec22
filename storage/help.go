package storage

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/fiedlerdb/fiedler/jobs"
	"github.com/fiedlerdb/fiedler/storage/internal/source"
)

const partLease = 10 * time.Second

// Help is a worker's hold on a part of another's attempt. Its calls return
// [ErrLeaseLost] once the part is no longer this worker's, or no longer needed.
type Help struct {
	*database
	part     *part
	reserved *reservation
}

// ClaimPart takes a part that was offered, or returns [ErrClaimed].
func (s Queues) ClaimPart(ctx context.Context, id int64, worker string) (*Help, error) {
	// A part whose lease has run out is the attempt's to take, since only that evicts the last writer.
	p, err := claimPart(ctx, s.pool, worker, partLease, `id = $3 AND lease_until IS NULL`, id)
	return &Help{database: s.database, part: p}, err
}

// Renew extends the part's lease.
func (h *Help) Renew(ctx context.Context) error {
	return fenced(h.pool.Exec(ctx, `
		UPDATE fiedler_private.part SET lease_until = now() + $3::interval
		WHERE id = $1 AND claim = $2 AND NOT EXISTS (SELECT FROM fiedler_private.dead_run d WHERE d.run = part.run)`,
		h.part.id, h.part.claim, partLease))
}

// Open joins the attempt's snapshot of the source, and estimates the part's memory.
func (h *Help) Open(ctx context.Context) (need jobs.Need, err error) {
	p := h.part
	var config source.Config
	var a Attempt
	var knownRun *int32
	var taskBytes int
	err = h.pool.QueryRow(ctx, `
		SELECT l.labels, t.key_columns, t.snapshot, t.known_run, octet_length(t.payload), j.relation[1], j.relation[2],
			j.id, j.claim
		FROM fiedler_private.task t JOIN fiedler_private.loose_run l USING (run)
		JOIN fiedler_private.job j ON (j.id, j.claim, j.state) = (l.job_id, l.claim, 'running') WHERE run = $1`, p.run.id,
	).Scan(&p.run.labels, &p.run.keyColumns, &config.Snapshot, &knownRun, &taskBytes, &config.Schema, &config.Name, &a.Job, &a.claim)
	if errors.Is(err, pgx.ErrNoRows) {
		return need, ErrLeaseLost
	}
	if err != nil {
		return need, explain(err)
	}
	reserved, err := h.reserve(ctx, a.mark())
	if err != nil {
		return need, err
	}
	h.reserved, p.pool = &reserved, reserved.pool
	config.Check = readableBy(a.Job, a.mark())
	if p.source, err = reserved.openSource(ctx, config); err != nil {
		return need, err
	}
	if knownRun != nil {
		p.source.SetKnown(labelTable(p.run.labels), *knownRun)
	}
	return jobs.ClassifyNeed(p.source.Schema(), taskBytes), nil
}

// Begin returns what [jobs.LabelPart] works on.
func (h *Help) Begin(ctx context.Context) (task []byte, _ jobs.Part, err error) {
	p := h.part
	if task, err = queryValue[[]byte](ctx, p.pool, `SELECT payload FROM fiedler_private.task WHERE run = $1`, p.run.id); err != nil {
		return nil, nil, err
	}
	return task, p, p.begin(ctx)
}

// Close lets go of the source, and leaves a part that is not done to its attempt.
func (h *Help) Close(ctx context.Context) {
	p := h.part
	if h.reserved != nil {
		h.reserved.release()
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
	defer cancel()
	// If this fails, the lease runs out.
	_, _ = h.pool.Exec(ctx, `UPDATE fiedler_private.part SET lease_until = NULL, claim = claim + 1 WHERE id = $1 AND claim = $2 AND NOT done`, p.id, p.claim)
}
