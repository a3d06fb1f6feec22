package jobs

import "github.com/fiedlerdb/fiedler/jobs/spec"

// The names of package spec that a client's requests and jobs are written with.
type (
	ClusterOptions  = spec.ClusterOptions  // ClusterOptions are the options of a cluster job.
	ClassifyOptions = spec.ClassifyOptions // ClassifyOptions are the options of a classify job.
	State           = spec.State           // State is where a job is in its life.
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
