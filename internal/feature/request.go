package feature

import (
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/fiedlerdb/fiedler/internal/suggest"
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

const maxWeight = 1e6

// Validate refuses what is wrong with a request whatever the source is.
func (r Request) Validate() error {
	for _, name := range slices.Sorted(maps.Keys(r.Types)) {
		typed := r.Types[name]
		if _, ok := typeNames[typed]; !ok {
			return refuse("type %q of column %q is unknown%s: use one of number, category, date, color, array, embedding, text, set, image",
				typed, name, suggest.Hint(typed, slices.Sorted(maps.Keys(typeNames))))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(r.Weights)) {
		if w := r.Weights[name]; math.IsNaN(w) || w < 0 || w > maxWeight {
			return refuse("the weight of column %q is %v: give a number from 0 to %.0f, where 1 is an ordinary column", name, w, maxWeight)
		}
	}
	if len(r.Weights) > 0 && !geometric(r.Distance) {
		return refuse("distance %s reads the values as they are, so weights have no effect: remove them", r.Distance)
	}
	for _, name := range r.Exclude {
		if slices.Contains(r.Columns, name) {
			return refuse("column %q is in both columns and exclude: remove it from one", name)
		}
	}
	for _, name := range r.Described() {
		if slices.Contains(r.Exclude, name) || len(r.Columns) > 0 && !slices.Contains(r.Columns, name) {
			return refuse("column %q has a type or a weight but is left out by columns or exclude: use it, or remove its type and weight", name)
		}
	}
	return nil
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
	return &spectral.InputError{Message: fmt.Sprintf(format, args...)}
}
