package profile

import (
	"slices"

	"github.com/fiedlerdb/fiedler/jobs/internal/encode"
	"github.com/fiedlerdb/fiedler/spectral"
)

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

	Columns    []encode.Shown  `json:"columns"`    // The source's values. None for a graph.
	Features   [][]float64     `json:"features"`   // The prepared values. Nil for a graph.
	Edges      []spectral.Edge `json:"edges"`      // Among these rows; only for a graph.
	Thumbnails [][]byte        `json:"thumbnails"` // Only for images, and only some rows have one.

	Width int `json:"-"` // Of Features: that of the plan, so zero under edit distance.
}

// Dims is, with Row, what presents Features as [spectral.Rows].
func (s *Sample) Dims() (rows, columns int) { return len(s.Features), s.Width }

// Row returns the prepared values of row i.
func (s *Sample) Row(i int, _ []float64) []float64 { return s.Features[i] }

// Valid reports whether a decoded sample is safe to use.
func (s *Sample) Valid(graph bool) bool {
	n := len(s.Keys)
	return len(s.Copies) == n && len(s.Cluster) == n && len(s.Confidence) == n && len(s.Outlier) == n && len(s.Embedding) == n &&
		(len(s.Features) == n || graph && len(s.Features) == 0) &&
		(len(s.Thumbnails) == n || len(s.Thumbnails) == 0) &&
		!slices.ContainsFunc(s.Features, func(row []float64) bool { return s.Width > 0 && len(row) != s.Width }) &&
		!slices.ContainsFunc(s.Columns, func(c encode.Shown) bool { return len(c.Numbers) != n && (c.Numbers != nil || len(c.Texts) != n) }) &&
		!slices.ContainsFunc(s.Edges, func(e spectral.Edge) bool { return min(e.From, e.To) < 0 || max(e.From, e.To) >= n })
}
