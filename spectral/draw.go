package spectral

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/fiedlerdb/fiedler/internal/parallel"
	"github.com/fiedlerdb/fiedler/spectral/internal/auto"
	"github.com/fiedlerdb/fiedler/spectral/internal/graph"
	"github.com/fiedlerdb/fiedler/spectral/internal/neighbors"
	"github.com/fiedlerdb/fiedler/spectral/internal/space"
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
	if err := space.EachRow(ctx, rows, func(i int, row []float64) { values[i] = slices.Clone(row) }); err != nil {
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
	p := m.parameters
	count := n
	if p.Method == Auto || p.Method == KMeans {
		count = fewNeighbors
	}
	s, err := space.New(ctx, rows, picked.row, picked.copies, neighbors.Config{Metric: m.metric()}, count)
	if err != nil {
		return nil, err
	}
	var g *graph.Graph
	if p.Method == Auto || p.Method == KMeans {
		g, err = auto.Sketch(ctx, s)
	} else {
		g, err = p.textbook().Kernel(s).Graph(ctx, s.Lists, s.Copies)
	}
	if err != nil {
		return nil, err
	}
	for i := range g.Nodes() {
		targets, weights := g.Row(i)
		for e, j := range targets {
			if i < int(j) {
				edges = append(edges, Edge{From: s.Row[i], To: s.Row[j], Weight: weights[e]})
			}
		}
	}
	return edges, nil
}
