package encode

import (
	"cmp"
	"slices"
	"unicode/utf8"

	"github.com/fiedlerdb/fiedler/internal/feature"
	"github.com/fiedlerdb/fiedler/internal/table"
	"github.com/fiedlerdb/fiedler/spectral"
)

// choose keeps the columns whose values make them features, and settles the distance.
func (s *Selection) choose(all []*candidate, sample *Sample) ([]*candidate, spectral.Distance, error) {
	distance := s.request.Distance
	var chosen, lastResorts []*candidate
	for _, c := range all {
		if better := s.betterType(c, sample); better != c.Type {
			*c = candidate{Column: Column{Source: c.Source, Type: better}, place: c.place, values: c.values}
			c.survey(sample, distance)
		}
		why, lastResort := c.unfit(sample, distance)
		if why == "" || s.named(c.Source) || c.Length > maxWidth {
			chosen = append(chosen, c)
			continue
		}
		if s.skipped[c.Source.Name] = why; lastResort {
			lastResorts = append(lastResorts, c)
		}
	}
	if len(chosen) == 0 {
		chosen = lastResorts
	}
	if len(chosen) == 0 {
		return nil, "", s.nothingToUse()
	}
	if lone := only(chosen, func(c *candidate) bool { return c.Type == feature.Image }); lone >= 0 {
		besides := s.besides(chosen[lone].Source, "image")
		chosen = slices.DeleteFunc(chosen, func(c *candidate) bool { return besides(c.Source) })
	}
	if len(chosen) == 1 {
		distance = cmp.Or(distance, map[feature.Type]spectral.Distance{
			feature.Embedding: spectral.Cosine, feature.Text: spectral.Edit, feature.Set: spectral.Jaccard,
		}[chosen[0].Type])
	}
	chosen, err := s.suit(chosen, distance)
	return chosen, distance, err
}

// betterType reconsiders a text that was taken for a category, given what it is wanted for.
func (s *Selection) betterType(c *candidate, sample *Sample) feature.Type {
	name, distance := c.Source.Name, s.request.Distance
	switch looks := c.looksLike(sample); {
	case s.request.Types[name] != "":
	case distance == spectral.Hamming && c.isCodeWord(sample):
		return feature.Text
	case !s.named(c.Source) || feature.IsID(c.Source) || feature.EndsIn(name, feature.CodeWords):
	case looks != feature.Text || len(s.Sources) == 1 && distance == "":
		return looks
	}
	return c.Type
}

// isCodeWord reports whether a text is too varied for a category but always of
// one length, as bit strings and aligned sequences are.
func (c *candidate) isCodeWord(s *Sample) bool {
	if c.Type != feature.Category || c.Source.Kind != table.Text {
		return false
	}
	length := c.usualLength(s)
	even := s.share(func(i int) bool { return utf8.RuneCount(c.values.Blobs.At(i)) == length })
	return length > 1 && even > 0.9*c.present && (len(s.Batch.Columns) == 1 || c.looksLike(s) != feature.Category && !feature.Mentions(c.Source.Name, feature.NameWords))
}

// suit narrows the columns to those that the distance can read.
func (s *Selection) suit(chosen []*candidate, distance spectral.Distance) ([]*candidate, error) {
	var wanted []*candidate
	where := func(match func(*candidate) bool) []*candidate {
		return slices.DeleteFunc(slices.Clone(chosen), func(c *candidate) bool { return !match(c) })
	}
	texts := where(func(c *candidate) bool { return c.Type == feature.Text })
	switch distance {
	case spectral.Edit:
		if wanted = texts; len(wanted) != 1 {
			return nil, refuse("distance edit compares one text column, and %s: name it in the option columns", among(texts))
		}
	case spectral.Haversine:
		latitude := where(func(c *candidate) bool {
			return c.Type == feature.Number && feature.Mentions(c.Source.Name, feature.LatitudeWords)
		})
		longitude := where(func(c *candidate) bool {
			return c.Type == feature.Number && feature.Mentions(c.Source.Name, feature.LongitudeWords)
		})
		numeric := where(func(c *candidate) bool { return c.Type == feature.Number || c.Type == feature.Array && c.Length == 2 })
		switch {
		case len(latitude) == 1 && len(longitude) == 1 && latitude[0] != longitude[0]:
			wanted = slices.Concat(latitude, longitude)
		case len(numeric) == 1 && numeric[0].Type == feature.Array, len(numeric) == 2 && numeric[0].Type == feature.Number && numeric[1].Type == feature.Number:
			wanted = numeric
		default:
			return nil, refuse("distance haversine compares a latitude and a longitude in degrees, and %s: "+
				"name the two, in that order, in the option columns", among(numeric))
		}
	default:
		if len(texts) > 0 && distance != spectral.Hamming {
			return nil, refuse("column %q is text to compare letter by letter, which only distance edit or hamming does: "+
				"use it alone with one of them, or give it the type category", texts[0].Source.Name)
		}
		return chosen, nil
	}
	for _, c := range where(func(c *candidate) bool { return !slices.Contains(wanted, c) }) {
		if s.named(c.Source) {
			return nil, refuse("distance %s cannot use column %q: leave it out, or use another distance", distance, c.Source.Name)
		}
		s.skipped[c.Source.Name] = "not used by distance " + string(distance)
	}
	return wanted, nil
}

func among(candidates []*candidate) string {
	if len(candidates) == 0 {
		return "no such column is in use"
	}
	names := make([]string, len(candidates))
	for i, c := range candidates {
		names[i] = c.Source.Name
	}
	return "the choice is among " + feature.List(names)
}
