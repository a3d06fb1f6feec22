package spectral

import (
	"cmp"
	"context"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/fiedlerdb/fiedler/spectral/internal/affinity"
	"github.com/fiedlerdb/fiedler/spectral/internal/cut"
)

// leastPart is the share of the largest component's rows that another needs to
// count as a cluster when k is chosen.
const leastPart = 0.02

// Eigenvalues beyond the clusters' own often crowd, and their last digits cost the most.
const (
	smallGraph = 500_000 // The most edges for which they are found to full precision.
	largeGraph = 30_000  // The nodes from which only Options.Exact asks for more than the clusters need.
)

// divideAsGiven divides a graph that may fall into any number of components.
// The largest take part in the eigenproblem. The rest are loose: they join the
// nearest cluster that bridge finds or, if it is nil, the largest.
func (o Options) divideAsGiven(ctx context.Context, whole *cut.Problem, bridge affinity.Bridger) (*solution, error) {
	if whole.Graph.Nodes() > largeGraph && !o.Exact {
		whole.Tolerance, whole.Starts = roughTolerance, 0
	} else if len(whole.Graph.Target) > 2*smallGraph {
		whole.Tolerance, whole.Starts = max(whole.Tolerance, exactTolerance), min(whole.Starts, 1)
	}
	component, components := whole.Graph.Components()
	bySize(component, whole.Rows, components)
	sizes := sizesOf(component, whole.Rows, components)
	kept := min(components, cmp.Or(o.K, o.maxK()))
	for o.K == 0 && sizes[kept-1] < leastPart*sizes[0] {
		kept--
	}
	var nodes []int32
	for i, c := range component {
		if int(c) < kept {
			nodes = append(nodes, int32(i))
		}
	}
	core := whole
	if kept < components {
		core = whole.On(nodes)
	}

	sol := &solution{problem: whole}
	sol.summary.Quality.Components = components
	k := o.K
	if k == 0 {
		// Separation is defined on the normalised Laplacian.
		judge := &cut.Problem{Graph: core.Graph, Rows: core.Rows, Volume: core.Volume, UnitRows: true, Tolerance: max(1e-2, core.Tolerance), Seed: o.Seed}
		r, _, err := rankLevels(ctx, judge, o.maxK())
		if err != nil {
			return nil, err
		}
		if !core.Unnormalized && core.Tolerance == judge.Tolerance {
			core.Pairs = judge.Pairs
		}
		if r.best() == 1 && bridge == nil {
			findGap(judge.Pairs.Values, r)
		}
		k, sol.summary.Candidates = r.choose(o.Previous)
	}
	if err := cmp.Or(whole.Solve(ctx, eigenvalueCount(k)), core.Solve(ctx, k+1)); err != nil {
		return nil, err
	}
	d, err := core.Divide(ctx, k)
	if err != nil {
		return nil, err
	}
	sol.grade = core.Grade(d)

	// Loose components get numbers from k up, until they are attached.
	sol.Division = cut.Division{K: k, Labels: make([]int32, len(component)), Loose: make([]bool, len(component))}
	speck := whole.SpeckRows(k)
	for i, c := range component {
		sol.Labels[i], sol.Loose[i] = int32(k)+c, bridge == nil || sizes[c] < speck
	}
	for i, node := range nodes {
		sol.Loose[node] = d.Loose != nil && d.Loose[i]
		if !sol.Loose[node] || bridge == nil {
			sol.Labels[node] = d.Labels[i]
		}
	}
	return sol, attach(ctx, sol.Labels, k, whole.Rows, bridge)
}

// attach gives each group of nodes with a label of k or more one below k.
func attach(ctx context.Context, labels []int32, k int, copies []float64, bridge affinity.Bridger) error {
	groups := slices.Compact(slices.Sorted(slices.Values(labels)))
	if len(groups) == k {
		return nil
	}
	for i, c := range labels {
		at, _ := slices.BinarySearch(groups, c)
		labels[i] = int32(at)
	}
	into := make([]int32, len(groups))
	for c := range into {
		into[c] = int32(c)
	}
	find := func(c int32) int32 {
		for into[c] != c {
			c, into[c] = into[c], into[into[c]]
		}
		return c
	}
	if bridge != nil {
		links, err := bridge(ctx, labels, len(groups))
		if err != nil {
			return err
		}
		for _, link := range links { // Shortest first.
			if a, b := find(labels[link.From]), find(labels[link.To]); int(max(a, b)) >= k {
				into[max(a, b)] = min(a, b)
			}
		}
	}
	largest := int32(floats.MaxIdx(sizesOf(labels, copies, len(groups))[:k]))
	for i, c := range labels {
		if labels[i] = find(c); int(labels[i]) >= k {
			labels[i] = largest
		}
	}
	return nil
}
