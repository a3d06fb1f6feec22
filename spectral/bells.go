package spectral

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/fiedlerdb/fiedler/spectral/internal/cut"
	"github.com/fiedlerdb/fiedler/spectral/internal/mixture"
)

// A mixture's misfit is how far its likelihood, per row, is below the best that
// any density could have.
const (
	addingFit   = 0.05 // The misfit with which a mixture may add clusters,
	boundaryFit = 0.1  // redraw boundaries,
	removingFit = 0.3  // and take clusters away.
)

// bells fits mixtures of Gaussians to the nodes of a space.
type bells struct {
	nodes   []int // All but the far ones, which would each draw a Gaussian away.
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
	nodes := ordinaryNodes(s)
	points, err := dense(ctx, chosenRows{s.rows, pickOut(s.row, nodes)})
	if err != nil {
		return nil, err
	}
	points = varying(points)
	_, columns = points.Dims()
	return &bells{nodes, points, pickOut(s.copies, nodes), mixture.Ceiling(s.lists, s.copies, nodes, columns, norm)}, nil
}

// ordinaryNodes leaves out the nodes that are far beyond the outlier limit of all.
func ordinaryNodes(s *space) (nodes []int) {
	reach := func(node int) float64 { return s.lists.Distance[node*s.lists.K+min(fewNeighbors, s.lists.K)-1] }
	var reaches []float64
	for node := 0; node < s.nodes(); node += 1 + s.nodes()/1024 {
		reaches = append(reaches, reach(node))
	}
	limit := 2 * outlierLimit(reaches)
	for node := range s.nodes() {
		if reach(node) <= limit || s.copies[node] > fewNeighbors {
			nodes = append(nodes, node)
		}
	}
	return nodes
}

// fit fits a Gaussian to each cluster of the points. It returns nil if they exceed the misfit.
func (b *bells) fit(ctx context.Context, labels []int32, k int, misfit float64) (*mixture.Fit, error) {
	fit, err := mixture.Refine(ctx, b.points, b.copies, labels, k, b.ceiling-misfit)
	if fit != nil && fit.Likelihood > b.ceiling+1+100/float64(len(b.copies)) {
		return nil, nil // It has collapsed onto a value that many rows share.
	}
	return fit, err
}

func (g *graphs) bellShaped(ctx context.Context, d cut.Division) (bool, error) {
	b, err := g.bells()
	if b == nil {
		return false, err
	}
	fit, err := b.fit(ctx, pickOut(d.Labels, b.nodes), d.K, addingFit)
	return fit != nil, err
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
