package jobs

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/fiedlerdb/fiedler/jobs/internal/encode"
	"github.com/fiedlerdb/fiedler/jobs/model"
)

// How far a source may drift, beyond what chance explains, before a refit is advised.
const (
	outlierDrift = 0.05
	shareDrift   = 0.15
	columnDrift  = 0.2

	driftRows    = 30 // Fewer rows say nothing.
	driftColumns = 5
)

// drift compares a classification with the rows that the model was fitted on.
func drift(m *model.Model, out *ClassifyOutcome, stats *encode.Stats) Drift {
	rows, fitted := out.Rows-out.Unusable, m.Labelled()
	d := Drift{OutlierShare: ratio(out.Outliers, rows), FittedOutlierShare: ratio(m.Outliers, fitted)}
	if out.Rows == 0 {
		d.Verdict = "There are no rows to judge drift by."
		return d
	}
	var was, is []float64
	for _, c := range out.Clusters {
		was, is = append(was, c.Fitted), append(is, c.Share)
	}
	var chance float64
	if rows > 0 {
		d.ShareChange, chance = encode.Variation(was, is, float64(fitted), float64(rows))
	}
	shifts := m.Features.Shifts(m.Stats, stats)
	d.Columns = shifts[:min(driftColumns, len(shifts))]

	var causes []string
	// A model of few rows takes more of the fresh ones for outliers.
	allowed := d.FittedOutlierShare + outlierDrift + 3/float64(max(1, fitted))
	if d.OutlierShare > allowed+2*math.Sqrt(allowed/float64(max(1, rows))) {
		causes = append(causes, fmt.Sprintf("%.0f%% of rows fit no cluster", 100*d.OutlierShare))
	}
	if lost := ratio(out.Unusable, out.Rows); lost > ratio(m.Rows-fitted, m.Rows)+columnDrift {
		causes = append(causes, fmt.Sprintf("%.0f%% of rows cannot be used", 100*lost))
	}
	if d.ShareChange > shareDrift+chance {
		causes = append(causes, fmt.Sprintf("the clusters' shares moved by %.0f%%", 100*d.ShareChange))
	}
	weighs := func(name string) bool {
		return slices.ContainsFunc(m.Features.Columns, func(c encode.Column) bool { return c.Source.Name == name && c.Weight > 0 })
	}
	if i := slices.IndexFunc(shifts, func(s encode.Shift) bool { return s.Change > columnDrift+s.Chance && weighs(s.Column) }); i >= 0 {
		causes = append(causes, shifts[i].Text)
	}
	switch {
	case out.Rows < driftRows:
		d.Verdict = "There are too few rows to judge drift by."
	case len(causes) > 0:
		d.Refit, d.Verdict = true, "Refit the model: "+strings.Join(causes, "; ")+"."
	default:
		d.Verdict = "No drift: the rows are like those that the model was fitted on."
	}
	return d
}
