package spectral

import (
	"cmp"
	"context"
	"sync"

	"github.com/fiedlerdb/fiedler/spectral/internal/affinity"
	"github.com/fiedlerdb/fiedler/spectral/internal/cut"
)

// No one graph suits all data, so Auto has two. The wide one is steady in noise,
// and the fine one follows thin curves.
var (
	wideRecipe = affinity.Recipe{Neighbors: manyNeighbors, Falloff: 4}
	fineRecipe = affinity.Recipe{Neighbors: fewNeighbors, Falloff: 8}
)

// In a graph of more nodes than this, a boundary has so many links across it
// that half the neighbours are as steady.
const hugeGraph = 200_000

// candidate is one of Auto's graphs.
type candidate struct {
	*cut.Problem
	recipe     affinity.Recipe
	components int
}

// graphs are Auto's graphs on one space.
type graphs struct {
	*space
	options   Options
	progress  *progress
	dimension float64 // That the rows fill.
	wide      *candidate
	fine      *candidate             // Nil until needFine is called.
	bells     func() (*bells, error) // Prepared on first use.
}

// neighborCount is how many neighbours to find at first.
func (f *fit) neighborCount(rows int) int {
	switch {
	case f.method() == Auto && f.Neighbors > 0:
		return max(f.Neighbors, fewNeighbors)
	case rows > hugeGraph:
		return manyNeighbors / 2
	}
	return manyNeighbors
}

// mostNeighbors keeps neighbourhoods to a quarter of the rows, or half of a
// handful. Larger ones would all be alike.
func mostNeighbors(rows int) int { return max(rows/4, min((rows-1)/2, 6), 2) }

// newGraphs builds the wide graph. Another method's options do not shape it.
func (f *fit) newGraphs(ctx context.Context, s *space) (g *graphs, err error) {
	f.progress.begin("graph", 0.35)
	g = &graphs{space: s, progress: f.progress, options: Options{Seed: f.Seed}, dimension: affinity.Dimension(s.lengths())}
	g.bells = sync.OnceValues(func() (*bells, error) { return newBells(ctx, s) })
	if f.method() == Auto {
		g.options = f.Options
	}
	g.wide, err = g.build(ctx, wideRecipe)
	return g, err
}

func (g *graphs) needFine(ctx context.Context) (err error) {
	if g.fine == nil {
		g.fine, err = g.build(ctx, fineRecipe)
	}
	return err
}

func (g *graphs) build(ctx context.Context, recipe affinity.Recipe) (*candidate, error) {
	recipe.Neighbors = min(cmp.Or(g.options.Neighbors, recipe.Neighbors), mostNeighbors(g.nodes()), g.lists.K)
	joined, err := affinity.Shared(ctx, g.lengths(), g.copies, recipe, g.bridges)
	p := &cut.Problem{
		Graph: joined.Graph, Rows: g.copies, Volume: joined.Volume, Dimension: g.dimension,
		Tolerance: roughTolerance, Seed: g.options.Seed, Progress: g.progress.reach,
	}
	if g.options.Exact || g.nodes() <= 500 { // A few rows cost nothing to solve well.
		p.Tolerance = exactTolerance
	}
	g.options.pose(p, Symmetric)
	return &candidate{p, recipe, joined.Components}, err
}

// cost is the mean of what a division costs on both graphs, which must be built.
func (g *graphs) cost(d cut.Division) float64 {
	return (g.wide.Groups(d.Labels, d.K).Cost() + g.fine.Groups(d.Labels, d.K).Cost()) / 2
}
