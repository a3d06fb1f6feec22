package spectral

import (
	"cmp"
	"context"
	"fmt"

	"gonum.org/v1/gonum/floats"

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

var (
	roughTolerance = 0.1  // Eigenvectors this accurate give the same clusters as exact ones.
	exactTolerance = 1e-3 // Eigenvalues are then right to about six digits.
	mergeCharge    = 0.2  // Merging aims straight at the cost, and so must win by more.
	tinyK          = 6
	loyalty        = 0.15 // How much of the cost, per graph, the previous fit's graph is let off.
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

// candidates builds Auto's graphs. Each of a handful of rows would share all
// its neighbours with every other, so neighbourhoods hold a quarter of the rows at most.
func (f *fit) candidates(ctx context.Context, s *space) ([]*candidate, error) {
	lists := s.lengths()
	all := make([]*candidate, len(recipes))
	f.progress.begin("graphs", 0.35)
	return all, parallel.Tasks(ctx, len(all), func(i int) error {
		recipe := recipes[i]
		if f.method() == Auto {
			recipe.Neighbors = cmp.Or(f.Neighbors, recipe.Neighbors)
		}
		recipe.Neighbors = min(recipe.Neighbors, max(s.nodes()/4, min((s.nodes()-1)/2, tinyK), 2), lists.K)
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
	winner, division, err := f.elect(ctx, graphs, k)
	if err != nil {
		return nil, err
	}
	if f.Exact {
		if err := winner.Sharpen(ctx, eigenvalueCount(k), exactTolerance); err != nil {
			return nil, err
		}
	}
	sol := &solution{Division: division, problem: winner.Problem, separation: winner.Grade(division).Separation}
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

// elect has each graph propose k clusters, and returns the proposal that costs least on them all.
func (f *fit) elect(ctx context.Context, graphs []*candidate, k int) (*candidate, cut.Division, error) {
	f.progress.begin("eigenvectors", 0.7)
	proposals := make([]cut.Division, len(graphs))
	costs := make([]float64, len(graphs))
	err := parallel.Tasks(ctx, len(graphs), func(i int) (err error) {
		g := graphs[i]
		if err := g.Solve(ctx, eigenvalueCount(k)); err != nil {
			return err
		}
		if proposals[i], err = g.Divide(ctx, k); err != nil {
			return err
		}
		costs[i] = cost(graphs, proposals[i])
		if k > 1 && proposals[i].Vectors < len(g.Pairs.Values)-1 {
			merged, err := g.Merge(ctx, proposals[i])
			if err != nil {
				return err
			}
			if c := cost(graphs, merged) + mergeCharge; c < costs[i] {
				proposals[i], costs[i] = merged, c
			}
		}
		if p := f.Previous; p != nil && p.Falloff == g.recipe.Falloff {
			costs[i] -= loyalty
		}
		f.progress.advance(1 / float64(len(graphs)))
		return nil
	})
	if err != nil {
		return nil, cut.Division{}, err
	}
	best := floats.MinIdx(costs)
	return graphs[best], proposals[best], nil
}

// cost is the mean of what a division costs on each graph.
func cost(graphs []*candidate, d cut.Division) float64 {
	var sum float64
	for _, g := range graphs {
		sum += g.Groups(d.Labels, d.K).Cost()
	}
	return sum / float64(len(graphs))
}
