package jobs

import (
	"context"
	"encoding/binary"
	"slices"

	"github.com/fiedlerdb/fiedler/jobs/internal/profile"
	"github.com/fiedlerdb/fiedler/jobs/internal/saved"
	"github.com/fiedlerdb/fiedler/spectral"
)

// worthKeeping is how many distinct rows a sample needs for a refit to keep its fit. Fewer are quick to fit again.
const worthKeeping = 2000

// origin is what later refits need to tell whether they can keep this fit, or nil if they never may.
func (c *clustering) origin(p *prepared, result *spectral.Result) *saved.Origin {
	if p.Batch.Rows < worthKeeping || c.Options.Exact || p.fitted.Axes != nil {
		return nil
	}
	return saved.NewOrigin(p.hashes(), p.Copies, result)
}

// keepFit labels the source with the current version's own fit, if the rows have hardly
// changed since that was made. Otherwise it returns nil, and they are to be fitted.
func (c *clustering) keepFit(ctx context.Context, p *prepared) (*spectral.Result, *totals, error) {
	if !p.continues || c.Current.Model.Origin == nil {
		return nil, nil, nil
	}
	stop := stopwatch(&c.seconds.Fit)
	current := c.Current.Model
	result := &spectral.Result{Summary: current.Summary, Model: current.Spectral}
	same, err := current.Origin.Resembles(p.hashes(), p.Copies, func() (_ spectral.Assignments, err error) {
		result.Assignments, err = current.ClassifyRows(ctx, current.Features.Read(p.Batch))
		return result.Assignments, err
	})
	if stop(); !same || err != nil {
		return nil, nil, err
	}
	result.Parameters.Continued, result.Stability = true, nil
	result.Notices = append(slices.Clone(current.Origin.Notices), "The rows have hardly changed since these clusters were fitted, so that fit was kept.")
	for _, cluster := range current.Clusters {
		if cluster.Stability != nil {
			result.Stability = append(result.Stability, *cluster.Stability)
		}
	}
	c.adopt(p, current.Features, result, current.Origin)
	t, err := c.label(ctx, p, result, nil)
	if err != nil {
		return nil, nil, err
	}
	// A small group may have come or gone without showing in the sample.
	missed, err := c.missedGroup(ctx, p, result, t)
	for i, cluster := range current.Clusters {
		missed = missed || 2*t.Sizes[i] < cluster.Size
	}
	if missed || err != nil {
		return nil, nil, err
	}
	return result, t, nil
}

// keepEmbedding gives the rows of a kept fit's sample the spectral coordinates that they had before.
func keepEmbedding(sample, before *profile.Sample) {
	key := func(features []float64) string {
		data, _ := binary.Append(nil, binary.LittleEndian, features) // Fails only for other types.
		return string(data)
	}
	coordinates := make(map[string][]float32, len(before.Features))
	for i, features := range before.Features {
		coordinates[key(features)] = before.Embedding[i]
	}
	for i, features := range sample.Features {
		sample.Embedding[i] = coordinates[key(features)]
	}
}
