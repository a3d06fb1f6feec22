package storage

import (
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/fiedlerdb/fiedler/jobs"
)

const (
	maxReason     = 400 // Characters, as in a label table.
	batchesQueued = 4   // Between the job and COPY.
)

// beginWriting lifts the timeouts, since COPY lasts as long as the computing does.
const beginWriting = `BEGIN ISOLATION LEVEL READ COMMITTED;
	SET LOCAL statement_timeout = 0; SET LOCAL idle_in_transaction_session_timeout = 0; SET LOCAL lock_timeout = '1min'`

// write stores, in one transaction, all the rows that fill writes or none.
// With a part, that transaction also marks the part as done.
func (s *Store) write(ctx context.Context, r run, p *part, fill func(jobs.Writer) error) error {
	return explain(pgx.BeginTxFunc(ctx, s.pool, pgx.TxOptions{BeginQuery: beginWriting}, func(tx pgx.Tx) error {
		tag, err := tx.Exec(ctx, `SELECT `+takeMark+` FROM fiedler_private.loose_run WHERE run = $3 FOR KEY SHARE`, r.mark.class, r.mark.id, r.id)
		if err != nil {
			return err
		}
		if tag.RowsAffected() == 0 {
			return ErrLeaseLost
		}
		if p == nil {
			return copyLabels(ctx, tx, r, fill)
		}
		return p.commitWith(ctx, tx, func() error { return copyLabels(ctx, tx, r, fill) })
	}))
}

// copyLabels runs COPY beside fill, so that storing overlaps with computing.
func copyLabels(ctx context.Context, tx pgx.Tx, r run, fill func(jobs.Writer) error) error {
	ctx, stop := context.WithCancelCause(ctx)
	w := &labelStream{ctx: ctx, run: r, batches: make(chan *jobs.Labels, batchesQueued), unread: []byte(labelsHeader)}
	copied := make(chan struct{})
	go func() {
		defer close(copied)
		_, err := tx.Conn().PgConn().CopyFrom(ctx, w, fmt.Sprintf(
			`COPY %s (run, %s, cluster, confidence, outlier, reason, hash) FROM STDIN (FORMAT binary)`,
			labelTable(r.labels).Sanitize(), keyList(r.keyColumns, "k%d", ", ")))
		if err != nil {
			stop(fmt.Errorf("write the labels: %w", err))
		}
	}()
	defer func() { // Also after a panic, since the transaction's connection is about to be used.
		stop(nil)
		<-copied
	}()
	if err := fill(w); err != nil {
		return err
	}
	close(w.batches)
	<-copied
	return context.Cause(ctx)
}

const labelsHeader = "PGCOPY\n\xff\r\n\x00" + "\x00\x00\x00\x00" + "\x00\x00\x00\x00"

// labelStream is a [jobs.Writer] at one end, and binary COPY data at the other.
type labelStream struct {
	ctx     context.Context // Of the COPY.
	run     run
	batches chan *jobs.Labels

	buffer, unread []byte
}

func (w *labelStream) Write(ctx context.Context, labels *jobs.Labels) error {
	select {
	case w.batches <- labels:
		return nil
	case <-w.ctx.Done():
		return context.Cause(w.ctx)
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (w *labelStream) Read(p []byte) (int, error) {
	for len(w.unread) == 0 {
		select {
		case labels, ok := <-w.batches:
			if !ok {
				return 0, io.EOF
			}
			w.buffer = appendLabels(w.buffer[:0], w.run, labels)
			w.unread = w.buffer
		case <-w.ctx.Done():
			return 0, w.ctx.Err()
		}
	}
	n := copy(p, w.unread)
	w.unread = w.unread[n:]
	return n, nil
}

// appendLabels encodes rows. Each field follows its 32-bit length, as the keys already do.
func appendLabels(b []byte, r run, labels *jobs.Labels) []byte {
	const null, fourBytes = "\xff\xff\xff\xff", 4 << 32
	be := binary.BigEndian
	b = slices.Grow(b, len(labels.Keys.Data)+48*len(labels.Cluster))
	for i, cluster := range labels.Cluster {
		b = be.AppendUint16(b, uint16(r.keyColumns+6))
		b = be.AppendUint64(b, fourBytes|uint64(r.id))
		b = append(b, labels.Keys.At(i)...)
		switch cluster {
		case 0:
			b = append(b, null+null+null...)
		case forgotten:
			b = append(be.AppendUint64(b, fourBytes|uint64(uint32(cluster))), null+null...)
		default:
			b = be.AppendUint64(b, fourBytes|uint64(cluster))
			b = be.AppendUint64(b, fourBytes|uint64(math.Float32bits(labels.Confidence[i])))
			b = append(b, 0, 0, 0, 1, 0)
			if labels.Outlier[i] {
				b[len(b)-1] = 1
			}
		}
		if labels.Reason == nil || labels.Reason[i] == "" {
			b = append(b, null...)
		} else {
			reason := fmt.Sprintf("%.*s", maxReason, storable(labels.Reason[i]))
			b = append(be.AppendUint32(b, uint32(len(reason))), reason...)
		}
		if labels.Hash == nil {
			b = append(b, null...)
		} else {
			b = be.AppendUint64(be.AppendUint32(b, 8), uint64(labels.Hash[i]))
		}
	}
	return b
}
