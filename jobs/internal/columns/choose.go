package columns

import (
	"cmp"
	"slices"

	"github.com/fiedlerdb/fiedler/internal/feature"
	"github.com/fiedlerdb/fiedler/internal/table"
	"github.com/fiedlerdb/fiedler/jobs/internal/encode"
	"github.com/fiedlerdb/fiedler/jobs/spec"
	"github.com/fiedlerdb/fiedler/spectral"
)

// choose keeps the columns whose values make them features, and settles the distance.
func (s *Selection) choose(all []*encode.Draft, sample *encode.Sample) ([]*encode.Draft, spectral.Distance, error) {
	distance := s.request.Distance
	var chosen, lastResorts []*encode.Draft
	for i, c := range all {
		if better := s.betterType(c, sample); better != c.Type {
			c = encode.Survey(c.Source, c.Values, better, sample, distance)
			all[i] = c
		}
		why, lastResort := unfit(c, sample, distance)
		if why == "" || s.named(c.Source) || c.Length > encode.MaxWidth {
			chosen = append(chosen, c)
			continue
		}
		if s.skipped[c.Source.Name] = why; lastResort {
			lastResorts = append(lastResorts, c)
		}
	}
	if chosen = s.fallBackOnWords(all, chosen, sample); len(chosen) == 0 {
		chosen = lastResorts
	}
	if len(chosen) == 0 {
		return nil, "", s.nothingToUse()
	}
	if lone := only(chosen, func(c *encode.Draft) bool { return c.Traits().Alone }); lone >= 0 {
		besides := s.besides(chosen[lone].Source, chosen[lone].Type)
		chosen = slices.DeleteFunc(chosen, func(c *encode.Draft) bool { return besides(c.Source) })
	}
	if len(chosen) == 1 || onlyWords(chosen) {
		distance = cmp.Or(distance, chosen[0].Traits().Distance)
	}
	chosen, err := s.suit(chosen, distance)
	return chosen, distance, err
}

// betterType reconsiders a text that was taken for a category, given what it is wanted for.
func (s *Selection) betterType(c *encode.Draft, sample *encode.Sample) feature.Type {
	name, distance := c.Source.Name, s.request.Distance
	switch looks := c.LooksLike(sample); {
	case s.request.Types[name] != "":
	case distance == spectral.Hamming && isCodeWord(c, sample):
		return feature.Text
	case !s.named(c.Source) || feature.IsID(c.Source) || feature.EndsIn(name, feature.CodeWords):
	case readsWords(distance) && isProse(c, sample):
		return feature.Words
	case looks != feature.Text || len(s.Sources) == 1 && distance == "":
		return looks
	}
	return c.Type
}

// isCodeWord reports whether a text is too varied for a category but always of
// one length, as bit strings and aligned sequences are.
func isCodeWord(c *encode.Draft, s *encode.Sample) bool {
	return c.Form() == encode.Category && c.Source.Kind == table.Text && c.EvenLength(s) &&
		(len(s.Batch.Columns) == 1 || c.LooksLike(s) != c.Type && !feature.Mentions(c.Source.Name, feature.NameWords))
}

// suit narrows the columns to those that the distance can read.
func (s *Selection) suit(chosen []*encode.Draft, distance spectral.Distance) ([]*encode.Draft, error) {
	var wanted []*encode.Draft
	where := func(match func(*encode.Draft) bool) []*encode.Draft {
		return slices.DeleteFunc(slices.Clone(chosen), func(c *encode.Draft) bool { return !match(c) })
	}
	texts := where(func(c *encode.Draft) bool { return c.Traits().Distance == spectral.Edit })
	switch distance {
	case spectral.Edit:
		if wanted = texts; len(wanted) != 1 {
			return nil, spec.Refuse("distance edit compares one text column, and %s", among(texts)).Advise("name it in the option columns")
		}
	case spectral.Haversine:
		numeric := where(func(c *encode.Draft) bool {
			return c.Form() == encode.Quantity && !c.Traits().Dated || c.Form() == encode.Vector && c.Length == 2
		})
		named := func(words []string) int {
			return only(numeric, func(c *encode.Draft) bool { return c.Length == 0 && feature.Mentions(c.Source.Name, words) })
		}
		switch latitude, longitude := named(feature.LatitudeWords), named(feature.LongitudeWords); {
		case min(latitude, longitude) >= 0 && latitude != longitude:
			wanted = []*encode.Draft{numeric[latitude], numeric[longitude]}
		case len(numeric) == 1 && numeric[0].Length == 2, len(numeric) == 2 && numeric[0].Length+numeric[1].Length == 0:
			wanted = numeric
		default:
			return nil, spec.Refuse("distance haversine compares a latitude and a longitude in degrees, and %s", among(numeric)).
				Advise("name the two, in that order, in the option columns")
		}
	default:
		if len(texts) > 0 && distance != spectral.Hamming {
			return nil, spec.Refuse("column %q is text to compare letter by letter, which only distance edit or hamming does", texts[0].Source.Name).
				Advise("use it alone with one of them, or give it the type category")
		}
		return chosen, nil
	}
	for _, c := range where(func(c *encode.Draft) bool { return !slices.Contains(wanted, c) }) {
		if s.named(c.Source) {
			return nil, spec.Refuse("distance %s cannot use column %q", distance, c.Source.Name).Advise("leave it out, or use another distance")
		}
		s.skipped[c.Source.Name] = "not used by distance " + string(distance)
	}
	return wanted, nil
}

func among(candidates []*encode.Draft) string {
	if len(candidates) == 0 {
		return "no such column is in use"
	}
	names := make([]string, len(candidates))
	for i, c := range candidates {
		names[i] = c.Source.Name
	}
	return "the choice is among " + feature.List(names)
}
