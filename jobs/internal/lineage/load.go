package lineage

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/fiedlerdb/fiedler/internal/feature"
	"github.com/fiedlerdb/fiedler/internal/seq"
	"github.com/fiedlerdb/fiedler/internal/table"
	"github.com/fiedlerdb/fiedler/jobs/internal/encode"
	"github.com/fiedlerdb/fiedler/jobs/internal/profile"
	"github.com/fiedlerdb/fiedler/jobs/internal/saved"
	"github.com/fiedlerdb/fiedler/jobs/spec"
)

// A load that fails leaves one of a few signs in a column. The guard looks for
// these, and not for change as such, which growth and seasons bring too.

const (
	namedColumns = 3    // Those that a reason spells out.
	swapColumns  = 40   // Changed columns that are tried in pairs.
	fewValues    = 10   // Fewer have no quartiles to speak of.
	rareValue    = 0.05 // A value that fewer rows had is new, as a default would be.
	manyRows     = 5000 // Shares come from a sample, so their standard errors count at most this many rows.
)

// side is a column in one of the two versions.
type side struct {
	*encode.Shown
	sample *profile.Sample
	rows   float64 // Of the version.

	all    profile.Spread
	groups map[int32]profile.Spread // By the cluster that the rows' keys had in the version before.
	paired []float64                // In the rows whose keys both samples have.
}

func newSide(c *encode.Shown, sample *profile.Sample, groups []int32, paired []int, rows int64) side {
	all := sample.Spread(c.Numbers)
	return side{c, sample, float64(rows), all, all.By(groups), seq.Pick(c.Numbers, paired)}
}

// levels gives the shares of the values, but for numbers that hardly any rows have.
func (s side) levels() map[string]float64 {
	if s.Numbers != nil {
		return s.all.Levels(s.Shown, rareValue/10)
	}
	return s.sample.Levels(s.Shown, func(int) bool { return true })
}

// change is a column that both versions have.
type change struct{ was, is side }

// changedColumns names the first few columns that show a sign of a bad load.
func (m *Matching) changedColumns(now *saved.Model, limits spec.Thresholds, sameColumns bool) (reasons []string) {
	before := m.before
	if before.Features == nil || now.Features == nil {
		return nil
	}
	var changes []change
	wasRows, isRows := sharedRows(before.Sample.Keys, now.Sample.Keys)
	// The stored sample starts with the rows that were matched, and may end in a few more outliers.
	groups := make([]int32, len(now.Sample.Keys))
	copy(groups, before.IDs(m.rows.ByKey))
	for i := range before.Sample.Columns {
		was := &before.Sample.Columns[i]
		if is := now.Sample.Column(was.Name); is != nil && is.Type == was.Type {
			changes = append(changes, change{
				newSide(was, &before.Sample, before.Sample.Cluster, wasRows, before.Labelled()),
				newSide(is, &now.Sample, groups, isRows, now.Labelled()),
			})
		}
	}
	reasons, changes = swaps(changes, limits.Swapped)
	for _, c := range changes {
		if reason := cmp.Or(c.filled(limits.Filled), c.rescaled(limits.Rescaled)); reason != "" {
			reasons = append(reasons, reason)
		}
	}
	reasons = append(reasons, emptied(before, now, limits.Nulls, sameColumns)...)
	if len(reasons) > namedColumns {
		reasons = append(reasons[:namedColumns], english.Plural(len(reasons)-namedColumns, "more column", "")+" changed too")
	}
	return reasons
}

// sharedRows finds the places of the keys that two samples have.
func sharedRows(before, now []string) (was, is []int) {
	places := make(map[string]int, len(before))
	for i, key := range before {
		places[key] = i
	}
	for i, key := range now {
		if place, ok := places[key]; ok {
			was, is = append(was, place), append(is, i)
		}
	}
	return was, is
}

// emptied names the columns that have turned NULL or, where a job has chosen its columns anew, unfit.
func emptied(before, now *saved.Model, limit float64, sameColumns bool) (reasons []string) {
	names := table.Names(now.Features.Sources())
	for j, column := range before.Features.Sources() {
		if place := slices.Index(names, column.Name); place >= 0 {
			was, is := before.Stats.NullShare(j), now.Stats.NullShare(place)
			if spreads(was, is, before.Stats.Rows, now.Stats.Rows, limit) {
				how := "partly"
				if is > 0.5 {
					how = "mostly"
				}
				reasons = append(reasons, fmt.Sprintf("column %q turned %s NULL (%s)", column.Name, how, shares(was, is)))
			}
		} else if sameColumns && limit < 1 {
			why := "it is missing"
			if i := slices.IndexFunc(now.Columns, func(c feature.Choice) bool { return c.Name == column.Name }); i >= 0 {
				why = now.Columns[i].Why
			}
			reasons = append(reasons, fmt.Sprintf("column %q is no longer used (%s)", column.Name, why))
		}
	}
	return reasons
}

// spreads reports whether a value, whose share of m rows was was and of n rows
// is is, has taken over more than limit of the rows that had another. So that a
// sparse column does not trip it, the rise must also be a third of limit in
// all rows, and three standard errors.
func spreads(was, is, m, n, limit float64) bool {
	p := (was + is) / 2
	return is-was > max(limit*(1-was), limit/3, 3*math.Sqrt(p*(1-p)*(1/m+1/n)))
}

func shares(was, is float64) string {
	return fmt.Sprintf("%s of rows, against %s before", encode.FormatShare(is), encode.FormatShare(was))
}

// filled finds a value that has replaced many others: 0, or one that was rare.
func (c change) filled(limit float64) string {
	was, is := c.was.levels(), c.is.levels()
	m, n := c.was.rows, c.is.rows
	commonest := 0.0
	for _, share := range was {
		commonest = max(commonest, share)
	}
	for _, value := range slices.Sorted(maps.Keys(is)) {
		// The rows of a group that has joined or left have replaced nothing, so counts must agree with shares.
		replaced := min(is[value], is[value]*n/m, 1-(1-is[value])*n/m)
		whole := is[value] > 0.999
		if whole {
			replaced = 1
		}
		if !spreads(was[value], replaced, min(m, manyRows), min(n, manyRows), limit) {
			continue
		}
		switch {
		case whole:
			return fmt.Sprintf("column %q collapsed to one value, %.60s", c.is.Name, value)
		case value == "0", was[value] < rareValue && (c.is.Numbers == nil || is[value]-commonest > limit/3):
			// A count or a date that has gone up by one in every row has no commoner value than before.
			return fmt.Sprintf("column %q is %.60s in %s", c.is.Name, value, shares(was[value], is[value]))
		}
	}
	return ""
}

// rescaled finds a change of unit: all three quartiles of the sizes of the
// values other than 0 have grown, or shrunk, by more than limit times.
func (c change) rescaled(limit float64) string {
	if c.is.Numbers == nil || encode.TraitsOf(c.is.Type).Dated {
		return ""
	}
	was, is := c.was.all.Sizes(), c.is.all.Sizes()
	if min(was.Len(), is.Len()) < fewValues {
		return ""
	}
	ratio := func(p float64) float64 { return is.Quantile(p) / was.Quantile(p) }
	low, median, high := ratio(0.25), ratio(0.5), ratio(0.75)
	switch {
	case min(low, median, high) > limit:
		return fmt.Sprintf("column %q is about %s times as large as before, as if in another unit", c.is.Name, roughly(median))
	case max(low, median, high) < 1/limit:
		return fmt.Sprintf("column %q is about %s times smaller than before, as if in another unit", c.is.Name, roughly(1/median))
	}
	return ""
}

// roughly spells a factor to two digits.
func roughly(factor float64) string {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(factor, 'g', 2, 64), 64)
	return humanize.Commaf(rounded)
}

// swaps finds pairs of numbers that are each unlike what they were, by more than
// limit, and at most half as far from what the other was. It returns the other columns.
func swaps(changes []change, limit float64) (reasons []string, others []change) {
	swapped := map[string]bool{}
	for _, distance := range []func(was, is side) float64{overall, byCluster, byRow} {
		var moved []change
		for _, c := range changes {
			if min(c.was.all.Len(), c.is.all.Len()) >= fewValues && len(moved) < swapColumns && distance(c.was, c.is) > limit {
				moved = append(moved, c)
			}
		}
		for i, a := range moved {
			for _, b := range moved[:i] {
				if !swapped[a.is.Name] && !swapped[b.is.Name] &&
					2*max(distance(a.was, b.is), distance(b.was, a.is)) < min(distance(a.was, a.is), distance(b.was, b.is)) {
					swapped[a.is.Name], swapped[b.is.Name] = true, true
					reasons = append(reasons, fmt.Sprintf("columns %q and %q look swapped: each has the values that the other had", b.is.Name, a.is.Name))
				}
			}
		}
	}
	return reasons, slices.DeleteFunc(changes, func(c change) bool { return swapped[c.is.Name] })
}

func overall(was, is side) float64 { return was.all.Distance(is.all) }

// byCluster is the mean distance within the old clusters. It tells apart columns
// that have the same values, but in different rows.
func byCluster(was, is side) float64 {
	sum, rows := 0.0, 0.0
	for _, id := range slices.Sorted(maps.Keys(was.groups)) {
		if part := is.groups[id]; part.Len() >= fewValues {
			sum += float64(part.Len()) * was.groups[id].Distance(part)
			rows += float64(part.Len())
		}
	}
	return sum / max(1, rows)
}

// byRow is the share of the paired rows whose values differ. It tells apart columns that are alike even within clusters.
func byRow(was, is side) (share float64) {
	for i, x := range was.paired {
		if cmp.Compare(x, is.paired[i]) != 0 && len(was.paired) >= fewValues { // NULL equals NULL.
			share += 1 / float64(len(was.paired))
		}
	}
	return share
}
