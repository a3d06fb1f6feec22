package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"gonum.org/v1/gonum/mat"

	"github.com/fiedlerdb/fiedler/internal/datasets"
	"github.com/fiedlerdb/fiedler/spectral"
)

func newTablesCommand(s *settings) *cobra.Command {
	return &cobra.Command{
		Use:   "tables",
		Short: "Time whole jobs, from a table to labels in a table, on a Postgres of its own",
		Args:  cobra.NoArgs,
		RunE: installed(func(cmd *cobra.Command, site *installation) error {
			ctx := cmd.Context()
			workloads := s.named("blobs", "fashion", "moons-1m")
			classify := workload{name: "classify", load: func() (datasets.Set, error) { return datasets.Blobs(1_000_000, 8, 5, 1), nil }}
			results := newComparison()
			err := s.each(append(workloads, classify), func(w workload, set datasets.Set) (err error) {
				var timings []timing
				if w.name == classify.name {
					timings, err = site.timeClassify(ctx, set)
				} else {
					timings, err = site.timeCluster(ctx, w, set, s.python)
				}
				results.add(w.name, set, timings)
				return err
			})
			if err == nil && s.only.MatchString("texts-1m") {
				notice("Running texts-1m")
				err = site.timeTexts(ctx, results, s.python)
			}
			return errors.Join(err, results.print(ctx, cmd.OutOrStdout(), s.python))
		}),
	}
}

// timeCluster times fiedler cluster and, if there is a Python, the script of peer.py.
func (in *installation) timeCluster(ctx context.Context, w workload, set datasets.Set, python string) ([]timing, error) {
	name, k := strings.ReplaceAll(w.name, "-", "_"), strconv.Itoa(datasets.Clusters(set.References[0]))
	if err := in.load(ctx, name, spectral.Matrix(set.Data)); err != nil {
		return nil, err
	}
	ours, err := in.timeJob(ctx, "fiedler cluster", name, "cluster", "--table", name, "--name", name, "-k", k)
	if err != nil {
		return nil, err
	}
	if python == "" {
		return []timing{ours}, nil
	}
	_, columns := set.Data.Dims()
	theirs, err := in.timeScript(ctx, "psycopg and scikit-learn, "+w.solvers[0], name+"_labels",
		python, "table", w.solvers[0], in.server.URL(), name, name+"_labels", strconv.Itoa(columns), strconv.FormatBool(columns > maxPlainColumns), k)
	if err != nil {
		return []timing{ours}, err
	}
	return []timing{ours, theirs}, nil
}

// timeScript runs peer.py and reads the labels from the table that it writes.
func (in *installation) timeScript(ctx context.Context, runner, target, python string, args ...string) (timing, error) {
	u, err := in.watch(ctx, append([]string{python, "-c", peerScript}, args...)...)
	if err != nil {
		return timing{}, err
	}
	var script fitted
	if err := json.Unmarshal(u.Output, &script); err != nil {
		return timing{}, err
	}
	labels, err := in.labels(ctx, target)
	return timing{runner: runner, peer: true, seconds: script.Seconds, peakMiB: u.PeakMiB, labels: labels}, err
}

// timeTexts clusters a million texts of about twelve words into twenty topics.
func (in *installation) timeTexts(ctx context.Context, results comparison, python string) error {
	const rows, k = 1_000_000, 20
	r, topics := rand.New(rand.NewPCG(1, 2)), make([]int, rows)
	err := in.create(ctx, "texts", ", body text", []string{"id", "body"}, rows, func(i int) []any {
		topics[i] = 1 + r.IntN(k)
		return []any{i + 1, datasets.Text(r, topics[i], 6+r.IntN(13))}
	})
	if err != nil {
		return err
	}
	timings := make([]timing, 1, 2)
	if timings[0], err = in.timeJob(ctx, "fiedler cluster", "texts", "cluster", "--table", "texts", "-k", strconv.Itoa(k)); err != nil {
		return err
	}
	if python != "" {
		theirs, err := in.timeScript(ctx, "psycopg and scikit-learn: TF-IDF, LSA, k-means", "texts_labels",
			python, "texts", in.server.URL(), "texts", "texts_labels", strconv.Itoa(k))
		if err != nil {
			return err
		}
		timings = append(timings, theirs)
	}
	results.add("texts-1m", datasets.Set{Data: mat.NewDense(rows, 1, nil), References: [][]int{topics}}, timings)
	return nil
}

// timeClassify times fiedler classify, afresh and after 1% of the rows have
// changed, beside copying the rows out and as many labels in with psql.
func (in *installation) timeClassify(ctx context.Context, set datasets.Set) ([]timing, error) {
	if err := in.load(ctx, "arrivals", spectral.Matrix(set.Data)); err != nil {
		return nil, err
	}
	k := strconv.Itoa(datasets.Clusters(set.References[0]))
	if _, err := in.fiedler(ctx, "cluster", "--query", "SELECT * FROM arrivals WHERE id <= 100000", "--key", "id", "--name", "kinds", "-k", k); err != nil {
		return nil, err
	}
	classify := []string{"classify", "kinds", "--table", "arrivals"}
	first, err := in.timeJob(ctx, "fiedler classify", "kinds_arrivals", classify...)
	if err != nil {
		return nil, err
	}
	copied, err := in.timeCopies(ctx)
	if err != nil {
		return []timing{first}, err
	}
	if _, err := in.conn.Exec(ctx, "UPDATE arrivals SET x1 = x1 + 0.01 WHERE id % 100 = 0"); err != nil {
		return []timing{first, copied}, err
	}
	again, err := in.timeJob(ctx, "fiedler classify, 1% changed", "kinds_arrivals", classify...)
	if err != nil {
		return []timing{first, copied}, err
	}
	return []timing{first, again, copied}, nil
}

func (in *installation) timeCopies(ctx context.Context) (timing, error) {
	psql := []string{"psql", "--no-psqlrc", "--set=ON_ERROR_STOP=1", "--dbname", in.server.URL()}
	file := filepath.Join(in.folder, "labels")
	_, err := in.watch(ctx, append(psql,
		"-c", "CREATE TABLE copied (id bigint PRIMARY KEY, cluster integer, confidence real, outlier boolean)",
		"-c", fmt.Sprintf(`\copy (SELECT id, cluster::integer, confidence, outlier FROM fiedler_results.kinds_arrivals ORDER BY id) TO '%s' (FORMAT binary)`, file))...)
	if err != nil {
		return timing{}, err
	}
	u, err := in.watch(ctx, append(psql,
		"-c", `\copy arrivals TO '/dev/null' (FORMAT binary)`,
		"-c", fmt.Sprintf(`\copy copied FROM '%s' (FORMAT binary)`, file))...)
	return timing{runner: "psql, binary COPY out and in", peer: true, seconds: u.Seconds, peakMiB: u.PeakMiB}, err
}

// timeJob runs a fiedler command and reads the labels from its view.
func (in *installation) timeJob(ctx context.Context, runner, view string, args ...string) (timing, error) {
	u, err := in.fiedler(ctx, args...)
	if err != nil {
		return timing{}, err
	}
	labels, err := in.labels(ctx, "fiedler_results."+view)
	return timing{runner: runner, seconds: u.Seconds, peakMiB: u.PeakMiB, labels: labels}, err
}
