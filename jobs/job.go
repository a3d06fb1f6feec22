// Package jobs says what a job is and does: its options, and its steps from a
// [Source] to a [Sink]. It knows nothing of Postgres or of queues.
package jobs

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

// The stages that a job reports besides those of the fit itself.
const (
	StageRead  = "reading"
	StageLabel = "labelling"
)

// Progress is told the stage and the share of the whole job that is done.
// Calls do not overlap. It may be nil.
type Progress func(stage string, done float64)

func (p Progress) report(stage string, done float64) {
	if p != nil {
		p(stage, done)
	}
}

// Seconds says where a job's time went. Whoever publishes the result adds that
// time to Write.
type Seconds struct {
	Read  float64 `json:"read"`
	Fit   float64 `json:"fit"` // Includes labelling every row.
	Write float64 `json:"write"`
}
