package model

import (
	"context"
	"encoding/json"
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

// Classify assigns each record to a cluster. A column that no record has, or a
// value of the wrong type, is a [*spectral.InputError] that names it.
func (m *Model) Classify(ctx context.Context, records []Record) ([]Classification, error) {
	if err := m.saved.CanClassify(); err != nil {
		return nil, err
	}
	batch, err := m.saved.Features.Batch(records)
	if err != nil {
		return nil, err
	}
	a, reasons, err := m.saved.ClassifyBatch(ctx, m.saved.Features.Sources(), batch)
	if err != nil {
		return nil, err
	}
	out := make([]Classification, len(records))
	for i, label := range a.Labels {
		if label == 0 {
			out[i].Reason = reasons[i]
			continue
		}
		c := m.saved.Clusters[label-1]
		out[i] = Classification{Cluster: c.ID, Name: c.Name, Confidence: a.Confidence[i], Outlier: a.Outlier[i]}
	}
	return out, nil
}
