package encode

import (
	"math"
	"slices"

	"github.com/fiedlerdb/fiedler/internal/feature"
	"github.com/fiedlerdb/fiedler/internal/scale"
	"github.com/fiedlerdb/fiedler/internal/table"
	"github.com/fiedlerdb/fiedler/jobs/internal/topics"
)

// Column is one feature column.
type Column struct {
	Source  table.Column `json:"source"`
	Type    feature.Type `json:"type"`
	Levels  []string     `json:"levels"` // Of a category or a set, commonest first.
	Length  int          `json:"length"` // Of a vector. Zero for text under edit distance.
	Version int          `json:"format"` // For an image, the version of its features.

	// Period is how far a quantity goes before it wraps around, as a time of day does. Zero if it does not.
	Period float64 `json:"period,omitempty"`
	Signed bool    `json:"signed,omitempty"` // Its values run from -Period/2, not from 0.
	// Latitude names the column with which a longitude is encoded as a point on a sphere.
	Latitude string `json:"latitude,omitempty"`
	// Listed says that a set is written with separators, so that "hip hop" alone is one member.
	Listed bool `json:"listed,omitempty"`
	// Codes are the numbers that stand for a missing value.
	Codes []float64 `json:"codes,omitempty"`

	Scale  scale.Column `json:"scale"`
	Blur   float64      `json:"blur"`   // The step of a rounded number whose values are spread over it.
	Factor float64      `json:"factor"` // Multiplies the prepared values.
	Width  int          `json:"width"`  // How many there are; zero when the column has no weight of its own.
	Weight float64      `json:"weight"`
	Note   string       `json:"note"`

	// Of a number, or of each element of a vector, in the sample.
	Mean      []float64 `json:"mean"`
	Deviation []float64 `json:"deviation"`
	Edges     []float64 `json:"edges"` // Cut a number's range into bins.

	Topics *topics.Model `json:"topics,omitempty"` // Of words, unless they are read with another column.
	With   string        `json:"with,omitempty"`   // That column.

	sampled       *Cells // Of words, in the sample of a fit.
	kind          *registered
	codes, folded map[string]int // Places among the levels, by spelling and by folded form.
}

// Traits returns those of the column's type.
func (c *Column) Traits() *Traits { return &c.kind.Traits }

// Form returns that of the column's type.
func (c *Column) Form() Form { return c.kind.Form }

// Constant reports whether the column had at most one value in the sample.
func (c *Column) Constant() bool {
	if c.Form() == Quantity || c.Form() == Category {
		return c.Bins() < 2
	}
	return len(c.Deviation) > 0 && slices.Max(c.Deviation) == 0
}

// Bins is the number of values that Bin returns.
func (c *Column) Bins() int {
	if c.Form() == Quantity {
		return len(c.Edges) + 1
	}
	return len(c.Levels)
}

// Bin returns the bin of a quantity or the level of a category, given its cell.
// It is negative when the value is missing or unknown.
func (c *Column) Bin(cell float64) int {
	if c.Form() == Category && cell == cell {
		return int(cell)
	}
	return BinOf(cell, c.Edges)
}

// BinOf counts the edges that are below x. It is -1 for NaN.
func BinOf(x float64, edges []float64) int {
	if x != x {
		return -1
	}
	bin := 0
	for _, edge := range edges {
		step := 0
		if x > edge { // In this form it compiles without a branch.
			step = 1
		}
		bin += step
	}
	return bin
}

// Unknown is the cell of a category's value that is not among its levels.
const Unknown = -1

// Cells is one column of a batch, read as its type; see [Form]. It shares the
// batch's memory wherever the values need no change.
type Cells struct {
	Source  *table.Values
	Numbers []float64 // NaN is a value that is missing or cannot be used.
	Vectors *table.Vectors
	absent  []bool // The vector is missing or cannot be used. Nil when none is.

	latitudes []float64 // For a longitude, those of its column Latitude.
}

// Has reports whether row i has a value that says anything.
func (c *Cells) Has(i int) bool {
	if c.Vectors != nil {
		return c.absent == nil || !c.absent[i]
	}
	return !math.IsNaN(c.Numbers[i])
}

// drop marks the vector in row i, of so many, as one that cannot be used.
func (c *Cells) drop(i, rows int) {
	if c.absent == nil {
		c.absent = make([]bool, rows)
	}
	c.absent[i] = true
}

// element returns the number in row i, or element m of its vector. It is NaN if there is none.
func (c *Cells) element(i, m int) float64 {
	if c.Vectors == nil {
		return c.Numbers[i]
	}
	switch lo, _ := c.Vectors.Span(i); {
	case !c.Has(i):
		return math.NaN()
	case len(c.Vectors.Wide) > 0:
		return c.Vectors.Wide[lo+m]
	default:
		return float64(c.Vectors.Narrow[lo+m])
	}
}

// rejecter is told that a row cannot be used, and what is wrong with its cell.
type rejecter func(row int, problem string)
