package spectral

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/fiedlerdb/fiedler/internal/parallel"
	"github.com/fiedlerdb/fiedler/spectral/internal/affinity"
	"github.com/fiedlerdb/fiedler/spectral/internal/graph"
	"github.com/fiedlerdb/fiedler/spectral/internal/neighbors"
)

// Distances compares all pairs of a few usable rows as the model does, to draw them.
func (m *Model) Distances(ctx context.Context, rows Rows) (distances *mat.SymDense, err error) {
	defer parallel.Recover(&err)
	if rows, err = m.prepare(rows); err != nil {
		return nil, err
	}
	n, _ := rows.Dims()
	if n == 0 {
		return &mat.SymDense{}, nil
	}
	values := make([][]float64, n)
	if err := eachRow(ctx, rows, func(i int, row []float64) { values[i] = slices.Clone(row) }); err != nil {
		return nil, err
	}
	distances, metric := mat.NewSymDense(n, nil), m.metric()
	return distances, parallel.For(ctx, n, 1, func(i, _ int) {
		for j := i + 1; j < n; j++ {
			distances.SetSym(i, j, metric.Distance(values[i], values[j]))
		}
	})
}

// Links builds the model's kind of graph on a few rows, to draw it. Of equal
// rows, one has the links. KMeans has no graph, and shows that of Auto.
func (m *Model) Links(ctx context.Context, rows Rows) (edges []Edge, err error) {
	defer parallel.Recover(&err)
	if rows, err = m.prepare(rows); err != nil {
		return nil, err
	}
	n, _ := rows.Dims()
	picked, err := pick(ctx, rows, nil, n)
	if err != nil || len(picked.row) == 0 {
		return nil, err
	}
	p := m.Parameters
	count := n
	if p.Method == Auto || p.Method == KMeans {
		count = fewNeighbors
	}
	s, err := newSpace(ctx, rows, picked.row, picked.copies, neighbors.Config{Metric: m.metric()}, count)
	if err != nil {
		return nil, err
	}
	var g *graph.Graph
	if p.Method == Auto || p.Method == KMeans {
		// A few rows stand for many, so they get fewer neighbours than the fit had.
		recipe := affinity.Recipe{Neighbors: min(fewNeighbors, mostNeighbors(s.nodes()))}
		var shared affinity.Joined
		shared, err = affinity.Shared(ctx, s.lengths(), s.copies, recipe, nil)
		g = shared.Graph
	} else {
		g, err = p.kernel(s.copies).Graph(ctx, s.lists, s.copies)
	}
	if err != nil {
		return nil, err
	}
	for i := range g.Nodes() {
		targets, weights := g.Row(i)
		for e, j := range targets {
			if i < int(j) {
				edges = append(edges, Edge{From: s.row[i], To: s.row[j], Weight: weights[e]})
			}
		}
	}
	return edges, nil
}
