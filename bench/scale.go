package main

import (
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"

	"github.com/jedib0t/go-pretty/v6/table"
	"github.com/spf13/cobra"

	"github.com/fiedlerdb/fiedler/internal/seq"
	"github.com/fiedlerdb/fiedler/spectral"
)

// stream is blobs too large to hold, made row by row: row i is in blob i mod k.
// Its last far rows are a group of their own, well away from the rest.
type stream struct {
	name                  string
	rows, columns, k, far int
	spread                float64 // Of the centres.
	optional              bool    // It runs only when --only picks it.
}

func (s stream) Dims() (rows, columns int) { return s.rows, s.columns }

func (s stream) blob(i int) int {
	if i >= s.rows-s.far {
		return s.k
	}
	return i % s.k
}

func (s stream) Row(i int, buf []float64) []float64 {
	center, noise := rand.New(rand.NewPCG(1, uint64(s.blob(i)))), rand.New(rand.NewPCG(2, uint64(i)))
	for j := range buf {
		buf[j] = s.spread*center.NormFloat64() + noise.NormFloat64()
		if s.blob(i) == s.k {
			buf[j] += 5 * s.spread
		}
	}
	return buf
}

func newScaleCommand(s *settings) *cobra.Command {
	return &cobra.Command{
		Use:   "scale",
		Short: "Cluster tables of several gigabytes, with k chosen, on a Postgres of its own",
		Args:  cobra.NoArgs,
		RunE: installed(func(cmd *cobra.Command, site *installation) error {
			results := comparison{table.NewWriter()}
			results.AppendHeader(table.Row{"Workload", "Shape", "Seconds", "Read", "Fit", "Write", "CPU", "Postgres CPU", "Peak MiB", "Model MiB", "k", "Smallest", "ARI"})
			for _, data := range []stream{
				{name: "far_group", rows: 1_000_000, columns: 8, k: 5, far: 200, spread: 3},
				{name: "narrow_2m", rows: 2_000_000, columns: 8, k: 5, spread: 3},
				{name: "narrow_10m", rows: 10_000_000, columns: 8, k: 5, spread: 3, optional: true},
				{name: "narrow_20m", rows: 20_000_000, columns: 8, k: 5, spread: 3},
				{name: "narrow_100m", rows: 100_000_000, columns: 8, k: 5, spread: 3, optional: true}, // It takes 25 GB of disk.
				{name: "embeddings", rows: 1_000_000, columns: 768, k: 20, spread: 0.3},
			} {
				if !s.picks(data.name, data.optional) {
					continue
				}
				notice("Running %s", data.name)
				row, err := site.timeStream(cmd.Context(), data)
				if err != nil {
					return err
				}
				results.AppendRow(row)
			}
			return results.print(cmd.Context(), cmd.OutOrStdout(), "")
		}),
	}
}

// picks reports whether a workload is to run. An optional one must be asked for by --only.
func (s *settings) picks(name string, optional bool) bool {
	return s.only.MatchString(name) && (!optional || s.only.String() != "")
}

// summary is a part of what fiedler cluster prints as JSON.
type summary struct {
	K        int
	Clusters []struct{ Size int }
	Seconds  struct{ Read, Fit, Write float64 }
}

func (in *installation) cluster(ctx context.Context, name string, flags ...string) (u usage, job summary, err error) {
	if u, err = in.fiedler(ctx, append([]string{"cluster", "--table", name, "--json"}, flags...)...); err == nil {
		err = json.Unmarshal(u.Output, &job)
	}
	return u, job, err
}

func brief(x float64) string { return fmt.Sprintf("%.3g", x) }

func (s stream) load(ctx context.Context, in *installation, name string) (truth []int, err error) {
	return seq.Map(seq.UpTo[int](s.rows), s.blob), in.load(ctx, name, s)
}

func (in *installation) timeStream(ctx context.Context, data stream) (table.Row, error) {
	truth, err := data.load(ctx, in, data.name)
	if err != nil {
		return nil, err
	}
	u, job, err := in.cluster(ctx, data.name)
	if err != nil {
		return nil, err
	}
	smallest := data.rows
	for _, c := range job.Clusters {
		smallest = min(smallest, c.Size)
	}
	file := filepath.Join(in.folder, data.name+".fiedler")
	if _, err := in.fiedler(ctx, "models", "export", data.name, "--output", file); err != nil {
		return nil, err
	}
	model, err := os.Stat(file)
	if err != nil {
		return nil, err
	}
	labels, err := in.labels(ctx, "fiedler_results."+data.name)
	if err != nil {
		return nil, err
	}
	return table.Row{
		data.name, fmt.Sprintf("%d x %d", data.rows, data.columns),
		brief(u.Seconds), brief(job.Seconds.Read), brief(job.Seconds.Fit), brief(job.Seconds.Write),
		brief(u.CPUSeconds), brief(u.PostgresSeconds), brief(u.PeakMiB), brief(float64(model.Size()) / (1 << 20)), job.K, smallest, fmt.Sprintf("%.3f", spectral.AdjustedRand(truth, labels)),
	}, nil
}
