package worker

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"sync/atomic"
	"time"

	"github.com/fiedlerdb/fiedler/jobs"
	"github.com/fiedlerdb/fiedler/jobs/spec"
	"github.com/fiedlerdb/fiedler/storage"
)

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
		_, cancelErr = store.Jobs.Cancel(call, job)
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
		case spec.IsRefusal(err) || time.Since(lastAnswer) > wt.config.pace.lease:
			return err
		}
		if !sleep(ctx, min(firstLook+time.Since(start)/50, lastLook)) {
			return ctx.Err()
		}
	}
}

// look reads the job's state once, and runs the job if it falls to this process.
func (wt *waiter) look(ctx context.Context) (ended bool, err error) {
	status, err := wt.store.Jobs.Status(ctx, wt.job)
	if err != nil {
		return false, err
	}
	if status.State.Ended() {
		// With no worker, nobody else would remove old versions. It can wait for the next job.
		if wt.ran {
			_ = wt.store.Retain(ctx)
		}
		return true, nil
	}
	wt.show(stageOf(status), status.Progress)
	switch {
	case status.Served || !status.MayWork:
	case status.State == spec.Running:
		_, _, err = wt.store.Queues.Rescue(ctx) // Its worker may be dead.
	default:
		if status.Error != "" {
			_ = wt.store.Retain(ctx) // The last attempt may have found the disk full.
		}
		wt.ran = true
		err = wt.runHere(ctx, status.Queue)
	}
	return false, err
}

func stageOf(status storage.JobStatus) string {
	switch {
	case status.State == spec.Running:
		return cmp.Or(status.Stage, stageStarting)
	case !status.Served && !status.MayWork:
		return "waiting for a worker to start"
	case status.Stage == "" && status.Error != "":
		cause, _, _ := strings.Cut(status.Error, "\n")
		return "trying again after: " + cause
	}
	return cmp.Or(status.Stage, string(status.State))
}

// runHere makes at most one attempt at the job.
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
	return wt.serveTask(w, queue)
}

// serveTask runs the task in a worker's queue, and returns nil if none arrives. Even
// the Redis inside the process can lose one, to a call that times out on a stalled machine.
func (wt *waiter) serveTask(w *worker, queue string) error {
	var p progress
	var settled atomic.Bool // The task has arrived, or has been given up.
	done := make(chan error, 1)
	err := w.broker.serve(taskJob, []string{queue}, 1, time.Millisecond, func(job int64) {
		if !settled.Swap(true) {
			done <- w.attempt(job, &p)
		}
	})
	if err != nil {
		return err
	}
	for ticks, overdue := time.Tick(50*time.Millisecond), time.After(w.pace.dispatch); ; {
		select {
		case err := <-done:
			return err
		case <-ticks:
			wt.show(p.now())
		case <-overdue:
			if !settled.Swap(true) {
				return nil
			}
		}
	}
}
