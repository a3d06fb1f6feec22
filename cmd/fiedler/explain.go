package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/fiedlerdb/fiedler/cmd/internal/terminal"
	"github.com/fiedlerdb/fiedler/internal/seq"
	"github.com/fiedlerdb/fiedler/jobs/model"
	"github.com/fiedlerdb/fiedler/storage"
)

func newExplainCommand(a *app) *cobra.Command {
	var version int
	var source string
	cmd := &cobra.Command{
		Use:   "explain MODEL KEY",
		Short: "Say why a row is in its cluster",
		Long: `Say why a row is in its cluster: give its runner-up, and the columns that decide between the two.

KEY is spelled as in fiedler.labels.row_key, so one of two columns is '(7,north)'. A row that
is not in the model's sample is read from the source as it is now, with your own rights.`,
		Example: "  fiedler explain penguins 12\n  fiedler explain segments 1001 --table signups",
		Args:    arguments("MODEL", "KEY"),
		RunE: a.connected(func(ctx context.Context, args []string) error {
			saved, e, err := a.store.Models.Explain(ctx, args[0], version, source, args[1])
			if err != nil {
				return err
			}
			return a.printExplanation(saved, args[1], e)
		}),
	}
	cmd.Flags().StringVar(&source, "table", "", "read the row from this `TABLE` (default: the model's source)")
	cmd.Flags().Var(positive[int]{&version}, "version", "the `VERSION` to ask (default: the current one)")
	return cmd
}

func (a *app) printExplanation(saved *storage.SavedModel, key string, e *model.Explanation) error {
	if a.json {
		return a.out.JSON(e)
	}
	if e.Cluster == 0 {
		a.out.Title("%s, version %d: row %s has no cluster: %s", saved.Name, saved.Version, key, e.Reason)
		return nil
	}
	own, other := clusterLabel(e.Cluster, e.Name), clusterLabel(e.RunnerUp, e.RunnerUpName)
	a.out.Title("%s, version %d: row %s is in %s", saved.Name, saved.Version, key, own)
	var facts terminal.Facts
	facts.Add("confidence", fmt.Sprintf("%.2f", e.Confidence))
	if e.Outlier {
		facts.Add("outlier", "it fits no cluster, and this is the nearest")
	}
	if e.RunnerUp != 0 {
		facts.Add("runner-up", other)
	}
	a.out.Blank()
	a.out.Facts(facts)
	rows := seq.Map(e.Columns, func(c model.Factor) []string {
		return []string{c.Column, terminal.Percent(c.Share), terminal.Bar(c.Share, 1, barWidth), c.Value, c.InCluster, c.InRunnerUp}
	})
	printSection(a.out, "What decides between the two", []terminal.Column{
		{Title: "column"}, shareColumn, barColumn, {Title: "this row", Sparse: true},
		{Title: fmt.Sprint("usual in ", e.Cluster), Sparse: true}, {Title: fmt.Sprint("usual in ", e.RunnerUp), Sparse: true},
	}, rows)
	return nil
}

func clusterLabel(id int32, name string) string {
	if name != "" {
		return fmt.Sprintf("cluster %d (%s)", id, name)
	}
	return fmt.Sprint("cluster ", id)
}
