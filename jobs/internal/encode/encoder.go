package encode

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"

	"github.com/dustin/go-humanize"

	"github.com/fiedlerdb/fiedler/internal/feature"
	"github.com/fiedlerdb/fiedler/internal/table"
	"github.com/fiedlerdb/fiedler/spectral"
)

// Form is what the values of a type are to whoever sums, weighs or draws them.
type Form int

// The forms, and what [Cells] holds for each.
const (
	Quantity Form = iota // Numbers has the values.
	Category             // Numbers has each value's place among the levels, or Unknown.
	Members              // Vectors has the places of each row's members among the levels.
	Vector               // Vectors has the values, all of one length.
	Opaque               // Vectors has elements that mean nothing one by one.
)

// Traits is what the rest of a job must know about a type.
type Traits struct {
	Form     Form
	Kinds    []table.Kind      // Of the source columns that can be read as it.
	Distance spectral.Distance // What suits a lone column of it; empty for the default.
	Alone    bool              // A source's only column of it is the only feature, unless others are named.
	Dated    bool              // It may only say when a row was recorded.
	Slow     bool              // Classifying a row takes far longer than its width suggests.
}

// encoder is all that is particular to one type. Each has a file, in which it
// registers itself, and embeds [plain] or another encoder for what it shares.
type encoder interface {
	// claims reports whether a column whose type was not asked for is of this
	// one. No two types claim the same column.
	claims(d *Draft, s *Sample, distance spectral.Distance) bool
	// fit learns from the sample what read needs, such as the levels or the length.
	fit(d *Draft, s *Sample, distance spectral.Distance)
	// objection says why a surveyed column is a feature only when named, if it is.
	objection(d *Draft, s *Sample, distance spectral.Distance) (why string, lastResort bool)
	// restore checks a column that was decoded, and makes it ready for use.
	restore(c *Column) error

	// read gives the meaning of a batch's values, whichever interface they came by.
	read(c *Column, v *table.Values, rows int, reject rejecter) Cells
	// width is how many numbers encode writes, unless weighing lowers it.
	width(c *Column, distance spectral.Distance) int
	// encode writes row i of the plan's column j, with NaN for what is missing.
	encode(r *Rows, i, j int, dst []float64)

	// format spells a value or a mean of element m, in the source's units.
	format(c *Column, x float64, m int) string
	// name spells a vector as a whole, or is empty if its elements say more.
	name(vector []float64) string
}

type registered struct {
	Traits
	encoder
}

var types = map[feature.Type]*registered{}

func register(t feature.Type, e encoder, traits Traits) { types[t] = &registered{traits, e} }

// TypesOf lists the types that a kind of column can be read as.
func TypesOf(kind table.Kind) []feature.Type {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(types)), func(t feature.Type) bool { return !slices.Contains(types[t].Kinds, kind) })
}

// TraitsOf returns the traits of a type. They are zero for the empty one.
func TraitsOf(t feature.Type) Traits {
	if r := types[t]; r != nil {
		return r.Traits
	}
	return Traits{}
}

// plain is the part of an encoder for which most types have nothing to add.
type plain struct{}

func (plain) claims(*Draft, *Sample, spectral.Distance) bool              { return false }
func (plain) fit(*Draft, *Sample, spectral.Distance)                      {}
func (plain) objection(*Draft, *Sample, spectral.Distance) (string, bool) { return "", false }
func (plain) name([]float64) string                                       { return "" }

// format keeps the digits that the element's spread makes worth reading.
func (plain) format(c *Column, x float64, m int) string {
	spread := c.Deviation[m]
	if size := math.Abs(x); !(spread > 1e-6 && size < 1e15) {
		return strconv.FormatFloat(x, 'g', 4, 64)
	}
	decimals := max(0, 1-int(math.Floor(math.Log10(spread))))
	unit := math.Pow10(decimals)
	x = math.Round(x*unit)/unit + 0                           // Adding 0 drops the sign of -0.
	if c.Mean[m] > 1800 && c.Mean[m] < 2100 && spread < 100 { // Years take no separator.
		return strconv.FormatFloat(x, 'f', -1, 64)
	}
	return humanize.Commaf(x)
}

// consistent is the result of restore for a column that passes or fails its type's check.
func consistent(c *Column, ok bool) error {
	if ok {
		return nil
	}
	return fmt.Errorf("column %q is inconsistent", c.Source.Name)
}
