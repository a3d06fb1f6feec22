// Package auto is the default method. [Cluster] lists its steps in order, and
// tuning.go holds their numbers.
package auto

import (
	"context"

	"github.com/fiedlerdb/fiedler/spectral/internal/affinity"
	"github.com/fiedlerdb/fiedler/spectral/internal/cut"
	"github.com/fiedlerdb/fiedler/spectral/internal/space"
)

// Options are those of a fit that bear on this method.
type Options struct {
	cut.Options
	Neighbors int // Of both graphs. Zero leaves each its own.

	// Stage announces a stage, and the share of the fit that is done at its end.
	Stage func(name string, until float64)
}

// Result is the clusters, and how they were found.
type Result struct {
	cut.Solution
	Recipe  affinity.Recipe // Of the graph that was cut.
	Redrawn bool            // A mixture drew the boundaries.
	Sure    bool            // It leaves few rows in doubt, as one that slices a continuum does not.

	graphs *Graphs
}

// Cluster divides the nodes of a space, which has [Neighbors] for each.
func Cluster(ctx context.Context, s *space.Space, o Options) (*Result, error) {
	g, err := NewGraphs(ctx, s, o)
	if err != nil {
		return nil, err
	}
	k, ranking, err := g.ChooseK(ctx)
	if err != nil {
		return nil, err
	}
	o.Stage("eigenvectors", 0.7)
	winner, d, err := g.chooseCut(ctx, k)
	if err != nil {
		return nil, err
	}
	r := &Result{Recipe: winner.recipe, graphs: g}
	r.Solution = cut.Solution{Division: d, Problem: winner.Problem, Grade: g.grade(d), Ranking: ranking, Components: winner.components}
	o.Stage("boundaries", 0.75)
	fit, err := g.redraw(ctx, &r.Division)
	r.Redrawn, r.Sure = fit != nil, fit != nil && fit.Certainty >= sureMixture
	return r, err
}

// chooseCut finds k clusters in the wide graph and, unless they are beyond doubt,
// lets other proposals challenge them. It returns the winner and its graph.
func (g *Graphs) chooseCut(ctx context.Context, k int) (*candidate, cut.Division, error) {
	held, err := g.wide.divide(ctx, k)
	if err != nil || k == 1 || g.wide.Grade(held).Margin >= cut.Sharp || !fineChallenge.On() {
		return g.wide, held, err
	}
	// The fine graph is full of chance gaps. They are worth the risk for clusters
	// so small that the wide graph blurs them, or else for clear, thin shapes.
	small := g.Nodes() < resolved*k
	if !small {
		if g.dimension > cut.Thin {
			return g.wide, held, nil
		}
		if gaussian, err := g.gaussian(ctx, held); gaussian || err != nil {
			return g.wide, held, err
		}
	}
	if err := g.NeedFine(ctx); err != nil {
		return nil, held, err
	}
	challenge, err := g.fine.divide(ctx, k)
	if err != nil {
		return nil, held, err
	}
	if held, err = g.orMerged(ctx, g.wide, held); err != nil {
		return nil, held, err
	}
	if challenge, err = g.orMerged(ctx, g.fine, challenge); err != nil {
		return nil, held, err
	}
	if held.Loose != nil && g.fine.HasFragment(challenge) {
		return g.wide, held, nil // A fragment costs little, but it has already had to give way.
	}
	if g.Cost(challenge) < g.Cost(held) && (small || g.fine.Grade(challenge).Margin >= fineMargin) {
		return g.fine, challenge, nil
	}
	return g.wide, held, nil
}

func (c *candidate) divide(ctx context.Context, k int) (cut.Division, error) {
	if err := c.Solve(ctx, max(k+1, cut.FirstPairs)); err != nil {
		return cut.Division{}, err
	}
	return c.Divide(ctx, k)
}

// orMerged returns d or, if it costs much less, what merging finer pieces of the same graph gives.
func (g *Graphs) orMerged(ctx context.Context, c *candidate, d cut.Division) (cut.Division, error) {
	if 3*d.K > 2*len(c.Pairs.Values) || !mergePieces.On() {
		return d, nil // The pieces would be hardly finer.
	}
	merged, err := c.Merge(ctx, d)
	charge := mergeChargeThin
	if g.dimension > cut.Thin {
		charge = mergeChargeFull
	}
	if err == nil && g.Cost(merged)+charge < g.Cost(d) {
		d = merged
	}
	return d, err
}

// grade is taken on the wide graph, since the fine one finds gaps anywhere.
// Only strands, which the wide one blurs, are the fine one's to judge.
func (g *Graphs) grade(d cut.Division) cut.Grade {
	if g.fine != nil && g.fine.Pairs != nil {
		if grade := g.fine.Grade(d); grade.Separation >= strandSeparation && g.sideBySide(d) {
			return grade
		}
	}
	return g.wide.Grade(d)
}
