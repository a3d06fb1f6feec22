package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/fiedlerdb/fiedler/jobs/spec"
	"github.com/fiedlerdb/fiedler/storage"
	"github.com/fiedlerdb/fiedler/storage/client"
	"github.com/fiedlerdb/fiedler/worker"
)

// jobFlags holds the flags that any job takes.
type jobFlags struct {
	client.Delivery
	detach bool
}

func (j *jobFlags) add(cmd *cobra.Command) {
	j.addQueue(cmd)
	cmd.Flags().StringVar(&j.IdempotencyKey, "idempotency-key", "", "a repeat with the same `KEY` gets the first job, not a new one")
	j.addDetach(cmd)
}

func (j *jobFlags) addQueue(cmd *cobra.Command) {
	cmd.Flags().StringVar(&j.Queue, "queue", "", "`NAME` of the job's queue (default \"default\")")
	cmd.Flags().Func("timeout", "fail the job if it runs longer than `TIME`, such as 90s or 2h", func(text string) (err error) {
		if j.Timeout, err = time.ParseDuration(text); err != nil || j.Timeout <= 0 {
			return errors.New("give a time with its unit, such as 90s or 2h")
		}
		return nil
	})
}

func (j *jobFlags) addDetach(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&j.detach, "detach", false, "print the job's id and return at once")
}

// runCluster submits a cluster job and returns it once it has succeeded. After --detach the job is nil.
func (a *app) runCluster(ctx context.Context, relation, name string, options spec.ClusterOptions, job jobFlags) (*storage.JobRecord, error) {
	return a.submit(ctx, job, func(ctx context.Context) (int64, error) {
		return a.store.Jobs.Cluster(ctx, client.ClusterRequest{Model: name, Source: relation, Options: options, Delivery: job.Delivery})
	})
}

// runClassify is runCluster for a classify job.
func (a *app) runClassify(ctx context.Context, relation, name string, options spec.ClassifyOptions, job jobFlags) (*storage.JobRecord, error) {
	return a.submit(ctx, job, func(ctx context.Context) (int64, error) {
		return a.store.Jobs.Classify(ctx, client.ClassifyRequest{Model: name, Source: relation, Options: options, Delivery: job.Delivery})
	})
}

func (a *app) submit(ctx context.Context, job jobFlags, insert func(context.Context) (int64, error)) (*storage.JobRecord, error) {
	if _, err := a.connect(ctx); err != nil {
		return nil, err
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	// An insert that Ctrl-C cut short might still commit, as a job that nobody would cancel.
	id, err := insert(context.WithoutCancel(ctx))
	switch {
	case err != nil:
		return nil, err
	case job.detach:
		return nil, a.printDetached(ctx, id)
	}
	return a.wait(ctx, id)
}

func (a *app) printDetached(ctx context.Context, id int64) error {
	job, err := a.store.Jobs.Get(ctx, id)
	if err != nil {
		return err
	}
	a.noticeUnserved(ctx, job)
	return a.done(fields{"job": id, "state": job.State, "model": job.Model}, "%d", id)
}

func (a *app) noticeUnserved(ctx context.Context, job *storage.JobRecord) {
	if job.State != spec.Queued {
		return
	}
	if served, err := a.store.Workers.Serve(ctx, job.Queue); err == nil && !served {
		a.log.Notice("no worker serves the queue %q: start one with `fiedler worker`, or run the job with `fiedler jobs wait %d`", job.Queue, job.ID)
	}
}

// wait returns a job once it has succeeded and the sources that it made stale have followed it.
func (a *app) wait(ctx context.Context, id int64) (*storage.JobRecord, error) {
	job, err := a.await(ctx, id)
	if err != nil {
		if job != nil && a.json {
			err = errors.Join(err, a.out.JSON(fields{"job": id, "state": job.State, "model": job.Model, "error": err.Error()}))
		}
		return nil, err
	}
	followers, err := a.store.Jobs.Followers(ctx, id)
	if err != nil {
		return nil, err
	}
	return job, a.awaitFollowers(ctx, followers)
}

// await shows a job's progress until it ends, and runs it here if no worker
// will. Unless it succeeded there is an error beside it.
func (a *app) await(ctx context.Context, id int64) (*storage.JobRecord, error) {
	progress := a.log.Progress()
	err := worker.Await(ctx, a.store, worker.Config{Version: releaseVersion()}, id, progress.Set)
	progress.End()
	if err != nil && ctx.Err() == nil {
		return nil, err
	}
	readCtx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 10*time.Second)
	defer cancel()
	job, err := a.store.Jobs.Get(readCtx, id)
	switch {
	case err != nil || job.State == spec.Succeeded:
		return job, err
	case job.State == spec.Failed:
		return job, fmt.Errorf("job %d failed: %s", id, job.Error)
	case job.State == spec.Cancelled:
		return job, fmt.Errorf("job %d was cancelled", id)
	}
	return job, fmt.Errorf("interrupted: job %d is still %s", id, job.State)
}

// awaitFollowers waits for the jobs that classify sources again with a version
// that became current, or that refit a model whose source has drifted. Their
// failure undoes nothing, so it is only a notice.
func (a *app) awaitFollowers(ctx context.Context, ids []int64) error {
	for _, id := range ids {
		switch job, err := a.await(ctx, id); {
		case ctx.Err() != nil:
			return err
		case job == nil: // It may be another role's.
			a.log.Notice("job %d, which classifies a source with the new version, is left to the workers: %v", id, err)
		case err != nil:
			a.log.Notice("fiedler_results.%s keeps its earlier version: %v", job.Result, err)
		case job.Kind == spec.KindCluster && job.HeldBack != "":
			a.log.Notice("%s was refitted for its drift, but version %d was held back: %s", job.Model, job.Version, job.HeldBack)
		case job.Kind == spec.KindCluster:
			a.log.Notice("%s was refitted for its drift, as version %d", job.Model, job.Version)
			if _, err := a.wait(ctx, id); err != nil {
				return err
			}
		case job.HeldBack == "":
			a.log.Notice("fiedler_results.%s now follows version %d", job.Result, job.Version)
		}
	}
	return nil
}
