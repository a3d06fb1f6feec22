// Package encode gives a source's values their meaning, and turns them into the
// numbers that are clustered. Each type has one encoder, in a file of its own.
//
// [Survey] fits a column to a sample, [NewPlan] puts columns together, and
// [Plan.Read] presents any batch as rows for package spectral: the same way in a
// fit and in a classification, whether the rows come from a table or a program.
package encode

import (
	"errors"
	"slices"
	"sync"

	"github.com/dustin/go-humanize"

	"github.com/fiedlerdb/fiedler/internal/scale"
	"github.com/fiedlerdb/fiedler/internal/table"
	"github.com/fiedlerdb/fiedler/jobs/spec"
	"github.com/fiedlerdb/fiedler/spectral"
)

// Limits.
const (
	MaxWidth      = 20_000 // Numbers in a prepared row.
	maxCategories = 10_000 // Distinct values of a category in the sample.
	largest       = 1e100  // The size of a number: squared distances must not overflow.
	maxCell       = 4096   // Bytes in a category's value or in a text.
)

// Plan is a fitted preparation of columns. It is part of a saved model, so its
// fields keep their tags and their meaning.
type Plan struct {
	Columns  []Column          `json:"columns"`
	Distance spectral.Distance `json:"distance"`
	Classes  *Classes          `json:"classes"`
	Even     bool              `json:"even,omitempty"` // It was made for segments, and would slice a graph.
	// Donors are prepared rows. A row with missing values borrows them from the
	// donor that is nearest in those it has.
	Donors [][]float64 `json:"donors"`
	// Blends says that an amount is borrowed from between two donors like that one. The first release did not.
	Blends bool   `json:"blends,omitempty"`
	Basis  *Stats `json:"basis"` // Of the sample that the plan was made from.

	kin func() [][]int // Calls findKin once, if a row ever lacks a value.
}

// Weigher sets the scales, factors and weights of columns, which start at 1, and
// may lower their widths. It returns the classes that some of them define, if any.
type Weigher func(columns []*Draft) (*Classes, error)

// NewPlan prepares columns of a sample. It leaves the drafts as they are.
func NewPlan(drafts []*Draft, distance spectral.Distance, sample *Sample, weigh Weigher) (*Plan, error) {
	columns, batch, width := make([]*Draft, len(drafts)), &table.Batch{Rows: sample.Batch.Rows}, 0
	for j, d := range drafts {
		if d.Form() == Category && len(d.Counts) > maxCategories {
			return nil, spec.Refuse("column %q has more than %s different values, the limit for a category", d.Source.Name, humanize.Comma(maxCategories)).
				Advise("exclude it, or group its values")
		}
		c := *d
		c.Scale, c.Factor, c.Weight, c.Width = scale.Column{Spread: 1}, 1, 1, c.kind.width(&c.Column, distance)
		if width += c.Width; width > MaxWidth {
			return nil, spec.Refuse("with column %q a row has more than %s numbers, which is the limit", c.Source.Name, humanize.Comma(MaxWidth)).
				Advise("use fewer columns or shorter arrays")
		}
		columns[j], batch.Columns = &c, append(batch.Columns, *c.Values)
	}
	classes, err := weigh(columns)
	if err != nil {
		return nil, err
	}
	plan := &Plan{Distance: distance, Classes: classes}
	for _, c := range columns {
		plan.Columns = append(plan.Columns, c.Column)
	}
	rows := plan.Read(batch)
	if sample.share(func(i int) bool { return rows.Reason(i) == "" }) == 0 {
		return nil, spec.Refuse("no row can be used (in one of them, %s)", rows.Reason(0)).Advise("mend the values, or exclude the column")
	}
	plan.Donors, plan.Blends, plan.kin = rows.donors(), blending.On(), sync.OnceValue(plan.findKin)
	plan.Basis = rows.SampleStats(sample)
	return plan, nil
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

// Restore checks a plan that was decoded and makes it ready for use.
func (p *Plan) Restore() error {
	p.kin = sync.OnceValue(p.findKin)
	width := 0
	for i := range p.Columns {
		c := &p.Columns[i]
		c.kind = types[c.Type]
		if c.kind == nil || !slices.Contains(c.kind.Kinds, c.Source.Kind) || min(c.Width, c.Length) < 0 || max(c.Width, c.Length) > MaxWidth ||
			(p.Distance == spectral.Edit) != (c.kind.Distance == spectral.Edit && c.Length == 0) {
			return consistent(c, false)
		}
		if err := c.kind.restore(c); err != nil {
			return err
		}
		width += c.Width
	}
	for i := range p.Columns {
		if c := &p.Columns[i]; c.Latitude != "" && p.latitude(c) < 0 || c.Period != 0 && c.Form() != Quantity {
			return consistent(c, false)
		}
	}
	edit := p.Distance == spectral.Edit
	switch {
	case len(p.Columns) == 0, width > MaxWidth, edit != (p.Width() == 0), edit && len(p.Columns) > 1,
		p.Distance == spectral.Haversine && p.Width() != 2, !edit && len(p.Donors) == 0,
		slices.ContainsFunc(p.Donors, func(d []float64) bool { return len(d) != p.Width() }),
		p.Classes != nil && !p.Classes.valid(p.Columns), !p.Fits(p.Basis, 1):
		return errors.New("its columns are inconsistent")
	}
	return nil
}
