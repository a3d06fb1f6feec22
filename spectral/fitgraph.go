package spectral

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"math"
	"slices"

	"github.com/fiedlerdb/fiedler/internal/allowance"
	"github.com/fiedlerdb/fiedler/internal/parallel"
	"github.com/fiedlerdb/fiedler/spectral/internal/cut"
	"github.com/fiedlerdb/fiedler/spectral/internal/eigen"
	"github.com/fiedlerdb/fiedler/spectral/internal/graph"
)

// Graph is a set of similarities between nodes.
//
// Edges repeated in one direction add up. A pair given in both directions gets
// the mean of the two, and a pair given in one direction gets that weight.
// A negative similarity is no link, and nor is a loop.
type Graph struct {
	Nodes  int
	Edges  []Edge
	Matrix bool // The edges are the non-zero cells of a whole matrix, diagonal included.

	// More, if set, yields further edges, for a caller that holds them more compactly. It is read several times.
	More iter.Seq[Edge]
	// Earlier, if set, is each node's cluster in an earlier fit, or 0 if it had none. Those
	// clusters are kept, and follow the edges, until new ones are clearly better.
	Earlier []int
}

func (g Graph) edges(yield func(Edge) bool) {
	for _, e := range g.Edges {
		if !yield(e) {
			return
		}
	}
	if g.More != nil {
		g.More(yield)
	}
}

// nodeBytes is about the most that the search for communities, and then the result, take for each node.
const nodeBytes = 110

// FitGraph clusters the nodes of a graph. It cuts one that was drawn from distances at its
// necks, and finds the communities of any other. Naming a Laplacian asks for the
// textbook's cut by it. A node that no path links to its cluster is an outlier.
func FitGraph(ctx context.Context, g Graph, o Options) (result *Result, err error) {
	defer parallel.Recover(&err)
	if err := cmp.Or(o.ValidateGraph(), g.validate(), enoughRows(max(o.K, o.MinK), g.Nodes, "nodes")); err != nil {
		return nil, err
	}
	progress := newProgress(o)
	progress.begin("graph", 0.2)
	links, notices, err := g.symmetric(ctx)
	if err != nil {
		return nil, err
	}
	signed := links
	if g.Matrix && slices.ContainsFunc(links.Weight, func(w float64) bool { return w <= 0 }) {
		if err := allowance.Ask(ctx, 12*len(links.Target)); err != nil {
			return nil, err
		}
		signed = links.Clone()
	}
	links.DropNonPositive()
	if err := allowance.Ask(ctx, nodeBytes*g.Nodes); err != nil {
		return nil, err
	}
	given := newGiven(links, g.Earlier, o, progress)
	if result, err = given.fit(ctx); err != nil {
		return nil, err
	}
	if o.Resample {
		stability, err := given.stability(ctx, result)
		if err != nil {
			return nil, err
		}
		result.setStability(stability)
	}
	result.Notices = append(notices, result.Notices...)
	if g.Matrix {
		count := min(g.Nodes, max(cut.LeastPairs, result.K+1))
		how := eigen.Options{Tolerance: given.whole.Tolerance / 100, Seed: o.Seed}
		if result.MatrixEigenvalues, err = eigen.Largest(ctx, signed, g.diagonal(), count, how); err != nil {
			return nil, err
		}
	}
	progress.begin("eigenvectors", 1)
	progress.advance(1)
	return result, nil
}

func (g Graph) validate() error {
	if g.Nodes < 1 || g.Nodes > math.MaxInt32 {
		return inputErrorf("the graph has %d nodes: give it at least one, and fewer than 2^31", g.Nodes)
	}
	if g.Earlier != nil && (len(g.Earlier) != g.Nodes || slices.Min(g.Earlier) < 0) {
		return inputErrorf("there are %d earlier clusters: give one for each of the %d nodes, and 0 for a node that had none", len(g.Earlier), g.Nodes)
	}
	for e := range g.edges {
		if min(e.From, e.To) < 0 || max(e.From, e.To) >= g.Nodes {
			return inputErrorf("an edge links nodes %d and %d, but the nodes are numbered from 0 to %d", e.From, e.To, g.Nodes-1)
		}
		if !(math.Abs(e.Weight) <= 1e150) {
			return inputErrorf("the similarity of nodes %d and %d is %v: give a finite number below 1e150", e.From, e.To, e.Weight)
		}
	}
	return nil
}

func (g Graph) diagonal() []float64 {
	diagonal := make([]float64, g.Nodes)
	for e := range g.edges {
		if e.From == e.To {
			diagonal[e.From] += e.Weight
		}
	}
	return diagonal
}

// symmetric applies the rule of [Graph], but keeps negative weights, and says what it met.
func (g Graph) symmetric(ctx context.Context) (signed *graph.Graph, notices []string, err error) {
	signed, met, err := graph.FromArcs(ctx, g.Nodes, func(yield func(graph.Edge) bool) {
		g.edges(func(e Edge) bool { return yield(graph.Edge{From: int32(e.From), To: int32(e.To), Weight: e.Weight}) })
	})
	if met.OneWay > 0 && (met.TwoWay > 0 || g.Matrix) {
		notices = append(notices, fmt.Sprintf("Pairs given in one direction only, which link both ways with that weight: %d.", met.OneWay))
	}
	if met.Unequal > 0 {
		notices = append(notices, fmt.Sprintf("Pairs with a different weight in each direction, which get the mean of the two: %d.", met.Unequal))
	}
	if met.Negative > 0 {
		notices = append(notices, fmt.Sprintf("Pairs with a negative similarity, which is no link: %d.", met.Negative))
	}
	return signed, notices, err
}
