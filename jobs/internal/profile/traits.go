package profile

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/floats"

	"github.com/fiedlerdb/fiedler/internal/feature"
	"github.com/fiedlerdb/fiedler/internal/literal"
	"github.com/fiedlerdb/fiedler/jobs/internal/encode"
)

const (
	leastEffect = 0.25 // In standard deviations: a smaller difference sets nothing apart.
	maxTraits   = 12
)

// Trait is one way in which a cluster differs from the source as a whole.
type Trait struct {
	Column string       `json:"column"`
	Type   feature.Type `json:"type"`
	Text   string       `json:"text"` // "body_mass_g 5,076 against 4,202", "island mostly Biscoe".
	// Value is a category, a member of a set or the mean colour. For the first
	// two, Mean and Overall are the shares of rows that have it.
	Value   string  `json:"value,omitempty"`
	Mean    float64 `json:"mean"`    // In the cluster, in the source's units.
	Overall float64 `json:"overall"` // In the whole source.
	Effect  float64 `json:"effect"`  // Mean - Overall, in standard deviations of the column.
}

// Traits returns what sets each cluster apart, strongest first.
func Traits(p *encode.Plan, s *encode.Stats) [][]Trait {
	traits := make([][]Trait, len(s.Columns[0].Counts))
	for j := range p.Columns {
		c, in := &p.Columns[j], &s.Columns[j]
		overall, all := in.Overall(c)
		for cluster := range traits {
			if means, rows := in.Means(c, cluster, cluster+1); rows > 0 && rows < all {
				// A large cluster is most of the mean, so it is judged against the other rows.
				traits[cluster] = append(traits[cluster], columnTraits(c, means, overall, leastEffect*(1-rows/all))...)
			}
		}
	}
	for cluster, found := range traits {
		slices.SortStableFunc(found, strongestFirst)
		traits[cluster] = found[:min(len(found), maxTraits)]
	}
	return traits
}

func strongestFirst(a, b Trait) int { return cmp.Compare(math.Abs(b.Effect), math.Abs(a.Effect)) }

func columnTraits(c *encode.Column, means, overall []float64, least float64) []Trait {
	var found []Trait
	name := c.Source.Name
	switch {
	case c.Form() == encode.Category || c.Form() == encode.Members:
		found = levelTraits(c, means, overall)
	case c.Name(means) != "":
		color := c.Name(means)
		effect := floats.Distance(means, overall, 2) / floats.Norm(c.Deviation, 2)
		found = []Trait{{Column: name, Text: name + " around " + color, Value: color, Mean: means[0], Overall: overall[0], Effect: effect}}
	case len(means) <= encode.ShortArray:
		for m := range means {
			t := Trait{Column: c.ElementName(m), Mean: means[m], Overall: overall[m], Effect: (means[m] - overall[m]) / c.Deviation[m]}
			t.Text = fmt.Sprintf("%s %s against %s", t.Column, c.Format(t.Mean, m), c.Format(t.Overall, m))
			found = append(found, t)
		}
	}
	for i := range found {
		t := &found[i]
		t.Type, t.Mean, t.Overall, t.Effect = c.Type, significant(t.Mean, 12), significant(t.Overall, 12), significant(t.Effect, 6)
	}
	return slices.DeleteFunc(found, func(t Trait) bool {
		return math.IsInf(t.Mean+t.Overall+t.Effect, 0) || !(math.Abs(t.Effect) >= least)
	})
}

// significant drops the last digits, which depend on the order in which rows were summed.
func significant(x float64, digits int) float64 {
	x, _ = literal.Number(strconv.FormatFloat(x, 'g', digits, 64))
	return x
}

// levelTraits returns the level that a cluster has most in excess or, for a set, the first few.
func levelTraits(c *encode.Column, shares, overall []float64) []Trait {
	var found []Trait
	for m, share := range shares {
		if share <= overall[m] || share < 0.1 {
			continue
		}
		how := "often"
		if share == 1 {
			how = "always"
		} else if share > 0.5 {
			how = "mostly"
		}
		if c.Form() == encode.Members {
			how += " has"
		}
		text := fmt.Sprintf("%s %s %.60s", c.Source.Name, how, c.Levels[m])
		if share <= 0.5 {
			text += fmt.Sprintf(" (%s against %s)", encode.FormatShare(share), encode.FormatShare(overall[m]))
		}
		found = append(found, Trait{
			Column: c.Source.Name, Text: text, Value: c.Levels[m], Mean: share, Overall: overall[m],
			Effect: (share - overall[m]) / math.Sqrt(overall[m]*(1-overall[m])),
		})
	}
	slices.SortStableFunc(found, func(a, b Trait) int { return cmp.Compare(b.Mean-b.Overall, a.Mean-a.Overall) })
	if c.Form() == encode.Members {
		return found[:min(3, len(found))]
	}
	return found[:min(1, len(found))]
}
