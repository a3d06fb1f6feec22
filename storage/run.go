package storage

import (
	"context"
	"errors"
	"time"

	"github.com/fiedlerdb/fiedler/internal/table"
	"github.com/fiedlerdb/fiedler/jobs"
)

// Hooks lets a worker take part in [Store.Run]. Any of them may be nil.
type Hooks struct {
	// Admit is called once, before rows are read. Its error ends the run.
	Admit    func(schema table.Schema, need jobs.Need) error
	Progress jobs.Progress
	// Spare counts the other workers that could take parts. It is asked only
	// for work that is worth splitting.
	Spare func(ctx context.Context) int
	// Offer passes parts on to other workers, for [Store.RunPart], best first.
	// The attempt does whichever they leave.
	Offer func(ctx context.Context, parts []int64)
}

// Run does a claimed job and publishes its result, which ends the job. The
// caller renews the lease meanwhile. After any error but [ErrLeaseLost] the
// job is still the caller's, to fail, try again or hand back.
func (s *Store) Run(ctx context.Context, a *Attempt, hooks Hooks) error {
	if hooks.Progress == nil {
		hooks.Progress = func(string, float64) {}
	}
	for {
		// Being overtaken means that another job has ended, so this cannot spin.
		if err := s.runOnce(ctx, a, hooks); !errors.Is(err, errOvertaken) {
			return explainRun(err)
		}
		hooks.Admit = nil
	}
}

func (s *Store) runOnce(ctx context.Context, a *Attempt, hooks Hooks) error {
	k := &sink{store: s, attempt: a, hooks: hooks}
	defer k.close(ctx)
	if a.Kind == jobs.KindCluster {
		return k.cluster(ctx)
	}
	return k.classify(ctx)
}

func (k *sink) cluster(ctx context.Context) error {
	options, err := jobs.ParseClusterOptions(k.attempt.options)
	if err != nil {
		return err
	}
	if k.base, err = k.store.loadBase(ctx, k.attempt); err != nil {
		return err
	}
	if err := k.open(ctx, func(schema table.Schema) jobs.Need { return jobs.ClusterNeed(schema, options) }); err != nil {
		return err
	}
	job := jobs.ClusterJob{Source: k.source, Sink: k, Options: options, Progress: k.hooks.Progress}
	if current := k.base.current; current != nil {
		job.NextID = current.NextCluster
		if job.Current, err = k.store.loadVersion(ctx, current); err != nil {
			return err
		}
	}
	outcome, err := jobs.Cluster(ctx, job)
	if err != nil {
		return err
	}
	return k.publishVersion(ctx, outcome)
}

func (k *sink) classify(ctx context.Context) error {
	options, err := jobs.ParseClassifyOptions(k.attempt.options)
	if err != nil {
		return err
	}
	if k.base, err = k.store.loadBase(ctx, k.attempt); err != nil {
		return err
	}
	current := k.base.current
	if current == nil {
		return k.store.awaitModel(ctx, k.attempt)
	}
	if err := k.open(ctx, func(schema table.Schema) jobs.Need { return jobs.ClassifyNeed(schema, current.Bytes) }); err != nil {
		return err
	}
	version, err := k.store.loadVersion(ctx, current)
	if err != nil {
		return err
	}
	job := jobs.ClassifyJob{Source: k.source, Sink: k, Options: options, Model: version.Model, Progress: k.hooks.Progress}
	job.Incremental = k.base.result != nil && k.base.result.Version == current.Version
	outcome, err := jobs.Classify(ctx, job)
	if err != nil {
		return err
	}
	return k.publishClassification(ctx, outcome)
}

// awaitModel deals with a classify job whose model has no version. If an
// earlier job is about to make one, it steps back to let that finish.
func (s *Store) awaitModel(ctx context.Context, a *Attempt) error {
	var coming bool
	var names []string
	err := s.pool.QueryRow(ctx, `
		SELECT EXISTS (SELECT FROM fiedler_private.model WHERE name = $1) OR EXISTS (
				SELECT FROM fiedler_private.job
				WHERE (state = 'queued' OR state = 'running') AND kind = 'cluster' AND model = $1 AND id < $2),
			ARRAY(SELECT name FROM fiedler_private.model WHERE fiedler_private.may_read($3::oid::regrole, owner))`,
		a.Model, a.Job, a.owner).Scan(&coming, &names)
	if err != nil {
		return explain(err)
	}
	if !coming {
		return noModel(a.Model, names)
	}
	return s.stepBack(ctx, a, "waiting for the model's first version")
}

// stepBack queues the job again for a moment later, without counting the attempt.
func (s *Store) stepBack(ctx context.Context, a *Attempt, why string) error {
	if err := a.handBack(ctx, 500*time.Millisecond, 0, why); err != nil {
		return err
	}
	return ErrHandedBack
}
