package cut

import (
	"context"
	"slices"
)

// Ranking holds, at index k, the logarithm of the score of k clusters: how far
// the evidence would have to move for k to lose or, if negative, to win.
type Ranking []float64

// Best is the k with the highest score.
func (r Ranking) Best() int { return 1 + slices.Index(r[1:], slices.Max(r[1:])) }

// Prefer makes k the best, by a margin.
func (r Ranking) Prefer(k int, margin float64) {
	if best := r.Best(); best != k {
		r[best], r[k] = -margin, margin
	}
}

// Rank finds the largest k, up to most, at which every cluster clears the bar.
// It solves for more eigenvectors only while the last ones still show clusters.
func (p *Problem) Rank(ctx context.Context, most int) (r Ranking, levels []Level, err error) {
	most = min(most, p.Graph.Nodes())
	for _, pairs := range searchPairs {
		if err := p.Solve(ctx, min(pairs, max(most+most/8+2, FirstPairs))); err != nil {
			return nil, nil, err
		}
		if levels, err = p.Levels(ctx); err != nil {
			return nil, nil, err
		}
		// Many clusters that overlap look, from afar, like one slightly porous body.
		sharp := slices.ContainsFunc(levels, func(l Level) bool { return l.Margin >= Sharp })
		promising := func(l Level) bool { return l.Margin > promisingMargin && (l.Contrast >= Plausible || !sharp) }
		crowded := levels[len(levels)-1].Separation >= crowdedSeparation
		last := len(levels) * 2 / 3
		if len(levels) > most || !crowded && !slices.ContainsFunc(levels[last:], promising) && p.mostInformative(levels) < last {
			break
		}
	}
	levels = levels[:min(len(levels), most+1)]
	r = make(Ranking, len(levels))
	unbeaten := 10.0 // By how much every larger k misses the bar. No margin is as large as this.
	for k := len(r) - 1; k > 1; k-- {
		var bar float64 // A sharp level says less about one with many times as many clusters.
		for fewer := 2; fewer < k; fewer++ {
			bar = max(bar, p.bar(levels[fewer].Margin)*min(1, 2*float64(fewer)/float64(k)))
		}
		r[k] = min(levels[k].Margin-bar, unbeaten)
		unbeaten = min(unbeaten, bar-levels[k].Margin)
	}
	r[1] = unbeaten
	if k, own := p.mostInformative(levels), r.Best(); k > own || k > 1 && levels[own].Margin < Chance {
		r.Prefer(k, levels[k].information-levels[own].information)
	}
	return r, levels, nil
}

// mostInformative is for topics, each of which leaks a little into the next,
// so that some cluster of any large k misses the bar. It is the k that
// tells most about a row for the links that it cuts.
func (p *Problem) mostInformative(levels []Level) int {
	best := 1
	for k := 2; k < len(levels) && p.Topics && p.Dimension > Thin && countingTopics.On(); k++ {
		if levels[k].information > levels[best].information {
			best = k
		}
	}
	return best
}
