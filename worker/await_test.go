package worker

import (
	"context"
	"errors"
	"testing"
	"time"
)

// awaitAside starts Await and returns a function that waits for its result.
func (r *rig) awaitAside(ctx context.Context, job int64) func() error {
	done := make(chan error, 1)
	go func() { done <- Await(ctx, r.Store, r.config(Config{}), job, nil) }()
	return func() error { return <-done }
}

func TestAwaitRunsItsOwnJobAndNoOther(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.start(Config{Queues: []string{"other"}})
	before, own, refused := r.submit("points", ""), r.submit("points", ""), r.submit("absent", "")
	shown := 0
	r.Must(Await(t.Context(), r.Store, r.config(Config{}), own, func(string, float64) { shown++ }))
	r.Must(r.awaitAside(t.Context(), refused)())
	r.is(own, "succeeded 1")
	r.is(refused, "failed 1")
	r.is(before, "queued 0")
	if shown == 0 {
		t.Error("no progress was shown")
	}
	if err := r.awaitAside(t.Context(), 999)(); err == nil {
		t.Error("waiting for a job that does not exist gives no error")
	}
}

func TestAwaitOutlastsALostTask(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	wt := &waiter{store: r.Store, config: r.config(Config{}).withDefaults(), job: r.submit("points", ""), show: func(string, float64) {}}
	w, release, err := newWorker(t.Context(), r.Store, wt.config)
	r.Must(err)
	r.Must(wt.serveTask(w, "default")) // None was sent.
	release()
	r.is(wt.job, "queued 0")
	r.Must(wt.wait(t.Context()))
	r.is(wt.job, "succeeded 1")
}

func TestAwaitLeavesTheJobToALiveWorkerUntilItStops(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	stop := r.start(Config{Concurrency: 1, Grace: 2 * time.Second})
	r.closeGate()
	r.submit("gated", "")
	r.awaitAtGate(1)
	job := r.submit("points", "")
	wait := r.awaitAside(t.Context(), job)
	time.Sleep(5 * firstLook)
	r.is(job, "queued 0")
	stop()
	r.Must(wait())
	r.is(job, "succeeded 1")
}

func TestAwaitRescuesTheJobOfADeadWorker(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	job := r.submit("points", "")
	_, err := r.Store.Queues.Claim(t.Context(), job, "dead", 50*time.Millisecond)
	r.Must(err)
	r.Must(r.awaitAside(t.Context(), job)())
	r.is(job, "succeeded 2")
}

func TestAwaitCancelsTheJobWhenInterrupted(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.closeGate()
	job := r.submit("gated", "")
	ctx, interrupt := context.WithCancel(t.Context())
	wait := r.awaitAside(ctx, job)
	r.awaitAtGate(1)
	interrupt()
	if err := wait(); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want %v", err, context.Canceled)
	}
	r.is(job, "cancelled 1")
	r.awaitAtGate(0)
}
