package auto

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/fiedlerdb/fiedler/spectral/internal/cut"
)

// ChooseK returns the number of clusters: the one asked for, or the one that the graphs show.
func (g *Graphs) ChooseK(ctx context.Context) (int, cut.Ranking, error) {
	if g.options.K > 0 {
		return g.options.K, nil, nil
	}
	g.options.Stage("choosing k", 0.6)
	r, levels, err := g.wide.Rank(ctx, g.options.MaxK)
	if g.levels = levels; err == nil && countByMixture.On() {
		err = g.weighMixtures(ctx, r, levels)
	}
	if err == nil && countByPeaks.On() {
		r, err = g.countPeaks(ctx, r)
	}
	if err != nil {
		return 0, nil, err
	}
	if n := g.Nodes(); r.Best() == 1 && n < min(len(r), cut.FirstPairs) && slices.Min(g.Copies) > fineNeighbors {
		r.Prefer(n, 1) // A few rows, each repeated and no two specially near, are each a cluster.
	}
	if r.Best() == 1 && g.dimension <= cut.Thin && countStrands.On() {
		err = g.findStrands(ctx, r)
	}
	return r.Best(), r, err
}

// weighMixtures lets a mixture of Gaussians choose among the levels near the
// graph's own choice. Where one describes the rows, Schwarz's criterion sees
// clusters that overlap too much for a graph, and is not fooled by a chance gap.
func (g *Graphs) weighMixtures(ctx context.Context, r cut.Ranking, levels []cut.Level) error {
	m, err := g.mixtures()
	if m == nil {
		return err
	}
	own := r.Best()
	certain := own > 1 && levels[own].Margin >= cut.Sharp+chanceRows/floats.Sum(g.Copies)
	best, top := own, math.Inf(-1)
	for _, k := range rivals(levels, own, certain) {
		misfit := removingMisfit
		if k > own && r[k] > -cut.Close {
			misfit = secondedMisfit
		} else if k > own {
			misfit = addingMisfit
		}
		c, err := m.criterion(ctx, levels, k, misfit)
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
	// Enough Gaussians fit any shape, so they may not break up certain clusters that are far from Gaussian.
	misfit := math.Inf(1)
	if certain {
		misfit = removingMisfit
	}
	c, err := m.criterion(ctx, levels, own, misfit)
	// Nor can they judge rows on a curved sheet, which each further one fits better: a fit then exceeds the ceiling.
	unfit := math.IsInf(c, -1)
	curved := m.flat && unfit || best > own && c > m.ceiling
	if top > c && (!certain || !unfit) && !curved {
		r.Prefer(best, min(criterionMargin*(top-c), cut.Sharp))
	}
	return err
}

// rivals are the few plausible levels above own and, unless that is certain, the next below and 1.
func rivals(levels []cut.Level, own int, certain bool) (ks []int) {
	for k := len(levels) - 1; k > own && len(ks) < mostRivals; k-- {
		if l := levels[k]; l.Contrast >= cut.Plausible || l.Jump && !certain && k > evenJumps {
			ks = append(ks, k)
		}
	}
	if certain || own == 1 {
		return ks
	}
	for k := own - 1; k > 1; k-- {
		if levels[k].Contrast >= cut.Plausible {
			return append(ks, k, 1)
		}
	}
	return append(ks, 1)
}

// findStrands looks for clusters that lie side by side, like the arms of a
// spiral: the wide graph blurs them together all along, yet the fine one keeps
// them apart.
func (g *Graphs) findStrands(ctx context.Context, r cut.Ranking) error {
	if err := g.NeedFine(ctx); err != nil {
		return err
	}
	if err := g.fine.Solve(ctx, cut.FirstPairs); err != nil {
		return err
	}
	levels, err := g.fine.Levels(ctx)
	if err != nil {
		return err
	}
	for k := min(len(levels), len(r)) - 1; k > 1; k-- {
		if levels[k].Separation >= strandSeparation && g.sideBySide(levels[k].Division()) {
			r.Prefer(k, math.Log(levels[k].Separation/strandSeparation))
			break
		}
	}
	return nil
}

// sideBySide reports whether every cluster touches others along its length. At a chance gap
// in a line, only the half of a neighbourhood that is nearest each end has neighbours across it.
func (g *Graphs) sideBySide(d cut.Division) bool {
	touching, reach := make([]int, d.K), g.wide.recipe.Neighbors
	for node, c := range d.Labels {
		if slices.ContainsFunc(g.Lists.Index[node*g.Lists.K:][:reach], func(j int32) bool { return d.Labels[j] != c }) {
			touching[c]++
		}
	}
	return slices.Min(touching) > reach
}
