// Package spec holds what those who submit jobs share with those who run them:
// a job's kind, state and options, and the refusals that say why one cannot be done.
package spec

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

// Ended reports whether the job has succeeded, failed or been cancelled.
func (s State) Ended() bool { return s != Queued && s != Running }
