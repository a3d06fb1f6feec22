package main

import (
	"context"
	"encoding/csv"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strconv"

	"github.com/jedib0t/go-pretty/v6/table"
	"github.com/spf13/cobra"
	"gonum.org/v1/gonum/floats"

	"github.com/fiedlerdb/fiedler/internal/datasets"
	"github.com/fiedlerdb/fiedler/spectral"
)

func newQualityCommand(s *settings) *cobra.Command {
	return &cobra.Command{
		Use:   "quality",
		Short: "Print the adjusted Rand index on each set of the suite, beside the peers'",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			t, err := s.qualityTable(cmd.Context())
			if err != nil {
				return err
			}
			_, err = fmt.Fprintln(cmd.OutOrStdout(), t.RenderMarkdown())
			return err
		},
	}
}

func (s *settings) qualityTable(ctx context.Context) (table.Writer, error) {
	suite := filepath.Join(s.data, "suite")
	sets, err := datasets.ReadFolder(suite)
	if err != nil {
		return nil, fmt.Errorf("%w: give --data a folder that holds the suite (see docs/benchmarks.md)", err)
	}
	peers, peerScores, err := readPeers(filepath.Join(suite, "peers.tsv"))
	if err != nil {
		return nil, err
	}
	t, header := table.NewWriter(), table.Row{"Set", "True k", "Chosen k", "Fiedler, k given", "Fiedler, k chosen"}
	for _, peer := range peers {
		header = append(header, peer)
	}
	t.AppendHeader(header)
	sums, count := make([]float64, 2+len(peers)), 0
	for _, set := range sets {
		if !s.only.MatchString(set.Name) {
			continue
		}
		q, err := scoreSet(ctx, set)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", set.Name, err)
		}
		if len(peerScores[set.Name]) != len(peers) {
			return nil, fmt.Errorf("peers.tsv has no line for %s", set.Name)
		}
		scores := append([]float64{q.given, q.chosen}, peerScores[set.Name]...)
		floats.Add(sums, scores)
		count++
		t.AppendRow(appendScores(table.Row{set.Name, q.trueK, q.chosenK}, scores))
	}
	if count == 0 {
		return nil, fmt.Errorf("no set in %s matches --only", suite)
	}
	floats.Scale(1/float64(count), sums)
	t.AppendRow(appendScores(table.Row{fmt.Sprint("Mean of ", count), "", ""}, sums))
	return t, nil
}

func appendScores(row table.Row, scores []float64) table.Row {
	for _, s := range scores {
		row = append(row, fmt.Sprintf("%.3f", s))
	}
	return row
}

// quality holds a set's best adjusted Rand index over its references.
type quality struct {
	given, chosen  float64
	trueK, chosenK int // trueK is that of the reference that the chosen clusters match best.
}

func scoreSet(ctx context.Context, set datasets.Set) (quality, error) {
	chosen, err := spectral.Fit(ctx, set.Data, spectral.Options{})
	if err != nil {
		return quality{}, err
	}
	q := quality{given: math.Inf(-1), chosen: math.Inf(-1), chosenK: chosen.K}
	for _, reference := range set.References {
		k := datasets.Clusters(reference)
		given, err := spectral.Fit(ctx, set.Data, spectral.Options{K: k})
		if err != nil {
			return quality{}, err
		}
		ari, _ := score(reference, given.Labels)
		q.given = max(q.given, ari)
		if ari, _ = score(reference, chosen.Labels); ari > q.chosen {
			q.chosen, q.trueK = ari, k
		}
	}
	return q, nil
}

// readPeers returns the peers' names and, for each set, their scores.
func readPeers(path string) ([]string, map[string][]float64, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, nil, err
	}
	defer file.Close()
	reader := csv.NewReader(file)
	reader.Comma = '\t'
	records, err := reader.ReadAll()
	if err != nil {
		return nil, nil, fmt.Errorf("%s: %w", path, err)
	}
	if len(records) == 0 {
		return nil, nil, fmt.Errorf("%s is empty", path)
	}
	scores := map[string][]float64{}
	for _, record := range records[1:] {
		for _, cell := range record[1:] {
			value, err := strconv.ParseFloat(cell, 64)
			if err != nil {
				return nil, nil, fmt.Errorf("%s: %w", path, err)
			}
			scores[record[0]] = append(scores[record[0]], value)
		}
	}
	return records[0][1:], scores, nil
}
