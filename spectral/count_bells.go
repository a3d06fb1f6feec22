package spectral

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/fiedlerdb/fiedler/spectral/internal/cut"
	"github.com/fiedlerdb/fiedler/spectral/internal/mixture"
)

// weighBells lets a mixture of Gaussians choose among the levels near the
// graph's own choice. Where one describes the rows, Schwarz's criterion sees
// clusters that overlap too much for a graph, and is not fooled by a chance gap.
func (f *fit) weighBells(ctx context.Context, g *graphs, r ranking, levels []cut.Level) error {
	b, err := g.bells()
	if b == nil {
		return err
	}
	own := r.best()
	certain := own > 1 && levels[own].Margin >= cut.Sharp+60/floats.Sum(g.copies) // A few rows fall apart by chance.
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
		fit, err := b.fit(ctx, pickOut(levels[k].Division().Labels, b.nodes), k, misfit)
		return fit.Criterion(), err
	}
	fit, err := b.fit(ctx, make([]int32, len(b.nodes)), 1, misfit)
	if box := mixture.Box(b.points, b.copies); box.Likelihood >= b.ceiling-misfit {
		return max(fit.Criterion(), box.Criterion()), err
	}
	return fit.Criterion(), err
}
