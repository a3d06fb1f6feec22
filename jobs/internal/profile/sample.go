package profile

import (
	"cmp"
	"maps"
	"slices"

	"github.com/fiedlerdb/fiedler/internal/table"
	"github.com/fiedlerdb/fiedler/jobs/internal/encode"
	"github.com/fiedlerdb/fiedler/spectral"
)

// Sample is up to a few thousand distinct usable rows, to plot. They come in
// random order, followed by a few more of each small cluster and by the most
// remote outliers. Each list has an item per row.
type Sample struct {
	Keys   []string  `json:"keys"`   // As in fiedler.labels.row_key.
	Copies []float64 `json:"copies"` // How many rows of the source have these values.
	// Weights says how many rows of the source each stands for. The first release stored none.
	Weights    []float64   `json:"weights"`
	Cluster    []int32     `json:"cluster"` // Ids.
	Confidence []float32   `json:"confidence"`
	Outlier    []bool      `json:"outlier"`
	Embedding  [][]float32 `json:"embedding"` // Spectral coordinates; empty for a row that was not in the graph.

	Columns    []encode.Shown  `json:"columns"`    // The source's values. None for a graph.
	Features   [][]float64     `json:"features"`   // The prepared values. Nil for a graph.
	Edges      []spectral.Edge `json:"edges"`      // Among these rows; only for a graph.
	Thumbnails [][]byte        `json:"thumbnails"` // Only for images, and only some rows have one.

	// Written is the rows as the source has them, in the plan's columns. Only the job that makes the model has it.
	Written *table.Batch `json:"-"`
	Width   int          `json:"-"` // Of Features: that of the plan, so zero under edit distance.
}

// Dims is, with Row, what presents Features as [spectral.Rows].
func (s *Sample) Dims() (rows, columns int) { return len(s.Features), s.Width }

// Row returns the prepared values of row i.
func (s *Sample) Row(i int, _ []float64) []float64 { return s.Features[i] }

// Valid reports whether a decoded sample is safe to use.
func (s *Sample) Valid(graph bool) bool {
	n := len(s.Keys)
	return len(s.Copies) == n && len(s.Weighted()) == n && !slices.ContainsFunc(s.Weighted(), func(w float64) bool { return !(w > 0) }) &&
		len(s.Cluster) == n && len(s.Confidence) == n && len(s.Outlier) == n && len(s.Embedding) == n &&
		(len(s.Features) == n || graph && len(s.Features) == 0) &&
		(len(s.Thumbnails) == n || len(s.Thumbnails) == 0) &&
		!slices.ContainsFunc(s.Features, func(row []float64) bool { return s.Width > 0 && len(row) != s.Width }) &&
		!slices.ContainsFunc(s.Columns, func(c encode.Shown) bool { return len(c.Numbers) != n && (c.Numbers != nil || len(c.Texts) != n) }) &&
		!slices.ContainsFunc(s.Edges, func(e spectral.Edge) bool { return min(e.From, e.To) < 0 || max(e.From, e.To) >= n })
}

// Weighted returns Weights or, failing those, Copies.
func (s *Sample) Weighted() []float64 {
	if s.Weights == nil {
		return s.Copies
	}
	return s.Weights
}

// members lists the rows of each cluster.
func (s *Sample) members() map[int32][]int {
	members := map[int32][]int{}
	for i, id := range s.Cluster {
		members[id] = append(members[id], i)
	}
	return members
}

// Column finds one of Columns by its name, or returns nil.
func (s *Sample) Column(name string) *encode.Shown {
	if i := slices.IndexFunc(s.Columns, func(c encode.Shown) bool { return c.Name == name }); i >= 0 {
		return &s.Columns[i]
	}
	return nil
}

// Levels gives each text's share of the rows that have one, among those that keep accepts.
func (s *Sample) Levels(c *encode.Shown, keep func(row int) bool) map[string]float64 {
	shares, total := map[string]float64{}, 0.0
	for row, weight := range s.Weighted() {
		if text := c.Texts[row]; text != "" && keep(row) {
			shares[text] += weight
			total += weight
		}
	}
	for text := range shares {
		shares[text] /= total
	}
	return shares
}

func commonestFirst(shares map[string]float64) []string {
	return slices.SortedFunc(maps.Keys(shares), func(a, b string) int { return cmp.Or(cmp.Compare(shares[b], shares[a]), cmp.Compare(a, b)) })
}

// element is a number or a category of a sample, with the place in the plan that it comes from.
type element struct {
	*encode.Shown
	column *encode.Column
	j, m   int // The column's place in the plan, and its own in a short array.
}

func (e element) format(x float64) string { return e.column.Format(x, e.m) }

// elements lists the sample's numbers and categories that count towards the clusters, the heaviest first.
func (s *Sample) elements(plan *encode.Plan) (found []element) {
	if plan == nil {
		return nil
	}
	for j := range plan.Columns {
		switch c := &plan.Columns[j]; {
		case c.Weight == 0:
		case c.Form() == encode.Quantity, c.Form() == encode.Category:
			found = append(found, element{s.Column(c.Source.Name), c, j, 0})
		case c.Length <= encode.ShortArray:
			for m := range c.Length {
				found = append(found, element{s.Column(c.ElementName(m)), c, j, m})
			}
		}
	}
	found = slices.DeleteFunc(found, func(e element) bool { return e.Shown == nil })
	slices.SortStableFunc(found, func(a, b element) int { return cmp.Compare(b.column.Weight, a.column.Weight) })
	return found
}
