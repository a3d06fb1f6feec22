package weigh

import (
	"slices"

	"github.com/fiedlerdb/fiedler/jobs/internal/encode"
	"github.com/fiedlerdb/fiedler/jobs/spec"
	"github.com/fiedlerdb/fiedler/spectral"
)

// split tells the columns that take a few separate values from the others. A
// number is among the former only when nothing was said about it, and when it
// is an exception: many such columns together make a fine enough grid.
func split(request spec.ClusterOptions, chosen []*encode.Draft, sample *encode.Sample) (continuous, discrete []*encode.Draft) {
	stepped := func(c *encode.Draft) bool {
		_, weighed := request.Weights[c.Source.Name]
		return request.Scaling() == spectral.ScaleAuto && !weighed && request.Types[c.Source.Name] == "" &&
			len(c.Steps) >= 2 && sample.Weight >= float64(max(50, 10*len(c.Steps))) && !parted(c, sample)
	}
	graded := 0
	for _, c := range chosen {
		if stepped(c) && len(c.Steps) > 2 {
			graded++
		}
	}
	for _, c := range chosen {
		if c.Form() == encode.Category || stepped(c) && (len(c.Steps) == 2 || graded <= 3) {
			discrete = append(discrete, c)
		} else {
			continuous = append(continuous, c)
		}
	}
	allNumbers := !slices.ContainsFunc(chosen, func(c *encode.Draft) bool { return c.Form() == encode.Category })
	if len(continuous) == 0 && allNumbers {
		return chosen, nil
	}
	return continuous, discrete
}

// parted reports whether a number's few values form two runs with hardly a row
// between them, as 0, 1, 2 and 7, 8, 9 do. That is a group, not a slice.
func parted(c *encode.Draft, sample *encode.Sample) bool {
	const run, rare = 2, 0.1
	if len(c.Steps) < 2*run {
		return false
	}
	counts := make([]float64, len(c.Steps))
	for _, bin := range binned(c, sample).values {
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
func splitDates(request spec.ClusterOptions, continuous, discrete []*encode.Draft, sample *encode.Sample) (others, dates []*encode.Draft) {
	const retells = 0.8
	for _, c := range continuous {
		_, weighed := request.Weights[c.Source.Name]
		if !c.Traits().Dated || weighed || request.Scaling() != spectral.ScaleAuto {
			others = append(others, c)
			continue
		}
		own := binned(c, sample)
		retold := slices.ContainsFunc(discrete, func(d *encode.Draft) bool { return association(own, binned(d, sample)) >= retells })
		if retold || !hasValley(slices.Sorted(slices.Values(encode.Present(sample.Drawn(c.Cells.Numbers))))) {
			dates = append(dates, c)
		} else {
			others = append(others, c)
		}
	}
	if len(dates) == 0 || len(sample.Draws) < enoughRows {
		return continuous, nil
	}
	if setScales(others, sample, spectral.ScaleAuto); !newSpace(others, sample).grouped {
		return continuous, nil
	}
	return others, dates
}
