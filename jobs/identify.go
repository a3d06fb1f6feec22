package jobs

import (
	"context"
	"time"

	"github.com/fiedlerdb/fiedler/internal/seq"
	"github.com/fiedlerdb/fiedler/jobs/internal/lineage"
	"github.com/fiedlerdb/fiedler/jobs/internal/profile"
	"github.com/fiedlerdb/fiedler/jobs/spec"
)

// identify gives the new clusters their ids, and the names that go with them.
func (c *clustering) identify(ctx context.Context, newPreview func() (*preview, error)) error {
	if c.Current == nil {
		c.match = lineage.Match(nil, c.model, lineage.Rows{}, nil, c.NextID)
		return nil
	}
	v, err := newPreview()
	if err != nil {
		return err
	}
	labels := seq.Map(v.Labels, func(label int) int32 { return int32(label) })
	rows := lineage.Rows{Sample: &profile.Sample{Weights: v.weights, Columns: v.columns, Cluster: labels}}
	if rows.NeedsKeys(c.model.Features) {
		if rows.Keys, err = c.Source.KeyTexts(ctx, v.key, v.batch.Keys); err != nil {
			return err
		}
	}
	if rows.ByKey, rows.ByModel, err = c.oldLabels(ctx, v); err != nil {
		return err
	}
	c.match = lineage.Match(c.Current.Model, c.model, rows, c.Current.Names, c.NextID)
	return nil
}

// oldLabels looks the preview's rows up in the current version, and has its
// model classify them. Label 0 is a row that it does not know. Either list is
// nil when that way is closed.
func (c *clustering) oldLabels(ctx context.Context, v *preview) (byKey, byModel []int, err error) {
	before := c.Current.Model
	if v.rows != nil {
		a, _, err := before.ClassifyBatch(ctx, c.model.Features.Sources(), v.batch)
		if err != nil && !spec.IsRefusal(err) { // A refusal means that it needs other columns.
			return nil, nil, err
		}
		byModel = a.Labels
		for i, outlier := range a.Outlier {
			if outlier {
				byModel[i] = 0
			}
		}
	}
	if c.key.positional() && byModel != nil {
		return nil, byModel, nil
	}
	start := time.Now()
	ids, err := c.Sink.CurrentLabels(ctx, v.batch.Keys)
	waited := time.Since(start).Seconds() // For the database, while the fit's clock runs.
	c.seconds.Read, c.seconds.Fit = c.seconds.Read+waited, c.seconds.Fit-waited
	labels := before.Labels()
	for _, id := range ids {
		byKey = append(byKey, labels[id])
	}
	return byKey, byModel, err
}
