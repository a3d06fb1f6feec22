package profile

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/fiedlerdb/fiedler/internal/feature"
	"github.com/fiedlerdb/fiedler/internal/literal"
	"github.com/fiedlerdb/fiedler/internal/seq"
	"github.com/fiedlerdb/fiedler/jobs/internal/encode"
)

const (
	leastEffect    = 0.25 // In standard deviations: a smaller difference sets nothing apart.
	maxTraits      = 12
	contrastTraits = 2

	// Two traits are one fact if their rows' ranks correlate this well in the whole
	// source and, since clusters alone can cause that, within the cluster.
	sameFact       = 0.9
	sameFactWithin = 0.6
)

// Trait is one way in which a cluster differs from the source as a whole, or from a sibling.
type Trait struct {
	Column string       `json:"column"`
	Type   feature.Type `json:"type"`
	Text   string       `json:"text"` // "body_mass_g 5,000 (4,400 to 5,700) against 4,050", "island mostly Biscoe".
	// Value is a category, a member of a set or the mean colour. For the first
	// two, Mean and Overall are the shares of rows that have it.
	Value         string   `json:"value,omitempty"`
	Mean          float64  `json:"mean"`    // In the cluster, in the source's units.
	Overall       float64  `json:"overall"` // In the rows that it is set against.
	Effect        float64  `json:"effect"`  // Mean - Overall, in standard deviations of the column.
	*Range                 // Of a number.
	OverallMedian *float64 `json:"overall_median,omitempty"`
	Also          []string `json:"also,omitempty"` // Columns that tell the same.

	strength float64 // Effect, but by ranks for a number, so that a long tail cannot hide its low end.
}

// all stands for the whole source where a cluster's place is expected.
const all = -1

// comparer sets clusters against each other: by their means in all rows, and by their ranks in the sample.
type comparer struct {
	plan   *encode.Plan
	stats  *encode.Stats
	sample *Sample
	ids    []int32
	ranked map[string]*ranked
}

// ranked is a number of the sample.
type ranked struct {
	Spread
	parts     map[int32]Spread
	ranks     []float64
	deviation float64 // Of the ranks.
}

func newComparer(plan *encode.Plan, stats *encode.Stats, s *Sample, ids []int32) *comparer {
	c := &comparer{plan, stats, s, ids, map[string]*ranked{}}
	for _, column := range s.Columns {
		if d := s.Spread(column.Numbers); d.Len() > 0 {
			r := &ranked{Spread: d, parts: d.By(s.Cluster), ranks: d.ranks(len(s.Cluster))}
			r.deviation = stat.PopStdDev(seq.Pick(r.ranks, d.rows), d.weights)
			c.ranked[column.Name] = r
		}
	}
	return c
}

// traits returns up to most ways in which a cluster differs from other, strongest first.
// Against a sibling, only the columns that drew the boundary count.
func (c *comparer) traits(cluster, other, most int) (traits []Trait) {
	var found []Trait
	for j := range c.plan.Columns {
		column, in := &c.plan.Columns[j], &c.stats.Columns[j]
		means, rows := in.Means(column, cluster, cluster+1)
		against, otherRows := in.Overall(column)
		least := leastEffect * (1 - rows/otherRows) // A cluster with a share s of the rows is 1-s as far from all rows as from the rest.
		if other != all {
			against, otherRows = in.Means(column, other, other+1)
			least = leastEffect
		}
		if rows == 0 || otherRows == 0 || least <= 0 || other != all && column.Weight == 0 {
			continue
		}
		for m, t := range columnTraits(column, means, against, other != all) {
			t.Mean, t.Overall, t.Effect = significant(t.Mean, 12), significant(t.Overall, 12), significant(t.Effect, 6)
			t.Type, t.strength = column.Type, math.Abs(t.Effect)
			byRanks := c.rank(&t, element{nil, column, j, m}, cluster, other)
			if sum := t.Mean + t.Overall + t.Effect; sum-sum == 0 && max(math.Abs(t.Effect), byRanks) >= least { // Finite.
				found = append(found, t)
			}
		}
	}
	slices.SortStableFunc(found, func(a, b Trait) int { return cmp.Compare(b.strength, a.strength) })
	var scores [][]float64
	for _, t := range found[:min(len(found), 4*maxTraits)] {
		if len(traits) == most {
			break
		}
		score := c.scores(t)
		if i := slices.IndexFunc(scores, func(earlier []float64) bool { return c.sameFact(earlier, score, cluster) }); i >= 0 {
			traits[i].Also = append(traits[i].Also, t.Column)
		} else {
			traits, scores = append(traits, t), append(scores, score)
		}
	}
	return traits
}

// rank tells a number's trait by its median and usual range. It returns the
// trait's strength less what chance explains in the sample.
func (c *comparer) rank(t *Trait, e element, cluster, other int) float64 {
	r := c.ranked[t.Column]
	if r == nil || t.Value != "" {
		return 0
	}
	own, against := r.parts[c.ids[cluster]], r.Spread
	if other != all {
		against = r.parts[c.ids[other]]
	}
	if own.Len() == 0 || against.Len() == 0 || !(r.deviation > 0) {
		return 0
	}
	meanRank := func(d Spread) float64 { return stat.Mean(seq.Pick(r.ranks, d.rows), d.weights) }
	t.strength = math.Abs(meanRank(own)-meanRank(against)) / r.deviation
	if e.column.Period > 0 { // Ranks on a circle depend on where it is cut, so the means are used.
		t.strength, own, against = math.Abs(t.Effect), own.around(e.column, t.Mean), against.around(e.column, t.Overall)
	}
	usual, wrap := own.Range(), e.column.Wrap
	t.Range, t.OverallMedian = &Range{wrap(usual.Low), wrap(usual.Median), wrap(usual.High)}, new(wrap(against.Quantile(0.5)))
	median, low, high, theirs := e.format(t.Median), e.format(t.Low), e.format(t.High), e.format(*t.OverallMedian)
	switch {
	case median == theirs: // As for a count that is mostly 0, where the means say more.
	case low == high:
		t.Text = fmt.Sprintf("%s %s against %s", t.Column, median, theirs)
	default:
		t.Text = fmt.Sprintf("%s %s (%s to %s) against %s", t.Column, median, low, high, theirs)
	}
	return t.strength - 2/math.Sqrt(float64(min(own.Len(), against.Len())))
}

// scores says how much each row of the sample shows a trait, or is nil if the sample cannot tell.
func (c *comparer) scores(t Trait) (scores []float64) {
	if r := c.ranked[t.Column]; r != nil {
		return r.ranks
	}
	if column := c.sample.Column(t.Column); column != nil && encode.TraitsOf(t.Type).Form == encode.Category {
		scores = make([]float64, len(column.Texts))
		for row, text := range column.Texts {
			if text == t.Value {
				scores[row] = 1
			}
		}
	}
	return scores
}

func (c *comparer) sameFact(a, b []float64, cluster int) bool {
	weights := c.sample.Weighted()
	if a == nil || b == nil || !(math.Abs(stat.Correlation(a, b, weights)) >= sameFact) {
		return false
	}
	rows := seq.Filter(seq.UpTo[int](len(weights)), func(row int) bool { return c.sample.Cluster[row] == c.ids[cluster] })
	a, b = seq.Pick(a, rows), seq.Pick(b, rows)
	if len(rows) == 0 || slices.Min(a) == slices.Max(a) || slices.Min(b) == slices.Max(b) {
		return true
	}
	return math.Abs(stat.Correlation(a, b, seq.Pick(weights, rows))) >= sameFactWithin
}

// columnTraits gives a trait for each element of a number or a short array, and otherwise a few at most.
func columnTraits(c *encode.Column, means, overall []float64, sibling bool) []Trait {
	var found []Trait
	name := c.Source.Name
	switch {
	case c.Form() == encode.Category || c.Form() == encode.Members:
		found = levelTraits(c, means, overall, sibling)
	case c.Name(means) != "":
		color := c.Name(means)
		effect := floats.Distance(means, overall, 2) / floats.Norm(c.Deviation, 2)
		found = []Trait{{Column: name, Text: name + " around " + color, Value: color, Mean: means[0], Overall: overall[0], Effect: effect}}
	case len(means) <= encode.ShortArray:
		for m := range means {
			t := Trait{Column: c.ElementName(m), Mean: means[m], Overall: overall[m], Effect: (c.Near(means[m], overall[m]) - overall[m]) / c.Deviation[m]}
			t.Text = fmt.Sprintf("%s %s on average against %s", t.Column, c.Format(t.Mean, m), c.Format(t.Overall, m))
			found = append(found, t)
		}
	}
	return found
}

// significant drops the last digits, which depend on the order in which rows were summed.
func significant(x float64, digits int) float64 {
	x, _ = literal.Number(strconv.FormatFloat(x, 'g', digits, 64))
	return x
}

// levelTraits returns the level that a cluster has most in excess or, for a set, the first few.
func levelTraits(c *encode.Column, shares, overall []float64, sibling bool) []Trait {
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
		if share <= 0.5 || sibling {
			text += fmt.Sprintf(" (%s against %s)", encode.FormatShare(share), encode.FormatShare(overall[m]))
		}
		p := overall[m]
		if sibling { // Which may lack the level altogether.
			p = (p + share) / 2
		}
		found = append(found, Trait{
			Column: c.Source.Name, Text: text, Value: c.Levels[m], Mean: share, Overall: overall[m],
			Effect: (share - overall[m]) / math.Sqrt(p*(1-p)),
		})
	}
	slices.SortStableFunc(found, func(a, b Trait) int { return cmp.Compare(b.Mean-b.Overall, a.Mean-a.Overall) })
	if c.Form() == encode.Members {
		return found[:min(3, len(found))]
	}
	return found[:min(1, len(found))]
}
