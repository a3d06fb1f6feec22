// Package model is a saved model: how columns are prepared, the fitted
// clusters with their ids and profiles, and a sample to plot. Jobs, the HTTP
// service and programs that load an exported file all classify through it.
//
// To classify with no database, [Load] a file and call [Model.Classify].
package model

import (
	"github.com/fiedlerdb/fiedler/internal/feature"
	"github.com/fiedlerdb/fiedler/internal/table"
	"github.com/fiedlerdb/fiedler/jobs/internal/encode"
	"github.com/fiedlerdb/fiedler/spectral"
)

// Model is one version of a model. Its methods are safe for concurrent use,
// except Rename.
type Model struct {
	Key      []table.Column   `json:"key"`
	Features *encode.Plan     `json:"features"` // Nil for a model of a matrix or of edges, which cannot classify.
	Spectral *spectral.Model  `json:"spectral"` // Nil when Features is.
	Stats    *encode.Stats    `json:"stats"`    // Of the rows that were labelled. Nil when Features is.
	Summary  spectral.Summary `json:"summary"`
	Columns  []feature.Choice `json:"columns"`
	Clusters []Cluster        `json:"clusters"` // Clusters[i] is label i+1 of Spectral.
	Rows     int64            `json:"rows"`
	Outliers int64            `json:"outliers"`
	Sample   Sample           `json:"sample"`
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
	Summary  string       `json:"summary"`          // The leading traits in words; may be empty.
	Traits   []Trait      `json:"traits,omitempty"` // Strongest first.
	Typical  []TypicalRow `json:"typical,omitempty"`
	Outliers int64        `json:"outliers"`
}

// Trait is one way in which a cluster differs from the source as a whole.
type Trait = encode.Trait

// TypicalRow is a row near the middle of its cluster.
type TypicalRow struct {
	Key    string            `json:"key"`
	Values map[string]string `json:"values,omitempty"` // Of its leading feature columns, but for NULLs.
}

// Sample is up to a few thousand distinct usable rows, to plot. They come in
// random order, followed by a few more of each small cluster and by the most
// remote outliers. Each list has an item per row.
type Sample struct {
	Keys       []string    `json:"keys"`    // As in fiedler.labels.row_key.
	Copies     []float64   `json:"copies"`  // How many rows of the source have these values.
	Cluster    []int32     `json:"cluster"` // Ids.
	Confidence []float32   `json:"confidence"`
	Outlier    []bool      `json:"outlier"`
	Embedding  [][]float32 `json:"embedding"` // Spectral coordinates; empty for a row that was not in the graph.

	Columns    []SampleColumn  `json:"columns"`    // The source's values. None for a graph.
	Features   [][]float64     `json:"features"`   // The prepared values. Nil for a graph.
	Edges      []spectral.Edge `json:"edges"`      // Among these rows; only for a graph.
	Thumbnails [][]byte        `json:"thumbnails"` // Only for images, and only some rows have one.
}

// SampleColumn is one feature column of a [Sample].
type SampleColumn = encode.Shown

// SampleRows presents Sample.Features to the functions of package spectral.
func (m *Model) SampleRows() spectral.Rows {
	rows := sampleRows{rows: m.Sample.Features}
	if m.Features != nil {
		rows.width = m.Features.Width()
	}
	return rows
}

type sampleRows struct {
	rows  [][]float64
	width int
}

func (s sampleRows) Dims() (rows, columns int)        { return len(s.rows), s.width }
func (s sampleRows) Row(i int, _ []float64) []float64 { return s.rows[i] }

// Rename sets the clusters' names, by id.
func (m *Model) Rename(names map[int32]string) {
	for i := range m.Clusters {
		m.Clusters[i].Name = names[m.Clusters[i].ID]
	}
}

// Labelled is the number of rows that have a cluster.
func (m *Model) Labelled() (rows int64) {
	for _, c := range m.Clusters {
		rows += c.Size
	}
	return rows
}
