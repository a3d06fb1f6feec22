package worker

import (
	"context"
	"errors"
	"log/slog"
	"math/rand/v2"
	"time"

	"github.com/fiedlerdb/fiedler/internal/parallel"
	"github.com/fiedlerdb/fiedler/jobs/spec"
	"github.com/fiedlerdb/fiedler/storage"
)

// How an attempt ends, in the log and in metrics.
const (
	outcomeSucceeded  = "succeeded"
	outcomeHeldBack   = "held_back"
	outcomeFailed     = "failed"
	outcomeCancelled  = "cancelled"
	outcomeRetried    = "retried"
	outcomeHandedBack = "handed_back"
	outcomeLost       = "lost" // The job is no longer this attempt's.
)

const maxBackoff = time.Minute

// settle records what follows from the way that an attempt ended.
func (w *worker) settle(a *storage.Attempt, cause error) (outcome string, err error) {
	var record func(context.Context) error
	wait, waits := errors.AsType[*storage.WaitError](cause)
	_, panicked := errors.AsType[*parallel.PanicError](cause)
	switch {
	case cause == nil && a.HeldBack != "":
		return outcomeHeldBack, nil
	case cause == nil:
		return outcomeSucceeded, nil
	case errors.Is(cause, storage.ErrLeaseLost):
		record = func(context.Context) error { return cause }
	case spec.IsRefusal(cause) || panicked:
		outcome, record = outcomeFailed, func(ctx context.Context) error { return a.Fail(ctx, cause) }
	case waits:
		outcome, record = outcomeHandedBack, func(ctx context.Context) error { return a.HandBack(ctx, *wait) }
	case w.working.Err() != nil:
		outcome, record = outcomeHandedBack, func(ctx context.Context) error { return a.HandBack(ctx, storage.WaitError{}) }
	default:
		outcome, record = outcomeRetried, func(ctx context.Context) error {
			return a.TryAgain(ctx, w.backoff(a.Number, maxBackoff), cause.Error())
		}
		if a.Number >= storage.MaxAttempts {
			outcome = outcomeFailed
		}
	}
	switch err := w.insist(record); {
	case errors.Is(err, storage.ErrCancelled):
		return outcomeCancelled, nil
	case errors.Is(err, storage.ErrLeaseLost):
		return outcomeLost, nil
	default:
		return outcome, err
	}
}

// insist calls record until Postgres answers. What ended the attempt was often
// its outage, and waiting that out is quicker than waiting for a rescue.
func (w *worker) insist(record func(context.Context) error) error {
	ctx, giveUp := context.WithCancel(context.WithoutCancel(w.working))
	defer giveUp()
	defer context.AfterFunc(w.working, func() { time.AfterFunc(w.handBackTime()/2, giveUp) })()
	for {
		err := briefly(ctx, record)
		if err == nil || errors.Is(err, storage.ErrLeaseLost) || spec.IsRefusal(err) || !sleep(ctx, w.pace.upkeep/2) {
			return err
		}
	}
}

// backoff doubles with each attempt. It is partly random, so that jobs which
// failed together do not come back together.
func (w *worker) backoff(attempt int, most time.Duration) time.Duration {
	delay := min(w.pace.backoff<<min(attempt-1, 16), most)
	return delay - rand.N(delay/4)
}

func logOutcome(log *slog.Logger, a *storage.Attempt, outcome string, cause error) {
	if panicked, ok := errors.AsType[*parallel.PanicError](cause); ok {
		log = log.With("stack", string(panicked.Stack))
	}
	switch {
	case outcome == outcomeFailed:
		log.Error("attempt ended", "error", cause)
	case outcome == outcomeRetried, outcome == outcomeLost:
		log.Warn("attempt ended", "error", cause)
	case outcome == outcomeHeldBack:
		log.Warn("attempt ended", "held_back", a.HeldBack)
	case a.Drift != "":
		log.Warn("attempt ended", "drift", a.Drift)
	default:
		log.Info("attempt ended")
	}
}
