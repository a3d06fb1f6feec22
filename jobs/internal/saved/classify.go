package saved

import (
	"cmp"
	"context"

	"github.com/fiedlerdb/fiedler/internal/table"
	"github.com/fiedlerdb/fiedler/jobs/internal/encode"
	"github.com/fiedlerdb/fiedler/jobs/spec"
	"github.com/fiedlerdb/fiedler/spectral"
)

// CanClassify refuses a model that has no features to classify by.
func (m *Model) CanClassify() error {
	if m.Features == nil {
		return spec.Refuse("this model was fitted on a matrix or a list of edges, so it has no features to classify rows by").
			Advise("add the new nodes to the source and cluster it again")
	}
	return nil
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
