package main

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/jedib0t/go-pretty/v6/table"
	"github.com/spf13/cobra"
)

const (
	sizeRatio = 10
	// A row is marked if its time grows by more than mostGrowth, which leaves
	// room for noise and for sorting, or if its ARI is under leastARI.
	mostGrowth, leastARI = 1.3 * sizeRatio, 0.9
)

func newWideCommand(s *settings) *cobra.Command {
	var rows int
	command := &cobra.Command{
		Use:   "wide",
		Short: "Time every method, input and column type through every interface, at two sizes",
		Long:  "Time every method, input and column type through every interface, at two sizes.\n--only picks rows by CASE/ROUTE, as in --only 'words/http'.",
		Args:  cobra.NoArgs,
		RunE: installed(func(cmd *cobra.Command, site *installation) error {
			ctx := cmd.Context()
			// Its work on earlier lines' tables would count as later lines'.
			for _, sql := range []string{"ALTER SYSTEM SET autovacuum = off", "SELECT pg_reload_conf()"} {
				if _, err := site.conn.Exec(ctx, sql); err != nil {
					return err
				}
			}
			worker, err := site.startWorker(ctx)
			if err != nil {
				return err
			}
			defer worker.stop()
			var lines []wideLine
			for _, c := range wideCases() {
				c.routes = slices.DeleteFunc(slices.Clone(c.routes), func(r route) bool { return !s.only.MatchString(c.name + "/" + r.name) })
				lines = append(lines, c.run(ctx, site, worker, int(float64(rows)*cmp.Or(c.share, 1)))...)
				if ctx.Err() != nil {
					return ctx.Err()
				}
			}
			return tabulate(lines).print(ctx, cmd.OutOrStdout(), "")
		}),
	}
	command.Flags().IntVar(&rows, "rows", 50_000, "the larger size; costly cases take a share of it")
	return command
}

// wideLine is one case by one route.
type wideLine struct {
	name, route  string
	rows         int
	small, large scored
	err          error
}

// run takes each of the case's routes with a tenth of the rows, and then with all.
func (c wideCase) run(ctx context.Context, site *installation, worker *workerProcess, rows int) (lines []wideLine) {
	small, large := newTrial(site, worker, c, rows/sizeRatio), newTrial(site, worker, c, rows)
	for _, r := range c.routes {
		l := wideLine{name: c.name, route: r.name, rows: rows}
		if l.small, l.err = r.take(small, ctx); l.err == nil {
			l.large, l.err = r.take(large, ctx)
		}
		_, fault := l.fault()
		notice("%s/%s: %.2f + %.2f CPU seconds, growth %.1f, ARI %.2f and %.2f %s",
			c.name, r.name, l.large.CPUSeconds, l.large.PostgresSeconds, l.growth(), l.small.ari, l.large.ari, fault)
		lines = append(lines, l)
	}
	return lines
}

func (l wideLine) growth() float64 {
	const tick = 0.01 // CPU time is counted no more finely.
	return (l.large.CPUSeconds + l.large.PostgresSeconds) / max(tick, l.small.CPUSeconds+l.small.PostgresSeconds)
}

func (l wideLine) microsecondsPerRow() float64 {
	return 1e6 * (l.large.CPUSeconds + l.large.PostgresSeconds) / float64(l.rows)
}

// fault says what is wrong with a line, and how badly: 0 for nothing.
func (l wideLine) fault() (rank int, what string) {
	switch {
	case l.err != nil:
		return 3, strings.Join(strings.Fields(l.err.Error()), " ")
	case !(math.Min(l.small.ari, l.large.ari) >= leastARI):
		return 2, "low ARI"
	case l.growth() > mostGrowth:
		return 1, "outgrows the rows"
	}
	return 0, ""
}

// tabulate lists the faults first, and then the rest from the costliest row down.
func tabulate(lines []wideLine) comparison {
	slices.SortStableFunc(lines, func(a, b wideLine) int {
		aRank, _ := a.fault()
		bRank, _ := b.fault()
		return cmp.Or(cmp.Compare(bRank, aRank), cmp.Compare(b.microsecondsPerRow(), a.microsecondsPerRow()))
	})
	c := comparison{table.NewWriter()}
	c.AppendHeader(table.Row{"Case", "Route", "Rows", "Seconds", "CPU", "Postgres CPU", "CPU µs a row", "Growth", "Peak MiB", "ARI, a tenth", "ARI", "Fault"})
	for _, l := range lines {
		row := table.Row{l.name, l.route, l.rows}
		for _, figure := range []struct {
			value    float64
			decimals int
		}{
			{l.large.Seconds, 2}, {l.large.CPUSeconds, 2}, {l.large.PostgresSeconds, 2}, {l.microsecondsPerRow(), 0},
			{l.growth(), 1}, {l.large.PeakMiB, 0}, {l.small.ari, 3}, {l.large.ari, 3},
		} {
			cell := ""
			if l.err == nil && figure.value != 0 {
				cell = fmt.Sprintf("%.*f", figure.decimals, figure.value)
			}
			row = append(row, cell)
		}
		_, fault := l.fault()
		c.AppendRow(append(row, fault))
	}
	return c
}
