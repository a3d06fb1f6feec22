package storage

import (
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"math"
	"slices"
	"sync"

	"github.com/jackc/pgx/v5"

	"github.com/fiedlerdb/fiedler/jobs"
)

const (
	maxReason     = 400 // Characters, as in a label table.
	batchesQueued = 4   // Between the job and COPY.
)

// labelStream takes batches of labels at one end, and gives binary COPY data at the other.
type labelStream struct {
	ctx     context.Context // Of the COPY. Its cause is why that failed.
	stop    context.CancelCauseFunc
	copying sync.WaitGroup
	run     run
	batches chan *jobs.Labels

	buffer, unread []byte
}

// copyLabels starts a COPY, so that storing overlaps with computing.
func copyLabels(ctx context.Context, tx pgx.Tx, r run) *labelStream {
	w := &labelStream{run: r, batches: make(chan *jobs.Labels, batchesQueued), unread: []byte(copySignature)}
	w.ctx, w.stop = context.WithCancelCause(ctx)
	w.copying.Go(func() {
		_, err := tx.Conn().PgConn().CopyFrom(w.ctx, w, fmt.Sprintf(
			`COPY %s (run, %s, cluster, confidence, outlier, reason, hash) FROM STDIN (FORMAT binary)`,
			labelTable(r.labels).Sanitize(), keyList(r.keyColumns, "k%d")))
		if err != nil {
			w.stop(explainLabels(fmt.Errorf("write the labels: %w", err)))
		}
	})
	return w
}

// Write implements [jobs.Part].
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

// finish returns once all that was written is stored.
func (w *labelStream) finish() error {
	close(w.batches)
	w.copying.Wait()
	return context.Cause(w.ctx)
}

// abort returns once the connection is free.
func (w *labelStream) abort() {
	w.stop(nil)
	w.copying.Wait()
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
