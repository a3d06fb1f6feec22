package saved

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/fiedlerdb/fiedler/spectral"
)

// A sample has hardly changed if no cluster has gained or lost more than smallChange
// of its rows, give or take chance: two standard deviations, and oddRows.
const (
	smallChange = 0.02
	oddRows     = 5
)

// Origin is the sample that a model's clusters were fitted on. Versions that keep
// the fit keep its origin too, so small changes add up until they call for a new one.
type Origin struct {
	Copies  map[uint32]float32 `json:"copies"`  // Of each distinct row, by the low half of its hash.
	Sizes   []float64          `json:"sizes"`   // Of the unusable rows, the clusters and the outliers.
	Notices []string           `json:"notices"` // Of the fit, without those of its job.
}

// NewOrigin records the distinct rows of a sample, and what a fit made of them.
func NewOrigin(hashes []uint64, copies []float64, fit *spectral.Result) *Origin {
	o := &Origin{Copies: make(map[uint32]float32, len(hashes)), Sizes: make([]float64, fit.K+2), Notices: fit.Notices}
	for i, hash := range hashes {
		o.Copies[uint32(hash)] = float32(copies[i])
		o.Sizes[o.group(fit.Assignments, i)] += copies[i]
	}
	return o
}

func (o *Origin) group(a spectral.Assignments, row int) int {
	if a.Outlier[row] {
		return len(o.Sizes) - 1
	}
	return a.Labels[row]
}

// Resembles reports whether a sample has hardly changed from the origin. It calls
// classify for the sample's assignments only if it has hardly changed as a whole.
func (o *Origin) Resembles(hashes []uint64, copies []float64, classify func() (spectral.Assignments, error)) (bool, error) {
	small := func(before, kept, now float64) bool {
		usual := smallChange * before
		return max(before, now)-kept <= usual+2*math.Sqrt(usual)+oddRows
	}
	known := make([]float64, len(hashes))
	for i, hash := range hashes {
		known[i] = min(copies[i], float64(o.Copies[uint32(hash)]))
	}
	if !small(floats.Sum(o.Sizes), floats.Sum(known), floats.Sum(copies)) {
		return false, nil
	}
	a, err := classify()
	if err != nil {
		return false, err
	}
	kept, now := make([]float64, len(o.Sizes)), make([]float64, len(o.Sizes))
	for i := range hashes {
		kept[o.group(a, i)] += known[i]
		now[o.group(a, i)] += copies[i]
	}
	for g, before := range o.Sizes {
		if !small(before, kept[g], now[g]) {
			return false, nil
		}
	}
	return true, nil
}
