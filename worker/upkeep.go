package worker

import (
	"context"
	"time"
)

// rescue takes jobs away from workers that have died or frozen.
func (w *worker) rescue(ctx context.Context) error {
	// What kept this worker from Postgres, such as an outage or a full pool, may
	// have kept the others from renewing their leases. They get time to do so.
	c := &w.contact
	if time.Since(c.last) > w.pace.lease/3 {
		c.settled = time.Now().Add(callTimeout)
	}
	if time.Now().Before(c.settled) {
		return c.note(w.store.Ping(ctx))
	}
	queued, failed, err := w.store.Queues.Rescue(ctx)
	for _, job := range queued {
		w.Logger.Warn("job lost its worker, and is queued again", "job", job)
	}
	for _, job := range failed {
		w.Logger.Error("job lost its worker too often, and has failed", "job", job)
	}
	if rescued := len(queued) + len(failed); rescued > 0 {
		w.metrics.rescues.Add(float64(rescued))
		w.sweep.send()
	}
	return c.note(err)
}

// contact is when Postgres last answered the rescue loop, and until when that holds off.
type contact struct{ last, settled time.Time }

func (c *contact) note(err error) error {
	if err == nil {
		c.last = time.Now()
	}
	return err
}

// fireSchedules goes by the database's clock, on which all workers agree.
func (w *worker) fireSchedules(ctx context.Context) error {
	runs, err := w.store.Schedules.Fire(ctx, time.Time{})
	for _, run := range runs {
		w.Logger.Info("schedule made a job", "schedule", run.Schedule, "job", run.Job)
	}
	return err
}
