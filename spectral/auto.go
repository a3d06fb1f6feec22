package spectral

import (
	"cmp"
	"context"
	"fmt"

	"github.com/fiedlerdb/fiedler/internal/parallel"
	"github.com/fiedlerdb/fiedler/spectral/internal/affinity"
	"github.com/fiedlerdb/fiedler/spectral/internal/cut"
)

// No one graph suits all data, so Auto builds two. The wide one is steady in
// noise, and the fine one follows thin curves. Each proposes clusters, and both
// judge every proposal.
var recipes = []affinity.Recipe{
	{Neighbors: 30, Falloff: 4},
	{Neighbors: 8, Falloff: 8},
}

const (
	roughTolerance = 0.1   // Eigenvectors this accurate give the same clusters as exact ones.
	exactTolerance = 0.003 // Eigenvalues are then right to about five digits.
	mergeCharge    = 0.7   // Merging aims straight at the cost, and so must halve it to win.
	resolved       = 100   // The rows of a cluster that the wide graph sees well.
	thin           = 3.5   // The most dimensions that curves and sheets seem to fill.
	loyalty        = 0.15  // How much of the cost the previous fit's graph is let off.
)

// candidate is one of Auto's graphs.
type candidate struct {
	*cut.Problem
	recipe     affinity.Recipe
	components int
}

// neighborCount is how many neighbours to find at first.
func (f *fit) neighborCount() int {
	if f.method() == Auto && f.Neighbors > 0 {
		return max(f.Neighbors, fewNeighbors)
	}
	return manyNeighbors
}

// mostNeighbors keeps neighbourhoods to a quarter of the rows, or half of a
// handful. Larger ones would all be alike.
func mostNeighbors(rows int) int { return max(rows/4, min((rows-1)/2, 6), 2) }

// candidates builds Auto's graphs.
func (f *fit) candidates(ctx context.Context, s *space) ([]*candidate, error) {
	lists := s.lengths()
	all := make([]*candidate, len(recipes))
	f.progress.begin("graphs", 0.35)
	return all, parallel.Tasks(ctx, len(all), func(i int) error {
		recipe := recipes[i]
		if f.method() == Auto {
			recipe.Neighbors = cmp.Or(f.Neighbors, recipe.Neighbors)
		}
		recipe.Neighbors = min(recipe.Neighbors, mostNeighbors(s.nodes()), lists.K)
		g, err := affinity.Shared(ctx, lists, s.copies, recipe, s.bridges)
		if err != nil {
			return err
		}
		all[i] = &candidate{recipe: recipe, components: g.Components, Problem: &cut.Problem{
			Graph: g.Graph, Rows: s.copies, Volume: g.Volume, Tolerance: roughTolerance, Seed: f.Seed, UnitRows: true,
		}}
		if f.method() == Auto {
			f.pose(all[i].Problem, Symmetric)
		}
		return nil
	})
}

// pose sets a problem's Laplacian: the one asked for, or else usual.
func (o Options) pose(p *cut.Problem, usual Laplacian) Laplacian {
	laplacian := cmp.Or(o.Laplacian, usual)
	p.Unnormalized, p.UnitRows = laplacian == Unnormalized, laplacian == Symmetric
	return laplacian
}

func (f *fit) auto(ctx context.Context, s *space) (*solution, error) {
	graphs, err := f.candidates(ctx, s)
	if err != nil {
		return nil, err
	}
	k, scores, err := f.count(ctx, s, graphs)
	if err != nil {
		return nil, err
	}
	winner, division, err := f.elect(ctx, s, graphs, k)
	if err != nil {
		return nil, err
	}
	if f.Exact {
		if err := winner.Sharpen(ctx, eigenvalueCount(k), exactTolerance); err != nil {
			return nil, err
		}
	}
	sol := &solution{Division: division, problem: winner.Problem, separation: separation(graphs, division)}
	sol.summary = Summary{
		Candidates: scores,
		Parameters: Parameters{
			Laplacian: cmp.Or(f.Laplacian, Symmetric), Neighbors: winner.recipe.Neighbors, Falloff: winner.recipe.Falloff,
		},
		Quality: Quality{Components: winner.components},
	}
	if f.Neighbors > winner.recipe.Neighbors {
		sol.summary.Notices = []string{fmt.Sprintf("%d neighbours were asked for, but %d were used, since there are only %d distinct rows.",
			f.Neighbors, winner.recipe.Neighbors, s.nodes())}
	}
	f.progress.begin("boundaries", 0.75)
	sol.summary.Parameters.Gaussian, err = smooth(ctx, s, graphs[0].Problem, &sol.Division)
	return sol, err
}

// separation is measured on the wide graph, since the fine one finds gaps
// anywhere. Only strands, which the wide one blurs, are the fine one's to judge.
func separation(graphs []*candidate, d cut.Division) float64 {
	wide, fine := graphs[0].Problem, graphs[1].Problem
	if fine.Pairs != nil && sideBySide(wide, d) {
		if s := fine.Grade(d).Separation; s >= strandSeparation {
			return s
		}
	}
	return wide.Grade(d).Separation
}

// propose divides one graph in both ways, and returns the division that costs less.
func propose(ctx context.Context, graphs []*candidate, g *candidate, k int) (cut.Division, error) {
	if err := g.Solve(ctx, max(eigenvalueCount(k), searchSteps[0])); err != nil {
		return cut.Division{}, err
	}
	d, err := g.Divide(ctx, k)
	if err != nil || k == 1 || 2*k >= len(g.Pairs.Values) || g.Grade(d).Margin >= cut.Sharp {
		return d, err
	}
	merged, err := g.Merge(ctx, d)
	if err == nil && cost(graphs, merged)+mergeCharge < cost(graphs, d) {
		d = merged
	}
	return d, err
}

// elect finds k clusters in the wide graph and, unless they are beyond doubt,
// lets the fine graph challenge them. It returns the winner and its clusters.
func (f *fit) elect(ctx context.Context, s *space, graphs []*candidate, k int) (*candidate, cut.Division, error) {
	wide, fine := graphs[0], graphs[1]
	f.progress.begin("eigenvectors", 0.7)
	held, err := propose(ctx, graphs, wide, k)
	if err != nil || k == 1 || wide.Grade(held).Margin >= cut.Sharp {
		return wide, held, err
	}
	// The fine graph is full of chance gaps. They are worth the risk for clusters
	// so small that the wide graph blurs them, or else for clear, thin shapes.
	small := s.nodes() < resolved*k
	if !small && affinity.Dimension(s.lengths()) > thin {
		return wide, held, nil
	}
	f.progress.advance(0.6)
	challenge, err := propose(ctx, graphs, fine, k)
	if err != nil {
		return nil, cut.Division{}, err
	}
	if !small && fine.Grade(challenge).Margin < 0.5 {
		return wide, held, nil
	}
	gain := cost(graphs, held) - cost(graphs, challenge)
	if p := f.Previous; p != nil && p.Falloff == fine.recipe.Falloff {
		gain += loyalty
	} else if p != nil {
		gain -= loyalty
	}
	if gain > 0 {
		return fine, challenge, nil
	}
	return wide, held, nil
}

// cost is the mean of what a division costs on each graph.
func cost(graphs []*candidate, d cut.Division) float64 {
	var sum float64
	for _, g := range graphs {
		sum += g.Groups(d.Labels, d.K).Cost()
	}
	return sum / float64(len(graphs))
}
