package auto

import (
	"context"
	"math"

	"github.com/fiedlerdb/fiedler/spectral/internal/cut"
)

// followShapes is for long or curved shapes, which the wide graph's own cut may
// run across. Each graph makes its proposals, and the one that costs least on all wins.
func (g *Graphs) followShapes(ctx context.Context, held cut.Division) (winner *candidate, best cut.Division, err error) {
	if g.dense == nil && denseChallenge.On() {
		g.dense, err = g.build(ctx, denseRecipe)
	}
	if err == nil && g.Nodes() < sparse*held.K && fineChallenge.On() {
		err = g.NeedFine(ctx)
	}
	if err != nil {
		return nil, held, err
	}
	winner, best = g.wide, held
	least := g.unevenCost(held) - challengeCharge
	wideCost := func(d cut.Division) float64 { return g.wide.Groups(d.Labels, d.K).Cost() }
	clears := g.wide.Grade(held).Margin > 0
	for _, c := range g.built() {
		proposals, err := g.propose(ctx, c, held)
		if err != nil {
			return nil, held, err
		}
		for _, d := range proposals {
			if held.Loose != nil && c.HasFragment(d) {
				continue // A fragment costs little, but it has already had to give way.
			}
			if clears && wideCost(d) > wideCost(held)-challengeCharge {
				continue // It may be a chance gap beside a real boundary.
			}
			if cost := g.unevenCost(d); cost < least {
				winner, best, least = c, d, cost
			}
		}
	}
	return winner, best, nil
}

// unevenCost adds to a division's cost a charge for small clusters, since the best
// of many proposals for a cheap cut tends to be the sparse end of some shape.
func (g *Graphs) unevenCost(d cut.Division) float64 {
	cost := g.Cost(d)
	for _, rows := range cut.Sizes(d.Labels, g.Copies, d.K) {
		cost -= balanceWeight * math.Log(max(1, rows)) / float64(d.K)
	}
	return cost
}

// propose returns a graph's own cut and, for a few clusters, its finer pieces
// merged back wherever the wide graph shows one continuous shape.
func (g *Graphs) propose(ctx context.Context, c *candidate, d cut.Division) (proposals []cut.Division, err error) {
	var pieces cut.Division
	// The pieces come first, so that one solve serves both.
	if count := min(max(2*d.K+sparePieces, cut.FirstPairs-1), mostPieces); 2*d.K <= count && g.Nodes() >= count*pieceNodes && mergePieces.On() {
		pieces, err = c.Pieces(ctx, count)
	}
	if err == nil && c != g.wide {
		d, err = c.divide(ctx, d.K)
		proposals = append(proposals, d)
	}
	if err == nil && pieces.K > 0 {
		groups := g.wide.Groups(pieces.Labels, pieces.K)
		d.Labels = groups.Merge(pieces.Labels, d.K, groups.Continuity, nil)
		proposals = append(proposals, d)
	}
	return proposals, err
}
