package worker

import (
	"context"
	"errors"
	"log/slog"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/fiedlerdb/fiedler/internal/parallel"
	"github.com/fiedlerdb/fiedler/jobs"
	"github.com/fiedlerdb/fiedler/storage"
)

// How an attempt ends, in the log and in metrics.
const (
	outcomeSucceeded  = "succeeded"
	outcomeFailed     = "failed"
	outcomeCancelled  = "cancelled"
	outcomeRetried    = "retried"
	outcomeHandedBack = "handed_back"
	outcomeLost       = "lost" // The job is no longer this attempt's.
)

const maxBackoff = time.Minute

// attempt claims a job and takes it as far as it can. Its error is that of the
// claim; losing the claim to another worker is none.
func (w *worker) attempt(job int64, p *progress) error {
	ctx, cancel := context.WithTimeout(w.working, callTimeout)
	a, err := w.store.Queues.Claim(ctx, job, w.self.ID, w.pace.lease)
	cancel()
	if errors.Is(err, storage.ErrClaimed) {
		return nil
	}
	if err != nil {
		return err
	}
	log := w.Logger.With("job", a.Job, "kind", a.Kind, "model", a.Model, "attempt", a.Number)
	log.Info("attempt started")
	start := time.Now()

	cause := w.run(a, p)
	outcome, err := w.settle(a, cause)
	if err != nil {
		log.Warn("the end of the attempt was not recorded, so its lease will run out", "error", err)
	}
	logOutcome(log.With("outcome", outcome, "seconds", time.Since(start).Round(time.Millisecond).Seconds()), outcome, cause)
	w.metrics.attempts.WithLabelValues(string(a.Kind), outcome).Inc()
	if outcome == outcomeSucceeded {
		for stage, spent := range p.spent() {
			w.metrics.stages.WithLabelValues(string(a.Kind), stage).Observe(spent.Seconds())
		}
	} else if _, waits := errors.AsType[*noRoomError](cause); !waits && !errors.Is(cause, storage.ErrHandedBack) {
		w.sweep.send()
	}
	return nil
}

// run does the job under its lease and its time-out, and returns why it did not succeed.
func (w *worker) run(a *storage.Attempt, p *progress) error {
	ctx, stop := context.WithCancelCause(w.working)
	var lease sync.WaitGroup
	defer lease.Wait()
	defer stop(nil)
	lease.Go(func() { stop(w.keepLease(ctx, a, p)) })
	if a.Timeout > 0 {
		defer time.AfterFunc(a.Timeout, func() {
			stage, _ := p.now()
			stop(jobs.Refuse("the job timed out after %s, at the stage %q: give it a longer timeout, or none", a.Timeout, stage))
		}).Stop()
	}

	admission := admission{worker: w}
	defer admission.release()
	err := func() (err error) {
		defer parallel.Recover(&err)
		return w.store.Run(ctx, a, storage.Hooks{
			Admit:    admission.forJob(ctx, a),
			Progress: p.set,
			Spare:    func(ctx context.Context) int { return w.spare(ctx, a) },
			Offer:    func(ctx context.Context, parts []int64) { w.offer(ctx, a, parts) },
		})
	}()
	if err != nil && ctx.Err() != nil && !errors.Is(err, storage.ErrHandedBack) {
		return context.Cause(ctx)
	}
	return err
}

// keepLease renews the lease until ctx ends or the job is no longer the
// attempt's. A renewal that fails is no reason to stop: publishing checks the claim.
func (w *worker) keepLease(ctx context.Context, a *storage.Attempt, p *progress) error {
	for sleep(ctx, w.pace.renew) {
		stage, done := p.now()
		call, cancel := context.WithTimeout(ctx, callTimeout)
		err := a.Renew(call, w.pace.lease, stage, done)
		cancel()
		if errors.Is(err, storage.ErrLeaseLost) {
			return err
		}
	}
	return nil
}

// settle records what follows from the way that an attempt ended.
func (w *worker) settle(a *storage.Attempt, cause error) (outcome string, err error) {
	var record func(context.Context) error
	noRoom, waits := errors.AsType[*noRoomError](cause)
	_, panicked := errors.AsType[*parallel.PanicError](cause)
	switch {
	case cause == nil:
		return outcomeSucceeded, nil
	case errors.Is(cause, storage.ErrHandedBack):
		return outcomeHandedBack, nil
	case errors.Is(cause, storage.ErrLeaseLost):
		record = func(context.Context) error { return cause }
	case jobs.IsRefusal(cause) || panicked:
		outcome, record = outcomeFailed, func(ctx context.Context) error { return a.Fail(ctx, cause.Error()) }
	case waits:
		outcome, record = outcomeHandedBack, func(ctx context.Context) error { return a.HandBack(ctx, noRoom.bytes, cause.Error()) }
	case w.working.Err() != nil:
		outcome, record = outcomeHandedBack, func(ctx context.Context) error { return a.HandBack(ctx, 0, "") }
	default:
		outcome, record = outcomeRetried, func(ctx context.Context) error { return a.TryAgain(ctx, w.backoff(a.Number), cause.Error()) }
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
		call, cancel := context.WithTimeout(ctx, callTimeout)
		err := record(call)
		cancel()
		if err == nil || errors.Is(err, storage.ErrLeaseLost) || jobs.IsRefusal(err) || !sleep(ctx, w.pace.renew) {
			return err
		}
	}
}

// backoff doubles with each attempt. It is partly random, so that jobs which
// failed together do not come back together.
func (w *worker) backoff(attempt int) time.Duration {
	delay := min(w.pace.backoff<<min(attempt-1, 16), maxBackoff)
	return delay - rand.N(delay/4)
}

func logOutcome(log *slog.Logger, outcome string, cause error) {
	if panicked, ok := errors.AsType[*parallel.PanicError](cause); ok {
		log = log.With("stack", string(panicked.Stack))
	}
	switch outcome {
	case outcomeFailed:
		log.Error("attempt ended", "error", cause)
	case outcomeRetried, outcomeLost:
		log.Warn("attempt ended", "error", cause)
	default:
		log.Info("attempt ended")
	}
}
