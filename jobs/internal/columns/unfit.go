package columns

import (
	"fmt"
	"slices"

	"github.com/fiedlerdb/fiedler/internal/table"
	"github.com/fiedlerdb/fiedler/jobs/internal/encode"
	"github.com/fiedlerdb/fiedler/spectral"
)

// unfit says why the values make a column a feature only when named. It is
// empty if they do not. A last resort is still better than no feature at all.
func unfit(c *encode.Draft, s *encode.Sample, distance spectral.Distance) (why string, lastResort bool) {
	differences := distance == "" || distance == spectral.Euclidean || distance == spectral.Manhattan || distance == spectral.Chebyshev
	switch why, lastResort := c.Objection(s, distance); {
	case why != "":
		return why, lastResort
	case c.Present == 0:
		return "no values", false
	case c.Unvaried && (differences || c.Source.Kind == table.Text):
		return "constant", true // Under the other distances a constant has an effect.
	case c.Present < 0.5:
		return fmt.Sprintf("%s NULL", encode.FormatShare(1-c.Present)), true
	case c.Source.Kind == table.Integer && countsRows(c, s):
		return "a row number", true
	}
	return "", false
}

// countsRows reports whether an integer column numbers the source's rows, with few gaps.
func countsRows(c *encode.Draft, s *encode.Sample) bool {
	if c.Present < 1 || s.Weight > float64(s.Batch.Rows) {
		return false
	}
	lo, hi := slices.Min(c.Cells.Numbers), slices.Max(c.Cells.Numbers)
	fromStart := lo == 0 || lo == 1
	if hi-lo >= 1.25*float64(s.Total) || s.Total < 5 || s.Total < 20 && !fromStart {
		return false
	}
	return len(slices.Compact(slices.Sorted(slices.Values(c.Cells.Numbers)))) == s.Batch.Rows
}
