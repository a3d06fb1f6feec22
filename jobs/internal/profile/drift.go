package profile

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/fiedlerdb/fiedler/internal/seq"
	"github.com/fiedlerdb/fiedler/jobs/internal/encode"
)

// How far a source may drift, beyond what chance explains, before a refit is advised.
const (
	outlierDrift = 0.05
	shareDrift   = 0.15
	columnDrift  = 0.2

	driftRows    = 30 // The fewest rows that drift is judged by.
	driftColumns = 5
)

// Drift compares a classified source with the rows that the model was fitted on,
// and with its own earlier batches.
type Drift struct {
	OutlierShare       float64 `json:"outlier_share"`
	FittedOutlierShare float64 `json:"fitted_outlier_share"`
	// ShareChange is the part of the rows that would have to change cluster to
	// restore the shares of the rows that Against names.
	ShareChange float64 `json:"share_change"`
	Against     string  `json:"against,omitempty"` // What shares and columns are compared with: "fitted rows" or "earlier batches".
	Columns     []Shift `json:"columns,omitempty"` // Those that moved most, first.
	Refit       bool    `json:"refit"`
	Verdict     string  `json:"verdict"` // One sentence.
}

// Census counts some rows by what a model made of them.
type Census struct {
	Rows     int64         `json:"rows"`
	Outliers int64         `json:"outliers"`
	Sizes    []int64       `json:"sizes"` // By label, less one.
	Stats    *encode.Stats `json:"stats"`
}

// Labelled is the number of rows that have a cluster.
func (c *Census) Labelled() (rows int64) {
	for _, size := range c.Sizes {
		rows += size
	}
	return rows
}

// Shares gives each cluster's part of the rows that have one.
func (c *Census) Shares() []float64 {
	rows := c.Labelled()
	return seq.Map(c.Sizes, func(size int64) float64 { return ratio(size, rows) })
}

func ratio(part, whole int64) float64 { return float64(part) / float64(max(1, whole)) }

// Add counts other rows too.
func (c *Census) Add(other *Census) {
	c.Rows, c.Outliers = c.Rows+other.Rows, c.Outliers+other.Outliers
	for i, size := range other.Sizes {
		c.Sizes[i] += size
	}
	c.Stats.Merge(other.Stats)
}

// Judge says whether classified rows call for a refit. What the model cannot
// make sense of is set against the rows that it was fitted on. But any one source
// may differ from those for good, as new customers do from all, so shares and
// distributions are set against usual, its own earlier rows. That is nil for its first.
func Judge(plan *encode.Plan, fitted, usual, now *Census) Drift {
	rows := now.Labelled()
	d := Drift{OutlierShare: ratio(now.Outliers, rows), FittedOutlierShare: ratio(fitted.Outliers, fitted.Labelled())}
	if now.Rows == 0 {
		d.Verdict = "There are no rows to judge drift by."
		return d
	}
	first := usual == nil || usual != fitted && usual.Rows < driftRows
	if d.Against = "earlier batches"; first || usual == fitted {
		usual, d.Against = fitted, "fitted rows"
	}
	var chance float64
	if rows > 0 && usual.Labelled() > 0 {
		d.ShareChange, chance = variation(usual.Shares(), now.Shares(), float64(usual.Labelled()), float64(rows))
	}
	shifts := Shifts(plan, usual.Stats, now.Stats)
	d.Columns = shifts[:min(driftColumns, len(shifts))]

	causes := misfits(plan, fitted, now, d)
	if !first && d.ShareChange > shareDrift+chance {
		causes = append(causes, fmt.Sprintf("the clusters' shares moved by %.0f%%", 100*d.ShareChange))
	}
	if i := slices.IndexFunc(shifts, func(s Shift) bool { return s.Change > columnDrift+s.Chance && s.weighs && (!first || s.nulls) }); i >= 0 && !slices.Contains(causes, shifts[i].Text) {
		causes = append(causes, shifts[i].Text)
	}
	switch {
	case now.Rows < driftRows:
		d.Verdict = "There are too few rows to judge drift by."
	case len(causes) > 0:
		d.Refit, d.Verdict = true, "Refit the model: "+strings.Join(causes, "; ")+"."
	case first:
		d.Verdict = "No drift: the rows fit the model, and this source's later batches will be compared with them."
	case usual == fitted:
		d.Verdict = "No drift: the rows are like those that the model was fitted on."
	default:
		d.Verdict = "No drift: the rows fit the model, and are like this source's earlier batches."
	}
	return d
}

// misfits lists the ways in which the model fails the rows, whatever their source.
func misfits(plan *encode.Plan, fitted, now *Census, d Drift) (causes []string) {
	rows := float64(max(1, now.Labelled()))
	beyond := func(share, allowed float64) bool { return share > allowed+2*math.Sqrt(allowed/rows) }
	// A model of few rows takes more of the fresh ones for outliers.
	if beyond(d.OutlierShare, d.FittedOutlierShare+outlierDrift+3/float64(max(1, fitted.Labelled()))) {
		causes = append(causes, fmt.Sprintf("%.0f%% of rows fit no cluster", 100*d.OutlierShare))
	}
	if lost := 1 - ratio(now.Labelled(), now.Rows); lost > 1-ratio(fitted.Labelled(), fitted.Rows)+columnDrift {
		causes = append(causes, fmt.Sprintf("%.0f%% of rows cannot be used", 100*lost))
	}
	for j := range plan.Columns {
		c := &plan.Columns[j]
		if c.Topics != nil && c.Weight > 0 {
			if s := wordsShift(c, &fitted.Stats.Columns[j], &now.Stats.Columns[j]); s.Change > columnDrift+s.Chance {
				return append(causes, s.Text)
			}
		}
		if c.Form() != encode.Category || c.Weight == 0 || floats.Sum(now.Stats.Columns[j].Counts) == 0 {
			continue
		}
		if was, is := fitted.Stats.UnknownShare(j), now.Stats.UnknownShare(j); beyond(is, was+columnDrift) {
			return append(causes, levelShift(c, newValues, was, is))
		}
	}
	return causes
}
