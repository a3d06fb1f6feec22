package model

import (
	"context"
	"encoding/json"
	"math"
	"slices"

	"github.com/fiedlerdb/fiedler/jobs/internal/profile"
)

// Explanation is a row's classification, with the cluster that it is nearest
// to after its own and the columns that decide between the two.
type Explanation struct {
	Classification
	RunnerUp     int32    `json:"runner_up"` // Zero if the row cannot be used, or there is one cluster.
	RunnerUpName string   `json:"runner_up_name"`
	Columns      []Factor `json:"columns"` // Up to five, the strongest first.
}

// Factor is a column that speaks for a row's cluster and against its runner-up.
type Factor struct {
	Column string  `json:"column"`
	Share  float64 `json:"share"` // Of all that speaks for the cluster, from 0 to 1.
	// The row's value, and the median or the commonest one in each of the two
	// clusters. They are empty for NULL, an array or an image.
	Value      string `json:"value"`
	InCluster  string `json:"in_cluster"`
	InRunnerUp string `json:"in_runner_up"`
}

// MarshalJSON writes one object, with null where there is no runner-up or no name.
func (e Explanation) MarshalJSON() ([]byte, error) {
	row := struct {
		nullable
		RunnerUp *int32   `json:"runner_up"`
		Name     *string  `json:"runner_up_name"`
		Columns  []Factor `json:"columns"`
	}{nullable: e.nullable(), Columns: append([]Factor{}, e.Columns...)}
	if e.RunnerUp != 0 {
		row.RunnerUp = &e.RunnerUp
	}
	if e.RunnerUpName != "" {
		row.Name = &e.RunnerUpName
	}
	return json.Marshal(row)
}

// Explain is [Model.Classify] with the reasons for each row's cluster. It compares
// each row with the model's sample, which takes a few milliseconds.
func (m *Model) Explain(ctx context.Context, records []Record) ([]Explanation, error) {
	found, rows, err := m.classify(ctx, records)
	if err != nil || len(found) == 0 {
		return nil, err
	}
	out, shown := make([]Explanation, len(found)), &profile.Sample{Columns: rows.Show(math.MaxInt), Features: make([][]float64, len(found))}
	for i, c := range found {
		if c.Cluster != 0 {
			shown.Features[i] = rows.Row(i, nil)
		}
		if out[i], err = m.explain(ctx, c, shown, i); err != nil {
			return nil, err
		}
		shown.Features[i] = nil
	}
	return out, nil
}

// ExplainKey explains one of the rows that the model was fitted on, by its key as
// fiedler.labels.row_key spells it. It is nil unless the model's sample has the row.
func (m *Model) ExplainKey(ctx context.Context, key string) (*Explanation, error) {
	s := &m.saved.Sample
	row := slices.Index(s.Keys, key)
	if err := m.saved.CanClassify(); err != nil || row < 0 {
		return nil, err
	}
	id := s.Cluster[row]
	e, err := m.explain(ctx, Classification{Cluster: id, Name: m.name(id), Confidence: s.Confidence[row], Outlier: s.Outlier[row]}, s, row)
	return &e, err
}

func (m *Model) explain(ctx context.Context, c Classification, rows *profile.Sample, row int) (Explanation, error) {
	e := Explanation{Classification: c}
	if c.Cluster == 0 {
		return e, nil
	}
	runnerUp, factors, err := m.saved.Explain(ctx, rows, row, c.Cluster)
	e.RunnerUp, e.RunnerUpName = runnerUp, m.name(runnerUp)
	for _, f := range factors {
		e.Columns = append(e.Columns, Factor(f))
	}
	return e, err
}

func (m *Model) name(id int32) string {
	if label := m.saved.Labels()[id]; label > 0 {
		return m.saved.Clusters[label-1].Name
	}
	return ""
}
