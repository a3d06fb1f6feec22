package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/fiedlerdb/fiedler/internal/datasets"
	"github.com/fiedlerdb/fiedler/jobs"
	"github.com/fiedlerdb/fiedler/spectral"
)

// jobRepeats is how often a job is timed. Each must read and write its table, so they are fewer than fits.
const jobRepeats = 3

func newKMeansCommand(s *settings) *cobra.Command {
	return &cobra.Command{
		Use:   "kmeans",
		Short: "Time the fit and the refit of a job, labelling included, beside k-means",
		Args:  cobra.NoArgs,
		RunE: installed(func(cmd *cobra.Command, site *installation) error {
			ctx := cmd.Context()
			workloads := slices.DeleteFunc(s.workloads(), func(w workload) bool {
				return !slices.Contains([]string{"birch1", "fashion", "moons-1m"}, w.name)
			})
			workloads = append(workloads,
				workload{name: "blobs-1m", load: func() (datasets.Set, error) { return datasets.Blobs(1_000_000, 16, 10, 1), nil }},
				workload{name: "embeddings", load: func() (datasets.Set, error) { return datasets.Topics(200_000, 384, 100, 2.6, 1), nil }})
			results := newComparison()
			err := s.each(workloads, func(w workload, set datasets.Set) error {
				timings, err := site.timeRefits(ctx, strings.ReplaceAll(w.name, "-", "_"), set)
				if err != nil {
					return err
				}
				w.variants, w.solvers = []variant{}, []string{kMeans, faiss}
				peers, err := s.timeFits(ctx, w, set, 0)
				results.add(w.name, set, append(timings, peers...))
				return err
			})
			return errors.Join(err, results.print(ctx, cmd.OutOrStdout(), s.python))
		}),
	}
}

// timeRefits fits a table afresh, and again after one row in a hundred has changed.
func (in *installation) timeRefits(ctx context.Context, table string, set datasets.Set) ([]timing, error) {
	if err := in.load(ctx, table, spectral.Matrix(set.Data)); err != nil {
		return nil, err
	}
	var fits, refits []timing
	k := strconv.Itoa(datasets.Clusters(set.References[0]))
	run := func(runner string, into *[]timing) error {
		for i := range jobRepeats {
			name := fmt.Sprint(table, "_", i)
			u, err := in.fiedler(ctx, "cluster", "--table", table, "--name", name, "-k", k, "--json")
			var outcome jobs.ClusterOutcome
			if err == nil {
				err = json.Unmarshal(u.Output, &outcome)
			}
			if err != nil {
				return err
			}
			labels, err := in.labels(ctx, "fiedler_results."+name)
			if err != nil {
				return err
			}
			*into = append(*into, timing{runner: runner, seconds: outcome.Seconds.Fit, peakMiB: u.PeakMiB, labels: labels})
		}
		slices.SortFunc(*into, func(a, b timing) int { return cmp.Compare(a.seconds, b.seconds) })
		return nil
	}
	if err := run("Fiedler, a job's fit", &fits); err != nil {
		return nil, err
	}
	change := "x1 = x1 * 1.001 + 0.001"
	if _, columns := set.Data.Dims(); columns > maxPlainColumns {
		change = "x[1] = x[1] * 1.001 + 0.001"
	}
	if _, err := in.conn.Exec(ctx, "UPDATE "+table+" SET "+change+" WHERE id % 100 = 0"); err != nil {
		return nil, err
	}
	if err := run("Fiedler, refit after 1% changed", &refits); err != nil {
		return nil, err
	}
	_, err := in.conn.Exec(ctx, "DROP TABLE "+table)
	return []timing{fits[jobRepeats/2], refits[jobRepeats/2]}, err
}
