package profile

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/fiedlerdb/fiedler/jobs/internal/encode"
)

// How far a source may drift, beyond what chance explains, before a refit is advised.
const (
	outlierDrift = 0.05
	shareDrift   = 0.15
	columnDrift  = 0.2

	driftRows    = 30 // Fewer rows say nothing.
	driftColumns = 5
)

// Drift compares a classified source with the rows that the model was fitted on.
type Drift struct {
	OutlierShare       float64 `json:"outlier_share"`
	FittedOutlierShare float64 `json:"fitted_outlier_share"`
	// ShareChange is the part of the rows that would have to change cluster to
	// restore the fitted shares.
	ShareChange float64 `json:"share_change"`
	Columns     []Shift `json:"columns,omitempty"` // Those that moved most, first.
	Refit       bool    `json:"refit"`
	Verdict     string  `json:"verdict"` // One sentence.
}

// Census counts some rows by what a model made of them.
type Census struct {
	Rows, Outliers int64
	Sizes          []int64 // By label, less one.
	Stats          *encode.Stats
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
	shares, rows := make([]float64, len(c.Sizes)), c.Labelled()
	for i, size := range c.Sizes {
		shares[i] = ratio(size, rows)
	}
	return shares
}

func ratio(part, whole int64) float64 { return float64(part) / float64(max(1, whole)) }

// Judge compares classified rows with those that the model was fitted on.
func Judge(plan *encode.Plan, before, now *Census) Drift {
	rows, fitted := now.Labelled(), before.Labelled()
	d := Drift{OutlierShare: ratio(now.Outliers, rows), FittedOutlierShare: ratio(before.Outliers, fitted)}
	if now.Rows == 0 {
		d.Verdict = "There are no rows to judge drift by."
		return d
	}
	var chance float64
	if rows > 0 {
		d.ShareChange, chance = variation(before.Shares(), now.Shares(), float64(fitted), float64(rows))
	}
	shifts := Shifts(plan, before.Stats, now.Stats)
	d.Columns = shifts[:min(driftColumns, len(shifts))]

	var causes []string
	// A model of few rows takes more of the fresh ones for outliers.
	allowed := d.FittedOutlierShare + outlierDrift + 3/float64(max(1, fitted))
	if d.OutlierShare > allowed+2*math.Sqrt(allowed/float64(max(1, rows))) {
		causes = append(causes, fmt.Sprintf("%.0f%% of rows fit no cluster", 100*d.OutlierShare))
	}
	if lost := ratio(now.Rows-rows, now.Rows); lost > ratio(before.Rows-fitted, before.Rows)+columnDrift {
		causes = append(causes, fmt.Sprintf("%.0f%% of rows cannot be used", 100*lost))
	}
	if d.ShareChange > shareDrift+chance {
		causes = append(causes, fmt.Sprintf("the clusters' shares moved by %.0f%%", 100*d.ShareChange))
	}
	weighs := func(name string) bool {
		return slices.ContainsFunc(plan.Columns, func(c encode.Column) bool { return c.Source.Name == name && c.Weight > 0 })
	}
	if i := slices.IndexFunc(shifts, func(s Shift) bool { return s.Change > columnDrift+s.Chance && weighs(s.Column) }); i >= 0 {
		causes = append(causes, shifts[i].Text)
	}
	switch {
	case now.Rows < driftRows:
		d.Verdict = "There are too few rows to judge drift by."
	case len(causes) > 0:
		d.Refit, d.Verdict = true, "Refit the model: "+strings.Join(causes, "; ")+"."
	default:
		d.Verdict = "No drift: the rows are like those that the model was fitted on."
	}
	return d
}
