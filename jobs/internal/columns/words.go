package columns

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/fiedlerdb/fiedler/internal/feature"
	"github.com/fiedlerdb/fiedler/internal/table"
	"github.com/fiedlerdb/fiedler/jobs/internal/encode"
	"github.com/fiedlerdb/fiedler/jobs/internal/topics"
	"github.com/fiedlerdb/fiedler/spectral"
)

// besideOthers is the most topics of a text that is not the only feature.
const besideOthers = 32

func isWords(c *encode.Draft) bool { return c.Type == feature.Words }

func onlyWords(chosen []*encode.Draft) bool {
	return !slices.ContainsFunc(chosen, func(c *encode.Draft) bool { return !isWords(c) })
}

// fallBackOnWords gives the columns of free text, if the chosen ones say at most when each row was written.
func (s *Selection) fallBackOnWords(all, chosen []*encode.Draft, sample *encode.Sample) []*encode.Draft {
	if !readsWords(s.request.Distance) || slices.ContainsFunc(chosen, func(c *encode.Draft) bool { return !c.Traits().Dated || s.named(c.Source) }) {
		return chosen
	}
	var texts []*encode.Draft
	for i, c := range all {
		if isProse(c, sample) {
			all[i] = encode.Survey(c.Source, c.Values, feature.Words, sample, s.request.Distance)
			texts = append(texts, all[i])
		}
	}
	if texts == nil {
		return chosen
	}
	for _, c := range chosen {
		s.skipped[c.Source.Name] = "a date beside free text"
	}
	return texts
}

func readsWords(d spectral.Distance) bool {
	return d == "" || d == spectral.Cosine || d == spectral.Euclidean
}

func isProse(c *encode.Draft, sample *encode.Sample) bool {
	return c.Form() == encode.Category && !feature.EndsIn(c.Source.Name, []string{"name", "address"}) && c.IsProse(sample)
}

// learnTopics fits the chosen columns of words. They are one text, except for
// any with a weight of its own. If that text is the only feature, and the options
// ask for no graph of their own, its topics are the clusters and are returned.
func (s *Selection) learnTopics(ctx context.Context, chosen []*encode.Draft, sample *encode.Sample, distance spectral.Distance, earlier *Earlier) (*spectral.Axes, error) {
	var texts [][]*encode.Draft
	shared := -1
	for _, c := range chosen {
		switch _, weighed := s.request.Weights[c.Source.Name]; {
		case !isWords(c):
		case shared >= 0 && !weighed:
			texts[shared] = append(texts[shared], c)
		case !weighed:
			shared = len(texts)
			fallthrough
		default:
			texts = append(texts, []*encode.Draft{c})
		}
	}
	for _, text := range texts {
		r, alone := s.request, len(text) == len(chosen)
		o := topics.Options{MinK: 1, MaxK: besideOthers, Seed: r.Seed}
		if alone {
			o.MinK, o.MaxK = cmp.Or(r.K, r.MinK, 1), cmp.Or(r.K, r.MaxK, max(spectral.DefaultMaxK, r.MinK))
		}
		if earlier != nil { // Its columns are the chosen ones.
			o.Earlier = earlier.Plan.Columns[slices.Index(chosen, text[0])].Topics
		}
		o.Resample = alone && distance == spectral.Cosine && cmp.Or(r.Method, spectral.Auto) == spectral.Auto &&
			r.Radius == 0 && r.Neighbors == 0 && r.Laplacian == ""
		found, err := encode.LearnTopics(ctx, text, sample, o)
		if err != nil {
			return nil, err
		} else if o.Resample {
			return axesOf(found), nil
		}
	}
	return nil, nil
}

// axesOf scores each k by its merit over that of the chosen one.
func axesOf(found *topics.Result) *spectral.Axes {
	axes := &spectral.Axes{K: found.Model.K, Continued: found.Continued, Resampled: found.Resampled}
	for _, k := range slices.Sorted(maps.Keys(found.Merit)) {
		axes.Candidates = append(axes.Candidates, spectral.Candidate{K: k, Score: found.Merit[k] / max(found.Merit[axes.K], 1e-9)})
	}
	slices.SortStableFunc(axes.Candidates, func(a, b spectral.Candidate) int { return cmp.Compare(b.Score, a.Score) })
	return axes
}

// MayReadWords reports whether the schema leaves it open that free text is a feature.
func (s *Selection) MayReadWords() bool {
	others, named := false, false
	for _, c := range s.Sources {
		asked := askedType(s.request, c.Name)
		if c.Kind == table.Text && asked != "" && asked != feature.Words && asked != feature.Category {
			return false // Its texts are read in full, however long.
		}
		others = others || c.Kind != table.Text && c.Kind != table.Time && !feature.IsID(c)
		named = named || c.Kind == table.Text && s.named(c)
	}
	return readsWords(s.request.Distance) && (named || !others)
}
