package main

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/fiedlerdb/fiedler/cmd/internal/terminal"
	"github.com/fiedlerdb/fiedler/jobs"
	"github.com/fiedlerdb/fiedler/jobs/spec"
	"github.com/fiedlerdb/fiedler/storage"
)

// published is what the JSON of every job that succeeded starts with.
type published struct {
	Job     int64      `json:"job"`
	State   spec.State `json:"state"`
	Model   string     `json:"model"`
	Version int        `json:"version"`
	Result  string     `json:"result"` // As SQL names it.
}

// printOutcome prints what a job that succeeded found. A version that was held back is an error.
func (a *app) printOutcome(ctx context.Context, job *storage.JobRecord) error {
	relation, err := a.store.Results.Relation(ctx, job.Result)
	if err != nil {
		return err
	}
	head := published{Job: job.ID, State: job.State, Model: job.Model, Version: job.Version, Result: relation}
	if job.Kind == spec.KindClassify {
		if job.HeldBack != "" {
			return exitError{status: exitHeldBack, error: fmt.Errorf("the classification was held back: %s", job.HeldBack)}
		}
		return a.printClassified(job, head)
	}
	if err := a.printClustered(job, head); err != nil || job.HeldBack == "" {
		return err
	}
	return exitError{status: exitHeldBack, error: fmt.Errorf(
		"version %d of %s was held back: %s\nto use it anyway, run `fiedler models promote %s %[1]d`, or cluster again with --force",
		job.Version, job.Model, job.HeldBack, terminal.ShellWord(job.Model))}
}

func (a *app) printClustered(job *storage.JobRecord, head published) error {
	var outcome jobs.ClusterOutcome
	if err := json.Unmarshal(job.Outcome, &outcome); err != nil {
		return fmt.Errorf("read the outcome of job %d: %w", job.ID, err)
	}
	outcome.HeldBack = job.HeldBack
	defer a.notices(outcome.Notices)
	if a.json {
		outcome.Eigenvalues = append([]float64{}, outcome.Eigenvalues...) // A list even for k-means.
		return a.out.JSON(struct {
			published
			jobs.ClusterOutcome
		}{head, outcome})
	}
	a.out.Title("%s, version %d: %s in %s (%s)", job.Model, job.Version,
		terminal.Count(outcome.K, "cluster"), terminal.Count(outcome.Rows, "row"), took(job))
	a.out.Blank()
	printClusters(a.out, outcome.Clusters)
	var facts terminal.Facts
	addColumns(&facts, outcome.Columns)
	addSpectrum(&facts, outcome.Summary)
	addCounts(&facts, outcome.Counts)
	addHistory(&facts, outcome.History)
	a.out.Blank()
	a.out.Facts(facts)
	if job.HeldBack == "" {
		a.printQuery(head.Result)
	}
	return nil
}

func (a *app) printClassified(job *storage.JobRecord, head published) error {
	var outcome jobs.ClassifyOutcome
	if err := json.Unmarshal(job.Outcome, &outcome); err != nil {
		return fmt.Errorf("read the outcome of job %d: %w", job.ID, err)
	}
	defer a.notices(outcome.Notices)
	if a.json {
		return a.out.JSON(struct {
			published
			jobs.ClassifyOutcome
		}{head, outcome})
	}
	a.out.Title("%s, version %d: classified %s (%s)", job.Model, job.Version, terminal.Count(outcome.Rows, "row"), took(job))
	a.out.Blank()
	printShares(a.out, outcome.Clusters)
	var facts terminal.Facts
	if outcome.Scored < outcome.Rows {
		facts.Add("new or changed", terminal.Count(outcome.Scored, "row"))
	}
	addCounts(&facts, outcome.Counts)
	addDrift(&facts, outcome.Drift)
	a.out.Blank()
	a.out.Facts(facts)
	a.printQuery(head.Result)
	return nil
}

func (a *app) printQuery(relation string) {
	a.out.Blank()
	a.out.Line("fiedler sql %s", terminal.ShellWord(storage.ExampleQuery(relation)))
}

func (a *app) notices(notices []string) {
	for _, notice := range notices {
		a.log.Notice("%s", notice)
	}
}

// took is how long a job ran, if it has ended.
func took(job *storage.JobRecord) string {
	if job.StartedAt == nil || job.FinishedAt == nil {
		return ""
	}
	return terminal.Duration(job.FinishedAt.Sub(*job.StartedAt))
}
