package main

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/fiedlerdb/fiedler/cmd/internal/terminal"
	"github.com/fiedlerdb/fiedler/internal/seq"
	"github.com/fiedlerdb/fiedler/jobs"
	"github.com/fiedlerdb/fiedler/spectral"
	"github.com/fiedlerdb/fiedler/storage"
)

var (
	versionColumn = terminal.Column{Title: "version", Right: true}
	kColumn       = terminal.Column{Title: "k", Right: true}
)

func newShowModelCommand(a *app) *cobra.Command {
	var version int
	cmd := &cobra.Command{
		Use:     "show MODEL [VERSION]",
		Short:   "Show a model's clusters, eigenvalues, quality and history",
		Example: "  fiedler models show penguins\n  fiedler models show penguins 1 --json",
		RunE:    a.connected(func(ctx context.Context, args []string) error { return a.showModel(ctx, args[0], version) }),
	}
	addVersion(cmd, &version, "to show (default: the current one)")
	return cmd
}

func (a *app) showModel(ctx context.Context, name string, version int) error {
	record, err := a.store.Models.Get(ctx, name, version)
	if err != nil {
		return err
	}
	shown, outcome, out := record.Shown, record.Outcome, a.out
	defer a.notices(outcome.Notices)
	if a.json {
		outcome.HeldBack = shown.HeldBack
		return out.JSON(struct {
			storage.VersionFacts
			jobs.ClusterOutcome
			Versions        []storage.VersionRecord        `json:"versions"`
			Classifications []storage.ClassificationRecord `json:"classifications"`
			Tree            []storage.Branch               `json:"tree,omitempty"`
		}{shown.VersionFacts, outcome, record.Versions, record.Classifications, record.Tree})
	}
	out.Title("%s, version %d: %s in %s", name, shown.Version, terminal.Count(shown.K, "cluster"), terminal.Count(shown.Rows, "row"))
	out.Blank()
	printClusters(out, outcome.Clusters)
	var facts terminal.Facts
	facts.Add("status", versionStatus(shown))
	facts.Add("source", shown.Source)
	if p := outcome.Parent; p != nil {
		facts.Add("within", fmt.Sprintf("cluster %d of %s, version %d", p.Cluster, p.Model, p.Version))
	}
	facts.Add("key", strings.Join(outcome.Key, ", "))
	addColumns(&facts, outcome.Columns)
	addCounts(&facts, outcome.Counts)
	facts.Add("options", string(shown.Options))
	facts.Add("parameters", inOneLine(terminal.Parameters(outcome.Parameters)))
	facts.Add("quality", inOneLine(terminal.Quality(outcome.Summary)))
	addHistory(&facts, outcome.History)
	out.Blank()
	out.Facts(facts)
	printContrasts(out, outcome.Clusters)
	printRules(out, outcome.Clusters)
	printTypical(out, outcome.Clusters)
	printEigenvalues(out, "Eigenvalues of the Laplacian", outcome.Eigenvalues[:min(len(outcome.Eigenvalues), max(10, outcome.K+3))], outcome.K)
	printEigenvalues(out, "Eigenvalues of the matrix", outcome.MatrixEigenvalues, 0)
	printCandidates(out, outcome.Summary)
	printMoves(out, outcome.History)
	printTree(out, record)
	printVersions(out, record)
	return nil
}

func versionStatus(v storage.VersionRecord) string {
	switch {
	case v.IsCurrent:
		return "current"
	case v.HeldBack != "":
		return "held back: " + v.HeldBack
	}
	return ""
}

func inOneLine(facts terminal.Facts) string {
	return strings.Join(seq.Map(facts, func(fact []string) string { return strings.Join(fact, " ") }), ", ")
}

func printContrasts(out *terminal.Printer, clusters []jobs.ClusterInfo) {
	var rows [][]string
	for _, c := range clusters {
		if c.Profile.Contrast != "" {
			rows = append(rows, []string{fmt.Sprint(c.ID), fmt.Sprint(c.Profile.Nearest), c.Profile.Contrast})
		}
	}
	printSection(out, "What parts each cluster from its nearest", []terminal.Column{idColumn, {Title: "nearest", Right: true}, {Title: "difference"}}, rows)
}

func printRules(out *terminal.Printer, clusters []jobs.ClusterInfo) {
	var rows [][]string
	for _, c := range clusters {
		if r := c.Profile.Rule; r != nil && len(clusters) > 1 {
			rows = append(rows, []string{fmt.Sprint(c.ID), terminal.Percent(r.Precision), terminal.Percent(r.Recall), r.SQL})
		}
	}
	printSection(out, "Rules", []terminal.Column{idColumn, {Title: "precision", Right: true}, {Title: "recall", Right: true}, {Title: "rule"}}, rows)
}

func printTypical(out *terminal.Printer, clusters []jobs.ClusterInfo) {
	var rows [][]string
	for _, c := range clusters {
		for _, typical := range c.Profile.Typical[:min(len(c.Profile.Typical), 2)] {
			values := seq.Map(leadingColumns(c.Profile.Traits, typical.Values), func(column string) string { return column + " " + typical.Values[column] })
			rows = append(rows, []string{fmt.Sprint(c.ID), typical.Key, strings.Join(values, ", ")})
		}
	}
	printSection(out, "Typical rows", []terminal.Column{idColumn, {Title: "key"}, {Title: "values", Sparse: true}}, rows)
}

// leadingColumns picks a few of a row's columns, first those that set its cluster apart.
func leadingColumns(traits []jobs.Trait, values map[string]string) []string {
	rank := func(column string) uint { // One that is no trait has -1, and so comes last.
		return uint(slices.IndexFunc(traits, func(t jobs.Trait) bool { return t.Column == column }))
	}
	columns := slices.SortedFunc(maps.Keys(values), func(a, b string) int { return cmp.Or(cmp.Compare(rank(a), rank(b)), cmp.Compare(a, b)) })
	return columns[:min(len(columns), 4)]
}

func printSection(out *terminal.Printer, title string, columns []terminal.Column, rows [][]string) {
	if len(rows) > 0 {
		out.Blank()
		out.Title("%s", title)
		out.Table(columns, rows)
	}
}

func printEigenvalues(out *terminal.Printer, title string, values []float64, k int) {
	var rows [][]string
	for i, value := range values {
		row := []string{fmt.Sprint(i + 1), "0", "", ""}
		if terminal.Eigenvalue(value) != "0" {
			row[1], row[2] = fmt.Sprintf("%.6g", value), terminal.Bar(value, slices.Max(values), 2*barWidth)
		}
		if i+1 == k {
			row[3] = "← k"
		}
		rows = append(rows, row)
	}
	printSection(out, title, []terminal.Column{{Title: "rank", Right: true}, {Title: "value"}, barColumn, {}}, rows)
}

func printCandidates(out *terminal.Printer, summary spectral.Summary) {
	var rows [][]string
	for _, c := range summary.Candidates[:min(len(summary.Candidates), 6)] {
		row := []string{fmt.Sprint(c.K), terminal.Number(c.Score), terminal.Bar(c.Score, summary.Candidates[0].Score, 2*barWidth), ""}
		if c.K == summary.K {
			row[3] = "← chosen"
		}
		rows = append(rows, row)
	}
	printSection(out, "Candidates for k", []terminal.Column{kColumn, {Title: "score", Right: true}, barColumn, {}}, rows)
}

// printMoves shows the largest flows of rows; fiedler.moves has them all.
func printMoves(out *terminal.Printer, history *jobs.History) {
	if history == nil {
		return
	}
	moves := slices.SortedStableFunc(slices.Values(history.Moves), func(a, b jobs.Move) int { return cmp.Compare(b.Rows, a.Rows) })
	var rows [][]string
	for _, move := range moves {
		if move.From != move.To && len(rows) < 20 {
			rows = append(rows, []string{idOr(move.From, "new"), idOr(move.To, "gone"), humanize.Comma(move.Rows)})
		}
	}
	title := "Rows that moved since the version before"
	if history.Estimated {
		title += " (estimated from a sample)"
	}
	printSection(out, title, []terminal.Column{{Title: "from", Right: true}, {Title: "to", Right: true}, rowsColumn}, rows)
}

// idOr spells a cluster's id, or none for 0.
func idOr[ID int | int32](id ID, none string) string {
	if id == 0 {
		return none
	}
	return fmt.Sprint(id)
}

func printVersions(out *terminal.Printer, record storage.ModelRecord) {
	versions := seq.Map(record.Versions, func(v storage.VersionRecord) []string {
		return []string{fmt.Sprint(v.Version), fmt.Sprint(v.K), humanize.Comma(v.Rows), terminal.Time(v.CreatedAt), versionStatus(v)}
	})
	printSection(out, "Versions", []terminal.Column{versionColumn, kColumn, rowsColumn, {Title: "fitted"}, {}}, versions)
	classified := seq.Map(record.Classifications, func(c storage.ClassificationRecord) []string {
		return []string{c.Result, fmt.Sprint(c.Version), humanize.Comma(c.Rows), terminal.Time(c.UpdatedAt), c.Source}
	})
	printSection(out, "Classified sources", []terminal.Column{{Title: "result"}, versionColumn, rowsColumn, {Title: "updated"}, {Title: "source"}}, classified)
}
