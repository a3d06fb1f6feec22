package spec

import "cmp"

// Thresholds say how large a change the guard lets through. Zero means the
// default, and a share of 1 turns its check off.
type Thresholds struct {
	LostRows     float64 `json:"lost_rows,omitempty"`     // The share of the rows, or of the usable ones, that may go.
	Nulls        float64 `json:"nulls,omitempty"`         // The share of a column's values that may turn NULL.
	Filled       float64 `json:"filled,omitempty"`        // The share that may turn into 0, or into one new value.
	Rescaled     float64 `json:"rescaled,omitempty"`      // The factor by which a number may grow or shrink.
	Swapped      float64 `json:"swapped,omitempty"`       // The share of rows in which two columns may look swapped.
	LostClusters float64 `json:"lost_clusters,omitempty"` // The share of the clusters that may go.
}

// WithDefaults fills in what is not set. The defaults let one of four equal
// groups leave or be replaced, and hold back what happens to a third of the rows.
func (t Thresholds) WithDefaults() Thresholds {
	return Thresholds{
		LostRows: cmp.Or(t.LostRows, 0.28), Nulls: cmp.Or(t.Nulls, 0.2), Filled: cmp.Or(t.Filled, 0.25),
		Rescaled: cmp.Or(t.Rescaled, 5), Swapped: cmp.Or(t.Swapped, 0.25), LostClusters: cmp.Or(t.LostClusters, 0.5),
	}
}
