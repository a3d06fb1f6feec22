package main

import (
	"context"
	"fmt"
	"io"
	"maps"
	"math"
	"regexp"
	"slices"

	"github.com/jedib0t/go-pretty/v6/table"
	"github.com/spf13/cobra"
	"gonum.org/v1/gonum/floats"

	"github.com/fiedlerdb/fiedler/internal/ablation"
	"github.com/fiedlerdb/fiedler/internal/datasets"
	"github.com/fiedlerdb/fiedler/jobs/spec"
)

func newQualityCommand(s *settings) *cobra.Command {
	var ablate string
	cmd := &cobra.Command{
		Use:   "quality",
		Short: "Score the clusters of each family of labelled sets, beside the peers'",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			families, err := s.families()
			if err != nil {
				return err
			}
			if ablate != "" {
				return printAblation(cmd.Context(), cmd.OutOrStdout(), families, ablate)
			}
			peers, err := s.peerScores()
			for _, f := range families {
				if err == nil {
					err = f.print(cmd.Context(), cmd.OutOrStdout(), peers)
				}
			}
			if err != nil {
				return err
			}
			if found, err := s.printBusiness(cmd.Context(), cmd.OutOrStdout()); found || len(families) > 0 {
				return err
			}
			return fmt.Errorf("no set in %s matches --only: give --data a folder that holds the sets (see docs/benchmarks.md)", s.data)
		},
	}
	cmd.Flags().Uint64Var(&s.seed, "seed", 1000, "the first seed of the generated families; those below 1000 were tuned on")
	cmd.Flags().StringVar(&ablate, "ablate", "", "switch off in turn each step whose name matches this regular expression, and print the change in each mean")
	cmd.Flags().Lookup("ablate").NoOptDefVal = "."
	return cmd
}

// print writes a line for each set, and the means.
func (f family) print(ctx context.Context, out io.Writer, peers peerScores) error {
	columns := slices.Sorted(maps.Keys(peers[f.sets[0].name]))
	t, header := table.NewWriter(), table.Row{f.name + " (" + f.measure + ")", "True k", "Chosen k", "Fiedler, k given", "Fiedler, k chosen"}
	for _, column := range columns {
		header = append(header, column)
	}
	t.AppendHeader(header)
	means := make([]float64, 2+len(columns))
	for _, set := range f.sets {
		q, err := f.scoreSet(ctx, set)
		if err != nil {
			return err
		}
		scores := []float64{q.given, q.chosen}
		for _, column := range columns {
			scores = append(scores, peers[set.name][column])
		}
		floats.AddScaled(means, 1/float64(len(f.sets)), scores)
		t.AppendRow(appendScores(table.Row{set.name, q.trueK, q.chosenK}, "%.3f", scores))
	}
	t.AppendRow(appendScores(table.Row{fmt.Sprint("Mean of ", len(f.sets)), "", ""}, "%.3f", means))
	_, err := fmt.Fprint(out, t.RenderMarkdown(), "\n\n")
	return err
}

// printAblation writes each family's means, and then how they change without each step.
func printAblation(ctx context.Context, out io.Writer, families []family, pattern string) error {
	wanted, err := regexp.Compile(pattern)
	if err != nil {
		return err
	}
	t, header := table.NewWriter(), table.Row{"Without"}
	for _, f := range families {
		header = append(header, f.name+", k given", "chosen")
	}
	t.AppendHeader(header)
	whole, err := meanScores(ctx, families)
	if err != nil {
		return err
	}
	t.AppendRow(appendScores(table.Row{"nothing"}, "%.3f", whole))
	for _, step := range ablation.Steps() {
		if !wanted.MatchString(step.Name) {
			continue
		}
		notice("without %s", step.Name)
		var means []float64
		if step.Without(func() { means, err = meanScores(ctx, families) }); err != nil {
			return err
		}
		floats.Sub(means, whole)
		t.AppendRow(appendScores(table.Row{step.Name}, "%+.3f", means))
	}
	_, err = fmt.Fprintln(out, t.RenderMarkdown())
	return err
}

// meanScores gives each family's mean with k given, and then with k chosen.
func meanScores(ctx context.Context, families []family) ([]float64, error) {
	means := make([]float64, 2*len(families))
	for i, f := range families {
		for _, set := range f.sets {
			q, err := f.scoreSet(ctx, set)
			if err != nil {
				return nil, err
			}
			floats.AddScaled(means[2*i:][:2], 1/float64(len(f.sets)), []float64{q.given, q.chosen})
		}
	}
	return means, nil
}

func appendScores(row table.Row, format string, scores []float64) table.Row {
	for _, s := range scores {
		row = append(row, fmt.Sprintf(format, s))
	}
	return row
}

// quality holds a set's best scores over its references.
type quality struct {
	given, chosen  float64
	trueK, chosenK int // trueK is that of the reference that the chosen clusters match best.
}

func (f family) scoreSet(ctx context.Context, set labelledSet) (quality, error) {
	chosen, chosenK, err := set.labels(ctx, 0)
	if err != nil {
		return quality{}, err
	}
	q := quality{given: math.Inf(-1), chosen: math.Inf(-1), chosenK: chosenK}
	for _, reference := range set.references {
		given, k, err := set.labels(ctx, datasets.Clusters(reference))
		if err != nil {
			return quality{}, err
		}
		q.given = max(q.given, f.score(reference, given))
		if score := f.score(reference, chosen); score > q.chosen {
			q.chosen, q.trueK = score, k
		}
	}
	return q, nil
}

// labels runs a cluster job for k clusters, or 0 to choose, and also returns how many it found.
// A set that is refused has no clusters, and so scores 0.
func (set labelledSet) labels(ctx context.Context, k int) ([]int, int, error) {
	set.options.K = k
	labels := make([]int, len(set.references[0]))
	version, err := set.source.cluster(ctx, set.options, nil)
	if spec.IsRefusal(err) {
		notice("%s: %v", set.name, err)
		return labels, k, nil
	} else if err != nil {
		return nil, 0, fmt.Errorf("%s: %w", set.name, err)
	}
	for key := range labels {
		labels[key] = int(version.labels[key])
	}
	return labels, len(version.Clusters), nil
}
