package storage

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5"

	"github.com/fiedlerdb/fiedler/jobs"
	"github.com/fiedlerdb/fiedler/jobs/spec"
)

// base is what had been published when an attempt began. Publishing checks
// that the parts of it which the job relied on still hold.
type base struct {
	current *currentVersion // Nil for a model with no version yet.
	result  *storedResult   // Nil until the job's result is first published.
}

type currentVersion struct {
	Model       int32            `json:"model"`
	Version     int32            `json:"version"`
	NextCluster int32            `json:"next_cluster"`
	Bytes       int              `json:"bytes"`
	Names       map[int32]string `json:"names"`
	SameSource  bool             `json:"same_source"`
	InUse       bool             `json:"in_use"`
	Thresholds  spec.Thresholds  `json:"thresholds"`
}

type storedResult struct {
	Job     int64  `json:"job_id"`
	Version int32  `json:"version"`
	Labels  int32  `json:"labels"`
	Run     int32  `json:"run"`
	Rows    int64  `json:"row_count"`
	Batches []byte `json:"batches"`
	// SameKey is the condition that rows a and b have one key. It is empty, as is
	// KeyTypes, if a column of the key has been dropped with its type.
	SameKey  string                            `json:"same_key"`
	KeyTypes []struct{ Element, Array uint32 } `json:"key_types"`
}

// loadBase checks that the job may write its result, reads the base, and keeps
// the current version from retention while the job runs.
func (s *Session) loadBase(ctx context.Context) error {
	a, b := s.attempt, &s.base
	return explain(s.pool.QueryRow(ctx, `SELECT * FROM fiedler_private.begin_attempt($1, $2)`, a.Job, a.claim).Scan(&b.current, &b.result))
}

func (s *Session) loadVersion(ctx context.Context) (*jobs.Version, error) {
	current := s.base.current
	var data, options []byte
	err := s.pool.QueryRow(ctx, `SELECT saved_model, options FROM fiedler_private.version WHERE model_id = $1 AND version = $2`,
		current.Model, current.Version).Scan(&data, &options)
	if errors.Is(err, pgx.ErrNoRows) {
		return nil, ErrOvertaken
	}
	if err != nil {
		return nil, explain(err)
	}
	version := &jobs.Version{Names: current.Names, SameSource: current.SameSource, InUse: current.InUse, Thresholds: current.Thresholds}
	// A later release may refuse what an earlier one accepted. That must not
	// keep the model from classifying; a refit then sees the options as changed.
	version.Options, _ = spec.ParseClusterOptions(options)
	version.Model, err = jobs.DecodeModel(data, current.Names)
	return version, err
}
