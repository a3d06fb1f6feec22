package auto

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/fiedlerdb/fiedler/internal/seq"
	"github.com/fiedlerdb/fiedler/spectral/internal/cut"
	"github.com/fiedlerdb/fiedler/spectral/internal/kmeans"
	"github.com/fiedlerdb/fiedler/spectral/internal/mixture"
	"github.com/fiedlerdb/fiedler/spectral/internal/space"
)

// redraw redraws the boundaries of clusters that touch, if they are Gaussian,
// and returns the mixture that did so, or nil.
func (g *Graphs) redraw(ctx context.Context, d *cut.Division) (*mixture.Fit, error) {
	judge := g.wide
	before := judge.Groups(d.Labels, d.K).NormalizedCut()
	if before < touchingCut || !redrawing.On() {
		return nil, nil
	}
	m, err := g.mixtures()
	if m == nil {
		return nil, err
	}
	fit, err := m.fit(ctx, seq.Pick(d.Labels, m.nodes), d.K, boundaryMisfit)
	doubtful := judge.Grade(*d).Margin < doubtfulMargin
	if err == nil && doubtful && g.Nodes() <= restartNodes && g.Nodes() >= cut.LeastGroup*d.K && restarting.On() {
		fit, err = m.restart(ctx, fit, d.K, judge.Seed)
	}
	if fit == nil || err != nil {
		return nil, err
	}
	redrawn := cut.Division{K: d.K, Labels: m.spread(g.Space, fit.Labels)}
	if !doubtful && judge.Groups(redrawn.Labels, d.K).NormalizedCut() > dearerCut*before {
		return nil, nil // The graph found a real gap, which the mixture would cross.
	}
	if judge.HasFragment(redrawn) && !judge.HasFragment(*d) {
		return nil, nil // A Gaussian has gone off to some outliers.
	}
	d.Labels = redrawn.Labels
	return fit, nil
}

// Redraw fits the mixture of a Peaked result again, with other counts of the nodes, some of
// which may be 0. It returns the label of every node, or nil if a component is lost.
func (r *Result) Redraw(ctx context.Context, copies []float64) ([]int32, error) {
	m, err := r.graphs.mixtures()
	if err != nil {
		return nil, err
	}
	fit, err := mixture.Refine(ctx, m.points, seq.Pick(copies, m.nodes), seq.Pick(r.Labels, m.nodes), r.K, math.Inf(-1))
	if fit == nil {
		return nil, err
	}
	return m.spread(r.graphs.Space, fit.Labels), nil
}

// spread labels every node: one that was left out follows its nearest neighbour that was not.
func (m *mixtures) spread(s *space.Space, fitted []int32) []int32 {
	labels := slices.Repeat([]int32{-1}, s.Nodes())
	for i, node := range m.nodes {
		labels[node] = fitted[i]
	}
	for node, label := range labels {
		for at := node * s.Lists.K; label < 0 && at < (node+1)*s.Lists.K; at++ {
			label = labels[s.Lists.Index[at]]
		}
		labels[node] = max(label, 0)
	}
	return labels
}

// restart fits from k-means on the sphered rows instead, and returns that fit if it is far better.
// Long, thin clusters may lie closer side by side than a few rows' neighbours do along them.
func (m *mixtures) restart(ctx context.Context, fit *mixture.Fit, k int, seed uint64) (*mixture.Fit, error) {
	means, err := kmeans.Cluster(ctx, sphered(m.points), m.copies, k, kmeans.Options{Starts: restarts, MaxIterations: 20, Seed: seed})
	if err != nil {
		return nil, err
	}
	unbounded := *m
	if m.flat {
		unbounded.collapse = math.Inf(1) // Such clusters are far thinner than neighbours can show.
	}
	other, err := unbounded.fit(ctx, means.Labels, k, boundaryMisfit)
	if other.Criterion() > fit.Criterion()+restartGain {
		return other, err
	}
	return fit, err
}

// sphered maps points so that they vary alike in all directions, if they vary in all.
func sphered(points *mat.Dense) *mat.Dense {
	var (
		covariance mat.SymDense
		cholesky   mat.Cholesky
		root       mat.TriDense
		mapped     mat.Dense
	)
	if stat.CovarianceMatrix(&covariance, points, nil); !cholesky.Factorize(&covariance) {
		return points
	}
	if cholesky.UTo(&root); root.InverseTri(&root) != nil {
		return points
	}
	mapped.Mul(points, &root)
	return &mapped
}
