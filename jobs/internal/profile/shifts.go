package profile

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/fiedlerdb/fiedler/jobs/internal/encode"
)

// Shift says how far a column's values have moved from those that were fitted.
type Shift struct {
	Column string  `json:"column"`
	Change float64 `json:"change"` // From 0 to 1: the share of rows that would have to change to undo it.
	Chance float64 `json:"chance"` // How large a change two samples of these sizes can show by luck.
	Text   string  `json:"text"`   // "income 61,200 against 48,900".

	weighs bool // The column counts towards the clusters.
	nulls  bool // More of it is NULL.
}

// Shifts compares each column of now with before, the largest change first.
func Shifts(p *encode.Plan, before, now *encode.Stats) []Shift {
	var shifts []Shift
	for j := range p.Columns {
		c := &p.Columns[j]
		if in := &now.Columns[j]; in.Nulls+floats.Sum(in.Counts) == 0 {
			continue // The rows lack the column.
		}
		shift := columnShift(c, &before.Columns[j], &now.Columns[j])
		was, is := before.NullShare(j), now.NullShare(j)
		nulls := Shift{nulls: is > was, Text: fmt.Sprintf("%s NULL in %s of rows against %s", c.Source.Name, encode.FormatShare(is), encode.FormatShare(was))}
		nulls.Change, nulls.Chance = variation([]float64{was, 1 - was}, []float64{is, 1 - is}, before.Rows, now.Rows)
		if nulls.Change > 0 && !(shift.Change-shift.Chance > nulls.Change-nulls.Chance) {
			shift = nulls
		}
		if shift.Column, shift.weighs = c.Source.Name, c.Weight > 0; shift.Change > 0 {
			shifts = append(shifts, shift)
		}
	}
	slices.SortStableFunc(shifts, func(a, b Shift) int { return cmp.Compare(b.Change, a.Change) })
	return shifts
}

func columnShift(c *encode.Column, before, now *encode.ColumnStats) (s Shift) {
	if c.Topics != nil {
		return wordsShift(c, before, now)
	}
	was, m := before.Overall(c)
	is, n := now.Overall(c)
	if m == 0 || n == 0 || len(is) == 0 {
		return s
	}
	name := c.Source.Name
	switch {
	case c.Form() == encode.Quantity:
		shares := func(bins []float64, rows float64) []float64 { return floats.ScaleTo(slices.Clone(bins), 1/rows, bins) }
		s.Change, s.Chance = variation(shares(before.Bins, m), shares(now.Bins, n), m, n)
		s.Text = fmt.Sprintf("%s %s against %s", name, c.Format(is[0], 0), c.Format(was[0], 0))
	case c.Form() == encode.Category || c.Form() == encode.Members:
		levels := c.Levels
		if c.Form() == encode.Category {
			was, is = append(was, max(0, 1-floats.Sum(was))), append(is, max(0, 1-floats.Sum(is)))
			levels = append(slices.Clone(levels), newValues)
		}
		gains := floats.SubTo(make([]float64, len(is)), is, was)
		top := floats.MaxIdx(gains)
		s.Text = levelShift(c, levels[top], was[top], is[top])
		floats.Scale(1/max(1, floats.Sum(was)), was)
		floats.Scale(1/max(1, floats.Sum(is)), is)
		s.Change, s.Chance = variation(was, is, m, n)
	default:
		// Two normal distributions whose means are d deviations apart differ in
		// this share of their rows.
		apart := func(d float64) float64 { return math.Erf(d / (2 * math.Sqrt2)) }
		d := floats.Distance(was, is, 2) / floats.Norm(c.Deviation, 2)
		if math.IsNaN(d) {
			return s
		}
		s.Change, s.Chance = apart(d), apart(3*math.Sqrt(1/m+1/n))
		s.Text = fmt.Sprintf("the mean of %s moved by %.2f standard deviations", name, d)
	}
	return s
}

// newValues stands for the values of a category that are not among its levels.
const newValues = "with new values"

func levelShift(c *encode.Column, level string, was, is float64) string {
	return fmt.Sprintf("%s %.60s in %s of rows against %s", c.Source.Name, level, encode.FormatShare(is), encode.FormatShare(was))
}

// variation returns the total variation distance between two lists of shares,
// taken from m and n rows, and a bound that it seldom passes when both come
// from the distribution of the first.
func variation(before, now []float64, m, n float64) (change, chance float64) {
	noise := math.Sqrt(1/max(1, m) + 1/max(1, n))
	for _, share := range before {
		chance += math.Sqrt(max(0, share*(1-share))/(2*math.Pi)) * noise // The mean of |difference| / 2.
	}
	return floats.Distance(before, now, 1) / 2, min(1, chance+1.5*noise)
}

// Suits reports whether a sample is so like that of its rows' plan that preparing it
// anew could only make near-equal choices flip.
func Suits(rows *encode.Rows, sample *encode.Sample) bool {
	const tolerance = 0.05
	p, now := rows.Plan, rows.SampleStats(sample)
	if ratio := now.Rows / p.Basis.Rows; ratio > 2 || ratio < 0.5 {
		return false
	}
	for j := range p.Columns {
		if math.Abs(now.NullShare(j)-p.Basis.NullShare(j)) > tolerance ||
			p.Columns[j].Form() == encode.Category && now.UnknownShare(j) > p.Basis.UnknownShare(j) {
			return false
		}
	}
	shifts := Shifts(p, p.Basis, now)
	return len(shifts) == 0 || shifts[0].Change < tolerance
}
