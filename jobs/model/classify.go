package model

import (
	"cmp"
	"context"
	"encoding/json"

	"github.com/fiedlerdb/fiedler/internal/table"
	"github.com/fiedlerdb/fiedler/jobs/internal/encode"
	"github.com/fiedlerdb/fiedler/spectral"
)

// Record is a row by column name, as encoding/json decodes it, with or without
// UseNumber. Go's own numbers, slices of them, time.Time and, for an image,
// []byte work too. Nil is NULL.
type Record = map[string]any

// Classification is where one row belongs. A row that cannot be used has
// cluster 0 and a reason.
type Classification struct {
	Cluster    int32   `json:"cluster"`
	Name       string  `json:"cluster_name"`
	Confidence float32 `json:"confidence"`
	Outlier    bool    `json:"outlier"`
	Reason     string  `json:"reason"`
}

// MarshalJSON writes null wherever a result's row in SQL has NULL.
func (c Classification) MarshalJSON() ([]byte, error) {
	var row struct {
		Cluster    *int32   `json:"cluster"`
		Name       *string  `json:"cluster_name"`
		Confidence *float32 `json:"confidence"`
		Outlier    *bool    `json:"outlier"`
		Reason     *string  `json:"reason"`
	}
	if c.Cluster == 0 {
		row.Reason = &c.Reason
	} else {
		row.Cluster, row.Confidence, row.Outlier = &c.Cluster, &c.Confidence, &c.Outlier
	}
	if c.Name != "" {
		row.Name = &c.Name
	}
	return json.Marshal(row)
}

// CanClassify refuses a model that has no features to classify by.
func (m *Model) CanClassify() error {
	if m.Features == nil {
		return refuse("this model was fitted on a matrix or a list of edges, so it has no features to classify rows by: " +
			"add the new nodes to the source and cluster it again")
	}
	return nil
}

// Classify assigns each record to a cluster. A column that no record has, or a
// value of the wrong type, is a [*spectral.InputError] that names it.
func (m *Model) Classify(ctx context.Context, records []Record) ([]Classification, error) {
	if err := m.CanClassify(); err != nil {
		return nil, err
	}
	batch, err := m.Features.Batch(records)
	if err != nil {
		return nil, err
	}
	a, reasons, err := m.ClassifyBatch(ctx, m.Features.Sources(), batch)
	if err != nil {
		return nil, err
	}
	out := make([]Classification, len(records))
	for i, label := range a.Labels {
		if label == 0 {
			out[i].Reason = reasons[i]
			continue
		}
		c := m.Clusters[label-1]
		out[i] = Classification{Cluster: c.ID, Name: c.Name, Confidence: a.Confidence[i], Outlier: a.Outlier[i]}
	}
	return out, nil
}

// ClassifyBatch assigns the rows of a batch that has the given columns. Label l
// is Clusters[l-1]. The reasons are nil when every row can be used.
func (m *Model) ClassifyBatch(ctx context.Context, columns []table.Column, b *table.Batch) (a spectral.Assignments, reasons []string, err error) {
	if err := m.CanClassify(); err != nil {
		return a, nil, err
	}
	places, err := m.Features.Locate(columns)
	if err != nil || b.Rows == 0 {
		return a, nil, err
	}
	b = b.Project(places)
	if err := encode.DecodeImages(ctx, m.Features.Sources(), b, func(int) encode.Look { return encode.Describe }); err != nil {
		return a, nil, err
	}
	rows := m.Features.Read(b)
	if a, err = m.ClassifyRows(ctx, rows); err != nil {
		return a, nil, err
	}
	return a, Reasons(rows, a.Labels), nil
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
