package worker

import (
	"context"
	"slices"
	"sync"
	"time"
)

// dispatcher is the state of dispatch.
type dispatcher struct {
	wake signal
	// expected counts the tasks that were sent and have not come back. Another
	// worker may have taken them, so they are soon forgotten.
	expected slots

	mu       sync.Mutex
	lastSent time.Time
}

// dispatch hands asynq a queued job for each free slot. So the backlog stays in
// Postgres, and Redis never holds more than a few tasks, to lose or to repeat.
func (w *worker) dispatch(ctx context.Context) error {
	d := &w.dispatcher
	d.mu.Lock()
	defer d.mu.Unlock()
	if time.Since(d.lastSent) > 3*w.pace.check {
		for range len(d.expected) {
			d.expected.release()
		}
	}
	if w.store.Full() {
		if len(w.slots) == 0 {
			w.store.CloseIdle(ctx) // Under a tight limit, idle workers could otherwise keep each other from starting any job.
		}
		return nil
	}
	free := w.Concurrency - len(d.expected) - len(w.slots)
	if free <= 0 || !w.redisUp.Load() {
		return nil
	}
	queued, err := w.store.Queues.Dispatch(ctx, w.self, free, w.budget.free(), w.pace.dispatch)
	if err != nil {
		return err
	}
	for _, job := range queued {
		d.expected <- struct{}{}
		d.lastSent = time.Now()
		if err := w.broker.send(ctx, taskJob, job.Queue, job.ID); err != nil {
			return err
		}
	}
	return nil
}

// listen wakes the dispatcher when a job is queued, and retention when its settings change.
func (w *worker) listen(ctx context.Context) error {
	return w.store.Queues.Listen(ctx, func(queue string) {
		if queue == "" {
			w.sweep.send()
		} else if slices.Contains(w.Queues, queue) {
			w.dispatcher.wake.send()
		}
	})
}

// handleJob is asynq's handler for a job.
func (w *worker) handleJob(job int64) {
	if !w.slots.take(w.accepting) {
		return
	}
	w.dispatcher.expected.release()
	if err := w.attempt(job, new(progress)); err != nil && w.accepting.Err() == nil {
		w.Logger.Warn("job could not be claimed, and stays queued", "job", job, "error", err)
	}
	w.slots.release()

	// asynq asks for the next task as soon as this returns, and pauses if there is none.
	_ = briefly(w.accepting, w.dispatch) // Its loop reports failures.
}
