package main

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/fiedlerdb/fiedler/cmd/internal/terminal"
	"github.com/fiedlerdb/fiedler/internal/feature"
	"github.com/fiedlerdb/fiedler/internal/seq"
	"github.com/fiedlerdb/fiedler/jobs"
	"github.com/fiedlerdb/fiedler/spectral"
)

const (
	barWidth    = 10
	listedNames = 12 // A longer list of columns or ids ends in "and N more".
)

var (
	idColumn    = terminal.Column{Title: "cluster", Right: true}
	nameColumn  = terminal.Column{Title: "name", Sparse: true}
	rowsColumn  = terminal.Column{Title: "rows", Right: true}
	shareColumn = terminal.Column{Title: "share", Right: true}
	barColumn   = terminal.Column{Accent: true}
)

func printClusters(out *terminal.Printer, clusters []jobs.ClusterInfo) {
	var total, largest int64
	for _, c := range clusters {
		total, largest = total+c.Size, max(largest, c.Size)
	}
	var rows, texts [][]string
	title := "median (usual range) against all rows"
	for _, c := range clusters {
		if typical := c.Profile.Typical; len(typical) > 0 && typical[0].Text != "" {
			texts, title = append(texts, []string{fmt.Sprint(c.ID), typical[0].Text}), "telling words"
		}
		stability := ""
		if c.Stability != nil {
			stability = fmt.Sprintf("%.2f", *c.Stability)
		}
		rows = append(rows, []string{
			fmt.Sprint(c.ID), c.Name, humanize.Comma(c.Size), terminal.Percent(float64(c.Size) / float64(total)),
			terminal.Bar(float64(c.Size), float64(largest), barWidth), stability, c.Profile.Summary,
		})
	}
	out.Table([]terminal.Column{
		idColumn, nameColumn, rowsColumn, shareColumn, barColumn,
		{Title: "stability", Right: true, Sparse: true}, {Title: title, Sparse: true},
	}, rows)
	if texts != nil {
		out.Blank()
		out.Table([]terminal.Column{idColumn, {Title: "most typical text"}}, texts)
	}
}

func printShares(out *terminal.Printer, shares []jobs.Share) {
	largest := 0.0
	for _, s := range shares {
		largest = max(largest, s.Share)
	}
	rows := seq.Map(shares, func(s jobs.Share) []string {
		return []string{
			fmt.Sprint(s.Cluster), s.Name, humanize.Comma(s.Size), terminal.Percent(s.Share),
			terminal.Bar(s.Share, largest, barWidth), terminal.Percent(s.Fitted),
		}
	})
	out.Table([]terminal.Column{idColumn, nameColumn, rowsColumn, shareColumn, barColumn, {Title: "when fitted", Right: true}}, rows)
}

// addColumns names the columns used and skipped, a line for each thing there is to say of some.
func addColumns(facts *terminal.Facts, columns []feature.Choice) {
	for _, used := range []bool{true, false} {
		var remarks []string
		names := map[string][]string{}
		for _, c := range columns {
			if c.Used != used {
				continue
			}
			remark := strings.Trim(string(c.Type)+", "+c.Why, ", ")
			if names[remark] == nil {
				remarks = append(remarks, remark)
			}
			if c.Used && c.Type != "" && c.Weight != 1 {
				c.Name += " ×" + terminal.Number(c.Weight)
			}
			names[remark] = append(names[remark], c.Name)
		}
		title := "skipped"
		if used {
			title = "used"
		}
		for _, remark := range remarks {
			facts.Add(title, strings.TrimSuffix(shortList(names[remark])+" ("+remark+")", " ()"))
			title = ""
		}
	}
}

func shortList(items []string) string {
	if more := len(items) - listedNames; more > 1 {
		return fmt.Sprintf("%s and %s more", strings.Join(items[:listedNames], ", "), humanize.Comma(int64(more)))
	}
	return strings.Join(items, ", ")
}

func addCounts(facts *terminal.Facts, counts jobs.Counts) {
	if counts.Outliers > 0 {
		facts.Add("outliers", fmt.Sprintf("%s (%s), kept in the nearest cluster",
			terminal.Count(counts.Outliers, "row"), terminal.Percent(float64(counts.Outliers)/float64(counts.Rows))))
	}
	title := "no cluster"
	for _, reason := range counts.Reasons[:min(len(counts.Reasons), 5)] {
		facts.Add(title, terminal.Count(reason.Rows, "row")+": "+reason.Reason)
		title = ""
	}
}

// addSpectrum shows the eigenvalues with a break after the k-th, where a gap means clear clusters.
func addSpectrum(facts *terminal.Facts, summary spectral.Summary) {
	*facts = append(*facts, terminal.Verdict(summary)...)
	if k, values := summary.K, summary.Eigenvalues; len(values) > k && k > 0 {
		first := max(0, k-20)
		cells := []rune(terminal.Sparkline(values[first:min(len(values), max(10, k+5))]))
		facts.Add("eigenvalues", fmt.Sprintf("%s %s  λ%d = %s, λ%d = %s", string(cells[:k-first]), string(cells[k-first:]),
			k, terminal.Eigenvalue(values[k-1]), k+1, terminal.Eigenvalue(values[k])))
	}
	if runnerUp := terminal.RunnerUp(summary); runnerUp > 0 {
		facts.Add("k", fmt.Sprintf("%d was chosen; the runner-up is %d", summary.K, runnerUp))
	}
}

func addHistory(facts *terminal.Facts, history *jobs.History) {
	if history == nil {
		return
	}
	var continued, changes []string
	for _, event := range history.Events {
		if event.Kind == jobs.Continued {
			continued = append(continued, strconv.Itoa(int(event.To[0])))
		} else {
			changes = append(changes, event.Text)
		}
	}
	if len(continued) > 0 {
		changes = slices.Insert(changes, 0, shortList(continued)+" continued")
	}
	var moved int64
	for _, move := range history.Moves {
		if move.From != 0 && move.To != 0 && move.From != move.To {
			moved += move.Rows
		}
	}
	facts.Add("history", strings.Join(append(changes, terminal.Count(moved, "row")+" changed cluster"), "; "))
}

func addDrift(facts *terminal.Facts, drift jobs.Drift) {
	facts.Add("drift", drift.Verdict)
	if drift.Refit {
		for _, shift := range drift.Columns[:min(len(drift.Columns), 3)] {
			facts.Add("", shift.Text)
		}
	}
}
