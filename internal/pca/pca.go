// Package pca finds the directions in which rows vary most.
package pca

import (
	"context"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
)

// exactColumns is the widest covariance matrix that is solved. Wider rows are
// first narrowed to a [Subspace] of this size, so the cost is O(rows × columns).
const exactColumns = 32

// Component is one principal component.
type Component struct {
	Scores []float64 // Each row's place along it, with the origin where x has it.
	Share  float64   // Of the total variance.
}

// Leading returns the first count components of x, or as many as it has
// columns. It returns none if the covariance is not finite.
func Leading(ctx context.Context, x *mat.Dense, count int) ([]Component, error) {
	n, columns := x.Dims()
	var total float64
	means, column := make([]float64, columns), make([]float64, n)
	for j := range means {
		mean, variance := stat.MeanVariance(mat.Col(column, j, x), nil)
		means[j], total = mean, total+variance
	}
	if math.IsNaN(total) || math.IsInf(total, 0) || total == 0 {
		return nil, nil
	}
	if columns > exactColumns {
		centered := make([]float32, n*columns)
		for i := range centered {
			centered[i] = float32((x.At(i/columns, i%columns) - means[i%columns]) / math.Sqrt(total))
		}
		s := NewSubspace(centered, columns, dotProducts)
		if err := s.Grow(ctx, exactColumns, rand.New(rand.NewPCG(1, 1))); err != nil {
			return nil, err
		}
		basis, narrow := mat.NewDense(columns, exactColumns, nil), &mat.Dense{}
		basis.Apply(func(j, i int, _ float64) float64 { return float64(s.Basis[i*columns+j]) }, basis)
		narrow.Mul(x, basis)
		x, columns = narrow, exactColumns
	}
	var covariance mat.SymDense
	stat.CovarianceMatrix(&covariance, x, nil)
	var eigen mat.EigenSym
	if !eigen.Factorize(&covariance, true) {
		return nil, nil
	}
	components := make([]Component, min(count, columns))
	for c := range components {
		j := columns - 1 - c // The eigenvalues ascend.
		direction, scores := mat.Col(nil, j, eigen.RawQ()), make([]float64, n)
		for i := range scores {
			scores[i] = floats.Dot(x.RawRowView(i), direction)
		}
		components[c] = Component{Scores: scores, Share: eigen.RawValues()[j] / total}
	}
	return components, nil
}
