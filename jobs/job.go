// Package jobs says what a job is and does: its options, and its steps from a
// [Source] to a [Sink]. It knows nothing of Postgres or of queues.
package jobs

import (
	"github.com/fiedlerdb/fiedler/spectral"
)

// Kind is what a job does.
type Kind string

// The kinds of job.
const (
	KindCluster  Kind = "cluster"
	KindClassify Kind = "classify"
)

// State is where a job is in its life.
type State string

// The states. A job ends in one of the last three, once.
const (
	Queued    State = "queued"
	Running   State = "running"
	Succeeded State = "succeeded" // Also when the new version was held back.
	Failed    State = "failed"
	Cancelled State = "cancelled"
)

// Input says what a source's rows are.
type Input string

// The kinds of input.
const (
	InputFeatures Input = "features"
	InputMatrix   Input = "matrix"
	InputEdges    Input = "edges"
)

// ClusterOptions are the options of a cluster job, as stored in JSON.
type ClusterOptions struct {
	spectral.Options
	Key     []string           `json:"key,omitempty"`
	Columns []string           `json:"columns,omitempty"`
	Exclude []string           `json:"exclude,omitempty"`
	Types   map[string]string  `json:"types,omitempty"`
	Weights map[string]float64 `json:"weights,omitempty"`
	Input   Input              `json:"input,omitempty"`
	Force   bool               `json:"force,omitempty"` // Publish even if the guard would hold the version back.
}

// ClassifyOptions are the options of a classify job, as stored in JSON.
type ClassifyOptions struct {
	Key  []string `json:"key,omitempty"`  // Empty means the model's.
	Into string   `json:"into,omitempty"` // The result's name in fiedler_results.
}
