package worker

import (
	"context"
	"errors"

	"github.com/fiedlerdb/fiedler/internal/parallel"
	"github.com/fiedlerdb/fiedler/storage"
)

// spare counts the other workers that could take parts of a job.
func (w *worker) spare(ctx context.Context, a *storage.Attempt) int {
	if w.RedisURL == "" || !w.redisUp.Load() {
		return 0
	}
	others, _ := w.others(ctx, a.Queue) // Without them the job runs whole.
	return len(others)
}

// offer makes a task of each part. The job does the parts that nobody takes.
func (w *worker) offer(ctx context.Context, a *storage.Attempt, parts []int64) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	for _, part := range parts {
		if err := w.broker.send(ctx, taskPart, a.Queue, part); err != nil {
			w.Logger.Warn("parts could not be offered to other workers", "job", a.Job, "error", err)
			return
		}
	}
	w.Logger.Info("job is split", "job", a.Job, "parts", len(parts))
}

// handlePart is asynq's handler for a part of another attempt's labelling.
func (w *worker) handlePart(part int64) {
	if !w.partSlot.take(w.accepting) {
		return
	}
	defer w.partSlot.release()
	// A worker whose cores are busy, the job's own included, would gain nothing.
	// It holds on to this one task, and leaves the rest to those that are idle.
	for !w.room.idle() {
		if !sleep(w.accepting, w.pace.poll) {
			return
		}
	}
	admission := admission{worker: w}
	err := func() (err error) {
		defer parallel.Recover(&err)
		return w.store.RunPart(w.accepting, part, w.self.ID, admission.forPart)
	}()
	admission.release()

	_, declined := errors.AsType[*noRoomError](err)
	switch {
	case err == nil:
		w.metrics.parts.WithLabelValues(outcomeSucceeded).Inc()
	case errors.Is(err, storage.ErrClaimed):
	default:
		if !declined && w.accepting.Err() == nil {
			w.Logger.Warn("part is left to its job", "part", part, "error", err)
			w.metrics.parts.WithLabelValues(outcomeFailed).Inc()
		}
		// The next would likely end the same way, and be lost to workers that can do it.
		sleep(w.accepting, w.pace.upkeep)
	}
}
