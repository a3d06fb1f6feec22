package figures

import (
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/fiedlerdb/fiedler/spectral"
)

// Component is one principal component.
type Component struct {
	Scores []float64 // One for each row.
	Share  float64   // Of the total variance.
}

// principalComponents returns up to count components that have any variance.
//
// It iterates on a block of a few directions, so a wide table costs
// O(rows x columns) and no covariance matrix. See Halko, Martinsson and Tropp,
// SIAM Review 53(2), 2011, algorithm 4.4.
func principalComponents(rows spectral.Rows, count int) []Component {
	const spare, iterations = 5, 8
	x := centered(rows)
	n, columns := x.Dims()
	norm := mat.Norm(x, 2)
	if norm == 0 {
		return nil
	}
	x.Scale(1/norm, x)

	random := rand.New(rand.NewPCG(1, 1))
	directions := mat.NewDense(columns, min(count+spare, columns, n), nil)
	directions.Apply(func(_, _ int, _ float64) float64 { return random.NormFloat64() }, directions)
	var scores, back mat.Dense
	var svd mat.SVD
	for range iterations {
		scores.Mul(x, directions)
		back.Mul(x.T(), &scores)
		if !svd.Factorize(&back, mat.SVDThinU) {
			return nil
		}
		svd.UTo(directions)
	}
	scores.Mul(x, directions)
	if !svd.Factorize(&scores, mat.SVDThinU) {
		return nil
	}
	svd.UTo(&scores)

	var components []Component
	for i, value := range svd.Values(nil) {
		if i == count || value < 1e-6 {
			break
		}
		column := mat.Col(nil, i, &scores)
		if stat.Skew(column, nil) < 0 { // The sign is free: fix it, so that versions look alike.
			floats.Scale(-1, column)
		}
		floats.Scale(value*norm, column)
		components = append(components, Component{Scores: column, Share: value * value})
	}
	return components
}

func centered(rows spectral.Rows) *mat.Dense {
	n, columns := rows.Dims()
	x := mat.NewDense(n, columns, nil)
	mean := make([]float64, columns)
	for i := range n {
		x.SetRow(i, rows.Row(i, x.RawRowView(i)))
		floats.AddScaled(mean, 1/float64(n), x.RawRowView(i))
	}
	for i := range n {
		floats.Sub(x.RawRowView(i), mean)
	}
	return x
}
