package spectral

import (
	"context"

	"gonum.org/v1/gonum/mat"

	"github.com/fiedlerdb/fiedler/spectral/internal/cut"
	"github.com/fiedlerdb/fiedler/spectral/internal/mixture"
)

var (
	misfit     = 0.1 // How far below the ceiling a mixture's likelihood may be, per row.
	dearerCut  = 4.0 // How many times the graph's own cut a mixture's may be.
	rowsPerFit = 10  // The rows that a Gaussian needs for each column.
	touching   = 1e-4
)

// smooth redraws the boundaries of clusters that touch with a mixture of
// Gaussians, if one describes the rows well, and reports whether it did.
func smooth(ctx context.Context, s *space, judge *cut.Problem, d *cut.Division) (bool, error) {
	before := judge.Groups(d.Labels, d.K).NormalizedCut()
	if before < touching {
		return false, nil
	}
	fit, err := bells(ctx, s, *d)
	if fit == nil || judge.Groups(fit.Labels, d.K).NormalizedCut() > dearerCut*before {
		return false, err
	}
	d.Labels = fit.Labels
	return true, nil
}

// bells fits a Gaussian to each cluster. It returns nil unless they describe the rows well.
func bells(ctx context.Context, s *space, d cut.Division) (*mixture.Fit, error) {
	_, columns := s.rows.Dims()
	if metric := s.config.Metric; metric.Func != nil || Distance(metric.Name) != Euclidean ||
		columns > mixture.MaxColumns || s.nodes() < rowsPerFit*d.K*columns {
		return nil, nil
	}
	points, err := dense(ctx, chosenRows{s.rows, s.row})
	if err != nil {
		return nil, err
	}
	return mixture.Refine(ctx, points, s.copies, d.Labels, d.K, mixture.Ceiling(s.lists, s.copies, columns)-misfit)
}

func dense(ctx context.Context, rows Rows) (*mat.Dense, error) {
	n, columns := rows.Dims()
	points := mat.NewDense(n, columns, nil)
	return points, eachRow(ctx, rows, func(i int, row []float64) { copy(points.RawRowView(i), row) })
}
