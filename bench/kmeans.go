package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"gonum.org/v1/gonum/mat"

	"github.com/fiedlerdb/fiedler/internal/datasets"
	"github.com/fiedlerdb/fiedler/internal/seq"
	"github.com/fiedlerdb/fiedler/internal/table"
	"github.com/fiedlerdb/fiedler/jobs/spec"
	"github.com/fiedlerdb/fiedler/spectral"
)

// jobRepeats is how often a job is timed. Each must read and write its table, so they are fewer than fits.
const jobRepeats = 3

// changeEvery is the step between the rows that change before a refit. Generated clusters take turns, so 100 would change only one.
const changeEvery = 101

func newKMeansCommand(s *settings) *cobra.Command {
	return &cobra.Command{
		Use:   "kmeans",
		Short: "Time the fit and the refit of a job, labelling included, beside k-means",
		Args:  cobra.NoArgs,
		RunE: installed(func(cmd *cobra.Command, site *installation) error {
			ctx := cmd.Context()
			workloads := append(s.named("birch1", "fashion", "moons-1m"),
				workload{name: "blobs-1m", load: func() (datasets.Set, error) { return datasets.Blobs(1_000_000, 16, 10, 1), nil }},
				workload{name: "embeddings", load: func() (datasets.Set, error) { return datasets.Topics(200_000, 384, 100, 2.6, 1), nil }})
			results := newComparison()
			err := s.each(workloads, func(w workload, set datasets.Set) error {
				alone, err := timeInMemory(ctx, set)
				if err != nil {
					return err
				}
				beside, err := site.timeInPostgres(ctx, strings.ReplaceAll(w.name, "-", "_"), set)
				if err != nil {
					return err
				}
				w.variants, w.solvers = []variant{}, []string{kMeans, faiss}
				peers, err := s.timeFits(ctx, w, set, 0)
				results.add(w.name, set, slices.Concat(alone, beside, peers))
				return err
			})
			return errors.Join(err, results.print(ctx, cmd.OutOrStdout(), s.python))
		}),
	}
}

// jobRunner fits the model with a number, or refits it if it exists.
type jobRunner func(model int) (timing, error)

// timeRefits gives the median of some first fits, and of their refits after the change.
func timeRefits(where string, run jobRunner, change func() error) (medians []timing, err error) {
	for _, what := range []string{"fit", "refit after 1% changed"} {
		if medians != nil {
			if err := change(); err != nil {
				return nil, err
			}
		}
		timings := make([]timing, jobRepeats)
		for model := range timings {
			if timings[model], err = run(model); err != nil {
				return nil, err
			}
			timings[model].runner = "Fiedler " + where + ", " + what
		}
		slices.SortFunc(timings, func(a, b timing) int { return cmp.Compare(a.seconds, b.seconds) })
		medians = append(medians, timings[jobRepeats/2])
	}
	return medians, nil
}

// timeInPostgres times jobs on a table. Postgres reads and writes on the same cores while they label.
func (in *installation) timeInPostgres(ctx context.Context, source string, set datasets.Set) ([]timing, error) {
	if err := in.load(ctx, source, spectral.Matrix(set.Data)); err != nil {
		return nil, err
	}
	run := func(model int) (timing, error) {
		name := fmt.Sprint(source, "_", model)
		u, job, err := in.cluster(ctx, source, "--name", name, "-k", strconv.Itoa(datasets.Clusters(set.References[0])))
		if err != nil {
			return timing{}, err
		}
		labels, err := in.labels(ctx, "fiedler_results."+name)
		return timing{seconds: job.Seconds.Fit, peakMiB: u.PeakMiB, labels: labels}, err
	}
	first := "x1"
	if _, columns := set.Data.Dims(); columns > maxPlainColumns {
		first = "x[1]"
	}
	timings, err := timeRefits("beside Postgres", run, func() error {
		_, err := in.conn.Exec(ctx, fmt.Sprintf("UPDATE %s SET %s = %[2]s * 1.001 + 0.001 WHERE id %% %d = 0", source, first, changeEvery))
		return err
	})
	if err == nil {
		_, err = in.conn.Exec(ctx, "DROP TABLE "+source)
	}
	return timings, err
}

// timeInMemory times jobs that have the cores to themselves, as the peers do, and as a worker does whose Postgres is elsewhere.
func timeInMemory(ctx context.Context, set datasets.Set) ([]timing, error) {
	source, versions := numbersTable(set.Data), make([]*memoryVersion, jobRepeats)
	var options spec.ClusterOptions
	options.K = datasets.Clusters(set.References[0])
	run := func(model int) (t timing, err error) {
		runtime.GC()
		if versions[model], err = source.cluster(ctx, options, versions[model]); err != nil {
			return t, err
		}
		v := versions[model]
		return timing{seconds: v.Seconds.Fit, labels: seq.Map(seq.UpTo[int](source.rows.Rows), func(i int) int { return int(v.labels[i]) })}, nil
	}
	return timeRefits("alone", run, func() error {
		changed := mat.DenseCopyOf(set.Data)
		for i := 0; i < source.rows.Rows; i += changeEvery {
			changed.Set(i, 0, changed.At(i, 0)*1.001+0.001)
		}
		source = numbersTable(changed)
		return nil
	})
}

// numbersTable has the columns that [installation.load] would give the data.
func numbersTable(data *mat.Dense) *memoryTable {
	rows, columns := data.Dims()
	t := newMemoryTable(nil, make([][]string, rows), nil)
	var fields []table.Column
	if columns > maxPlainColumns {
		vectors := table.Vectors{Narrow: seq.Map(data.RawMatrix().Data, func(x float64) float32 { return float32(x) })}
		vectors.Ends = seq.Map(seq.UpTo[int](rows), func(i int) int { return (i + 1) * columns })
		fields, t.rows.Columns = []table.Column{{Name: "x", Kind: table.Vector, Type: "real[]"}}, []table.Values{{Vectors: vectors}}
	}
	for j := 0; j < columns && columns <= maxPlainColumns; j++ {
		fields = append(fields, table.Column{Name: fmt.Sprint("x", j+1), Kind: table.Number, Type: "double precision"})
		t.rows.Columns = append(t.rows.Columns, table.Values{Numbers: mat.Col(nil, j, data)})
	}
	t.schema.Columns, t.schema.Bytes = append(fields, t.schema.Columns...), t.rows.Size()
	return t
}
