// Package jobs says what a job is and does: its options, and its steps from a
// [Source] to a [Sink]. It knows nothing of Postgres or of queues.
package jobs

import (
	"time"

	"github.com/fiedlerdb/fiedler/jobs/spec"
)

// The stages that a job reports besides those of the fit itself.
const (
	stageRead  = "reading"
	stageLabel = "labelling"
)

// Progress is told the stage and the share of the whole job that is done.
// Calls do not overlap. It may be nil.
type Progress func(stage string, done float64)

// forward returns a Progress that is not nil and never goes back.
func (p Progress) forward() Progress {
	furthest := 0.0
	return func(stage string, done float64) {
		if furthest = min(1, max(furthest, done)); p != nil {
			p(stage, furthest)
		}
	}
}

// labelling returns a function to tell of each batch, which reports the way from
// start to the end of the job.
func (p Progress) labelling(start float64, total int64) func(rows int) {
	done := 0
	return func(rows int) {
		done += rows
		p(stageLabel, start+(0.98-start)*min(1, float64(done)/float64(max(1, total))))
	}
}

// Seconds says where a job's time went. Whoever publishes the result adds that
// time to Write.
type Seconds struct {
	Read  float64 `json:"read"`
	Fit   float64 `json:"fit"` // Includes labelling every row.
	Write float64 `json:"write"`
}

// stopwatch starts timing. The function that it returns adds the time to seconds.
func stopwatch(seconds *float64) (stop func()) {
	start := time.Now()
	return func() { *seconds += time.Since(start).Seconds() }
}

// The names of package spec that a client's requests and jobs are written with.
type (
	// ClusterOptions are the options of a cluster job.
	ClusterOptions = spec.ClusterOptions
	// ClassifyOptions are the options of a classify job.
	ClassifyOptions = spec.ClassifyOptions
	// State is where a job is in its life.
	State = spec.State
)

// The states of a job, and the kinds of input.
const (
	Queued        = spec.Queued
	Running       = spec.Running
	Succeeded     = spec.Succeeded
	Failed        = spec.Failed
	Cancelled     = spec.Cancelled
	InputFeatures = spec.InputFeatures
	InputMatrix   = spec.InputMatrix
	InputEdges    = spec.InputEdges
)
