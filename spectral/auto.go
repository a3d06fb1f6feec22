package spectral

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/fiedlerdb/fiedler/internal/parallel"
	"github.com/fiedlerdb/fiedler/spectral/internal/affinity"
	"github.com/fiedlerdb/fiedler/spectral/internal/cut"
)

// No one graph suits all data, so Auto builds three. The wide one is steady in
// noise, the middle one feels slight dips in density, and the fine one follows
// thin curves. Each proposes clusters, and all three judge every proposal.
var recipes = []affinity.Recipe{
	{Neighbors: 30, Density: 4, Falloff: 4},
	{Neighbors: 12, Density: 6},
	{Neighbors: 8, Density: 2, Falloff: 8},
}

var (
	roughTolerance = 0.1  // Eigenvectors this accurate give the same clusters as exact ones.
	exactTolerance = 1e-3 // Eigenvalues are then right to about six digits.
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
		recipe.Neighbors = min(recipe.Neighbors, max(2, s.nodes()/4), lists.K)
		g, components, err := affinity.Shared(ctx, lists, s.copies, recipe, s.bridges)
		if err != nil {
			return err
		}
		all[i] = &candidate{recipe: recipe, components: components, Problem: &cut.Problem{
			Graph: g, Rows: s.copies, Volume: g.Degrees(), Tolerance: roughTolerance, Seed: f.Seed, UnitRows: true,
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
	sol := &solution{Division: division, problem: winner.Problem, separation: winner.Separation(division), falloff: winner.recipe.Falloff}
	sol.summary = Summary{
		Candidates: scores,
		Parameters: Parameters{
			Laplacian: cmp.Or(f.Laplacian, Symmetric), Neighbors: winner.recipe.Neighbors, DensityPower: float64(winner.recipe.Density),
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
		if useMerge && k < len(g.Pairs.Values)-1 {
			merged, err := g.Merge(ctx, k)
			if err != nil {
				return err
			}
			if c := cost(graphs, merged) + mergeCharge; c < costs[i] {
				proposals[i], costs[i] = merged, c
			}
		}
		if p := f.Previous; p != nil && p.DensityPower == float64(g.recipe.Density) {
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

var useMerge, mergeCharge = true, 0.1

// cost is the mean of what a division costs on each graph.
func cost(graphs []*candidate, d cut.Division) float64 {
	costs := make([]float64, len(graphs))
	for i, g := range graphs {
		costs[i] = g.Groups(d.Labels, d.K).Cost()
	}
	return floats.Sum(slices.Clip(costs)) / float64(len(costs))
}
