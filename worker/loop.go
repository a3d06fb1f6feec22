package worker

import (
	"context"
	"log/slog"
	"time"
)

// callTimeout bounds one short call to Postgres or Redis, so that a connection
// which has gone silent stalls no loop for long.
const callTimeout = 10 * time.Second

// briefly makes a short call.
func briefly(ctx context.Context, call func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	return call(ctx)
}

// sleep reports whether it slept for all of d, rather than until ctx ended.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}

// signal wakes a loop. Wake-ups that arrive while the loop is busy count as one.
type signal chan struct{}

func newSignal() signal { return make(signal, 1) }

func (s signal) send() {
	select {
	case s <- struct{}{}:
	default:
	}
}

// loop is a duty that is done again and again, whatever goes wrong.
type loop struct {
	name   string
	period time.Duration
	wake   signal        // Optional: cuts the wait short.
	rest   time.Duration // The least time between steps, however often it is woken.
	long   bool          // A step may take longer than [callTimeout].
	step   func(context.Context) error
}

// run logs the start and the end of a run of failures, not each of them.
func (l loop) run(ctx context.Context, log *slog.Logger) {
	failing := false
	for {
		var err error
		if l.long {
			err = l.step(ctx)
		} else {
			err = briefly(ctx, l.step)
		}
		switch {
		case ctx.Err() != nil:
			return
		case err != nil && !failing:
			log.Warn("loop is failing and will keep trying", "loop", l.name, "error", err)
		case err == nil && failing:
			log.Info("loop has recovered", "loop", l.name)
		}
		failing = err != nil
		due := time.After(l.period)
		sleep(ctx, l.rest)
		select {
		case <-ctx.Done():
			return
		case <-l.wake:
		case <-due:
		}
	}
}

// slots counts things under way, up to its capacity.
type slots chan struct{}

// take waits for a slot, and reports false if ctx ends first.
func (s slots) take(ctx context.Context) bool {
	if ctx.Err() != nil {
		return false
	}
	select {
	case s <- struct{}{}:
		return true
	case <-ctx.Done():
		return false
	}
}

// release frees a slot, if any is taken.
func (s slots) release() {
	select {
	case <-s:
	default:
	}
}

// takeAll waits until nothing is under way, and lets nothing more begin.
func (s slots) takeAll() {
	for range cap(s) {
		s <- struct{}{}
	}
}
