package main

import (
	"fmt"
	"strings"

	"github.com/fiedlerdb/fiedler/cmd/internal/terminal"
	"github.com/fiedlerdb/fiedler/storage"
)

// treeLines draws the models that were drilled down from one another, and marks one of them.
func treeLines(tree []storage.Branch, marked string) (lines []string) {
	name := func(model string) string {
		if model == marked {
			return model + " (this model)"
		}
		return model
	}
	for i, b := range tree {
		if i == 0 {
			lines = append(lines, name(b.Parent))
		}
		cluster := strings.TrimSpace(fmt.Sprintf("cluster %d %s", b.Cluster, b.ClusterName))
		lines = append(lines, fmt.Sprintf("%s└ %s → %s: %s in %s",
			strings.Repeat("  ", b.Depth-1), cluster, name(b.Model), terminal.Count(b.K, "cluster"), terminal.Count(b.Rows, "row")))
	}
	return lines
}

func printTree(out *terminal.Printer, record storage.ModelRecord) {
	if len(record.Tree) > 0 {
		out.Blank()
		out.Title("Drill-downs")
	}
	for _, line := range treeLines(record.Tree, record.Shown.Model) {
		out.Line("%s", line)
	}
}
