package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jedib0t/go-pretty/v6/table"
	"github.com/spf13/cobra"

	"github.com/fiedlerdb/fiedler/internal/datasets"
	"github.com/fiedlerdb/fiedler/internal/seq"
	"github.com/fiedlerdb/fiedler/spectral"
)

// corner is a job that costs far more than most of its size.
type corner struct {
	name, shape, flags string
	load               loader
	optional           bool // It runs only when --only picks it.
}

// loader fills a table, and returns the true cluster of each key from 1, or nil if there is none.
type loader func(ctx context.Context, in *installation, name string) (truth []int, err error)

func corners() []corner {
	const million = 1_000_000
	return []corner{
		{name: "k500_narrow", shape: "200,000 x 8", flags: "-k 500", load: stream{rows: 200_000, columns: 8, k: 500, spread: 4.5}.load},
		{name: "k500_wide", shape: "200,000 x 384", flags: "-k 500", load: stream{rows: 200_000, columns: 384, k: 500, spread: 0.7}.load},
		{name: "exact", shape: "1,000,000 x 2", flags: "-k 2 --exact", load: func(ctx context.Context, in *installation, name string) ([]int, error) {
			set := datasets.Moons(million, 1)
			return set.References[0], in.load(ctx, name, spectral.Matrix(set.Data))
		}},
		{name: "edit", shape: "1,000,000 x 20 letters", flags: "-k 10 --distance edit", load: texts(million, variants(20, 26, 0.2, 1.0/3))},
		{name: "hamming", shape: "1,000,000 x 32 letters", flags: "-k 10 --distance hamming", load: texts(million, variants(32, 4, 0.3, 0))},
		{name: "jaccard", shape: "1,000,000 x 10 of 300 tags", flags: "-k 10 --distance jaccard", load: texts(million, tags)},
		{name: "planted", shape: "3,000,000 edges", flags: "--input edges", load: planted(3 * million)},
		{name: "tree", shape: "3,000,000 edges", flags: "--input edges", load: tree(3*million, func(r *rand.Rand, i int) int { return r.IntN(i + 1) })},
		{name: "tree_path", shape: "3,000,000 edges", flags: "--input edges", optional: true,
			load: tree(3*million, func(r *rand.Rand, i int) int { return max(0, i-r.IntN(3)) })},
		{name: "tree_stars", shape: "3,000,000 edges", flags: "--input edges", optional: true,
			load: tree(3*million, func(r *rand.Rand, i int) int { return r.IntN(min(i+1, 100)) })},
		{name: "planted_30m", shape: "30,000,000 edges", flags: "--input edges", optional: true, load: planted(30 * million)},
	}
}

func newCornersCommand(s *settings) *cobra.Command {
	return &cobra.Command{
		Use:   "corners",
		Short: "Time the costliest kinds of job: many clusters, exact, discrete distances and large graphs",
		Args:  cobra.NoArgs,
		RunE: installed(func(cmd *cobra.Command, site *installation) error {
			results := comparison{table.NewWriter()}
			results.AppendHeader(table.Row{"Workload", "Shape", "Seconds", "Read", "Fit", "Write", "CPU", "Peak MiB", "k", "ARI"})
			for _, c := range corners() {
				if !s.picks(c.name, c.optional) {
					continue
				}
				notice("Running %s", c.name)
				row, err := site.timeCorner(cmd.Context(), c)
				if err != nil {
					return err
				}
				results.AppendRow(row)
			}
			return results.print(cmd.Context(), cmd.OutOrStdout(), "")
		}),
	}
}

func (in *installation) timeCorner(ctx context.Context, c corner) (table.Row, error) {
	truth, err := c.load(ctx, in, c.name)
	if err != nil {
		return nil, err
	}
	u, job, err := in.cluster(ctx, c.name, strings.Fields(c.flags)...)
	if err != nil {
		return nil, err
	}
	ari := ""
	if truth != nil {
		rows, _ := in.conn.Query(ctx, "SELECT r.key::int - 1, r.cluster FROM fiedler_results."+c.name+" r(key)") // ForEachRow returns the error.
		var key, cluster int
		var reference, labels []int
		if _, err := pgx.ForEachRow(rows, []any{&key, &cluster}, func() error {
			reference, labels = append(reference, truth[key]), append(labels, cluster)
			return nil
		}); err != nil {
			return nil, err
		}
		ari = fmt.Sprintf("%.3f", spectral.AdjustedRand(reference, labels))
	}
	return table.Row{
		c.name, c.shape, brief(u.Seconds), brief(job.Seconds.Read), brief(job.Seconds.Fit), brief(job.Seconds.Write),
		brief(u.CPUSeconds), fmt.Sprintf("%.0f", u.PeakMiB), job.K, ari,
	}, nil
}

// texts loads one column, whose row i is of group i mod 10.
func texts(rows int, text func(r *rand.Rand, group int) string) loader {
	return func(ctx context.Context, in *installation, name string) ([]int, error) {
		r, truth := rand.New(rand.NewPCG(1, 1)), seq.Map(seq.UpTo[int](rows), func(i int) int { return i % 10 })
		return truth, in.create(ctx, name, ", x text", []string{"id", "x"}, rows, func(i int) []any { return []any{i + 1, text(r, truth[i])} })
	}
}

// variants are of a word for each group. A share of its letters is changed, and a share of those is dropped.
func variants(length, letters int, changed, dropped float64) func(*rand.Rand, int) string {
	return func(r *rand.Rand, group int) string {
		word, text := rand.New(rand.NewPCG(2, uint64(group))), make([]byte, 0, length)
		for range length {
			switch letter, chance := word.IntN(letters), r.Float64(); {
			case chance >= changed:
				text = append(text, byte('a'+letter))
			case chance >= changed*dropped:
				text = append(text, byte('a'+r.IntN(letters)))
			}
		}
		return string(text)
	}
}

// tags draws ten, three in four of them from the group's own 30.
func tags(r *rand.Rand, group int) string {
	drawn := make([]string, 10)
	for i := range drawn {
		if drawn[i] = fmt.Sprint("tag", 30*group+r.IntN(30)); r.IntN(4) == 0 {
			drawn[i] = fmt.Sprint("tag", r.IntN(300))
		}
	}
	return strings.Join(drawn, " ")
}

func planted(edges int) loader {
	return func(ctx context.Context, in *installation, name string) ([]int, error) {
		ends, truth := datasets.Network{Nodes: edges / 6, Edges: edges, Communities: 50, Mixing: 0.3}.Draw(1)
		return truth, in.loadEdges(ctx, name, edges, func(i int) (int, int) { return int(ends[i][0]), int(ends[i][1]) })
	}
}

// tree links node i+1 to a parent among those before it.
func tree(edges int, parent func(r *rand.Rand, i int) int) loader {
	return func(ctx context.Context, in *installation, name string) ([]int, error) {
		r := rand.New(rand.NewPCG(1, 1))
		return nil, in.loadEdges(ctx, name, edges, func(i int) (int, int) { return i + 1, parent(r, i) })
	}
}

// loadEdges numbers the nodes from 1.
func (in *installation) loadEdges(ctx context.Context, name string, edges int, ends func(i int) (from, to int)) error {
	return in.create(ctx, name, ", source int, target int", []string{"id", "source", "target"}, edges, func(i int) []any {
		from, to := ends(i)
		return []any{i + 1, from + 1, to + 1}
	})
}
