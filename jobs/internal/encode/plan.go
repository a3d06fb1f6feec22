// Package encode turns a source's columns into the numbers that are clustered.
//
// [Select] chooses columns by their names and types. [Selection.Fit] looks at a
// sample of their values and gives a [Plan], and [Plan.Read] presents any batch
// as rows for package spectral: the same way in a fit and in a classification.
// [Stats] sums up the rows for profiles and for drift.
package encode

import (
	"errors"
	"fmt"
	"slices"

	"github.com/fiedlerdb/fiedler/internal/feature"
	"github.com/fiedlerdb/fiedler/internal/picture"
	"github.com/fiedlerdb/fiedler/internal/scale"
	"github.com/fiedlerdb/fiedler/internal/suggest"
	"github.com/fiedlerdb/fiedler/internal/table"
	"github.com/fiedlerdb/fiedler/spectral"
)

// Limits.
const (
	maxWidth      = 20_000 // Numbers in a prepared row.
	maxCategories = 10_000 // Distinct values of a category in the sample.
	maxLevels     = 256    // Of those, the commonest that are told apart.
	maxMembers    = 1024   // Members of sets that have a place of their own.
	spareMembers  = 64     // Places that all rarer members share.
	largest       = 1e100  // The size of a number: squared distances must not overflow.
	maxCell       = 4096   // Bytes in a category's value or in a text.
)

// Plan is a fitted preparation of columns. It is part of a saved model, so its
// fields keep their tags and their meaning.
type Plan struct {
	Columns  []Column          `json:"columns"`
	Distance spectral.Distance `json:"distance"`
	Classes  *Classes          `json:"classes"`
	// Donors are prepared rows. A row with missing values borrows them from the
	// donor that is nearest in those it has.
	Donors [][]float64 `json:"donors"`
	Basis  *Stats      `json:"basis"` // Of the sample that the plan was made from.
}

// Column is one feature column.
type Column struct {
	Source table.Column `json:"source"`
	Type   feature.Type `json:"type"`
	Levels []string     `json:"levels"` // Of a category or a set, commonest first.
	Length int          `json:"length"` // Of a vector. Zero for text under edit distance.
	Format int          `json:"format"` // For an image, the version of its features.

	Scale  scale.Column `json:"scale"`
	Blur   float64      `json:"blur"`   // The step of a rounded number whose values are spread over it; see blur.
	Factor float64      `json:"factor"` // Multiplies the prepared values.
	Width  int          `json:"width"`  // How many there are; zero when the column has no weight of its own.
	Weight float64      `json:"weight"`
	Note   string       `json:"note"`

	// Of a number, or of each element of a vector, in the sample.
	Mean      []float64 `json:"mean"`
	Deviation []float64 `json:"deviation"`
	Edges     []float64 `json:"edges"` // Cut a number's range into bins.

	codes map[string]int
}

// Sources lists the source columns that the plan reads, in its order.
func (p *Plan) Sources() []table.Column {
	sources := make([]table.Column, len(p.Columns))
	for i := range p.Columns {
		sources[i] = p.Columns[i].Source
	}
	return sources
}

// Width is the number of values in a prepared row; zero under edit distance.
func (p *Plan) Width() int {
	width := 0
	for i := range p.Columns {
		width += p.Columns[i].Width
	}
	if p.Classes != nil {
		width += len(p.Classes.Prior)
	}
	return width
}

// Locate finds the plan's columns among a source's, and refuses one that is
// missing or of another type.
func (p *Plan) Locate(columns []table.Column) ([]int, error) {
	names := table.Names(columns)
	places := make([]int, len(p.Columns))
	for i, want := range p.Sources() {
		places[i] = slices.Index(names, want.Name)
		if places[i] < 0 {
			return nil, p.Missing(want.Name, names)
		}
		got := columns[places[i]]
		if got.Kind != want.Kind && (!got.Kind.Numeric() || !want.Kind.Numeric()) {
			return nil, refuse("column %q is %s, but it was %s when the model was fitted: cast it back, or fit the model again",
				want.Name, got.Type, want.Type)
		}
	}
	return places, nil
}

// Missing is the refusal for rows that have these names but lack a column of the plan.
func (p *Plan) Missing(column string, names []string) error {
	needed := table.Names(p.Sources())
	others := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return slices.Contains(needed, name) })
	return refuse("the model needs column %q, which is missing%s: add it, with NULL where it is not known, or fit the model without it",
		column, suggest.Hint(column, others))
}

// Restore checks a plan that was decoded and makes it ready for use.
func (p *Plan) Restore() error {
	width := 0
	for i := range p.Columns {
		c := &p.Columns[i]
		if c.Type == feature.Image && c.Format != picture.FeatureVersion {
			return fmt.Errorf("its images are described in version %d, which needs a newer release", c.Format)
		}
		if !c.valid(p.Distance) {
			return fmt.Errorf("column %q is inconsistent", c.Source.Name)
		}
		c.indexLevels()
		width += c.Width
	}
	edit := p.Distance == spectral.Edit
	switch {
	case len(p.Columns) == 0, width > maxWidth, edit != (p.Width() == 0), edit && len(p.Columns) > 1,
		p.Distance == spectral.Haversine && p.Width() != 2, !edit && len(p.Donors) == 0,
		slices.ContainsFunc(p.Donors, func(d []float64) bool { return len(d) != p.Width() }),
		p.Classes != nil && !p.Classes.valid(p.Columns), !p.Fits(p.Basis, 1):
		return errors.New("its columns are inconsistent")
	}
	return nil
}

func (c *Column) valid(distance spectral.Distance) bool {
	if !slices.Contains(typesOf[c.Source.Kind], c.Type) || c.Width < 0 || c.Width > maxWidth || c.Length < 0 || c.Length > maxWidth ||
		(distance == spectral.Edit) != (c.Type == feature.Text && c.Length == 0) {
		return false
	}
	switch {
	case c.scalar():
		return c.Width <= 1 && len(c.Mean) == 1 && len(c.Deviation) == 1
	case c.Type == feature.Category:
		return true
	case c.Type == feature.Set:
		return c.Width == len(c.Levels)+spareMembers
	default:
		return c.Width == c.Length && len(c.Mean) == c.Length && len(c.Deviation) == c.Length && (c.Type != feature.Color || c.Length == 3)
	}
}

func (c *Column) indexLevels() {
	c.codes = make(map[string]int, len(c.Levels))
	for i, level := range c.Levels {
		c.codes[level] = i
	}
}

// Constant reports whether the column had at most one value in the sample.
func (c *Column) Constant() bool {
	switch {
	case c.scalar(), c.Type == feature.Category:
		return c.bins() < 2
	default:
		return len(c.Deviation) > 0 && slices.Max(c.Deviation) == 0
	}
}

// scalar reports whether the column is one number.
func (c *Column) scalar() bool { return c.Type == feature.Number || c.Type == feature.Date }

// bins is the number of values that bin returns.
func (c *Column) bins() int {
	if c.scalar() {
		return len(c.Edges) + 1
	}
	return len(c.Levels)
}

// bin returns the bin of a number or the level of a category, given its cell.
// It is negative when the value is missing or unknown.
func (c *Column) bin(cell float64) int {
	switch {
	case cell != cell:
		return -1
	case c.Type == feature.Category:
		return int(cell)
	}
	bin := 0
	for _, edge := range c.Edges {
		step := 0
		if cell > edge { // In this form it compiles without a branch.
			step = 1
		}
		bin += step
	}
	return bin
}
