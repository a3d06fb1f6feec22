package spectral

import (
	"cmp"
	"context"
	"fmt"

	"github.com/fiedlerdb/fiedler/spectral/internal/cut"
)

const (
	roughTolerance = 0.1   // Eigenvectors this accurate give the same clusters as exact ones.
	exactTolerance = 0.003 // Eigenvalues are then right to about five digits.
	resolved       = 100   // The rows of a cluster that the wide graph sees well.
	loyalty        = 0.15  // How much of the cost the previous fit's graph is let off.
)

// pose sets a problem's Laplacian: the one asked for, or else usual.
func (o Options) pose(p *cut.Problem, usual Laplacian) Laplacian {
	laplacian := cmp.Or(o.Laplacian, usual)
	p.Unnormalized, p.UnitRows = laplacian == Unnormalized, laplacian == Symmetric
	return laplacian
}

func (f *fit) auto(ctx context.Context, s *space) (*solution, error) {
	g, err := f.newGraphs(ctx, s)
	if err != nil {
		return nil, err
	}
	k, scores, err := f.count(ctx, g)
	if err != nil {
		return nil, err
	}
	f.progress.begin("eigenvectors", 0.7)
	winner, division, err := g.elect(ctx, k)
	if err != nil {
		return nil, err
	}
	sol := &solution{Division: division, problem: winner.Problem, grade: g.grade(division)}
	sol.summary = Summary{
		Candidates: scores,
		Parameters: Parameters{Laplacian: cmp.Or(f.Laplacian, Symmetric), Neighbors: winner.recipe.Neighbors, Falloff: winner.recipe.Falloff},
		Quality:    Quality{Components: winner.components},
	}
	if f.Neighbors > winner.recipe.Neighbors {
		sol.summary.Notices = []string{fmt.Sprintf("%d neighbours were asked for, but %d were used, since there are only %d distinct rows.",
			f.Neighbors, winner.recipe.Neighbors, s.nodes())}
	}
	f.progress.begin("boundaries", 0.75)
	sol.summary.Parameters.Gaussian, err = g.smooth(ctx, &sol.Division)
	return sol, err
}

// elect finds k clusters in the wide graph and, unless they are beyond doubt,
// lets other proposals challenge them. It returns the winner and its graph.
func (g *graphs) elect(ctx context.Context, k int) (*candidate, cut.Division, error) {
	held, err := g.wide.divide(ctx, k)
	if err != nil || k == 1 || g.wide.Grade(held).Margin >= cut.Sharp {
		return g.wide, held, err
	}
	// The fine graph is full of chance gaps. They are worth the risk for clusters
	// so small that the wide graph blurs them, or else for clear, thin shapes.
	small := g.nodes() < resolved*k
	if !small {
		if g.dimension > cut.Thin {
			return g.wide, held, nil
		}
		if round, err := g.bellShaped(ctx, held); round || err != nil {
			return g.wide, held, err
		}
	}
	if err := g.needFine(ctx); err != nil {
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
	if held.Loose != nil && g.fine.HasSpeck(challenge) {
		return g.wide, held, nil // A speck costs little, but it has already had to give way.
	}
	gain := g.cost(held) - g.cost(challenge)
	if p := g.options.Previous; p != nil && p.Falloff == fineRecipe.Falloff {
		gain += loyalty
	} else if p != nil {
		gain -= loyalty
	}
	if gain > 0 && (small || g.fine.Grade(challenge).Margin >= 0.5) {
		return g.fine, challenge, nil
	}
	return g.wide, held, nil
}

func (c *candidate) divide(ctx context.Context, k int) (cut.Division, error) {
	if err := c.Solve(ctx, max(eigenvalueCount(k), searchSteps[0])); err != nil {
		return cut.Division{}, err
	}
	return c.Divide(ctx, k)
}

// orMerged returns d or, if it costs much less, what merging finer pieces of the same graph gives.
func (g *graphs) orMerged(ctx context.Context, c *candidate, d cut.Division) (cut.Division, error) {
	if 3*d.K > 2*len(c.Pairs.Values) {
		return d, nil // The pieces would be hardly finer.
	}
	merged, err := c.Merge(ctx, d)
	// Merging aims straight at the cost, and so must win by more; most of all in
	// many dimensions, where it finds some clump to cut off.
	charge := 0.3
	if g.dimension > cut.Thin {
		charge = 0.7
	}
	if err == nil && g.cost(merged)+charge < g.cost(d) {
		d = merged
	}
	return d, err
}

// grade is taken on the wide graph, since the fine one finds gaps anywhere.
// Only strands, which the wide one blurs, are the fine one's to judge.
func (g *graphs) grade(d cut.Division) cut.Grade {
	if g.fine != nil && g.fine.Pairs != nil {
		if grade := g.fine.Grade(d); grade.Separation >= strandSeparation && g.sideBySide(d) {
			return grade
		}
	}
	return g.wide.Grade(d)
}
