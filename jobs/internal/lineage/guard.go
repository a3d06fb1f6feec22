package lineage

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/fiedlerdb/fiedler/jobs/internal/saved"
	"github.com/fiedlerdb/fiedler/jobs/spec"
	"github.com/fiedlerdb/fiedler/spectral"
)

// Guard says what a new version is checked for before it may become current.
type Guard struct {
	spec.Thresholds
	Before, Now spec.ClusterOptions

	SameOptions bool
	SameSource  bool
	InUse       bool // The model has names, a schedule or classified sources.
}

// The signs that a result has collapsed into one cluster.
const (
	dominant     = 0.9  // Its share of the rows,
	dominantRise = 0.25 // and how far that has risen.
)

// undisturbed is the share of rows that must keep their cluster for a forgotten k to do no harm.
const undisturbed = 0.98

// HeldBack says why now looks like the result of a bad load or of a slip. It is empty if it does not.
func (m *Matching) HeldBack(now *saved.Model, g Guard) string {
	if g.Now.Force {
		return ""
	}
	var reasons []string
	limits := g.WithDefaults()
	// Another source with other options is another piece of work, unless something depends on the model.
	if g.SameSource || g.SameOptions || g.InUse {
		reasons = slices.Concat(lostRows(m.before, now, limits), m.changedColumns(now, limits, g.sameColumns()))
	}
	k, asked := len(now.Clusters), g.Now.WithDefaults()
	free := asked.K == 0 && asked.MaxK >= len(m.before.Clusters) // This run could have found as many clusters.
	forgot := asked.K == 0 && g.Before.K > 0 && asked.MinK == 1 && asked.MaxK == spectral.DefaultMaxK
	switch {
	case g.InUse && forgot && (k != len(m.before.Clusters) || m.flows.kept() < undisturbed*m.flows.total()):
		reasons = append(reasons, fmt.Sprintf("this run gave no k and drew %s anew, but the current version was made with k = %d, "+
			"and the model has names, a schedule or classified sources", english.Plural(k, "cluster", ""), g.Before.K))
	case g.SameOptions, g.InUse && free:
		reasons = append(reasons, collapse(m.before, now, limits)...)
	}
	return strings.Join(reasons, "; ")
}

// sameColumns reports whether both jobs ask for the same columns, so that only the source can have changed them.
func (g Guard) sameColumns() bool {
	a, b := g.Before, g.Now
	return slices.Equal(a.Columns, b.Columns) && slices.Equal(a.Exclude, b.Exclude) && maps.Equal(a.Types, b.Types) && maps.Equal(a.Weights, b.Weights)
}

func lostRows(before, now *saved.Model, limits spec.Thresholds) []string {
	fell := func(was, is int64) bool { return float64(was-is) > limits.LostRows*float64(was) }
	switch {
	case fell(before.Rows, now.Rows):
		return []string{fmt.Sprintf("the source shrank from %s rows to %s", humanize.Comma(before.Rows), humanize.Comma(now.Rows))}
	case fell(before.Labelled(), now.Labelled()):
		return []string{fmt.Sprintf("the usable rows fell from %s to %s", humanize.Comma(before.Labelled()), humanize.Comma(now.Labelled()))}
	}
	return nil
}

func collapse(before, now *saved.Model, limits spec.Thresholds) []string {
	was, is := slices.Max(before.Census().Shares()), slices.Max(now.Census().Shares())
	switch from, to := len(before.Clusters), len(now.Clusters); {
	case limits.LostClusters >= 1:
	case to == 1 && was < dominant, float64(from-to) > limits.LostClusters*float64(from):
		return []string{fmt.Sprintf("the result collapsed from %d clusters to %d", from, to)}
	case is > dominant && is-was > dominantRise:
		return []string{fmt.Sprintf("the result collapsed: one cluster has %.0f%% of the rows, against %.0f%% before", 100*is, 100*was)}
	}
	return nil
}
