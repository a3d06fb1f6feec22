package columns

import (
	"cmp"
	"context"
	"slices"

	"github.com/fiedlerdb/fiedler/internal/feature"
	"github.com/fiedlerdb/fiedler/internal/parallel"
	"github.com/fiedlerdb/fiedler/internal/seq"
	"github.com/fiedlerdb/fiedler/jobs/internal/encode"
	"github.com/fiedlerdb/fiedler/jobs/internal/weigh"
	"github.com/fiedlerdb/fiedler/spectral"
)

// Fitted is a plan and how it relates to the source.
type Fitted struct {
	Axes   *spectral.Axes // The clusters, if they are the topics of a text.
	Plan   *encode.Plan
	Places []int // Of the plan's columns among the selection's.
	// Even is the plan for segments, in which every column counts. It is nil if Plan serves for those too.
	Even    *encode.Plan
	Table   *spectral.Table // Goes with Even.
	New     []string        // In a refit, usable columns that are left out because they were not chosen before.
	Notices []string        // On how values are read.
}

// Earlier is the version before a refit, whose columns the refit keeps.
type Earlier struct {
	Plan    *encode.Plan
	Choices []feature.Choice
	// Keep is shown the sample as that plan reads it, and says whether to keep
	// the whole preparation too.
	Keep func(*encode.Rows, *encode.Sample) bool
}

// Fit makes a plan from a sample of the selection's columns. Earlier is nil for a first fit.
func (s *Selection) Fit(ctx context.Context, sample encode.Sample, earlier *Earlier) (fitted *Fitted, err error) {
	types := make([]feature.Type, len(s.Sources))
	for i, source := range s.Sources {
		types[i] = askedType(s.request, source.Name)
	}
	fitted = &Fitted{}
	if earlier != nil {
		if fitted.Places, err = earlier.Plan.Locate(s.Sources); err != nil {
			return nil, err
		}
		for j, place := range fitted.Places {
			types[place] = earlier.Plan.Columns[j].Type
		}
	}
	all := make([]*encode.Draft, len(s.Sources))
	err = parallel.For(ctx, len(all), 1, func(i, _ int) {
		all[i] = encode.Survey(s.Sources[i], &sample.Batch.Columns[i], types[i], &sample, s.request.Distance)
	})
	if err != nil {
		return nil, err
	}
	var chosen []*encode.Draft
	var distance spectral.Distance
	if earlier == nil {
		if chosen, distance, err = s.choose(all, &sample); err != nil {
			return nil, err
		}
		for _, c := range chosen {
			fitted.Places = append(fitted.Places, slices.Index(all, c))
		}
	} else {
		chosen, distance = seq.Pick(all, fitted.Places), earlier.Plan.Distance
		fitted.New = s.skipOthers(all, chosen, &sample, earlier.Choices)
	}
	s.findCodes(chosen, &sample)
	s.findPeriods(chosen, &sample)
	if fitted.Axes, err = s.learnTopics(ctx, chosen, &sample, distance, earlier); err != nil {
		return nil, err
	}
	if fitted.Axes == nil && earlier != nil && !earlier.Plan.Even && earlier.Keep != nil && earlier.Keep(earlier.Plan.Read(sample.Batch.Project(fitted.Places)), &sample) {
		fitted.Plan = earlier.Plan
	} else if fitted.Plan, err = encode.NewPlan(chosen, distance, &sample, weigh.ByEvidence(ctx, s.request, &sample)); err != nil {
		return nil, err
	}
	fitted.Notices = notices(chosen, fitted.Plan)
	if weigh.Uneven(s.request, fitted.Plan) {
		if fitted.Even, err = encode.NewPlan(chosen, distance, &sample, weigh.Evenly(s.request, &sample)); err != nil {
			return nil, err
		}
		fitted.Even.Even, fitted.Table = true, weigh.Table(chosen, fitted.Plan, fitted.Even, &sample)
	}
	return fitted, nil
}

// skipOthers skips the columns that a refit does not keep, and names the usable ones that are new.
func (s *Selection) skipOthers(all, kept []*encode.Draft, sample *encode.Sample, before []feature.Choice) (fresh []string) {
	for _, c := range all {
		if name := c.Source.Name; !slices.Contains(kept, c) {
			why, _ := unfit(c, sample, s.request.Distance)
			if why == "" && !slices.ContainsFunc(before, func(b feature.Choice) bool { return b.Name == name }) {
				fresh = append(fresh, name)
			}
			s.skipped[name] = cmp.Or(why, "not among the columns that this model was first fitted on")
		}
	}
	return fresh
}
