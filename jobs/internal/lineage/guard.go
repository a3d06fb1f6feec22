package lineage

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/fiedlerdb/fiedler/jobs/internal/saved"
)

// Guard says why a refit looks like the result of a bad load. It is empty if it does not.
func Guard(before, now *saved.Model) string {
	var reasons []string
	switch {
	case 2*now.Rows < before.Rows:
		reasons = append(reasons, fmt.Sprintf("the source shrank from %s rows to %s", humanize.Comma(before.Rows), humanize.Comma(now.Rows)))
	case 2*now.Labelled() < before.Labelled():
		reasons = append(reasons, fmt.Sprintf("the usable rows fell from %s to %s", humanize.Comma(before.Labelled()), humanize.Comma(now.Labelled())))
	}
	if now.Features != nil {
		reasons = append(reasons, emptiedColumns(before, now)...)
	}
	was, is := slices.Max(before.Census().Shares()), slices.Max(now.Census().Shares())
	switch k := len(now.Clusters); {
	case k == 1 && len(before.Clusters) > 1 && was < 0.9, 2*k < len(before.Clusters):
		reasons = append(reasons, fmt.Sprintf("the result collapsed from %d clusters to %d", len(before.Clusters), k))
	case is > 0.9 && is-was > 0.25:
		reasons = append(reasons, fmt.Sprintf("the result collapsed: one cluster has %.0f%% of the rows, against %.0f%% before", 100*is, 100*was))
	}
	return strings.Join(reasons, "; ")
}

// emptiedColumns names the first few columns that turned mostly NULL, or that
// weighed in full and now hold one value, as after a load that wrote defaults.
func emptiedColumns(before, now *saved.Model) (reasons []string) {
	const named = 3
	places, err := now.Features.Locate(before.Features.Sources())
	if err != nil {
		return nil // Only a forced refit chooses other columns.
	}
	for j, place := range places {
		old, column := &before.Features.Columns[place], &now.Features.Columns[j]
		if was, is := before.Stats.NullShare(place), now.Stats.NullShare(j); is > 0.5 && is-was > 0.25 {
			reasons = append(reasons, fmt.Sprintf("column %q turned mostly NULL (%.0f%% of rows, against %.0f%% before)",
				column.Source.Name, 100*is, 100*was))
		} else if old.Weight >= 1 && !old.Constant() && column.Constant() {
			reasons = append(reasons, fmt.Sprintf("column %q collapsed to one value", column.Source.Name))
		}
	}
	if len(reasons) > named {
		reasons = append(reasons[:named], "so did "+english.Plural(len(reasons)-named, "more column", ""))
	}
	return reasons
}
