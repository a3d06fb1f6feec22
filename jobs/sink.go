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

// Writer stores result rows where no reader sees them until they are published.
type Writer interface {
	// Write may return before the rows are stored, and keeps the batch.
	Write(ctx context.Context, labels *Labels) error
}

// Task is the work of labelling rows, encoded so that another worker can do a
// part of it with [RunPart].
type Task struct {
	Scan Scan
	// Incremental says that only new and changed rows are written: the others
	// keep their classification, and those no longer in the source are forgotten.
	Incremental bool
	Payload     func() ([]byte, error) // Called before any part runs, and only if the work is split. Nil forbids splitting.
	// Seconds estimates the computing, on one core, for all the rows: splitting
	// pays only when it outweighs reading and writing.
	Seconds float64
}

// Part labels the rows of a source, or of one key range of it, and returns an
// encoded tally of what it saw.
type Part func(ctx context.Context, source Source, writer Writer) (tally []byte, err error)

// Sink takes the result rows of one attempt at a job.
type Sink interface {
	// Label has every row labelled and returns each part's tally, in key order.
	// It runs local on the whole source, or splits the source by key range
	// between local and other workers. A second call discards what the first wrote.
	// key gives the result's key columns; for an edge list it is one named "node".
	Label(ctx context.Context, key []table.Column, task Task, local Part) (tallies [][]byte, err error)
	// CurrentLabels looks keys up in the model's current version; 0 means absent.
	CurrentLabels(ctx context.Context, keys table.Blobs) ([]int32, error)
	// Moves counts the rows by their cluster in the current version and in what
	// Label wrote.
	Moves(ctx context.Context) ([]Move, error)
}
