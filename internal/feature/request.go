package feature

import (
	"maps"
	"slices"

	"github.com/fiedlerdb/fiedler/jobs/spec"
	"github.com/fiedlerdb/fiedler/spectral"
)

// Request is what a job's options say about columns.
type Request struct {
	Columns  []string // Empty means those that are safe to use.
	Exclude  []string
	Types    map[string]string
	Weights  map[string]float64
	Distance spectral.Distance
	Scale    spectral.Scale // As resolved by [spectral.Options.Scaling].
	K, MaxK  int
}

// Described lists the columns that are given a type or a weight.
func (r Request) Described() []string {
	return slices.Concat(slices.Sorted(maps.Keys(r.Types)), slices.Sorted(maps.Keys(r.Weights)))
}

// geometric reports whether a distance sees rows as points, whose axes can be stretched.
func geometric(d spectral.Distance) bool {
	return d != spectral.Hamming && d != spectral.Jaccard && d != spectral.Haversine && d != spectral.Edit
}

func refuse(format string, args ...any) error {
	return spec.Refuse(format, args...)
}
