package spectral

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/fiedlerdb/fiedler/spectral/internal/cut"
	"github.com/fiedlerdb/fiedler/spectral/internal/kmeans"
	"github.com/fiedlerdb/fiedler/spectral/internal/mixture"
)

// A mixture's misfit is how far its likelihood, per row, is below the best that
// any density could have.
const (
	addingFit   = 0.05 // The misfit with which a mixture may add clusters,
	boundaryFit = 0.1  // redraw boundaries,
	removingFit = 0.3  // and take clusters away.

	dearerCut = 4    // How many times the graph's own cut a mixture's may be.
	touching  = 1e-4 // The cut below which there is no boundary to redraw.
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
	norm, ok := map[Distance]float64{Manhattan: 1, Euclidean: 2, Chebyshev: math.Inf(1)}[Distance(s.config.Metric.Name)]
	if !ok || s.config.Metric.Func != nil || columns > mixture.MaxColumns || s.nodes() < 10+columns {
		return nil, nil
	}
	points, err := dense(ctx, chosenRows{s.rows, s.row})
	if err != nil {
		return nil, err
	}
	points = varying(points)
	_, columns = points.Dims()
	return &bells{points, s.copies, mixture.Ceiling(s.lists, s.copies, columns, norm)}, nil
}

// fit fits a Gaussian to each cluster. It returns nil if they exceed the misfit.
func (b *bells) fit(ctx context.Context, d cut.Division, misfit float64) (*mixture.Fit, error) {
	fit, err := mixture.Refine(ctx, b.points, b.copies, d.Labels, d.K, b.ceiling-misfit)
	if fit != nil && fit.Likelihood > b.ceiling+1+100/float64(len(b.copies)) {
		return nil, nil // It has collapsed onto a value that many rows share.
	}
	return fit, err
}

func bellShaped(ctx context.Context, s *space, d cut.Division) (bool, error) {
	b, err := newBells(ctx, s)
	if b == nil {
		return false, err
	}
	fit, err := b.fit(ctx, d, addingFit)
	return fit != nil, err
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
	doubtful := judge.Grade(*d).Margin < 1
	if err == nil && doubtful && s.nodes() >= resolved*d.K {
		fit, err = b.restart(ctx, fit, d.K, judge.Seed)
	}
	if fit == nil || err != nil {
		return false, err
	}
	if !doubtful && judge.Groups(fit.Labels, d.K).NormalizedCut() > dearerCut*before {
		return false, nil // The graph found a real gap, which the bells would cross.
	}
	d.Labels = fit.Labels
	return true, nil
}

// restart fits from k-means instead, and returns the better fit. Where bells
// overlap too much to leave a dip, a graph may join two and halve a third.
func (b *bells) restart(ctx context.Context, fit *mixture.Fit, k int, seed uint64) (*mixture.Fit, error) {
	means, err := kmeans.Cluster(ctx, b.points, b.copies, k, kmeans.Options{Starts: 2, MaxIterations: 20, Seed: seed})
	if err != nil {
		return nil, err
	}
	other, err := b.fit(ctx, cut.Division{K: k, Labels: means.Labels}, boundaryFit)
	if other.Criterion() > fit.Criterion()+0.002 {
		return other, err
	}
	return fit, err
}

// weighBells lets a mixture of Gaussians choose among the levels near the
// graph's own choice. Where one describes the rows, Schwarz's criterion sees
// clusters that overlap too much for a graph, and is not fooled by a chance gap.
func (f *fit) weighBells(ctx context.Context, s *space, r ranking, levels []cut.Level) error {
	b, err := newBells(ctx, s)
	if b == nil {
		return err
	}
	own := r.best()
	certain := own > 1 && levels[own].Margin >= cut.Sharp+60/floats.Sum(s.copies) // A few rows fall apart by chance.
	best, top := own, math.Inf(-1)
	for _, k := range rivals(levels, own, certain) {
		misfit := removingFit
		if k > own {
			misfit = addingFit
			if r[k] > -habit { // The graph nearly chose it too.
				misfit = 2.5 * addingFit
			}
		}
		if f.Previous != nil && f.Previous.K == k {
			misfit *= 1 + habit
		}
		c, err := b.criterion(ctx, levels, k, misfit)
		if err != nil {
			return err
		}
		if c > top {
			best, top = k, c
		}
	}
	if best == own {
		return nil
	}
	// Enough Gaussians fit any shape, so they may not break up certain clusters that are far from bells.
	misfit := math.Inf(1)
	if certain {
		misfit = removingFit
	}
	c, err := b.criterion(ctx, levels, own, misfit)
	if top > c && (!certain || !math.IsInf(c, -1)) {
		r.prefer(best, min(10*(top-c), 2))
	}
	return err
}

// rivals are the few plausible levels above own and, unless that is certain, the next below and 1.
// An even body's eigenvalues jump only at first, so a later jump is plausible too.
func rivals(levels []cut.Level, own int, certain bool) (ks []int) {
	for k := len(levels) - 1; k > own && len(ks) < 3; k-- {
		if l := levels[k]; l.Contrast >= plausible || l.Jump && !certain && k > 12 {
			ks = append(ks, k)
		}
	}
	if certain || own == 1 {
		return ks
	}
	for k := own - 1; k > 1; k-- {
		if levels[k].Contrast >= plausible {
			return append(ks, k, 1)
		}
	}
	return append(ks, 1)
}

// criterion scores the mixture of one level. A single cluster may be a box as well as a bell.
func (b *bells) criterion(ctx context.Context, levels []cut.Level, k int, misfit float64) (float64, error) {
	if k > 1 {
		fit, err := b.fit(ctx, levels[k].Division(), misfit)
		return fit.Criterion(), err
	}
	fit, err := b.fit(ctx, cut.Division{K: 1, Labels: make([]int32, len(b.copies))}, misfit)
	if box := mixture.Box(b.points, b.copies); box.Likelihood >= b.ceiling-misfit {
		return max(fit.Criterion(), box.Criterion()), err
	}
	return fit.Criterion(), err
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
