package spectral

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/fiedlerdb/fiedler/spectral/internal/cut"
	"github.com/fiedlerdb/fiedler/spectral/internal/mixture"
)

var (
	plausible = 6.0  // The separation at which a mixture of Gaussians may overrule the graph.
	closeFit  = 0.06 // The misfit that a mixture may have to add clusters.
	looseFit  = 0.3  // And to take some away.
	sharp     = 2.0  // The margin from which boundaries are beyond doubt.
	decay     = 0.5
	habit     = 0.4 // How far the previous fit's k may be from winning, in margin, and stay.
)

// searchSteps are the numbers of eigenvectors with which to look for k, in turn.
var searchSteps = []int{13, 28, 73, 163, MaxClusters + 1}

func (o Options) maxK() int { return cmp.Or(o.MaxK, DefaultMaxK) }

// ranking holds, at index k, the logarithm of the score of k clusters: how far
// the evidence would have to move for k to lose or, if negative, to win.
type ranking []float64

func (r ranking) best() int { return 1 + slices.Index(r[1:], slices.Max(r[1:])) }

// prefer makes k the best, by a margin.
func (r ranking) prefer(k int, margin float64) {
	if best := r.best(); best != k {
		r[best], r[k] = -margin, margin
	}
}

// choose keeps the previous fit's k if that came close, and lists the candidates, best first.
func (r ranking) choose(previous *Parameters) (k int, candidates []Candidate) {
	if previous != nil && previous.K >= 1 && previous.K < len(r) && r[previous.K] > -habit {
		r.prefer(previous.K, habit+r[previous.K])
	}
	for k := 1; k < len(r); k++ {
		candidates = append(candidates, Candidate{K: k, Score: math.Exp(r[k])})
	}
	slices.SortStableFunc(candidates, func(a, b Candidate) int { return cmp.Compare(b.Score, a.Score) })
	return candidates[0].K, candidates
}

// rankLevels finds the largest k at which every cluster clears the bar. It
// solves for more eigenvectors only while the last ones still show clusters.
func rankLevels(ctx context.Context, p *cut.Problem, most int) (r ranking, levels []cut.Level, err error) {
	most = min(most, p.Graph.Nodes())
	for _, step := range searchSteps {
		if err := p.Solve(ctx, min(step, max(most+most/8+2, searchSteps[0]))); err != nil {
			return nil, nil, err
		}
		if levels, err = p.Levels(ctx); err != nil {
			return nil, nil, err
		}
		promising := func(l cut.Level) bool { return l.Separation >= plausible && l.Margin > -0.3 }
		if len(levels) > most || !slices.ContainsFunc(levels[len(levels)*2/3:], promising) {
			break
		}
	}
	levels = levels[:min(len(levels), most+1)]
	r = make(ranking, len(levels))
	unbeaten := 10.0 // By how much every larger k misses the bar.
	for k := len(r) - 1; k > 1; k-- {
		var bar float64 // A sharp level raises it less, the more clusters lie between.
		for fewer := 2; fewer < k; fewer++ {
			bar = max(bar, cut.Bar(levels[fewer].Margin)*math.Pow(float64(fewer)/float64(k), decay))
		}
		r[k] = min(levels[k].Margin-bar, unbeaten)
		unbeaten = min(unbeaten, bar-levels[k].Margin)
	}
	r[1] = unbeaten
	return r, levels, nil
}

// count returns the number of clusters: the one asked for, or the one that Auto's graphs show.
func (f *fit) count(ctx context.Context, s *space, graphs []*candidate) (int, []Candidate, error) {
	if f.K > 0 {
		return f.K, nil, nil
	}
	f.progress.begin("choosing k", 0.6)
	wide, fine := graphs[0].Problem, graphs[1].Problem
	r, levels, err := rankLevels(ctx, wide, f.maxK())
	if err != nil {
		return 0, nil, err
	}
	if err := f.weighBells(ctx, s, r, levels); err != nil {
		return 0, nil, err
	}
	if r.best() == 1 {
		if err := findStrands(ctx, wide, fine, r); err != nil {
			return 0, nil, err
		}
	}
	k, candidates := r.choose(f.Previous)
	return k, candidates, nil
}

// weighBells lets a mixture of Gaussians choose among the levels near the
// graph's own choice. Where one describes the rows, Schwarz's criterion sees
// clusters that overlap too much for a graph, and is not fooled by a chance gap.
func (f *fit) weighBells(ctx context.Context, s *space, r ranking, levels []cut.Level) error {
	own := r.best()
	certain := own > 1 && levels[own].Margin >= sharp
	rivals := []int{1}
	above, below := 3, 1
	if certain {
		rivals, below = nil, 0
	}
	for k := len(levels) - 1; k > 1; k-- {
		switch {
		case k == own || levels[k].Separation < plausible:
		case k > own && above > 0:
			rivals, above = append(rivals, k), above-1
		case k < own && below > 0:
			rivals, below = append(rivals, k), below-1
		}
	}
	b, err := newBells(ctx, s)
	if b == nil {
		return err
	}
	criterion := func(k int, misfit float64) (float64, error) {
		d := cut.Division{K: 1, Labels: make([]int32, s.nodes())}
		if k > 1 {
			d = levels[k].Division()
		}
		fit, err := b.fit(ctx, d, misfit)
		if k == 1 {
			if box := mixture.Box(b.points, b.copies); box.Likelihood >= b.ceiling-misfit {
				return max(fit.Criterion(), box.Criterion()), err
			}
		}
		return fit.Criterion(), err
	}
	best, top := own, math.Inf(-1)
	for _, k := range rivals {
		misfit := looseFit
		if k > own {
			misfit = closeFit
		}
		if f.Previous != nil && f.Previous.K == k {
			misfit *= 1 + habit
		}
		c, err := criterion(k, misfit)
		if err != nil {
			return err
		}
		if k != own && c > top {
			best, top = k, c
		}
	}
	if best == own {
		return nil
	}
	// Enough Gaussians fit any shape, so they may not break up certain clusters that are far from bells.
	misfit := math.Inf(1)
	if certain {
		misfit = looseFit
	}
	c, err := criterion(own, misfit)
	if top > c && !(certain && math.IsInf(c, -1)) {
		r.prefer(best, min(10*(top-c), 5))
	}
	return err
}

// findStrands looks for clusters that lie side by side, like the arms of a
// spiral: the wide graph blurs them together all along, yet the fine one keeps
// them apart. A chance gap is never that long.
func findStrands(ctx context.Context, wide, fine *cut.Problem, r ranking) error {
	if err := fine.Solve(ctx, searchSteps[0]); err != nil {
		return err
	}
	levels, err := fine.Levels(ctx)
	if err != nil {
		return err
	}
	for k := min(len(levels), len(r)) - 1; k > 1; k-- {
		if levels[k].Separation < strandSeparation {
			continue
		}
		groups, contact := wide.Groups(levels[k].Division().Labels, k), math.Inf(1)
		for c, rows := range groups.Rows {
			contact = min(contact, groups.Leak(c)*rows)
		}
		if contact > strandContact {
			r.prefer(k, math.Log(contact/strandContact))
			break
		}
	}
	return nil
}

var (
	strandSeparation = 400.0
	strandContact    = 2.0 // The links that each must lose in the wide graph, in rows' worth.
)

// findGap is for a given graph that shows no neck. Communities that are well
// mixed with each other still leave a lone, large gap in its eigenvalues.
func findGap(values []float64, r ranking) {
	best, gap, next := 0, 0.1, 0.0
	for k := 2; k < min(len(values), len(r)); k++ {
		if g := values[k] - values[k-1]; g > gap {
			best, gap, next = k, g, 0
		} else {
			next = max(next, g)
		}
	}
	if best > 0 && gap > 2*next && values[best-1] < 0.75 {
		r.prefer(best, math.Log(gap/max(2*next, 0.1)))
	}
}
