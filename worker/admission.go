package worker

import (
	"context"
	"fmt"
	"strings"

	"github.com/fiedlerdb/fiedler/internal/table"
	"github.com/fiedlerdb/fiedler/jobs"
	"github.com/fiedlerdb/fiedler/storage"
)

// A job within all of these is over in a moment.
const (
	smallRows   = 10_000
	smallSource = 8 << 20
	smallNeed   = 64 << 20
)

// noRoomError says that a job must go back to its queue until a worker has room for it.
type noRoomError struct{ bytes int64 }

func (e *noRoomError) Error() string {
	return fmt.Sprintf("waiting for a worker with room (%s)", size(e.bytes))
}

// admission is one job's or part's share of the worker's room.
type admission struct {
	worker *worker
	held   *need
}

func (ad *admission) take(n need) bool {
	if !ad.worker.room.admit(n) {
		return false
	}
	ad.held = &n
	return true
}

func (ad *admission) release() {
	if ad.held != nil {
		ad.worker.room.release(*ad.held)
	}
}

// forJob returns the hook that admits a job, refuses it, or has it wait.
func (ad *admission) forJob(ctx context.Context, a *storage.Attempt) func(table.Schema, jobs.Need) error {
	w := ad.worker
	return func(schema table.Schema, estimate jobs.Need) error {
		n := need{
			bytes: max(1, estimate.Bytes),
			large: schema.Rows > smallRows || schema.Bytes > smallSource || estimate.Bytes > smallNeed,
		}
		switch {
		case n.bytes > w.room.budget:
			return w.tooLarge(ctx, a, estimate)
		case !n.large:
			// Only another small job can be in its way, and not for long.
			for !ad.take(n) {
				if !sleep(ctx, w.pace.check) {
					return ctx.Err()
				}
			}
			return nil
		case !w.room.idle():
			// Slipping past a job that waits for more room could keep it waiting for ever.
			if waits, err := w.store.Queues.EarlierJobWaits(ctx, w.self, a.Job); err != nil {
				return err
			} else if waits {
				return &noRoomError{n.bytes}
			}
		}
		if !ad.take(n) {
			return &noRoomError{n.bytes}
		}
		return nil
	}
}

// tooLarge leaves a job to a larger worker, or refuses it if there is none.
func (w *worker) tooLarge(ctx context.Context, a *storage.Attempt, estimate jobs.Need) error {
	others, err := w.others(ctx, a.Queue)
	if err != nil {
		return err
	}
	most := w.room.budget
	for _, other := range others {
		most = max(most, other.Memory)
	}
	if estimate.Bytes <= most {
		return &noRoomError{estimate.Bytes}
	}
	steps := fmt.Sprintf("run a worker with at least %s of memory", size(limitFor(estimate.Bytes)))
	if estimate.Advice != "" {
		steps = strings.TrimSuffix(estimate.Advice, ".") + ", or " + steps
	}
	return jobs.Refuse("the job needs about %s of memory, and the most that a worker can give one is %s: %s",
		size(estimate.Bytes), size(most), steps)
}

// forPart admits a part or declines it: its job does whatever parts are left.
func (ad *admission) forPart(_ table.Schema, estimate jobs.Need) error {
	if estimate.Bytes > ad.worker.room.budget || !ad.take(need{bytes: estimate.Bytes, large: true}) {
		return &noRoomError{estimate.Bytes}
	}
	return nil
}
