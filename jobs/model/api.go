// Package model is a saved model: how columns are prepared, the fitted
// clusters with their ids and profiles, and a sample to plot. Jobs, the HTTP
// service and programs that load an exported file all classify through it.
package model

import (
	"context"

	"github.com/fiedlerdb/fiedler/jobs/features"
	"github.com/fiedlerdb/fiedler/jobs/table"
	"github.com/fiedlerdb/fiedler/spectral"
)

// Model is one version of a model. Its methods are safe for concurrent use,
// except Rename.
type Model struct {
	Key      []table.Column    `json:"key"`
	Features *features.Plan    `json:"features"` // Nil for a model of a matrix or of edges, which cannot classify.
	Spectral *spectral.Model   `json:"spectral"` // Nil when Features is.
	Summary  spectral.Summary  `json:"summary"`
	Columns  []features.Choice `json:"columns"`
	Clusters []Cluster         `json:"clusters"` // Clusters[i] is label i+1 of Spectral.
	Rows     int64             `json:"rows"`
	Outliers int64             `json:"outliers"`
	Sample   Sample            `json:"sample"`
}

// Cluster describes one cluster of a version.
type Cluster struct {
	ID      int32   `json:"cluster"`
	Name    string  `json:"name,omitempty"`
	Size    int64   `json:"size"`
	Profile Profile `json:"profile"`
}

// Profile says what sets a cluster apart.
type Profile struct {
	Summary  string           `json:"summary"`          // The leading traits in words; may be empty.
	Traits   []features.Trait `json:"traits,omitempty"` // Strongest first.
	Typical  []TypicalRow     `json:"typical,omitempty"`
	Outliers int64            `json:"outliers"`
}

// TypicalRow is a row near the middle of its cluster.
type TypicalRow struct {
	Key    string            `json:"key"`
	Values map[string]string `json:"values,omitempty"` // Of its leading feature columns, but for NULLs.
}

// Sample is up to a few thousand distinct usable rows, to plot. Its order is
// random, so any leading part is a sample too. Each list has an item per row.
type Sample struct {
	Keys       []string    `json:"keys"`    // As in fiedler.labels.row_key.
	Cluster    []int32     `json:"cluster"` // Ids.
	Confidence []float32   `json:"confidence"`
	Outlier    []bool      `json:"outlier"`
	Embedding  [][]float32 `json:"embedding"` // Spectral coordinates; empty for a row that was not in the graph.

	Columns    []SampleColumn  `json:"columns"`    // The source's values. None for a graph.
	Features   [][]float64     `json:"features"`   // The prepared values. Nil for a graph.
	Edges      []spectral.Edge `json:"edges"`      // Among these rows; only for a graph.
	Thumbnails [][]byte        `json:"thumbnails"` // Only for images, and only some rows have one.
}

// SampleColumn is one feature column of a [Sample]. A short array gives one for
// each element, and a long one none.
type SampleColumn struct {
	Name    string        `json:"name"`
	Type    features.Type `json:"type"`
	Numbers []float64     `json:"numbers"` // For Number and Date; NaN is NULL.
	Texts   []string      `json:"texts"`   // For the other types; empty is NULL.
}

// SampleRows presents Sample.Features to the functions of package spectral.
func (m *Model) SampleRows() spectral.Rows { panic("pending") }

// Decode reads what Encode wrote, in this release or an earlier one.
func Decode(data []byte) (*Model, error) { panic("pending") }

// Load reads a file written by "fiedler models export".
func Load(path string) (*Model, error) { panic("pending") }

// Encode writes the model in a versioned format.
func (m *Model) Encode() ([]byte, error) { panic("pending") }

// Rename sets the clusters' names, by id.
func (m *Model) Rename(names map[int32]string) { panic("pending") }

// Record is a row by column name, as encoding/json decodes it, with or without
// UseNumber. Go's own numbers, slices of them, time.Time and, for an image,
// []byte work too. Nil is NULL.
type Record = map[string]any

// Classification is where one row belongs. A row that cannot be used has
// cluster 0 and a reason; in JSON, its cluster, confidence and outlier are null.
type Classification struct {
	Cluster    int32   `json:"cluster"`
	Name       string  `json:"cluster_name"`
	Confidence float32 `json:"confidence"`
	Outlier    bool    `json:"outlier"`
	Reason     string  `json:"reason"`
}

// Classify assigns each record to a cluster. A column that no record has, or a
// value of the wrong type, is a [*spectral.InputError] that names it.
func (m *Model) Classify(ctx context.Context, records []Record) ([]Classification, error) {
	panic("pending")
}
