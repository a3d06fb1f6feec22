package spectral

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/fiedlerdb/fiedler/spectral/internal/cut"
)

const (
	plausible = 1.5 // The contrast at which a mixture of Gaussians may overrule the graph.
	habit     = 0.4 // How far the previous fit's k may be from winning, in margin, and stay.

	strandSeparation = 400
	strandContact    = 2 // The links that each strand must lose in the wide graph, in rows' worth.
)

// searchSteps are the numbers of eigenvectors with which to look for k, in turn.
var searchSteps = []int{13, 28, 73, 146, MaxClusters + 1}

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
		// Many clusters that overlap look, from afar, like one slightly porous body.
		sharp := slices.ContainsFunc(levels, func(l cut.Level) bool { return l.Margin >= cut.Sharp })
		promising := func(l cut.Level) bool { return l.Margin > -0.3 && (l.Contrast >= plausible || !sharp) }
		// Outliers may have taken every eigenvector, and left none to judge the clusters by.
		crowded := levels[len(levels)-1].Separation >= 100
		if len(levels) > most || !crowded && !slices.ContainsFunc(levels[len(levels)*2/3:], promising) {
			break
		}
	}
	levels = levels[:min(len(levels), most+1)]
	r = make(ranking, len(levels))
	unbeaten := 10.0 // By how much every larger k misses the bar.
	for k := len(r) - 1; k > 1; k-- {
		var bar float64 // A sharp level says less about one with many times as many clusters.
		for fewer := 2; fewer < k; fewer++ {
			bar = max(bar, p.Bar(levels[fewer].Margin)*min(1, 2*float64(fewer)/float64(k)))
		}
		r[k] = min(levels[k].Margin-bar, unbeaten)
		unbeaten = min(unbeaten, bar-levels[k].Margin)
	}
	r[1] = unbeaten
	return r, levels, nil
}

// count returns the number of clusters: the one asked for, or the one that Auto's graphs show.
func (f *fit) count(ctx context.Context, g *graphs) (int, []Candidate, error) {
	if f.K > 0 {
		return f.K, nil, nil
	}
	f.progress.begin("choosing k", 0.6)
	r, levels, err := rankLevels(ctx, g.wide.Problem, f.maxK())
	if err != nil {
		return 0, nil, err
	}
	if err := f.weighBells(ctx, g, r, levels); err != nil {
		return 0, nil, err
	}
	if n := g.nodes(); r.best() == 1 && n < min(len(r), searchSteps[0]) && slices.Min(g.copies) > fewNeighbors {
		r.prefer(n, 1) // A few rows, each repeated and no two specially near, are each a cluster.
	}
	if r.best() == 1 && g.dimension <= cut.Thin {
		if err := g.findStrands(ctx, r); err != nil {
			return 0, nil, err
		}
	}
	k, candidates := r.choose(f.Previous)
	return k, candidates, nil
}

// findStrands looks for clusters that lie side by side, like the arms of a
// spiral: the wide graph blurs them together all along, yet the fine one keeps
// them apart.
func (g *graphs) findStrands(ctx context.Context, r ranking) error {
	if err := g.needFine(ctx); err != nil {
		return err
	}
	if err := g.fine.Solve(ctx, searchSteps[0]); err != nil {
		return err
	}
	levels, err := g.fine.Levels(ctx)
	if err != nil {
		return err
	}
	for k := min(len(levels), len(r)) - 1; k > 1; k-- {
		if levels[k].Separation >= strandSeparation && g.sideBySide(levels[k].Division()) {
			r.prefer(k, math.Log(levels[k].Separation/strandSeparation))
			break
		}
	}
	return nil
}

// sideBySide reports whether every cluster touches others along more than a chance gap could span.
func (g *graphs) sideBySide(d cut.Division) bool {
	groups := g.wide.Groups(d.Labels, d.K)
	for c, rows := range groups.Rows {
		if groups.Leak(c)*rows <= strandContact {
			return false
		}
	}
	return true
}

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
