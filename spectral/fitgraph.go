package spectral

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/fiedlerdb/fiedler/internal/parallel"
	"github.com/fiedlerdb/fiedler/spectral/internal/cut"
	"github.com/fiedlerdb/fiedler/spectral/internal/eigen"
	"github.com/fiedlerdb/fiedler/spectral/internal/graph"
	"github.com/fiedlerdb/fiedler/spectral/internal/textbook"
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
}

// FitGraph clusters the nodes of a graph, by the symmetric Laplacian unless
// o says otherwise. A node that no path links to its cluster is an outlier.
func FitGraph(ctx context.Context, g Graph, o Options) (result *Result, err error) {
	defer parallel.Recover(&err)
	if err := cmp.Or(o.ValidateGraph(), g.validate(), enoughRows(o.K, g.Nodes, "nodes")); err != nil {
		return nil, err
	}
	progress := newProgress(o)
	progress.begin("graph", 0.2)
	signed, diagonal, notices := g.symmetric()
	links := signed.Positive()
	how := o.forCut(Symmetric, progress)
	problem := how.Pose(links, slices.Repeat([]float64{1}, g.Nodes), links.Degrees())
	problem.Starts = textbook.Starts
	progress.begin("eigenvectors", 1)
	sol := &solution{parameters: Parameters{Laplacian: Laplacian(how.Laplacian), Seed: o.Seed}, notices: notices}
	if sol.Solution, err = textbook.Divide(ctx, problem, nil, how); err != nil {
		return nil, err
	}
	if result, err = sol.result(ctx); err != nil {
		return nil, err
	}
	result.assignNodes(sol)
	if g.Matrix {
		count := min(g.Nodes, max(cut.LeastPairs, sol.K+1))
		if result.MatrixEigenvalues, err = eigen.Largest(ctx, signed, diagonal, count, eigen.Options{Tolerance: problem.Tolerance / 100, Seed: o.Seed}); err != nil {
			return nil, err
		}
	}
	progress.advance(1)
	return result, nil
}

func (g Graph) validate() error {
	if g.Nodes < 1 || g.Nodes > math.MaxInt32 {
		return inputErrorf("the graph has %d nodes: give it at least one, and fewer than 2^31", g.Nodes)
	}
	for _, e := range g.Edges {
		if min(e.From, e.To) < 0 || max(e.From, e.To) >= g.Nodes {
			return inputErrorf("an edge links nodes %d and %d, but the nodes are numbered from 0 to %d", e.From, e.To, g.Nodes-1)
		}
		if !(math.Abs(e.Weight) <= 1e150) {
			return inputErrorf("the similarity of nodes %d and %d is %v: give a finite number below 1e150", e.From, e.To, e.Weight)
		}
	}
	return nil
}

// symmetric applies the rule of [Graph], but keeps negative weights, and says what it met.
func (g Graph) symmetric() (signed *graph.Graph, diagonal []float64, notices []string) {
	diagonal = make([]float64, g.Nodes)
	arcs := make([]graph.Edge, len(g.Edges))
	for i, e := range g.Edges {
		arcs[i] = graph.Edge{From: int32(e.From), To: int32(e.To), Weight: e.Weight}
		if e.From == e.To {
			diagonal[e.From] += e.Weight
		}
	}
	signed, met := graph.FromArcs(g.Nodes, arcs)
	if met.OneWay > 0 && (met.TwoWay > 0 || g.Matrix) {
		notices = append(notices, fmt.Sprintf("Pairs given in one direction only, which link both ways with that weight: %d.", met.OneWay))
	}
	if met.Unequal > 0 {
		notices = append(notices, fmt.Sprintf("Pairs with a different weight in each direction, which get the mean of the two: %d.", met.Unequal))
	}
	if met.Negative > 0 {
		notices = append(notices, fmt.Sprintf("Pairs with a negative similarity, which is no link: %d.", met.Negative))
	}
	return signed, diagonal, notices
}

// assignNodes takes a node's confidence from the share of its links that stay in its cluster.
func (r *Result) assignNodes(sol *solution) {
	r.Assignments = newAssignments(len(sol.Labels))
	loose := 0
	for i, label := range sol.Labels {
		if sol.Loose[i] {
			r.set(i, label, 0, math.MaxFloat32)
			loose++
			continue
		}
		share := 1.0
		targets, weights := sol.Problem.Graph.Row(i)
		for e, j := range targets {
			if sol.Labels[j] != label {
				share -= weights[e] / sol.Problem.Volume[i]
			}
		}
		r.set(i, label, float32(max(0, share)), 0)
	}
	if loose > 0 {
		r.Notices = append(r.Notices, fmt.Sprintf(
			"Nodes in small parts of the graph that stand apart from all %d clusters, which are marked as outliers: %d.", sol.K, loose))
	}
}
