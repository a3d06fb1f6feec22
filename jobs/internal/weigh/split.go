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
		return w.free(c) && w.request.Types[c.Source.Name] == "" &&
			len(c.Steps) >= 2 && w.sample.Weight >= float64(max(50, 10*len(c.Steps))) && !w.parted(c)
	}
	graded := 0
	for _, c := range w.all {
		if stepped(c) && len(c.Steps) > 2 {
			graded++
		}
	}
	for _, c := range w.all {
		if c.Form() == encode.Category || stepped(c) && (len(c.Steps) == 2 || graded <= 3) {
			discrete = append(discrete, c)
		} else {
			continuous = append(continuous, c)
		}
	}
	allNumbers := !slices.ContainsFunc(w.all, func(c *encode.Draft) bool { return c.Form() == encode.Category })
	if len(continuous) == 0 && allNumbers {
		return w.all, nil
	}
	return continuous, discrete
}

// parted reports whether a number's few values form two runs with hardly a row
// between them, as 0, 1, 2 and 7, 8, 9 do. That is a group, not a slice.
func (w *weigher) parted(c *encode.Draft) bool {
	const run, rare = 2, 0.1
	if len(c.Steps) < 2*run {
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

// splitDates takes out the dates that may only say when a row was recorded, if
// the other columns show groups. Such a date has no groups of its own, or only
// those of a category, such as a season or a batch.
func (w *weigher) splitDates(continuous, discrete []*encode.Draft) (others, dates []*encode.Draft) {
	const retells = 0.8
	for _, c := range continuous {
		retold := func(d *encode.Draft) bool { return association(binned(c, w.sample), binned(d, w.sample)) >= retells }
		if c.Traits().Dated && w.free(c) && (slices.ContainsFunc(discrete, retold) || !hasValley(encode.Sorted(w.sample.Drawn(c.Cells.Numbers)))) {
			dates = append(dates, c)
		} else {
			others = append(others, c)
		}
	}
	if len(dates) == 0 || len(w.sample.Draws) < enoughRows {
		return continuous, nil
	}
	if setScales(others, w.sample, spectral.ScaleAuto); !newSpace(others, w.sample).grouped {
		return continuous, nil
	}
	return others, dates
}
