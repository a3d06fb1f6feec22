package encode

import (
	"fmt"
	"slices"
	"strings"

	"github.com/fiedlerdb/fiedler/internal/feature"
	"github.com/fiedlerdb/fiedler/internal/table"
	"github.com/fiedlerdb/fiedler/spectral"
)

// maxNameLength is the average length above which text is prose, not a category.
const maxNameLength = 60

var notCategory = map[feature.Type]string{
	feature.Number: "numbers or codes held as text: give it the type number or category",
	feature.Date:   "dates held as text: give it the type date",
	feature.Text:   "free text, or too many different values",
}

// unfit says why the values make a column a feature only when named. It is
// empty if they do not. A last resort is still better than no feature at all.
func (c *candidate) unfit(s *Sample, distance spectral.Distance) (why string, lastResort bool) {
	differences := distance == "" || distance == spectral.Euclidean || distance == spectral.Manhattan || distance == spectral.Chebyshev
	switch {
	case c.Type == feature.Image && c.present < 0.5:
		return "mostly not images", c.present > 0
	case c.present == 0:
		return "no values", false
	case c.Type == feature.Set && distance != spectral.Jaccard:
		return "a set: name it, or use distance jaccard", true
	case c.constant && (differences || c.Source.Kind == table.Text):
		return "constant", true // Under the other distances a constant has an effect.
	case c.looksLike(s) != c.Type:
		return notCategory[c.looksLike(s)], false
	case c.present < 0.5:
		return fmt.Sprintf("%s NULL", formatShare(1-c.present)), true
	case c.Source.Kind == table.Integer && c.countsRows(s):
		return "a row number", true
	}
	return "", false
}

// looksLike is the column's type, unless it is text that makes a poor category.
func (c *candidate) looksLike(s *Sample) feature.Type {
	if c.Type != feature.Category || c.Source.Kind != table.Text || c.Source.Enum {
		return c.Type
	}
	var rows, length, numbers, dates float64
	for _, level := range c.Levels {
		n := c.counts[level]
		rows, length = rows+n, length+n*float64(len(level))
		if _, ok := parseNumber(strings.TrimSpace(level)); ok {
			numbers += n
		} else if _, ok := parseTime(level); ok {
			dates += n
		}
	}
	given := c.present * s.weight
	if float64(len(c.counts)) <= max(2, given/2) && rows >= 0.9*given && length <= maxNameLength*rows && !feature.Mentions(c.Source.Name, feature.ProseWords) {
		if numbers <= 0.9*rows && dates <= 0.9*rows || len(c.counts) <= 2*maxSteps {
			return feature.Category
		}
	}
	switch {
	case numbers > 0.9*rows:
		return feature.Number
	case dates > 0.9*rows:
		return feature.Date
	}
	return feature.Text
}

// countsRows reports whether an integer column numbers the source's rows, with few gaps.
func (c *candidate) countsRows(s *Sample) bool {
	if c.present < 1 || s.weight > float64(s.Batch.Rows) {
		return false
	}
	lo, hi := slices.Min(c.cells.numbers), slices.Max(c.cells.numbers)
	fromStart := lo == 0 || lo == 1
	if hi-lo >= 1.25*float64(s.Total) || s.Total < 5 || s.Total < 20 && !fromStart {
		return false
	}
	return len(slices.Compact(slices.Sorted(slices.Values(c.cells.numbers)))) == s.Batch.Rows
}
