package spec

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/fiedlerdb/fiedler/internal/suggest"
	"github.com/fiedlerdb/fiedler/spectral"
)

// Each of these has an encoder.
var columnTypes = []string{"number", "category", "date", "color", "array", "embedding", "words", "text", "set", "image"}

var typeSynonyms = map[string]string{
	"numeric": "number", "categorical": "category", "boolean": "category", "timestamp": "date", "colour": "color", "vector": "array",
}

// ColumnTypes lists what the option types may call a column.
func ColumnTypes() []string { return slices.Clone(columnTypes) }

// TypeNamed returns the column type that a word in the option types stands for.
func TypeNamed(word string) (name string, ok bool) {
	name = cmp.Or(typeSynonyms[word], word)
	return name, slices.Contains(columnTypes, name)
}

const maxWeight = 1e6

// validateColumns checks the options columns, exclude, types and weights against one another.
func (o ClusterOptions) validateColumns() error {
	typed, weighed := slices.Sorted(maps.Keys(o.Types)), slices.Sorted(maps.Keys(o.Weights))
	for _, name := range typed {
		if _, ok := TypeNamed(o.Types[name]); !ok {
			words := slices.Concat(columnTypes, slices.Collect(maps.Keys(typeSynonyms)))
			slices.Sort(words)
			return Refuse("type %q of column %q is unknown%s", o.Types[name], name, suggest.Hint(o.Types[name], words)).
				Advise("use one of %s", strings.Join(columnTypes, ", "))
		}
	}
	for _, name := range weighed {
		if w := o.Weights[name]; math.IsNaN(w) || w < 0 || w > maxWeight {
			return Refuse("the weight of column %q is %v", name, w).Advise("give a number from 0 to %.0f, where 1 is an ordinary column", maxWeight)
		}
	}
	if len(weighed) > 0 && slices.Contains([]spectral.Distance{spectral.Hamming, spectral.Jaccard, spectral.Haversine, spectral.Edit}, o.Distance) {
		return Refuse("distance %s reads the values as they are, so weights have no effect", o.Distance).Advise("remove them")
	}
	for _, name := range o.Exclude {
		if slices.Contains(o.Columns, name) {
			return Refuse("column %q is in both columns and exclude", name).Advise("remove it from one")
		}
	}
	for _, name := range slices.Concat(typed, weighed) {
		if slices.Contains(o.Exclude, name) || len(o.Columns) > 0 && !slices.Contains(o.Columns, name) {
			return Refuse("column %q has a type or a weight but is left out by columns or exclude", name).Advise("use it, or remove its type and weight")
		}
	}
	return nil
}
