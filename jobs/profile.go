package jobs

import (
	"cmp"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/fiedlerdb/fiedler/jobs/model"
)

const (
	summaryTraits  = 3
	typicalRows    = 3
	typicalColumns = 16
)

// profile describes each cluster from the model's stats and sample.
func profile(m *model.Model) {
	if m.Features != nil {
		for i, traits := range m.Features.Traits(m.Stats) {
			var texts []string
			for _, t := range traits[:min(summaryTraits, len(traits))] {
				texts = append(texts, t.Text)
			}
			m.Clusters[i].Profile.Traits, m.Clusters[i].Profile.Summary = traits, strings.Join(texts, "; ")
		}
	}
	s := &m.Sample
	members := map[int32][]int{}
	for i, id := range s.Cluster {
		members[id] = append(members[id], i)
	}
	oddness := oddness(m, members)
	for i := range m.Clusters {
		rows := members[m.Clusters[i].ID]
		slices.SortStableFunc(rows, func(a, b int) int { return cmp.Compare(oddness[a], oddness[b]) })
		for _, row := range rows[:min(typicalRows, len(rows))] {
			typical := model.TypicalRow{Key: s.Keys[row], Values: map[string]string{}}
			for _, c := range s.Columns[:min(typicalColumns, len(s.Columns))] {
				if text := c.Text(row); text != "" {
					typical.Values[c.Name] = text
				}
			}
			m.Clusters[i].Profile.Typical = append(m.Clusters[i].Profile.Typical, typical)
		}
	}
}

// oddness ranks the rows of the sample within their clusters, the most typical
// lowest: by distance from the cluster's mean where there is one, and else by
// the weight of a node's links or by confidence.
func oddness(m *model.Model, members map[int32][]int) []float64 {
	s := &m.Sample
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
	if _, width := m.SampleRows().Dims(); width > 0 {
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
