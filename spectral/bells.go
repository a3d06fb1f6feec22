package spectral

import (
	"context"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/fiedlerdb/fiedler/spectral/internal/cut"
	"github.com/fiedlerdb/fiedler/spectral/internal/mixture"
)

var (
	boundaryFit = 0.1  // The misfit that a mixture may have to redraw boundaries.
	dearerCut   = 4.0  // How many times the graph's own cut a mixture's may be.
	touching    = 1e-4 // The cut below which there is no boundary to redraw.
)

// bells fits mixtures of Gaussians to the nodes of a space.
type bells struct {
	points  *mat.Dense
	copies  []float64
	ceiling float64
}

// newBells returns nil for a space in which the fit of a mixture cannot be judged.
func newBells(ctx context.Context, s *space) (*bells, error) {
	_, columns := s.rows.Dims()
	if metric := s.config.Metric; metric.Func != nil || Distance(metric.Name) != Euclidean ||
		columns > mixture.MaxColumns || s.nodes() < 10+columns {
		return nil, nil
	}
	points, err := dense(ctx, chosenRows{s.rows, s.row})
	if err != nil {
		return nil, err
	}
	points = varying(points)
	_, columns = points.Dims()
	return &bells{points, s.copies, mixture.Ceiling(s.lists, s.copies, columns)}, nil
}

// fit fits a Gaussian to each cluster. It returns nil if their likelihood, per
// row, is more than misfit below the best that any density could have.
func (b *bells) fit(ctx context.Context, d cut.Division, misfit float64) (*mixture.Fit, error) {
	return mixture.Refine(ctx, b.points, b.copies, d.Labels, d.K, b.ceiling-misfit)
}

// smooth redraws the boundaries of clusters that touch, if they are bell-shaped,
// and reports whether it did.
func smooth(ctx context.Context, s *space, judge *cut.Problem, d *cut.Division) (bool, error) {
	before := judge.Groups(d.Labels, d.K).NormalizedCut()
	if before < touching {
		return false, nil
	}
	b, err := newBells(ctx, s)
	if b == nil {
		return false, err
	}
	fit, err := b.fit(ctx, *d, boundaryFit)
	if fit == nil || judge.Groups(fit.Labels, d.K).NormalizedCut() > dearerCut*before {
		return false, err
	}
	d.Labels = fit.Labels
	return true, nil
}

// varying drops constant columns, in which no density is defined.
func varying(points *mat.Dense) *mat.Dense {
	n, columns := points.Dims()
	kept, column := 0, make([]float64, n)
	for j := range columns {
		if mat.Col(column, j, points); floats.Max(column) > floats.Min(column) {
			points.SetCol(kept, column)
			kept++
		}
	}
	return points.Slice(0, n, 0, kept).(*mat.Dense)
}

func dense(ctx context.Context, rows Rows) (*mat.Dense, error) {
	n, columns := rows.Dims()
	points := mat.NewDense(n, columns, nil)
	return points, eachRow(ctx, rows, func(i int, row []float64) { copy(points.RawRowView(i), row) })
}
