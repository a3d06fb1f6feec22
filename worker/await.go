package worker

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/fiedlerdb/fiedler/jobs"
	"github.com/fiedlerdb/fiedler/storage"
)

// stageNoWorker is shown to a role that may not run its own job.
const stageNoWorker = "waiting for a worker to start"

// A waiting command looks often at first, since most jobs are short.
const (
	firstLook = 10 * time.Millisecond
	lastLook  = 200 * time.Millisecond
)

// Await returns when a job has ended, however it ended. Whenever no live
// worker serves the job's queue it runs the job, and no other, as a worker
// would, through a Redis inside the process. If ctx ends first it cancels the
// job. show may be nil, and is called from Await's own goroutine.
func Await(ctx context.Context, store *storage.Store, config Config, job int64, show jobs.Progress) error {
	config.RedisURL, config.Concurrency = "", 1
	if show == nil {
		show = func(string, float64) {}
	}
	// The job is cancelled before its attempt is stopped, which would hand it back.
	local, stopLocal := context.WithCancel(context.WithoutCancel(ctx))
	defer stopLocal()
	var cancelErr error
	keep := context.AfterFunc(ctx, func() {
		defer stopLocal()
		call, cancel := context.WithTimeout(local, callTimeout)
		defer cancel()
		_, cancelErr = store.Cancel(call, job)
	})
	err := (&waiter{store: store, config: config.withDefaults(), job: job, show: show}).wait(local)
	if keep() {
		return err
	}
	<-local.Done()
	return errors.Join(context.Cause(ctx), cancelErr)
}

// waiter follows one job.
type waiter struct {
	store  *storage.Store
	config Config
	job    int64
	show   jobs.Progress
	ran    bool
}

// wait outlasts an outage of Postgres that is shorter than a lease.
func (wt *waiter) wait(ctx context.Context) error {
	lastAnswer := time.Now()
	for start := time.Now(); ; {
		ended, err := wt.look(ctx)
		switch {
		case ended:
			return nil
		case err == nil:
			lastAnswer = time.Now()
		case jobs.IsRefusal(err) || time.Since(lastAnswer) > wt.config.pace.lease:
			return err
		}
		if !sleep(ctx, min(firstLook+time.Since(start)/50, lastLook)) {
			return ctx.Err()
		}
	}
}

// look reads the job's state once, and runs the job if it falls to this process.
func (wt *waiter) look(ctx context.Context) (ended bool, err error) {
	status, err := wt.store.JobStatus(ctx, wt.job)
	switch {
	case err != nil:
		return false, err
	case status.State != jobs.Queued && status.State != jobs.Running:
		if wt.ran {
			// With no worker, nobody else would.
			if err := wt.store.Retain(ctx); err != nil {
				wt.config.Logger.Warn("old versions could not be removed", "error", err)
			}
		}
		return true, nil
	case status.Served || !status.MayWork || status.State == jobs.Running:
		stage := cmp.Or(status.Stage, string(status.State))
		if !status.Served && status.State == jobs.Queued {
			stage = stageNoWorker
		}
		wt.show(stage, status.Progress)
		if !status.Served && status.MayWork {
			_, _, err = wt.store.Rescue(ctx) // Its worker may be dead.
		}
		return false, err
	}
	wt.show(cmp.Or(status.Stage, string(status.State)), 0)
	wt.ran = true
	return false, wt.runHere(ctx, status.Queue)
}

// runHere makes one attempt at the job.
func (wt *waiter) runHere(ctx context.Context, queue string) error {
	w, release, err := newWorker(ctx, wt.store, wt.config)
	if err != nil {
		return err
	}
	defer release()
	// The task is there before asynq first looks, so it does not pause.
	if err := w.broker.send(ctx, taskJob, queue, wt.job); err != nil {
		return err
	}
	var p progress
	done := make(chan error, 1)
	server, err := w.broker.serve(taskJob, []string{queue}, 1, time.Millisecond, func(job int64) { done <- w.attempt(job, &p) })
	if err != nil {
		return err
	}
	defer server.Shutdown()
	for ticks := time.Tick(50 * time.Millisecond); ; {
		select {
		case err := <-done:
			return err
		case <-ticks:
			wt.show(p.now())
		}
	}
}
