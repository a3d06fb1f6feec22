package worker

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/fiedlerdb/fiedler/internal/table"
	"github.com/fiedlerdb/fiedler/jobs"
	"github.com/fiedlerdb/fiedler/jobs/spec"
	"github.com/fiedlerdb/fiedler/storage"
)

// A job within all of these is over in a moment.
const (
	smallRows   = 10_000
	smallSource = 8 << 20
	smallNeed   = 64 << 20
)

// waitForMemory sends a job back to its queue until a worker has so many bytes free.
func waitForMemory(bytes int64) error {
	return &storage.WaitError{For: fmt.Sprintf("a worker with room (%s)", size(bytes)), Memory: bytes}
}

// admit takes a job's share of the worker, or refuses the job, or has it wait.
func (w *worker) admit(ctx context.Context, a *storage.Attempt, schema table.Schema, estimate jobs.Need) (need, error) {
	n := need{
		bytes: max(1, estimate.Bytes),
		large: schema.Rows > smallRows || schema.Bytes > smallSource || estimate.Bytes > smallNeed,
	}
	switch {
	case n.bytes > w.budget.total:
		return n, w.tooLarge(ctx, a, estimate)
	case !n.large:
		// Only another small job can be in its way, and not for long.
		for !w.budget.admit(n) {
			if !sleep(ctx, w.pace.check) {
				return n, ctx.Err()
			}
		}
		return n, nil
	case !w.budget.idle():
		// Slipping past a job that waits for more memory could keep it waiting for ever.
		if waits, err := w.store.Queues.EarlierJobWaits(ctx, w.self, a.Job); err != nil || waits {
			return n, cmp.Or(err, waitForMemory(n.bytes))
		}
	}
	if !w.budget.admit(n) {
		return n, waitForMemory(n.bytes)
	}
	return n, nil
}

// tooLarge leaves a job to a larger worker, or refuses it if there is none.
func (w *worker) tooLarge(ctx context.Context, a *storage.Attempt, estimate jobs.Need) error {
	others, err := w.others(ctx, a.Queue)
	if err != nil {
		return err
	}
	most := w.budget.total
	for _, other := range others {
		most = max(most, other.Memory)
	}
	if estimate.Bytes <= most {
		return waitForMemory(estimate.Bytes)
	}
	steps := fmt.Sprintf("run a worker with at least %s of memory", size(limitFor(estimate.Bytes)))
	if estimate.Advice != "" {
		steps = strings.TrimSuffix(estimate.Advice, ".") + ", or " + steps
	}
	return spec.OverLimit.Refuse("the job needs about %s of memory, and the most that a worker can give one is %s",
		size(estimate.Bytes), size(most)).Advise("%s", steps)
}
