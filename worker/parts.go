package worker

import (
	"context"
	"errors"
	"slices"

	"github.com/fiedlerdb/fiedler/internal/parallel"
	"github.com/fiedlerdb/fiedler/jobs"
	"github.com/fiedlerdb/fiedler/storage"
)

const (
	// Parts are short, so that workers end together and a lost one costs little.
	partSeconds = 1
	// What Postgres spends on each row that is read and written, and on each byte read.
	rowSeconds, byteSeconds = 1e-6, 5e-9
)

// helpers are the [jobs.Helpers] of an attempt: the other workers of its queue.
type helpers struct {
	*worker
	attempt *storage.Attempt
	session *storage.Session
}

func (h helpers) Split(ctx context.Context, key []string, seconds float64) (bool, error) {
	schema := h.session.Schema()
	seconds += float64(schema.Rows)*rowSeconds + float64(schema.Bytes)*byteSeconds
	if seconds < h.pace.split.Seconds() || h.RedisURL == "" || !h.redisUp.Load() {
		return false, nil
	}
	others, _ := h.others(ctx, h.attempt.Queue) // Without them the job runs whole.
	if len(others) == 0 {
		return false, nil
	}
	workers := 1 + len(others)
	return h.session.Split(ctx, key, min(max(int(seconds/partSeconds), 4*workers), 32*workers))
}

// Offer makes a task of each part. The job does the parts that nobody takes.
func (h helpers) Offer(ctx context.Context, task []byte) error {
	parts, err := h.session.Offer(ctx, task)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	// The attempt starts at the front, and the others meet it from the back.
	for _, part := range slices.Backward(parts) {
		if err := h.broker.send(ctx, taskPart, h.attempt.Queue, part); err != nil {
			h.Logger.Warn("parts could not be offered to other workers", "job", h.attempt.Job, "error", err)
			return nil
		}
	}
	h.Logger.Info("job is split", "job", h.attempt.Job, "parts", len(parts))
	return nil
}

// handlePart is asynq's handler for a part of another attempt's labelling.
func (w *worker) handlePart(part int64) {
	if !w.partSlot.take(w.accepting) {
		return
	}
	defer w.partSlot.release()
	// A worker whose cores are busy, the job's own included, would gain nothing.
	// It holds on to this one task, and leaves the rest to those that are idle.
	for !w.budget.idle() {
		if !sleep(w.accepting, w.pace.poll) {
			return
		}
	}
	err := w.runPart(part)
	_, declined := errors.AsType[*storage.WaitError](err)
	switch {
	case err == nil:
		w.metrics.parts.WithLabelValues(outcomeSucceeded).Inc()
	case errors.Is(err, storage.ErrClaimed), errors.Is(err, storage.ErrLeaseLost):
	default:
		if !declined && w.accepting.Err() == nil {
			w.Logger.Warn("part is left to its job", "part", part, "error", err)
			w.metrics.parts.WithLabelValues(outcomeFailed).Inc()
		}
		// The next would likely end the same way, and be lost to workers that can do it.
		sleep(w.accepting, w.pace.upkeep)
	}
}

// runPart is a part's path: claim, open, admit, label. After any error its job does the part.
func (w *worker) runPart(id int64) (err error) {
	defer parallel.Recover(&err)
	help, err := w.store.Queues.ClaimPart(w.accepting, id, w.self.ID)
	if err != nil {
		return err
	}
	defer help.Close(w.accepting)
	ctx, release := w.keepLease(w.accepting, help.Renew)
	defer release(nil)

	estimate, err := help.Open(ctx)
	if err != nil {
		return causeOf(ctx, err)
	}
	n := need{bytes: estimate.Bytes, large: true}
	if n.bytes > w.budget.total || !w.budget.admit(n) {
		return waitForMemory(n.bytes)
	}
	defer w.budget.release(n)

	task, part, err := help.Begin(ctx)
	if err == nil {
		err = jobs.LabelPart(ctx, task, part)
	}
	return causeOf(ctx, err)
}
