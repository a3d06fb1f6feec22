// Package saved is a version of a model as jobs work with it: how columns are
// prepared, the fitted clusters with their ids and profiles, and a sample to plot.
// format.go has the form in which it is stored.
package saved

import (
	"github.com/fiedlerdb/fiedler/internal/feature"
	"github.com/fiedlerdb/fiedler/internal/table"
	"github.com/fiedlerdb/fiedler/jobs/internal/encode"
	"github.com/fiedlerdb/fiedler/jobs/internal/profile"
	"github.com/fiedlerdb/fiedler/spectral"
)

// Model is one version of a model. Its methods are safe for concurrent use,
// except Rename.
type Model struct {
	Key      []table.Column
	Features *encode.Plan    // Nil for a model of a matrix or of edges, which cannot classify.
	Spectral *spectral.Model // Nil when Features is.
	Stats    *encode.Stats   // Of the rows that were labelled. Nil when Features is.
	Summary  spectral.Summary
	Columns  []feature.Choice
	Clusters []Cluster // Clusters[i] is label i+1 of Spectral.
	Rows     int64
	Outliers int64
	Sample   profile.Sample
}

// Cluster describes one cluster of a version.
type Cluster struct {
	ID      int32           `json:"cluster"`
	Name    string          `json:"name,omitempty"`
	Size    int64           `json:"size"`
	Profile profile.Profile `json:"profile"`
}

// Rename sets the clusters' names, by id.
func (m *Model) Rename(names map[int32]string) {
	for i := range m.Clusters {
		m.Clusters[i].Name = names[m.Clusters[i].ID]
	}
}

// Labelled is the number of rows that have a cluster.
func (m *Model) Labelled() int64 { return m.Census().Labelled() }

// Labels gives the label, from 1, of each cluster id.
func (m *Model) Labels() map[int32]int {
	labels := make(map[int32]int, len(m.Clusters))
	for i, c := range m.Clusters {
		labels[c.ID] = i + 1
	}
	return labels
}

// IDs gives the cluster id of each label, and 0 for label 0.
func (m *Model) IDs(labels []int) []int32 {
	ids := make([]int32, len(labels))
	for i, label := range labels {
		if label > 0 {
			ids[i] = m.Clusters[label-1].ID
		}
	}
	return ids
}

// Census counts the rows that the model was fitted on.
func (m *Model) Census() *profile.Census {
	c := &profile.Census{Rows: m.Rows, Outliers: m.Outliers, Stats: m.Stats}
	for _, cluster := range m.Clusters {
		c.Sizes = append(c.Sizes, cluster.Size)
	}
	return c
}
