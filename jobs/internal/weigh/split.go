package weigh

import (
	"slices"

	"github.com/fiedlerdb/fiedler/jobs/internal/encode"
	"github.com/fiedlerdb/fiedler/spectral"
)

// split tells the columns that take a few separate values from the others. A
// number is among the former only when nothing was said about it, and when it
// is an exception: many such columns together make a fine enough grid.
func (w *weigher) split() (continuous, discrete []*encode.Draft) {
	stepped := func(c *encode.Draft) bool {
		return fewValues.On() && w.free(c) && w.request.Types[c.Source.Name] == "" &&
			len(c.Steps) >= 2 && w.sample.Weight >= float64(max(50, 10*len(c.Steps))) && !w.parted(c)
	}
	graded := 0
	for _, c := range w.all {
		if stepped(c) && len(c.Steps) > 2 {
			graded++
		}
	}
	for _, c := range w.all {
		if c.Form() == encode.Category || stepped(c) && (len(c.Steps) == 2 || graded <= 3 || !fineGrid.On()) {
			discrete = append(discrete, c)
		} else {
			continuous = append(continuous, c)
		}
	}
	w.variables = w.gather(discrete)
	allNumbers := !slices.ContainsFunc(w.all, func(c *encode.Draft) bool { return c.Form() == encode.Category })
	if len(continuous) == 0 && allNumbers && 2*len(w.variables) > len(discrete)+1 {
		w.variables = nil
		return w.all, nil
	}
	return continuous, discrete
}

// parted reports whether a number's few values form two runs with hardly a row
// between them, as 0, 1, 2 and 7, 8, 9 do. That is a group, not a slice.
func (w *weigher) parted(c *encode.Draft) bool {
	const run, rare = 2, 0.1
	if len(c.Steps) < 2*run || !twoRuns.On() {
		return false
	}
	counts := make([]float64, len(c.Steps))
	for _, bin := range binned(c, w.sample).values {
		if bin >= 0 {
			counts[bin]++
		}
	}
	gap := encode.UsualGap(c.Steps)
	for i := run; i <= len(counts)-run; i++ {
		below, above := slices.Max(counts[:i]), slices.Max(counts[i:])
		empty := c.Steps[i]-c.Steps[i-1] > 2.5*gap || counts[i] < rare*min(below, above)
		if empty && min(below, above) > rare*max(below, above) {
			return true
		}
	}
	return false
}

// splitDoubtful takes out the columns that would only blur or slice the groups
// that the others show, if they show any:
//   - a date that may only say when a row was recorded, since it has no groups
//     of its own, or only those of a category, such as a season or a batch;
//   - an amount that is 0 for "none", has no groups besides, and is unrelated to the others;
//   - a set, whose lists are steps as a category's values are.
func (w *weigher) splitDoubtful(continuous, discrete []*encode.Draft) (others, doubtful []*encode.Draft) {
	const retells = 0.8
	var amounts []*encode.Draft
	for _, c := range continuous {
		retold := func(d *encode.Draft) bool { return association(binned(c, w.sample), binned(d, w.sample)) >= retells }
		switch {
		case !w.free(c) || !doubting.On():
			others = append(others, c)
		case c.Form() == encode.Members,
			c.Traits().Dated && (retelling.On() && slices.ContainsFunc(discrete, retold) || !hasValley(encode.Sorted(w.sample.Drawn(c.Cells.Numbers)))):
			doubtful = append(doubtful, c)
		case w.oftenZero(c):
			amounts = append(amounts, c)
		default:
			others = append(others, c)
		}
	}
	if len(amounts) > len(others) { // As in counts of words, where that is the rule.
		others, amounts = append(others, amounts...), nil
	}
	if len(doubtful)+len(amounts) == 0 || len(w.sample.Draws) < enoughRows {
		return continuous, nil
	}
	setScales(others, w.sample, spectral.ScaleAuto)
	space := newSpace(others, w.sample)
	if !space.grouped {
		return continuous, nil
	}
	for _, c := range amounts {
		if w.closeness(c, space) == 0 && !hasValley(encode.Sorted(slices.DeleteFunc(w.sample.Drawn(c.Cells.Numbers), isZero))) {
			doubtful = append(doubtful, c)
		}
	}
	return slices.DeleteFunc(continuous, func(c *encode.Draft) bool { return slices.Contains(doubtful, c) }), doubtful
}

func isZero(x float64) bool { return x == 0 }

// oftenZero reports whether a quantity is 0 in a tenth of the rows or more, and otherwise of one sign.
func (w *weigher) oftenZero(c *encode.Draft) bool {
	return c.Form() == encode.Quantity && c.Steps == nil && c.Period == 0 && len(c.Edges) > 0 && (c.Edges[0] == 0 || c.Edges[len(c.Edges)-1] == 0)
}

// closeness is the association of a column with a space; for a set, that of the closest of its commonest members.
func (w *weigher) closeness(c *encode.Draft, s *space) (strongest float64) {
	if c.Form() != encode.Members {
		return s.association(binned(c, w.sample))
	}
	for member := range min(len(c.Levels), nudgedLevels) {
		has := coded{values: make([]int16, len(w.sample.Draws)), levels: 2}
		for d, i := range w.sample.Draws {
			if lo, hi := c.Cells.Vectors.Span(i); slices.Contains(c.Cells.Vectors.Wide[lo:hi], float64(member)) {
				has.values[d] = 1
			}
		}
		strongest = max(strongest, s.association(has))
	}
	return strongest
}
