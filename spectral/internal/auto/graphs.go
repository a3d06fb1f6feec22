package auto

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/fiedlerdb/fiedler/spectral/internal/affinity"
	"github.com/fiedlerdb/fiedler/spectral/internal/cut"
	"github.com/fiedlerdb/fiedler/spectral/internal/graph"
	"github.com/fiedlerdb/fiedler/spectral/internal/space"
)

// candidate is one of the graphs.
type candidate struct {
	*cut.Problem
	recipe     affinity.Recipe
	components int
}

// Graphs are the graphs of one space. The search for a Gaussian radius judges by them too.
type Graphs struct {
	*space.Space
	options     Options
	dimension   float64 // That the rows fill.
	wide        *candidate
	dense, fine *candidate                // Nil until they are needed.
	levels      []cut.Level               // Of the wide graph, once k has been chosen.
	mixtures    func() (*mixtures, error) // Prepared on first use,
	densities   func() []float64          // as are these.
}

// Neighbors is how many neighbours the graphs need for each of that many nodes, given Options.Neighbors.
func Neighbors(nodes, asked int) int {
	switch {
	case asked > 0:
		return max(asked, fineRecipe.Neighbors)
	case nodes > hugeGraph:
		return hugeNeighbors
	}
	return wideRecipe.Neighbors
}

// mostNeighbors keeps neighbourhoods to a quarter of the nodes, or half of a
// handful. Larger ones would all be alike.
func mostNeighbors(nodes int) int { return max(nodes/4, min((nodes-1)/2, 6), 2) }

// NewGraphs builds the wide graph.
func NewGraphs(ctx context.Context, s *space.Space, o Options) (g *Graphs, err error) {
	o.Stage("graph", 0.35)
	g = &Graphs{Space: s, options: o, dimension: affinity.Dimension(s.Lengths())}
	g.mixtures = sync.OnceValues(func() (*mixtures, error) { return newMixtures(ctx, s) })
	g.densities = sync.OnceValue(g.logDensities)
	g.wide, err = g.build(ctx, wideRecipe)
	return g, err
}

// NeedFine builds the fine graph, once.
func (g *Graphs) NeedFine(ctx context.Context) (err error) {
	if g.fine == nil {
		g.fine, err = g.build(ctx, fineRecipe)
	}
	return err
}

func (g *Graphs) build(ctx context.Context, recipe affinity.Recipe) (*candidate, error) {
	recipe.Neighbors = min(cmp.Or(g.options.Neighbors, recipe.Neighbors), mostNeighbors(g.Nodes()), g.Lists.K)
	joined, err := affinity.Shared(ctx, g.Lengths(), g.Copies, recipe, g.Bridges)
	p := g.options.Pose(joined.Graph, g.Copies, joined.Volume)
	p.Dimension, p.Tolerance, p.Local = g.dimension, cut.RoughTolerance, true
	_, columns := g.Rows.Dims()
	p.Topics = g.Config.Metric.Squared() || columns >= topicColumns
	if g.options.Exact && g.Nodes() <= hugeGraph || g.Nodes() <= tinyGraph {
		p.Tolerance = cut.FineTolerance
	}
	return &candidate{p, recipe, joined.Components}, err
}

func (g *Graphs) built() []*candidate {
	return slices.DeleteFunc([]*candidate{g.wide, g.dense, g.fine}, func(c *candidate) bool { return c == nil })
}

// Cost is the mean of what a division costs on the graphs that are built.
func (g *Graphs) Cost(d cut.Division) (cost float64) {
	built := g.built()
	for _, c := range built {
		cost += c.Groups(d.Labels, d.K).Cost() / float64(len(built))
	}
	return cost
}

// Sketch builds a graph to draw. Its few rows stand for many, so they get few neighbours.
func Sketch(ctx context.Context, s *space.Space) (*graph.Graph, error) {
	recipe := affinity.Recipe{Neighbors: min(fineNeighbors, mostNeighbors(s.Nodes()))}
	joined, err := affinity.Shared(ctx, s.Lengths(), s.Copies, recipe, nil)
	return joined.Graph, err
}
