package main

import (
	"context"
	"fmt"
	"io"
	"runtime"
	"slices"
	"strings"

	"github.com/jedib0t/go-pretty/v6/table"
	"github.com/klauspost/cpuid/v2"

	"github.com/fiedlerdb/fiedler/internal/datasets"
)

// timing is one line of a comparison.
type timing struct {
	runner           string
	peer             bool
	seconds, peakMiB float64
	labels           []int  // Nil if there is nothing to score.
	failure          string // Why there are no figures.
}

// comparison is a table of timings, by workload.
type comparison struct{ table.Writer }

func newComparison() comparison {
	c := comparison{table.NewWriter()}
	c.AppendHeader(table.Row{"Workload", "Shape", "Run", "Seconds", "Speed-up", "Peak MiB", "k", "ARI", "NMI"})
	return c
}

// add lists a workload's timings, with Fiedler's speed as a multiple of the fastest peer's.
func (c comparison) add(name string, set datasets.Set, timings []timing) {
	var peers []float64
	for _, t := range timings {
		if t.peer && t.failure == "" {
			peers = append(peers, t.seconds)
		}
	}
	rows, columns := set.Data.Dims()
	for _, t := range timings {
		row := table.Row{name, fmt.Sprintf("%d x %d", rows, columns), t.runner, t.failure, "", "", "", "", ""}
		if t.failure == "" {
			row[3] = brief(t.seconds)
		}
		if t.peakMiB > 0 {
			row[5] = fmt.Sprintf("%.0f", t.peakMiB)
		}
		if !t.peer && t.failure == "" && len(peers) > 0 {
			row[4] = fmt.Sprintf("%.2f", slices.Min(peers)/t.seconds)
		}
		if t.labels != nil {
			ari, nmi := score(set.References[0], t.labels)
			row[6], row[7], row[8] = datasets.Clusters(t.labels), fmt.Sprintf("%.3f", ari), fmt.Sprintf("%.3f", nmi)
		}
		c.AppendRow(row)
	}
}

// print writes the table as Markdown, below the hardware and the versions.
func (c comparison) print(ctx context.Context, w io.Writer, python string) error {
	setup := fmt.Sprintf("%s, %d cores, %s/%s, %s", cpuid.CPU.BrandName, runtime.GOMAXPROCS(0), runtime.GOOS, runtime.GOARCH, runtime.Version())
	if python != "" {
		versions, err := watch(ctx, 0, python, "-c", peerScript, "versions")
		if err != nil {
			return err
		}
		setup += ", " + strings.TrimSpace(string(versions.Output))
	}
	_, err := fmt.Fprintf(w, "%s\n\n%s\n", setup, c.RenderMarkdown())
	return err
}
