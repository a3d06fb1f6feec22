package encode

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/fiedlerdb/fiedler/internal/feature"
	"github.com/fiedlerdb/fiedler/internal/parallel"
	"github.com/fiedlerdb/fiedler/internal/scale"
	"github.com/fiedlerdb/fiedler/internal/table"
	"github.com/fiedlerdb/fiedler/spectral"
)

// Fitted is a plan and how it relates to the source.
type Fitted struct {
	Plan    *Plan
	Places  []int // Of the plan's columns among the selection's.
	Choices []feature.Choice
	New     []string // In a refit, usable columns that are left out because they were not chosen before.
}

// Earlier is what a refit keeps from the version before.
type Earlier struct {
	Plan    *Plan
	Choices []feature.Choice
}

// Fit makes a plan from a sample. Given an earlier one, it keeps that one's
// columns, and its whole preparation for as long as the values stay alike.
func (s *Selection) Fit(ctx context.Context, sample Sample, earlier *Earlier) (*Fitted, error) {
	sample.draw()
	all := make([]*candidate, len(s.Sources))
	for i, source := range s.Sources {
		all[i] = &candidate{Column: Column{Source: source, Type: s.typeOf(source)}, place: i, values: &sample.Batch.Columns[i]}
	}
	fitted := &Fitted{}
	if earlier != nil {
		var err error
		if fitted.Places, err = earlier.Plan.Locate(s.Sources); err != nil {
			return nil, err
		}
		for j, place := range fitted.Places {
			all[place].Type = earlier.Plan.Columns[j].Type
		}
	}
	if err := parallel.For(ctx, len(all), 1, func(i, _ int) { all[i].survey(&sample, s.request.Distance) }); err != nil {
		return nil, err
	}
	var chosen []*candidate
	var distance spectral.Distance
	if earlier == nil {
		var err error
		if chosen, distance, err = s.choose(all, &sample); err != nil {
			return nil, err
		}
		for _, c := range chosen {
			fitted.Places = append(fitted.Places, c.place)
		}
	} else {
		chosen, fitted.New = s.keep(all, fitted.Places, &sample, earlier.Choices)
		distance = earlier.Plan.Distance
	}
	batch := sample.Batch.Project(fitted.Places)
	if earlier != nil && earlier.Plan.suits(batch, &sample) {
		fitted.Plan = earlier.Plan
	} else {
		var err error
		if fitted.Plan, err = s.prepare(ctx, chosen, distance, batch, &sample); err != nil {
			return nil, err
		}
	}
	fitted.Choices = s.choices(fitted.Plan)
	return fitted, nil
}

// keep chooses the columns at places, and names the usable ones that are new.
func (s *Selection) keep(all []*candidate, places []int, sample *Sample, before []feature.Choice) (chosen []*candidate, fresh []string) {
	for _, place := range places {
		chosen = append(chosen, all[place])
	}
	for _, c := range all {
		if slices.Contains(places, c.place) {
			continue
		}
		name := c.Source.Name
		why, _ := c.unfit(sample, s.request.Distance)
		i := slices.IndexFunc(before, func(b feature.Choice) bool { return b.Name == name })
		if why == "" && i < 0 {
			fresh = append(fresh, name)
		}
		s.skipped[name] = cmp.Or(why, "not among the columns that this model was first fitted on")
	}
	return chosen, fresh
}

// suits reports whether a sample is so like the plan's own that preparing it
// anew could only make near-equal choices flip.
func (p *Plan) suits(batch *table.Batch, sample *Sample) bool {
	const tolerance = 0.05
	now := p.Read(batch).sampleStats(sample)
	if ratio := now.Rows / p.Basis.Rows; ratio > 2 || ratio < 0.5 {
		return false
	}
	for j := range p.Columns {
		if math.Abs(now.NullShare(j)-p.Basis.NullShare(j)) > tolerance ||
			p.Columns[j].Type == feature.Category && now.unknownShare(j) > p.Basis.unknownShare(j) {
			return false
		}
	}
	shifts := p.Shifts(p.Basis, now)
	return len(shifts) == 0 || shifts[0].Change < tolerance
}

// prepare settles how each column is encoded and how much it weighs.
func (s *Selection) prepare(ctx context.Context, chosen []*candidate, distance spectral.Distance, batch *table.Batch, sample *Sample) (*Plan, error) {
	width := 0
	for _, c := range chosen {
		if c.Type == feature.Category && len(c.counts) > maxCategories {
			return nil, refuse("column %q has more than %s different values, the limit for a category: exclude it, or group its values",
				c.Source.Name, formatNumber(maxCategories))
		}
		c.Scale, c.Factor, c.Weight, c.Width = scale.Column{Spread: 1}, 1, 1, c.plainWidth(distance)
		if width += c.Width; width > maxWidth {
			return nil, refuse("with column %q a row has more than %s numbers, which is the limit: use fewer columns or shorter arrays",
				c.Source.Name, formatNumber(maxWidth))
		}
	}
	plan := &Plan{Distance: distance}
	var err error
	if plan.Classes, err = s.weigh(ctx, chosen, sample); err != nil {
		return nil, err
	}
	for _, c := range chosen {
		plan.Columns = append(plan.Columns, c.Column)
	}
	rows := plan.Read(batch)
	if sample.share(func(i int) bool { return rows.Reason(i) == "" }) == 0 {
		return nil, refuse("no row can be used (in one of them, %s): mend the values, or exclude the column", rows.Reason(0))
	}
	plan.Donors = rows.donors()
	plan.Basis = rows.sampleStats(sample)
	return plan, nil
}

func (c *Column) plainWidth(distance spectral.Distance) int {
	switch {
	case c.scalar():
		return 1
	case c.Type == feature.Set:
		return len(c.Levels) + spareMembers
	case c.Type != feature.Category:
		return c.Length
	case distance == spectral.Hamming || c.Source.Kind == table.Boolean || len(c.Levels) <= 2 && distance != spectral.Jaccard:
		return 1
	}
	return max(2, len(c.Levels))
}

// donors picks the most complete rows, and fills what they lack with means.
func (r *Rows) donors() [][]float64 {
	if r.width == 0 {
		return nil
	}
	var order []int
	for i := 0; i < r.count && len(order) < 4*maxDraws; i++ {
		if r.Reason(i) == "" {
			order = append(order, i)
		}
	}
	if r.lacking != nil {
		slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(r.lacking[a], r.lacking[b]) })
	}
	donors := make([][]float64, min(len(order), 256, max(16, 1<<15/r.width)))
	for d := range donors {
		donors[d] = make([]float64, r.width)
		r.encode(order[d], donors[d])
	}
	fillWithMeans(donors)
	return donors
}

// fillWithMeans replaces each NaN by the mean of its column.
func fillWithMeans(rows [][]float64) {
	for j := range rows[0] {
		mean, n := 0.0, 0.0
		for _, row := range rows {
			if !math.IsNaN(row[j]) {
				n++
				mean += (row[j] - mean) / n
			}
		}
		for _, row := range rows {
			if math.IsNaN(row[j]) {
				row[j] = mean
			}
		}
	}
}
