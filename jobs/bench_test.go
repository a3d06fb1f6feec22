package jobs_test

import (
	"context"
	"math/rand/v2"
	"testing"

	"github.com/fiedlerdb/fiedler/internal/table"
	"github.com/fiedlerdb/fiedler/jobs"
)

// replay is a source and a sink that cost nothing, to time the steps between them.
type replay struct {
	*source
	sink
	batches []*table.Batch
}

func (r *replay) Scan(ctx context.Context, scan jobs.Scan, yield func(*table.Batch) error) error {
	if r.batches == nil {
		err := r.source.Scan(ctx, scan, func(b *table.Batch) error {
			r.batches = append(r.batches, b)
			return nil
		})
		if err != nil {
			return err
		}
	}
	for _, b := range r.batches {
		if err := yield(b); err != nil {
			return err
		}
	}
	return nil
}

func (r *replay) Next(ctx context.Context) (jobs.Part, error) {
	if r.totals != nil {
		return nil, nil
	}
	return r, ctx.Err()
}

func (r *replay) Commit(ctx context.Context, totals []byte) error {
	return part{sink: &r.sink}.Commit(ctx, totals)
}

func (*replay) Close() {}

func (*replay) Write(context.Context, *jobs.Labels) error { return nil }

func BenchmarkCluster(b *testing.B) {
	wide := func(r *rand.Rand, g, width int) []float64 {
		v := make([]float64, width)
		for j := range v {
			v[j] = float64(float32(float64((j+g)%3) + r.NormFloat64()))
		}
		return v
	}
	for name, tc := range map[string]struct {
		rows   int
		values func(r *rand.Rand, g int) row
	}{
		"small": {150, customer},
		"moons": {500_000, func(r *rand.Rand, g int) row { return moon(r, g%2) }},
		"mixed": {100_000, func(r *rand.Rand, g int) row {
			return append(customer(r, g), r.IntN(2) == 0, r.IntN(70), r.ExpFloat64())
		}},
		"categories": {50_000, func(r *rand.Rand, g int) row { return categories(r, g, 20, 5, 0.6) }},
		"arrays":     {10_000, func(r *rand.Rand, g int) row { return row{wide(r, g, 768)} }},
	} {
		b.Run(name, func(b *testing.B) {
			s, _ := generate(columnNames(len(tc.values(rand.New(rand.NewPCG(0, 0)), 0))), tc.rows, 3, 1, tc.values)
			r := &replay{source: s}
			job := jobs.ClusterJob{Source: r, Sink: r}
			job.Options.K = 3
			run := func() {
				_, err := jobs.Cluster(b.Context(), job)
				check(b, err)
			}
			for run(); b.Loop(); {
				run()
			}
		})
	}
}
