package auto

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/fiedlerdb/fiedler/internal/seq"
	"github.com/fiedlerdb/fiedler/spectral/internal/cut"
	"github.com/fiedlerdb/fiedler/spectral/internal/mixture"
	"github.com/fiedlerdb/fiedler/spectral/internal/neighbors"
	"github.com/fiedlerdb/fiedler/spectral/internal/space"
)

// mixtures fits mixtures of Gaussians to the nodes of a space.
type mixtures struct {
	nodes    []int // All but the far ones, which would each draw a Gaussian away.
	points   *mat.Dense
	copies   []float64
	ceiling  float64
	flat     bool    // One Gaussian far exceeds the ceiling, which then cannot tell how well any mixture fits.
	collapse float64 // The likelihood that only a Gaussian on a repeated value exceeds.
}

// newMixtures returns nil for a space in which the fit of a mixture cannot be judged.
func newMixtures(ctx context.Context, s *space.Space) (*mixtures, error) {
	_, columns := s.Rows.Dims()
	norm, ok := s.Config.Metric.Norm()
	if !ok || columns > mixture.MaxColumns || s.Nodes() < leastMixtureRows+columns {
		return nil, nil
	}
	nodes := ordinaryNodes(s)
	points, err := space.Dense(ctx, neighbors.Choose(s.Rows, seq.Pick(s.Row, nodes)))
	if err != nil {
		return nil, err
	}
	points = varying(points)
	_, columns = points.Dims()
	m := &mixtures{nodes: nodes, points: points, copies: seq.Pick(s.Copies, nodes), ceiling: mixture.Ceiling(s.Lists, s.Copies, nodes, columns, norm)}
	// Neighbours underrate the density of rows whose columns are closely correlated.
	one, err := mixture.Refine(ctx, points, m.copies, make([]int32, len(nodes)), 1, m.ceiling)
	if m.collapse = m.ceiling; one != nil {
		m.collapse, m.flat = one.Likelihood, one.Likelihood > m.ceiling+removingMisfit
	}
	m.collapse += 1 + chanceExcess/float64(len(nodes))
	return m, err
}

// ordinaryNodes leaves out the nodes that are far beyond the outlier limit of all.
func ordinaryNodes(s *space.Space) (nodes []int) {
	var reaches []float64
	for node := 0; node < s.Nodes(); node += 1 + s.Nodes()/1024 {
		reaches = append(reaches, s.Reach(node, fineNeighbors))
	}
	limit := farReach * space.OutlierLimit(reaches)
	for node := range s.Nodes() {
		if s.Reach(node, fineNeighbors) <= limit || s.Copies[node] > fineNeighbors {
			nodes = append(nodes, node)
		}
	}
	return nodes
}

// fit fits a Gaussian to each cluster of the points. It returns nil if they exceed the misfit.
func (m *mixtures) fit(ctx context.Context, labels []int32, k int, misfit float64) (*mixture.Fit, error) {
	fit, err := mixture.Refine(ctx, m.points, m.copies, labels, k, m.ceiling-misfit)
	if fit != nil && fit.Likelihood > m.collapse {
		return nil, nil // It has collapsed onto a value that many rows share.
	}
	return fit, err
}

// gaussian reports whether a mixture describes the clusters closely.
func (g *Graphs) gaussian(ctx context.Context, d cut.Division) (bool, error) {
	m, err := g.mixtures()
	if m == nil {
		return false, err
	}
	fit, err := m.fit(ctx, seq.Pick(d.Labels, m.nodes), d.K, addingMisfit)
	return fit != nil, err
}

// plain reports whether one Gaussian or one box describes the rows closely.
func (g *Graphs) plain(ctx context.Context) (bool, error) {
	m, err := g.mixtures()
	if m == nil {
		return false, err
	}
	c, err := m.criterion(ctx, nil, 1, boundaryMisfit)
	return !math.IsInf(c, -1), err
}

// criterion scores the mixture of one level. A single cluster may be a box as well as a Gaussian.
func (m *mixtures) criterion(ctx context.Context, levels []cut.Level, k int, misfit float64) (float64, error) {
	if k > 1 {
		fit, err := m.fit(ctx, seq.Pick(levels[k].Division().Labels, m.nodes), k, misfit)
		return fit.Criterion(), err
	}
	fit, err := m.fit(ctx, make([]int32, len(m.nodes)), 1, misfit)
	if box := mixture.Box(m.points, m.copies); box.Likelihood >= m.ceiling-misfit && box.Likelihood <= m.collapse {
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
