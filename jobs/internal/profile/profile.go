// Package profile describes rows: what sets each cluster apart, and how a
// source has drifted from the rows that a model was fitted on.
package profile

import (
	"cmp"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/fiedlerdb/fiedler/jobs/internal/encode"
)

const (
	summaryTraits  = 3
	typicalRows    = 3
	typicalColumns = 16
)

// Profile says what sets a cluster apart.
type Profile struct {
	Summary  string       `json:"summary"`          // The leading traits in words; may be empty.
	Traits   []Trait      `json:"traits,omitempty"` // Strongest first.
	Typical  []TypicalRow `json:"typical,omitempty"`
	Outliers int64        `json:"outliers"`
}

// TypicalRow is a row near the middle of its cluster.
type TypicalRow struct {
	Key    string            `json:"key"`
	Values map[string]string `json:"values,omitempty"` // Of its leading feature columns, but for NULLs.
}

// Describe returns the profiles of the clusters with these ids, but for their
// outliers. A graph has no plan and no stats.
func Describe(plan *encode.Plan, stats *encode.Stats, s *Sample, ids []int32) []Profile {
	profiles := make([]Profile, len(ids))
	if plan != nil {
		for i, traits := range Traits(plan, stats) {
			var texts []string
			for _, t := range traits[:min(summaryTraits, len(traits))] {
				texts = append(texts, t.Text)
			}
			profiles[i].Traits, profiles[i].Summary = traits, strings.Join(texts, "; ")
		}
	}
	members := map[int32][]int{}
	for i, id := range s.Cluster {
		members[id] = append(members[id], i)
	}
	oddness := s.oddness(members)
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
	return profiles
}

// oddness ranks the rows of the sample within their clusters, the most typical
// lowest: by distance from the cluster's mean where there is one, and else by
// the weight of a node's links or by confidence.
func (s *Sample) oddness(members map[int32][]int) []float64 {
	odd := make([]float64, len(s.Keys))
	for i, confidence := range s.Confidence {
		odd[i] = 1 - float64(confidence)
	}
	for _, e := range s.Edges {
		if s.Cluster[e.From] == s.Cluster[e.To] {
			odd[e.From] -= e.Weight
			odd[e.To] -= e.Weight
		}
	}
	if _, width := s.Dims(); width > 0 {
		for _, rows := range members {
			mean := make([]float64, width)
			usual := slices.DeleteFunc(slices.Clone(rows), func(i int) bool { return s.Outlier[i] })
			for _, i := range usual {
				floats.AddScaled(mean, 1/float64(len(usual)), s.Features[i])
			}
			for _, i := range rows {
				// A row whose values were guessed has little confidence, and is no good example.
				odd[i] = (floats.Distance(s.Features[i], mean, 2) + 1e-300) * (1 + 100*odd[i]*odd[i])
			}
		}
	}
	return odd
}
