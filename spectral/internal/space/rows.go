package space

import (
	"context"

	"gonum.org/v1/gonum/mat"

	"github.com/fiedlerdb/fiedler/internal/parallel"
	"github.com/fiedlerdb/fiedler/spectral/internal/neighbors"
)

// EachRow calls visit with every row, on all cores.
func EachRow(ctx context.Context, rows neighbors.Rows, visit func(i int, row []float64)) error {
	n, columns := rows.Dims()
	return parallel.ForEach(ctx, n, max(16, 16384/(columns+1)), func() func(lo, hi int) {
		buf := make([]float64, columns)
		return func(lo, hi int) {
			for i := lo; i < hi; i++ {
				visit(i, rows.Row(i, buf))
			}
		}
	})
}

// Dense copies rows into a matrix.
func Dense(ctx context.Context, rows neighbors.Rows) (*mat.Dense, error) {
	n, columns := rows.Dims()
	points := mat.NewDense(n, columns, nil)
	return points, EachRow(ctx, rows, func(i int, row []float64) { copy(points.RawRowView(i), row) })
}
