// Package model classifies rows with a model that a job made, with no database:
// [Load] a file from "fiedler models export" and call [Model.Classify].
package model

import (
	"context"
	"encoding/json"
	"fmt"
	"os"

	"github.com/fiedlerdb/fiedler/internal/table"
	"github.com/fiedlerdb/fiedler/jobs/internal/encode"
	"github.com/fiedlerdb/fiedler/jobs/internal/saved"
)

// Model is one version of a model. It never changes, and is safe for concurrent use.
type Model struct{ saved *saved.Model }

// Load reads a file written by "fiedler models export".
func Load(path string) (*Model, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	m, err := Decode(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return m, nil
}

// Decode is [Load] for a file's content, written by this release or an earlier one.
func Decode(data []byte) (*Model, error) {
	m, err := saved.Decode(data)
	if err != nil {
		return nil, err
	}
	return &Model{m}, nil
}

// Encode returns what [Decode] reads.
func (m *Model) Encode() ([]byte, error) { return m.saved.Encode() }

// Named returns the model with other names for its clusters, by id.
func (m *Model) Named(names map[int32]string) *Model { return &Model{m.saved.Named(names)} }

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
func (c Classification) MarshalJSON() ([]byte, error) { return json.Marshal(c.nullable()) }

type nullable struct {
	Cluster    *int32   `json:"cluster"`
	Name       *string  `json:"cluster_name"`
	Confidence *float32 `json:"confidence"`
	Outlier    *bool    `json:"outlier"`
	Reason     *string  `json:"reason"`
}

func (c Classification) nullable() (row nullable) {
	if c.Cluster == 0 {
		row.Reason = &c.Reason
	} else {
		row.Cluster, row.Confidence, row.Outlier = &c.Cluster, &c.Confidence, &c.Outlier
	}
	if c.Name != "" {
		row.Name = &c.Name
	}
	return row
}

// Classify assigns each record to a cluster. A column that no record has, or a
// value of the wrong type, is a [*spectral.InputError] that names it.
func (m *Model) Classify(ctx context.Context, records []Record) ([]Classification, error) {
	found, _, err := m.classify(ctx, records)
	return found, err
}

func (m *Model) classify(ctx context.Context, records []Record) ([]Classification, *encode.Rows, error) {
	if err := m.saved.CanClassify(); err != nil {
		return nil, nil, err
	}
	batch, err := m.saved.Features.Batch(records)
	if err != nil {
		return nil, nil, err
	}
	a, rows, err := m.saved.ClassifyBatch(ctx, m.saved.Features.Sources(), batch)
	if err != nil {
		return nil, nil, err
	}
	reasons := saved.Reasons(rows, a.Labels)
	out := make([]Classification, len(records))
	for i, label := range a.Labels {
		if label == 0 {
			out[i].Reason = reasons[i]
			continue
		}
		c := m.saved.Clusters[label-1]
		out[i] = Classification{Cluster: c.ID, Name: c.Name, Confidence: a.Confidence[i], Outlier: a.Outlier[i]}
	}
	return out, rows, nil
}

// Columns names the columns that the model reads from a record.
func (m *Model) Columns() []string {
	if m.saved.CanClassify() != nil {
		return nil
	}
	return table.Names(m.saved.Features.Sources())
}
