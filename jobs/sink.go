package jobs

import (
	"context"

	"github.com/fiedlerdb/fiedler/internal/table"
)

// Labels is a batch of result rows.
type Labels struct {
	Keys       table.Blobs
	Cluster    []int32 // Ids; 0 is stored as NULL, and so are its confidence and outlier.
	Confidence []float32
	Outlier    []bool
	Reason     []string // Why a row could not be used; nil when all could.
	Hash       []int64  // Of the feature values; only in a classification.
}

// Sink takes the result rows of one attempt at a job, where no reader sees them
// until they are published. A job calls Begin, labels each part that Next gives,
// and calls Finish.
type Sink interface {
	// Begin discards whatever was written before. key gives the result's key
	// columns; for an edge list it is one named "node". In an incremental result
	// only new and changed rows are written: the others keep their
	// classification, and those no longer in the source are forgotten.
	Begin(ctx context.Context, key []table.Column, incremental bool) error
	// Next returns the whole source as one part or, if [Helpers] share the work,
	// each part that they leave or lose. It returns nil once all are committed.
	Next(ctx context.Context) (Part, error)
	// Finish returns the totals of each part, in key order.
	Finish(ctx context.Context) (totals [][]byte, err error)
	// CurrentLabels looks keys up in the model's current version; 0 means absent.
	CurrentLabels(ctx context.Context, keys table.Blobs) ([]int32, error)
	// Moves counts the rows by their cluster in the current version and in what
	// has been written.
	Moves(ctx context.Context) ([]Move, error)
}

// Part is the rows of a source, or of one key range of it, and the place for their results.
type Part interface {
	Scan(ctx context.Context, scan Scan, yield func(*table.Batch) error) error
	// Write may return before the rows are stored, and keeps the batch.
	Write(ctx context.Context, labels *Labels) error
	// Commit keeps what was written, with its encoded totals.
	Commit(ctx context.Context, totals []byte) error
	// Close drops what was not committed.
	Close()
}

// Helpers are other workers, who can label parts of a source with [LabelPart].
type Helpers interface {
	// Split cuts the source into parts if that pays, given an estimate of the
	// computing, on one core, for all the rows.
	Split(ctx context.Context, key []string, seconds float64) (split bool, err error)
	// Offer passes the parts on, with the task that they all share.
	Offer(ctx context.Context, task []byte) error
}
