package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/fiedlerdb/fiedler/cmd/internal/terminal"
	"github.com/fiedlerdb/fiedler/jobs/spec"
	"github.com/fiedlerdb/fiedler/storage"
)

func newJobsCommand(a *app) *cobra.Command {
	filter := storage.JobFilter{Limit: 20}
	cmd := &cobra.Command{
		Use:     "jobs",
		Short:   "List jobs, or show, wait for, cancel or retry one",
		Example: "  fiedler jobs --state failed\n  fiedler jobs wait 42",
		Args:    listing,
		RunE:    a.connected(func(ctx context.Context, _ []string) error { return a.listJobs(ctx, filter) }),
	}
	addChoice(cmd, &filter.State, "state", "list only jobs that are", "queued", "running", "succeeded", "failed", "cancelled")
	cmd.Flags().StringVar(&filter.Model, "model", "", "list only the jobs of a `MODEL`")
	cmd.Flags().Var(positive[int]{&filter.Limit}, "limit", "list the newest `N`")

	var retried jobFlags
	retry := a.jobCommand("retry", "Submit a failed or cancelled job again, as a new job", func(ctx context.Context, id int64) error {
		return a.runAndPrint(ctx, retried, func(ctx context.Context) (int64, error) { return a.store.Jobs.Retry(ctx, id) })
	})
	retried.addDetach(retry)
	wait := a.jobCommand("wait", "Wait for a job, and exit with its outcome", a.waitAndPrint)
	wait.Long = `Wait for a job, and exit with its outcome: 0 done, 1 failed or cancelled, 3 held back.

If no worker serves the job's queue, this command runs the job. Ctrl-C cancels the job.`
	cmd.AddCommand(a.jobCommand("show", "Show a job", a.showJob), wait, a.jobCommand("cancel", "Cancel a job", a.cancelJob), retry)
	return cmd
}

// jobCommand makes a command that takes a job's id.
func (a *app) jobCommand(name, short string, run func(ctx context.Context, id int64) error) *cobra.Command {
	var id int
	return &cobra.Command{
		Use:     name + " JOB",
		Short:   short,
		Example: "  fiedler jobs " + name + " 42",
		Args:    cobra.MatchAll(arguments("JOB"), numberArgument(0, "JOB", &id)),
		RunE:    a.connected(func(ctx context.Context, _ []string) error { return run(ctx, int64(id)) }),
	}
}

func (a *app) waitAndPrint(ctx context.Context, id int64) error {
	return a.runAndPrint(ctx, jobFlags{}, func(context.Context) (int64, error) { return id, nil })
}

func (a *app) runAndPrint(ctx context.Context, flags jobFlags, insert func(context.Context) (int64, error)) error {
	job, err := a.submit(ctx, flags, insert)
	if job == nil || err != nil {
		return err
	}
	return a.printOutcome(ctx, job)
}

func (a *app) listJobs(ctx context.Context, filter storage.JobFilter) error {
	a.rescueAbandoned(ctx)
	list, err := a.store.Jobs.List(ctx, filter)
	if err != nil {
		return err
	}
	if len(list) == 0 && filter.Model != "" {
		if _, err := a.store.Models.Versions(ctx, filter.Model); errors.Is(err, storage.ErrNoModel) {
			a.log.Notice("%v", err)
		}
	}
	if at := slices.IndexFunc(list, func(job storage.JobRecord) bool { return job.State == spec.Queued }); at >= 0 {
		defer a.noticeUnserved(ctx, &list[at])
	}
	columns := []terminal.Column{
		{Title: "job", Right: true}, {Title: "kind"}, {Title: "model"}, {Title: "state"}, {Title: "submitted"}, {Title: "took", Right: true}, {},
	}
	return printList(a, list, "There are no jobs to list.", columns, func(job storage.JobRecord) []string {
		return []string{fmt.Sprint(job.ID), string(job.Kind), job.Model, string(job.State), terminal.Time(job.CreatedAt), took(&job), jobDetail(&job)}
	})
}

// rescueAbandoned does for the private Postgres what workers do elsewhere: the
// job of a killed command would be shown as running for ever.
func (a *app) rescueAbandoned(ctx context.Context) {
	if a.private != nil {
		_, _, _ = a.store.Queues.Rescue(ctx) // The read that follows reports any fault.
	}
}

func jobDetail(job *storage.JobRecord) string {
	switch {
	case job.State == spec.Running:
		return job.Stage + " " + terminal.Percent(job.Progress)
	case job.HeldBack != "":
		return fmt.Sprintf("version %d, held back: %s", job.Version, job.HeldBack)
	case job.State == spec.Succeeded:
		return fmt.Sprint("version ", job.Version)
	}
	return cmp.Or(job.Error, job.Stage)
}

func (a *app) showJob(ctx context.Context, id int64) error {
	a.rescueAbandoned(ctx)
	job, err := a.store.Jobs.Get(ctx, id)
	if err != nil {
		return err
	}
	defer a.noticeUnserved(ctx, job)
	if a.json {
		return a.out.JSON(job)
	}
	a.out.Title("Job %d: %s %s", job.ID, job.Kind, job.Model)
	var facts terminal.Facts
	facts.Add("state", string(job.State))
	facts.Add("", jobDetail(job))
	facts.Add("source", job.Source)
	facts.Add("options", string(job.Options))
	facts.Add("result", job.Result)
	facts.Add("queue", job.Queue)
	facts.Add("owner", job.Owner)
	facts.Add("worker", job.Worker)
	facts.Add("attempts", strconv.Itoa(job.Attempts))
	facts.Add("submitted", terminal.Time(job.CreatedAt))
	facts.Add("started", terminal.Time(job.StartedAt))
	facts.Add("finished", terminal.Time(job.FinishedAt))
	facts.Add("took", took(job))
	a.out.Facts(facts)
	return nil
}

func (a *app) cancelJob(ctx context.Context, id int64) error {
	if _, err := a.store.Jobs.Cancel(ctx, id); err != nil {
		return err
	}
	job, err := a.store.Jobs.Get(ctx, id)
	if err != nil {
		return err
	}
	if job.State != spec.Cancelled {
		return fmt.Errorf("job %d cannot be cancelled: it has already %s", id, job.State)
	}
	return a.done(fields{"job": id, "state": job.State}, "Job %d is cancelled.", id)
}
