package spectral

import "gonum.org/v1/gonum/floats"

// Sample is what [FitSample] fits.
type Sample struct {
	Rows   Rows      // Equal rows are merged and unusable ones ignored.
	Copies []float64 // How often each row occurs; nil means once.
	Total  int64     // Rows in the whole source; zero means that the sample is all of it.
	Strays *Strays   // Rows that a first model of this sample did not fit; may be nil.

	// Table is for rows that were prepared from columns in different units; it may be nil.
	Table *Table
	// Previous is the same rows as Options.Previous reads them; nil means Rows.
	Previous Rows
	// Axes is for rows whose clusters the caller has found; it may be nil.
	Axes *Axes
}

// Table says what a fit cannot see in rows that its caller has prepared.
type Table struct {
	// Even is the same rows, prepared so that every column counts. Segments are drawn in these.
	Even Rows
	// Discrete is how many columns have values that come in steps, as categories,
	// flags and small counts do. A gap between rows may be only such a step. It is
	// 0 if Sample.Rows weighs too few of them to shape the graph.
	Discrete int
	Measured []int // The places in Even's rows of the columns that do not come in steps.
	// Tails has, for each column whose tail Even compresses, every row's own value or NaN.
	Tails [][]float64
}

// Preparation names one of the lists of rows in a [Sample].
type Preparation int

// The preparations.
const (
	AsGiven    Preparation = iota // Sample.Rows.
	AsEven                        // Sample.Table.Even.
	AsPrevious                    // Sample.Previous.
)

func (s Sample) validate(o Options) error {
	n, columns := s.Rows.Dims()
	switch {
	case n == 0:
		return inputErrorf("there are no rows to cluster")
	case columns == 0 && o.Distance != Edit:
		return inputErrorf("the rows have no columns: give at least one, or use distance edit for text")
	case columns != 2 && o.Distance == Haversine:
		return inputErrorf("distance haversine needs 2 columns, latitude then longitude, but there are %d", columns)
	case columns < 2 && (o.Distance == Cosine || o.Distance == Correlation):
		return inputErrorf("distance %s compares rows across columns, but there is only one: use another distance", o.Distance)
	case s.Axes != nil && (o.Distance != Cosine || s.Axes.K < 1 || s.Axes.K > columns):
		return inputErrorf("a sample's axes need distance cosine, and a column each")
	case s.Copies != nil && (len(s.Copies) != n || !(floats.Min(s.Copies) >= 1)):
		return inputErrorf("a sample needs a count of 1 or more for each of its %d rows", n)
	}
	return nil
}
