package storage

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/fiedlerdb/fiedler/internal/filter"
	"github.com/fiedlerdb/fiedler/internal/table"
	"github.com/fiedlerdb/fiedler/jobs"
	"github.com/fiedlerdb/fiedler/jobs/spec"
	"github.com/fiedlerdb/fiedler/storage/internal/source"
)

// lockWait is how long a job keeps its connections while its source is locked.
const lockWait = 100 * time.Millisecond

// Session is an attempt's view of the database: its source under a snapshot, and
// what had been published when it began. It is the job's [jobs.Sink], and writes
// a run: rows in the result's label table that no view shows until they are published.
type Session struct {
	reservation
	attempt  *Attempt
	cluster  spec.ClusterOptions
	classify spec.ClassifyOptions
	base     base
	parent   *jobs.Parent
	source   *source.Source
	// A source that is held against its owner is not split, since a part could outlive the lock.
	held bool

	run         *run // Nil before Begin, and once published.
	key         []string
	incremental bool
	ranges      []source.Range // Nil unless the run is split.
	whole       *part          // The one part of a run that is not.
	indexed     chan error     // Reports the building of a new table's index.
}

// Open checks the job's options and its owner's rights, and opens its source.
// It returns a [*WaitError] if the job cannot start yet.
func (a *Attempt) Open(ctx context.Context) (s *Session, err error) {
	s = &Session{attempt: a}
	if a.Kind == spec.KindCluster {
		s.cluster, err = spec.ParseClusterOptions(a.options)
	} else {
		s.classify, err = spec.ParseClassifyOptions(a.options)
	}
	if err != nil {
		return nil, err
	}
	if s.reservation, err = a.reserve(ctx, a.mark()); err != nil {
		return nil, err
	}
	if err := s.open(ctx); err != nil {
		s.release()
		return nil, err
	}
	return s, nil
}

func (s *Session) open(ctx context.Context) (err error) {
	a := s.attempt
	if err := s.loadBase(ctx); err != nil {
		return err
	}
	if a.Kind == spec.KindClassify && s.base.current == nil {
		return s.missingModel(ctx)
	}
	config := source.Config{Schema: a.relation[0], Name: a.relation[1], Check: s.check, LockTimeout: lockWait}
	if where := cmp.Or(s.cluster.Where, s.classify.Where); where != "" {
		if config.Where, err = filter.Parse(where); err != nil {
			return err
		}
	}
	if s.cluster.Within != "" {
		config.Within = s.findParent
	}
	switch s.source, err = s.openSource(ctx, config); {
	case errors.Is(err, source.ErrLocked):
		return waitForSource("a lock on the source")
	case err == nil && s.Schema().Rows == 0 && s.cluster.Where != "":
		return spec.Refuse("no row of the source meets the condition in where").Advise("check its values, whose capitals and spaces count")
	case err == nil && s.Schema().Rows == 0 && s.parent != nil:
		return spec.Refuse("no row of the source is in that cluster").Advise("give the source that model %q was fitted on", s.parent.Model)
	}
	return err
}

// Close lets go of the source, and of rows that were not published.
func (s *Session) Close(ctx context.Context) {
	s.reader.Release()
	_ = s.awaitIndex()
	s.release()
	s.discard(ctx)
}

// Schema describes the source.
func (s *Session) Schema() table.Schema { return s.source.Schema() }

// Need estimates the job's memory before any of it is taken.
func (s *Session) Need() jobs.Need {
	if s.attempt.Kind == spec.KindCluster {
		return jobs.ClusterNeed(s.Schema(), s.cluster)
	}
	return jobs.ClassifyNeed(s.Schema(), s.base.current.Bytes)
}

// ClusterJob loads what a cluster job works on.
func (s *Session) ClusterJob(ctx context.Context) (job jobs.ClusterJob, err error) {
	job = jobs.ClusterJob{Source: s.source, Sink: s, Options: s.cluster}
	if current := s.base.current; current != nil {
		job.NextID = current.NextCluster
		job.Current, err = s.loadVersion(ctx)
	}
	return job, err
}

// ClassifyJob loads what a classify job works on.
func (s *Session) ClassifyJob(ctx context.Context) (jobs.ClassifyJob, error) {
	version, err := s.loadVersion(ctx)
	if err != nil {
		return jobs.ClassifyJob{}, err
	}
	job := jobs.ClassifyJob{Source: s.source, Sink: s, Options: s.classify, Model: version.Model, Fitted: version.SameSource}
	if result := s.base.result; result != nil {
		job.Incremental, job.Batches = result.Version == s.base.current.Version, result.Batches
	}
	return job, nil
}

// missingModel refuses a classify job whose model has no version, or has it
// wait if an earlier job is about to make one.
func (s *Session) missingModel(ctx context.Context) error {
	a := s.attempt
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
	return waitFor("the model's first version")
}
