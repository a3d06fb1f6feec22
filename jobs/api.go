package jobs

import (
	"context"

	"github.com/fiedlerdb/fiedler/jobs/model"
	"github.com/fiedlerdb/fiedler/jobs/table"
)

// ClusterJob is one attempt at a cluster job.
type ClusterJob struct {
	Source   Source
	Sink     Sink
	Options  ClusterOptions
	Current  *Version // Nil for a model's first version.
	NextID   int32    // The lowest cluster id that the model has never used. Zero means 1.
	Progress Progress
}

// Version is a stored version of a model.
type Version struct {
	Model   *model.Model
	Options ClusterOptions // As asked.
}

// Cluster fits a model to the source and writes a label for every row. A refit
// whose key differs from the current version's is refused.
func Cluster(ctx context.Context, job ClusterJob) (*ClusterOutcome, error) { panic("pending") }

// ClassifyJob is one attempt at a classify job.
type ClassifyJob struct {
	Source  Source
	Sink    Sink
	Options ClassifyOptions
	Model   *model.Model
	// Incremental says that the result already holds a classification by this
	// version of the model, so only new and changed rows need scoring.
	Incremental bool
	Progress    Progress
}

// Classify writes a classification for every row of the source.
func Classify(ctx context.Context, job ClassifyJob) (*ClassifyOutcome, error) { panic("pending") }

// RunPart does a [Task]'s work, given its payload, on one key range of the
// source. It returns the part's tally.
func RunPart(ctx context.Context, payload []byte, source Source, writer Writer) ([]byte, error) {
	panic("pending")
}

// Need is an estimate of the memory that a job takes.
type Need struct {
	Bytes  int64
	Advice string // What to change to need less, to end a refusal with.
}

// ClusterNeed estimates a cluster job's peak memory before anything is read.
func ClusterNeed(schema table.Schema, options ClusterOptions) Need { return Need{} }

// ClassifyNeed is [ClusterNeed] for a classify job or a part, given the size of
// the encoded model or of the payload.
func ClassifyNeed(schema table.Schema, modelBytes int) Need { return Need{} }
