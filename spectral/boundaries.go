package spectral

import (
	"context"
	"slices"

	"github.com/fiedlerdb/fiedler/spectral/internal/cut"
	"github.com/fiedlerdb/fiedler/spectral/internal/kmeans"
	"github.com/fiedlerdb/fiedler/spectral/internal/mixture"
)

const (
	dearerCut = 4    // How many times the graph's own cut a mixture's may be.
	touching  = 1e-4 // The cut below which there is no boundary to redraw.
)

// smooth redraws the boundaries of clusters that touch, if they are bell-shaped,
// and reports whether it did.
func (g *graphs) smooth(ctx context.Context, d *cut.Division) (bool, error) {
	judge := g.wide
	before := judge.Groups(d.Labels, d.K).NormalizedCut()
	if before < touching {
		return false, nil
	}
	b, err := g.bells()
	if b == nil {
		return false, err
	}
	fit, err := b.fit(ctx, pickOut(d.Labels, b.nodes), d.K, boundaryFit)
	doubtful := judge.Grade(*d).Margin < 1
	if err == nil && doubtful && g.nodes() >= resolved*d.K {
		fit, err = b.restart(ctx, fit, d.K, judge.Seed)
	}
	if fit == nil || err != nil {
		return false, err
	}
	redrawn := cut.Division{K: d.K, Labels: b.spread(g.space, fit.Labels)}
	if !doubtful && judge.Groups(redrawn.Labels, d.K).NormalizedCut() > dearerCut*before {
		return false, nil // The graph found a real gap, which the bells would cross.
	}
	if judge.HasSpeck(redrawn) && !judge.HasSpeck(*d) {
		return false, nil // A bell has gone off to some outliers.
	}
	d.Labels = redrawn.Labels
	return true, nil
}

// spread labels every node: one that was left out follows its nearest neighbour that was not.
func (b *bells) spread(s *space, fitted []int32) []int32 {
	labels := slices.Repeat([]int32{-1}, s.nodes())
	for i, node := range b.nodes {
		labels[node] = fitted[i]
	}
	for node, label := range labels {
		for at := node * s.lists.K; label < 0 && at < (node+1)*s.lists.K; at++ {
			label = labels[s.lists.Index[at]]
		}
		labels[node] = max(label, 0)
	}
	return labels
}

// restart fits from k-means instead, and returns the better fit. Where bells
// overlap too much to leave a dip, a graph may join two and halve a third.
func (b *bells) restart(ctx context.Context, fit *mixture.Fit, k int, seed uint64) (*mixture.Fit, error) {
	means, err := kmeans.Cluster(ctx, b.points, b.copies, k, kmeans.Options{Starts: 2, MaxIterations: 20, Seed: seed})
	if err != nil {
		return nil, err
	}
	other, err := b.fit(ctx, means.Labels, k, boundaryFit)
	if other.Criterion() > fit.Criterion()+0.002 {
		return other, err
	}
	return fit, err
}
