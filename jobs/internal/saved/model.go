// Package saved is a version of a model as jobs work with it: how columns are
// prepared, the fitted clusters with their ids and profiles, and a sample to plot.
// format.go has the form in which it is stored.
package saved

import (
	"cmp"
	"context"
	"slices"

	"github.com/fiedlerdb/fiedler/internal/feature"
	"github.com/fiedlerdb/fiedler/internal/seq"
	"github.com/fiedlerdb/fiedler/internal/table"
	"github.com/fiedlerdb/fiedler/jobs/internal/encode"
	"github.com/fiedlerdb/fiedler/jobs/internal/profile"
	"github.com/fiedlerdb/fiedler/jobs/spec"
	"github.com/fiedlerdb/fiedler/spectral"
)

// Model is one version of a model. Its methods are safe for concurrent use.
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
	Memory   []Memory
	Origin   *Origin // Nil if every refit is to fit afresh.
}

// Cluster describes one cluster of a version.
type Cluster struct {
	ID   int32  `json:"cluster"`
	Name string `json:"name,omitempty"`
	Size int64  `json:"size"`
	// Stability is from 0 to 1: how well the cluster comes back in fits of resamples. Nil if it was not measured.
	Stability *float64        `json:"stability,omitempty"`
	Profile   profile.Profile `json:"profile"`
}

// Memory is a cluster as an earlier version had it: one that was lost or has
// changed its shape, or one that was given a name then.
type Memory struct {
	ID       int32            `json:"cluster"`
	Name     string           `json:"name,omitempty"`
	Age      int              `json:"age"`            // Versions since it was last seen.
	Told     bool             `json:"told,omitempty"` // History has said that the cluster is far from this.
	Portrait profile.Portrait `json:"portrait"`
}

// Named returns a shallow copy whose clusters have these names, by id.
func (m Model) Named(names map[int32]string) *Model {
	m.Clusters = slices.Clone(m.Clusters)
	for i, c := range m.Clusters {
		m.Clusters[i].Name = names[c.ID]
	}
	return &m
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

// ClusterIDs lists the ids in the order of Clusters.
func (m *Model) ClusterIDs() []int32 {
	return seq.Map(m.Clusters, func(c Cluster) int32 { return c.ID })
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
	sizes := seq.Map(m.Clusters, func(c Cluster) int64 { return c.Size })
	return &profile.Census{Rows: m.Rows, Outliers: m.Outliers, Sizes: sizes, Stats: m.Stats}
}

// CanClassify refuses a model that has no features to classify by.
func (m *Model) CanClassify() error {
	if m.Features == nil {
		return spec.Refuse("this model was fitted on a matrix or a list of edges, so it has no features to classify rows by").
			Advise("add the new nodes to the source and cluster it again")
	}
	return nil
}

// ClassifyBatch assigns the rows of a batch that has the given columns. Label l
// is Clusters[l-1]. It also returns the rows as the model has read them.
func (m *Model) ClassifyBatch(ctx context.Context, columns []table.Column, b *table.Batch) (a spectral.Assignments, rows *encode.Rows, err error) {
	if err := m.CanClassify(); err != nil {
		return a, nil, err
	}
	places, err := m.Features.LocateNeeded(columns)
	if err != nil || b.Rows == 0 {
		return a, nil, err
	}
	b = b.Project(places)
	if err := encode.DecodeImages(ctx, m.Features.Sources(), b, func(int) encode.Look { return encode.Describe }); err != nil {
		return a, nil, err
	}
	rows = m.Features.Read(b)
	a, err = m.ClassifyRows(ctx, rows)
	return a, rows, err
}

// ClassifyRows assigns rows that the model's Features have read.
func (m *Model) ClassifyRows(ctx context.Context, rows *encode.Rows) (spectral.Assignments, error) {
	a, err := m.Spectral.ClassifyRows(ctx, rows)
	if err == nil {
		rows.Discount(a)
	}
	return a, err
}

// Reasons says for each row with label 0 why it has none. It is nil if there is no such row.
func Reasons(rows *encode.Rows, labels []int) (reasons []string) {
	for i, label := range labels {
		if label == 0 {
			if reasons == nil {
				reasons = make([]string, len(labels))
			}
			reasons[i] = cmp.Or(rows.Reason(i), "its values are too large to compare")
		}
	}
	return reasons
}
