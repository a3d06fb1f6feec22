package encode

import (
	"slices"

	"github.com/fiedlerdb/fiedler/internal/feature"
	"github.com/fiedlerdb/fiedler/spectral"
)

// split tells the columns that take a few separate values from the others. A
// number is among the former only when nothing was said about it, and when it
// is an exception: many such columns together make a fine enough grid.
func (s *Selection) split(chosen []*candidate, sample *Sample) (continuous, discrete []*candidate) {
	stepped := func(c *candidate) bool {
		_, weighed := s.request.Weights[c.Source.Name]
		return s.request.Scale == spectral.ScaleAuto && !weighed && s.request.Types[c.Source.Name] == "" &&
			len(c.steps) >= 2 && sample.weight >= float64(max(50, 10*len(c.steps))) && !c.parted(sample)
	}
	graded := 0
	for _, c := range chosen {
		if stepped(c) && len(c.steps) > 2 {
			graded++
		}
	}
	for _, c := range chosen {
		if c.Type == feature.Category || stepped(c) && (len(c.steps) == 2 || graded <= 3) {
			discrete = append(discrete, c)
		} else {
			continuous = append(continuous, c)
		}
	}
	allNumbers := !slices.ContainsFunc(chosen, func(c *candidate) bool { return c.Type == feature.Category })
	if len(continuous) == 0 && allNumbers {
		return chosen, nil
	}
	return continuous, discrete
}

// parted reports whether a number's few values form two runs with hardly a row
// between them, as 0, 1, 2 and 7, 8, 9 do. That is a group, not a slice.
func (c *candidate) parted(sample *Sample) bool {
	const run, rare = 2, 0.1
	if len(c.steps) < 2*run {
		return false
	}
	counts := make([]float64, len(c.steps))
	for _, bin := range c.coded(sample).values {
		if bin >= 0 {
			counts[bin]++
		}
	}
	gap := usualGap(c.steps)
	for i := run; i <= len(counts)-run; i++ {
		below, above := slices.Max(counts[:i]), slices.Max(counts[i:])
		empty := c.steps[i]-c.steps[i-1] > 2.5*gap || counts[i] < rare*min(below, above)
		if empty && min(below, above) > rare*max(below, above) {
			return true
		}
	}
	return false
}

// splitDates takes out the dates that may only say when a row was recorded, if
// the other columns show groups. Such a date has no groups of its own, or only
// those of a category, such as a season or a batch.
func (s *Selection) splitDates(continuous, discrete []*candidate, sample *Sample) (others, dates []*candidate) {
	const retells = 0.8
	for _, c := range continuous {
		_, weighed := s.request.Weights[c.Source.Name]
		if c.Type != feature.Date || weighed || s.request.Scale != spectral.ScaleAuto {
			others = append(others, c)
			continue
		}
		own := c.coded(sample)
		retold := slices.ContainsFunc(discrete, func(d *candidate) bool { return association(own, d.coded(sample)) >= retells })
		if retold || !hasValley(slices.Sorted(slices.Values(present(sample.drawn(c.cells.numbers))))) {
			dates = append(dates, c)
		} else {
			others = append(others, c)
		}
	}
	if len(dates) == 0 || len(sample.draws) < enoughRows {
		return continuous, nil
	}
	if setScales(others, sample, spectral.ScaleAuto); !newSpace(others, sample).grouped {
		return continuous, nil
	}
	return others, dates
}
