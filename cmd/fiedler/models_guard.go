package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/fiedlerdb/fiedler/cmd/internal/terminal"
	"github.com/fiedlerdb/fiedler/internal/seq"
	"github.com/fiedlerdb/fiedler/jobs/spec"
)

// threshold is one of the guard's, with its name in JSON.
type threshold struct {
	name, purpose string
	value         *float64
}

func thresholds(t *spec.Thresholds) []threshold {
	return []threshold{
		{"lost_rows", "`SHARE` of the rows that may go", &t.LostRows},
		{"nulls", "`SHARE` of a column's values that may turn NULL", &t.Nulls},
		{"filled", "`SHARE` of a column's values that may turn into 0, or into one new value", &t.Filled},
		{"rescaled", "`FACTOR` by which a number may grow or shrink", &t.Rescaled},
		{"swapped", "`SHARE` of the rows in which two columns may look swapped", &t.Swapped},
		{"lost_clusters", "`SHARE` of the clusters that may go", &t.LostClusters},
	}
}

func (t threshold) flag() string { return strings.ReplaceAll(t.name, "_", "-") }

func newGuardCommand(a *app) *cobra.Command {
	var given spec.Thresholds
	var reset bool
	cmd := &cobra.Command{
		Use:   "guard MODEL",
		Short: "Show or set how large a change the guard lets through",
		Long: `Show or set how large a change the guard lets through.

A version that changes more is stored but held back. A share of 1 turns its check off.`,
		Example: "  fiedler models guard segments\n  fiedler models guard segments --lost-rows 0.1 --nulls 0.05",
		Args:    arguments("MODEL"),
		RunE: a.connected(func(ctx context.Context, args []string) error {
			changes := map[string]*float64{}
			for _, t := range thresholds(&given) {
				if *t.value > 0 {
					changes[t.name] = t.value
				} else if reset {
					changes[t.name] = nil
				}
			}
			set, err := a.store.Models.Guard(ctx, args[0], changes)
			if err != nil {
				return err
			}
			return a.printThresholds(set.WithDefaults())
		}),
	}
	for _, t := range thresholds(&given) {
		cmd.Flags().Var(positive[float64]{t.value}, t.flag(), t.purpose)
	}
	cmd.Flags().BoolVar(&reset, "reset", false, "restore the defaults of the thresholds that are not given")
	return cmd
}

func (a *app) printThresholds(set spec.Thresholds) error {
	if a.json {
		return a.out.JSON(set)
	}
	rows := seq.Map(thresholds(&set), func(t threshold) []string {
		return []string{t.flag(), fmt.Sprint(*t.value), strings.ToLower(strings.ReplaceAll(t.purpose, "`", ""))}
	})
	a.out.Table([]terminal.Column{{Title: "threshold"}, {Title: "value", Right: true}, {}}, rows)
	return nil
}
