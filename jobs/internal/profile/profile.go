// Package profile describes rows: what sets each cluster apart, and how a
// source has drifted from the rows that a model was fitted on.
package profile

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/fiedlerdb/fiedler/internal/parallel"
	"github.com/fiedlerdb/fiedler/internal/seq"
	"github.com/fiedlerdb/fiedler/jobs/internal/encode"
)

const (
	summaryTraits  = 3
	typicalRows    = 3
	typicalColumns = 16
)

// Profile says what sets a cluster apart.
type Profile struct {
	Summary  string       `json:"summary"`            // The leading traits in words; may be empty.
	Traits   []Trait      `json:"traits,omitempty"`   // Strongest first.
	Nearest  int32        `json:"nearest,omitempty"`  // The id of the sibling with the nearest centre.
	Contrast string       `json:"contrast,omitempty"` // What parts it from that one, in words.
	*Rule                 // Nil where no column gives one.
	Typical  []TypicalRow `json:"typical,omitempty"`
	Outliers int64        `json:"outliers"`
}

// TypicalRow is a row near the middle of its cluster.
type TypicalRow struct {
	Key    string            `json:"key"`
	Text   string            `json:"text,omitempty"`   // The start of its text, where that is what describes the clusters.
	Values map[string]string `json:"values,omitempty"` // Of its leading feature columns, but for NULLs.
}

// Describe returns the profiles of the clusters with these ids, but for their
// outliers. A graph has no plan and no stats.
func Describe(ctx context.Context, plan *encode.Plan, stats *encode.Stats, s *Sample, ids []int32) ([]Profile, error) {
	profiles := make([]Profile, len(ids))
	members := s.members()
	centres := s.centres(members)
	if plan != nil {
		c, operands := newComparer(plan, stats, s, ids), s.operands(plan)
		err := parallel.Tasks(ctx, len(ids), func(i int) error {
			p := &profiles[i]
			p.Traits, p.Rule = c.traits(i, all, maxTraits), newSearch(s, ids[i]).rule(operands)
			p.Summary = inWords(p.Traits[:min(summaryTraits, len(p.Traits))])
			if sibling := nearest(centres, ids, i); sibling >= 0 {
				p.Nearest, p.Contrast = ids[sibling], inWords(c.traits(i, sibling, contrastTraits))
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	oddness := s.oddness(members, centres)
	for i, id := range ids {
		rows := members[id]
		slices.SortStableFunc(rows, func(a, b int) int { return cmp.Compare(oddness[a], oddness[b]) })
		for _, row := range rows[:min(typicalRows, len(rows))] {
			typical := TypicalRow{Key: s.Keys[row], Values: map[string]string{}}
			for _, c := range s.Columns[:min(typicalColumns, len(s.Columns))] {
				if text := c.Text(row); text != "" {
					typical.Values[c.Name] = text
				}
			}
			profiles[i].Typical = append(profiles[i].Typical, typical)
		}
	}
	return profiles, nil
}

func inWords(traits []Trait) string {
	return strings.Join(seq.Map(traits, func(t Trait) string { return t.Text }), "; ")
}

// centres gives the mean prepared values of each cluster's rows, outliers aside. Rows of no width have none.
func (s *Sample) centres(members map[int32][]int) map[int32][]float64 {
	if s.Width == 0 {
		return nil
	}
	centres := map[int32][]float64{}
	for id, rows := range members {
		if usual := seq.Filter(rows, func(i int) bool { return !s.Outlier[i] }); len(usual) > 0 {
			rows = usual
		}
		centres[id] = s.centre(rows)
	}
	return centres
}

func (s *Sample) centre(rows []int) []float64 {
	centre := make([]float64, s.Width)
	for _, i := range rows {
		floats.AddScaled(centre, 1/float64(len(rows)), s.Features[i])
	}
	return centre
}

// nearest returns the place of the cluster whose centre is nearest to that of ids[i], or -1.
func nearest(centres map[int32][]float64, ids []int32, i int) int {
	best, least := -1, math.Inf(1)
	for j, id := range ids {
		if own, other := centres[ids[i]], centres[id]; j != i && own != nil && other != nil {
			if d := floats.Distance(own, other, 2); d < least {
				best, least = j, d
			}
		}
	}
	return best
}

// oddness ranks the rows of the sample within their clusters, the most typical
// lowest: by distance from the cluster's mean where there is one, and else by
// the weight of a node's links or by confidence.
func (s *Sample) oddness(members map[int32][]int, centres map[int32][]float64) []float64 {
	odd := make([]float64, len(s.Keys))
	for i, confidence := range s.Confidence {
		odd[i] = 1 - float64(confidence)
	}
	for _, e := range s.Edges {
		if e.From != e.To && s.Cluster[e.From] == s.Cluster[e.To] {
			odd[e.From] -= e.Weight
			odd[e.To] -= e.Weight
		}
	}
	for id, centre := range centres {
		for _, i := range members[id] {
			// A row whose values were guessed has little confidence, and is no good example.
			odd[i] = (floats.Distance(s.Features[i], centre, 2) + 1e-300) * (1 + 100*odd[i]*odd[i])
		}
	}
	return odd
}
