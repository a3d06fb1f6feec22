package main

import (
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"path/filepath"
	"strings"

	"github.com/jedib0t/go-pretty/v6/table"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/fiedlerdb/fiedler/internal/assignment"
	"github.com/fiedlerdb/fiedler/internal/datasets"
	"github.com/fiedlerdb/fiedler/internal/seq"
	"github.com/fiedlerdb/fiedler/jobs/spec"
	"github.com/fiedlerdb/fiedler/spectral"
)

const (
	businessK  = 5
	sure       = 0.9 // The confidence from which a row is expected to keep its cluster.
	freshShare = 0.8
	freshFits  = 5 // Each on its own draw of the rows.
)

// printBusiness scores the segments of customer tables, which have no labels, and
// the nightly refits of a shop's customers. It reports whether any matched --only.
func (s *settings) printBusiness(ctx context.Context, out io.Writer) (found bool, err error) {
	t := table.NewWriter()
	t.AppendHeader(table.Row{"business (variance explained, over k-means')", "Chosen k", "k = 5", "k chosen", "kmeans, k = 5",
		"Sure rows, k = 5", "that stay", "at worst", "Sure rows, k chosen", "that stay", "at worst"})
	sums := make([]float64, 9)
	paths, _ := filepath.Glob(filepath.Join(s.data, "business", "*.csv*")) // A bad pattern finds nothing.
	for _, path := range paths {
		name, _, _ := strings.Cut(filepath.Base(path), ".")
		if name = "business/" + name; !s.only.MatchString(name) {
			continue
		}
		records, err := datasets.Records(path, ',')
		if found = true; err != nil {
			return true, err
		}
		if strings.HasSuffix(name, "orders") {
			if err := printNights(ctx, out, name, records[1:]); err != nil {
				return true, err
			}
			continue
		}
		k, scores, err := scoreBusiness(ctx, records[0], records[1:])
		if err != nil {
			return true, fmt.Errorf("%s: %w", name, err)
		}
		floats.Add(sums, scores)
		t.AppendRow(appendScores(table.Row{name, k}, "%.3f", scores))
	}
	if n := t.Length(); n > 0 {
		floats.Scale(1/float64(n), sums)
		t.AppendRow(appendScores(table.Row{fmt.Sprint("Mean of ", n), ""}, "%.3f", sums))
		_, err = fmt.Fprint(out, t.RenderMarkdown(), "\n\n")
	}
	return found, err
}

func scoreBusiness(ctx context.Context, names []string, records [][]string) (chosenK int, scores []float64, err error) {
	rows, source := analystRows(names, records, 1), newMemoryTable(names, records, nil)
	var stays []float64
	for _, o := range []spectral.Options{{K: businessK}, {}, {K: businessK, Method: spectral.KMeans}} {
		version, err := source.cluster(ctx, spec.ClusterOptions{Options: o}, nil)
		if err != nil {
			return 0, nil, err
		}
		if scores = append(scores, compactness(rows, version.labelsOf(seq.UpTo[int](len(rows))))); o.K == 0 {
			chosenK = version.K
		}
		if o.Method == "" {
			shares, err := version.tryFreshFits(ctx, names, records)
			if err != nil {
				return 0, nil, err
			}
			stays = append(stays, shares...)
		}
	}
	return chosenK, append(scores, stays...), nil
}

// tryFreshFits returns the share of the rows that a version is sure of, and the mean and the
// least share of those that keep their cluster in a fresh fit on some of the records.
func (v *memoryVersion) tryFreshFits(ctx context.Context, names []string, records [][]string) ([]float64, error) {
	shares, stayed, rng := make([]float64, freshFits), make([]float64, freshFits), rand.New(rand.NewPCG(1, 2))
	for draw := range freshFits {
		kept := rng.Perm(len(records))[:int(freshShare*float64(len(records)))]
		fresh, err := newMemoryTable(names, seq.Pick(records, kept), kept).cluster(ctx, v.options, nil)
		if err != nil {
			return nil, err
		}
		shares[draw], stayed[draw] = v.sureRows(fresh, kept)
	}
	return []float64{stat.Mean(shares, nil), stat.Mean(stayed, nil), floats.Min(stayed)}, nil
}

func (v *memoryVersion) labelsOf(keys []int) []int {
	return seq.Map(keys, func(key int) int { return int(v.labels[key]) })
}

// sureRows returns the share of some rows that a first version is sure of, and the
// share of those that keep their cluster in another, once clusters are matched.
func (v *memoryVersion) sureRows(other *memoryVersion, keys []int) (share, stayed float64) {
	shared := make([][]float64, v.K+1)
	for id := range shared {
		shared[id] = make([]float64, other.K+1)
	}
	for _, key := range keys {
		shared[v.labels[key]][other.labels[key]]++
	}
	heirs, rows, moved := assignment.Best(shared), 0.0, 0.0
	for _, key := range keys {
		if v.confidence[key] >= sure {
			if rows++; heirs[v.labels[key]] != int(other.labels[key]) {
				moved++
			}
		}
	}
	return rows / float64(len(keys)), 1 - moved/max(1, rows)
}
