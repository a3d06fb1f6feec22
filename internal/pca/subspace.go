package pca

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/tphakala/simd/f32"
	"github.com/tphakala/simd/f64"
)

// Products returns a row for each vector of a, with its product with each vector of b.
type Products func(ctx context.Context, a, b []float32, dims int) ([]float32, error)

func dotProducts(ctx context.Context, a, b []float32, dims int) (out []float32, err error) {
	for u := range slices.Chunk(a, dims) {
		for v := range slices.Chunk(b, dims) {
			out = append(out, f32.DotProduct(u, v))
		}
	}
	return out, ctx.Err()
}

// Subspace is about the span of the leading components of centred rows X. Each matrix is a run of vectors.
//
// See Halko, Martinsson and Tropp, "Finding Structure with Randomness", SIAM
// Review 53(2), 2011, algorithm 4.4. doi:10.1137/090771806
type Subspace struct {
	Basis         []float32 // V, orthonormal.
	rows, columns []float32 // X and its transpose.
	width         int
	products      Products
}

// NewSubspace starts with no vectors.
func NewSubspace(rows []float32, width int, products Products) *Subspace {
	return &Subspace{rows: rows, columns: transposed(rows, width), width: width, products: products}
}

// Grow adds random vectors until V has count, then replaces V by an orthonormal basis of V XᵀX a few times.
func (s *Subspace) Grow(ctx context.Context, count int, r *rand.Rand) error {
	for len(s.Basis) < count*s.width {
		s.Basis = append(s.Basis, r.Float32()-0.5)
	}
	for range 3 {
		scores, err := s.products(ctx, s.rows, s.Basis, s.width)
		if err != nil {
			return err
		}
		next, err := s.products(ctx, s.columns, transposed(scores, count), len(scores)/count)
		if err != nil {
			return err
		}
		s.Basis = transposed(next, count)
		if err := orthonormalize(ctx, s.Basis, s.width); err != nil {
			return err
		}
	}
	return nil
}

// Judge returns the vectors of V that keep hardly more of some other rows than
// any direction would, and the share of their variance that V keeps.
func (s *Subspace) Judge(ctx context.Context, rows []float32) (noise []int, kept float64, err error) {
	count := len(s.Basis) / s.width
	scores, err := s.products(ctx, rows, s.Basis, s.width)
	total, inside := float64(f32.SumOfSquares(rows)), float64(f32.SumOfSquares(scores))
	scores, n := transposed(scores, count), len(scores)/count
	for i := range count {
		if float64(f32.SumOfSquares(scores[i*n:][:n])) < 1.5*(total-inside)/float64(s.width-count) {
			noise = append(noise, i)
		}
	}
	return noise, inside / total, err
}

// Randomize replaces some vectors of V by random ones.
func (s *Subspace) Randomize(ctx context.Context, vectors []int, r *rand.Rand) error {
	for _, i := range vectors {
		for j := range s.width {
			s.Basis[i*s.width+j] = r.Float32() - 0.5
		}
	}
	return orthonormalize(ctx, s.Basis, s.width)
}

func transposed(m []float32, width int) []float32 {
	const band = 16 // Rows at a time: a cache line of the result.
	out, height := make([]float32, len(m)), len(m)/width
	for lo := 0; lo < height; lo += band {
		for j := range width {
			line := out[j*height+lo:][:min(band, height-lo)]
			for i := range line {
				line[i] = m[(lo+i)*width+j]
			}
		}
	}
	return out
}

// orthonormalize is Gram-Schmidt in float64. A vector that depends on earlier ones becomes zero.
func orthonormalize(ctx context.Context, vectors []float32, width int) error {
	var done [][]float64
	for vector := range slices.Chunk(vectors, width) {
		v := make([]float64, width)
		for j, value := range vector {
			v[j] = float64(value)
		}
		before := f64.SumOfSquares(v)
		for _, u := range done {
			f64.AddScaled(v, -f64.DotProduct(u, v), u)
		}
		if after := f64.SumOfSquares(v); after > 1e-18*before {
			f64.Scale(v, v, 1/math.Sqrt(after))
			done = append(done, v)
		} else {
			clear(v)
		}
		for j, value := range v {
			vector[j] = float32(value)
		}
		if err := ctx.Err(); err != nil {
			return err
		}
	}
	return nil
}
