package spectral

// The declarations in this file are the agreed API; their bodies are being written.

import (
	"context"

	"gonum.org/v1/gonum/mat"
)

// Fit clusters the rows of a matrix.
func Fit(ctx context.Context, data mat.Matrix, o Options) (*Result, error) { panic("pending") }

// FitRows is Fit for any Rows, such as Strings.
func FitRows(ctx context.Context, rows Rows, o Options) (*Result, error) { panic("pending") }

// ItemResult is what FitItems returns.
type ItemResult[T any] struct {
	Summary
	Assignments
	Model *ItemModel[T]
}

// ItemModel classifies items with the caller's distance.
type ItemModel[T any] struct{}

// Classify assigns each item to a cluster.
func (m *ItemModel[T]) Classify(ctx context.Context, items []T) (Assignments, error) { panic("pending") }

// FitItems clusters any items with the caller's distance.
func FitItems[T any](ctx context.Context, items []T, distance func(a, b T) float64, o Options) (*ItemResult[T], error) {
	panic("pending")
}

// Graph is a set of similarities. Edges may be one-way, repeated, negative or
// loops: FitGraph makes them symmetric and reports what it dropped in Notices.
type Graph struct {
	Nodes  int
	Edges  []Edge
	Matrix bool // The edges are the non-zero cells of a whole matrix, diagonal included.
}

// FitGraph clusters the nodes of a graph. The result depends on the nodes' numbering only in ties.
func FitGraph(ctx context.Context, g Graph, o Options) (*Result, error) { panic("pending") }

// SampleSize is how many distinct rows to pick for FitSample from a source
// with that many (encoded) columns. It is math.MaxInt with o.Exact.
func SampleSize(columns int, o Options) int { panic("pending") }

// Picker chooses the distinct rows with the lowest hashes from a stream, so the
// choice depends on neither their order nor, much, on a few rows changing. It
// holds only hashes; the caller stores the rows. Not for concurrent use.
type Picker struct{}

// NewPicker returns a picker that keeps limit distinct rows.
func NewPicker(limit int) *Picker { panic("pending") }

// Offer counts a row. If it returns a slot (>= 0) the caller stores the row
// there, replacing what it held; otherwise it returns -1. Slots are handed out
// densely from 0 and stay below limit + limit/4 + 1.
func (p *Picker) Offer(hash uint64) (slot int) { panic("pending") }

// Picked returns the slots of the chosen rows in order of hash, and how many
// copies of each were offered. Further offers may follow.
func (p *Picker) Picked() (slots []int, copies []float64) { panic("pending") }

// Sample is what FitSample fits.
type Sample struct {
	Rows   Rows      // In the picker's order. Equal rows are merged and unusable ones ignored.
	Copies []float64 // How often each row occurs; nil means once.
	Total  int64     // Rows in the whole source; zero means that the sample is all of it.
	Strays *Strays   // Rows that a first model of this sample did not fit; may be nil.
}

// FitSample fits a sample and labels its rows as the model's ClassifyRows does.
func FitSample(ctx context.Context, s Sample, o Options) (*Result, error) { panic("pending") }

// Strays gathers, in bounded memory, rows far from everything a model was
// fitted on. Its zero value is ready to use. Not for concurrent use.
type Strays struct{}

// Add keeps the far rows of a classified batch.
func (s *Strays) Add(rows Rows, a Assignments) { panic("pending") }

// Merge adds what another part of the source gathered.
func (s *Strays) Merge(other *Strays) { panic("pending") }

// Grouped reports whether the strays hold a group that the model's sample
// missed. If so, fit once more with Sample.Strays set, and label again.
func (s *Strays) Grouped(ctx context.Context, m *Model) (bool, error) { panic("pending") }

// MarshalBinary encodes the strays.
func (s *Strays) MarshalBinary() ([]byte, error) { panic("pending") }

// UnmarshalBinary decodes them.
func (s *Strays) UnmarshalBinary(data []byte) error { panic("pending") }

// Model classifies rows. It is safe for concurrent use.
type Model struct{}

// K is the number of clusters.
func (m *Model) K() int { panic("pending") }

// Classify assigns each row of a matrix to a cluster.
func (m *Model) Classify(ctx context.Context, data mat.Matrix) (Assignments, error) { panic("pending") }

// ClassifyRows is Classify for any Rows. It runs on all cores.
func (m *Model) ClassifyRows(ctx context.Context, rows Rows) (Assignments, error) { panic("pending") }

// Links builds the model's kind of graph on a few rows, to draw it.
func (m *Model) Links(ctx context.Context, rows Rows) ([]Edge, error) { panic("pending") }

// MarshalBinary encodes the model in a versioned format.
func (m *Model) MarshalBinary() ([]byte, error) { panic("pending") }

// UnmarshalBinary decodes it.
func (m *Model) UnmarshalBinary(data []byte) error { panic("pending") }

// ColumnScale maps the values of one column to comparable units:
// (x - Center) / Spread, after compressing a heavy tail if Knee is not zero.
type ColumnScale struct {
	Knee   float64 `json:"knee,omitempty"` // x becomes asinh(x / Knee): linear below it, logarithmic above.
	Center float64 `json:"center"`
	Spread float64 `json:"spread"`
}

// Apply scales one value.
func (c ColumnScale) Apply(x float64) float64 { panic("pending") }

// ChooseScales is the one rule behind Options.Scale, for callers that prepare
// columns themselves and then fit with ScaleNone. Each of columns holds one
// column's values, NaN where missing; copies (or nil) weighs the rows.
// standardized tells whether every column was given a spread of about 1.
func ChooseScales(columns [][]float64, copies []float64, scale Scale) (scales []ColumnScale, standardized bool) {
	panic("pending")
}

// AdjustedRand scores the agreement of two labellings: 1 is the same, 0 is chance.
func AdjustedRand(a, b []int) float64 { panic("pending") }

// MutualInformation is the normalised (arithmetic mean) mutual information, from 0 to 1.
func MutualInformation(a, b []int) float64 { panic("pending") }
