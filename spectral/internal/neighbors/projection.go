package neighbors

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/tphakala/simd/f32"
	"github.com/tphakala/simd/f64"

	"github.com/fiedlerdb/fiedler/internal/parallel"
	"github.com/fiedlerdb/fiedler/spectral/internal/kernel"
)

const (
	fewComponents  = 64 // Doubled while they keep less than keptEnough of the variance, and more would help.
	mostComponents = 256
	keptEnough     = 0.75
)

// worthProjecting reports whether rows are so many and wide that searching them whole is slow.
func (f *frame) worthProjecting() bool {
	return !f.precise && f.metric.op() == kernel.Squares &&
		len(f.center) > 2*fewComponents && f.rows > 1024 && f.rows*len(f.center) > 1<<21
}

// fitBasis finds the leading principal subspace of a sample by subspace
// iteration. It need not converge: any subspace that keeps about as much of
// the variance keeps the neighbours as well.
//
// See Halko, Martinsson and Tropp, "Finding Structure with Randomness", SIAM
// Review 53(2), 2011. doi:10.1137/090771806
func (f *frame) fitBasis(ctx context.Context, rows Rows, r *rand.Rand) error {
	width := len(f.center)
	ids := spaced(f.rows, max(1024, min(4096, 1<<23/width)))
	r.Shuffle(len(ids), func(i, j int) { ids[i], ids[j] = ids[j], ids[i] })
	sample, err := f.placeAll(ctx, chosen{rows, ids})
	if err != nil {
		return err
	}
	tame(sample, width)
	split := len(ids) / 5 * width
	s := subspace{width: width, spare: sample[:split], sample: sample[split:], columns: transposed(sample[split:], width)}
	var noise []int
	for count := fewComponents; count <= mostComponents; count *= 2 {
		fresh := make([]float32, count*width-len(s.basis))
		randomize(fresh, r)
		s.basis = append(s.basis, fresh...)
		var kept float64
		if noise, kept, err = s.improve(ctx); err != nil {
			return err
		}
		if kept >= keptEnough || len(noise) > 0 {
			break
		} else if width <= 2*count {
			return nil // As many components as columns.
		}
	}
	// A direction fitted to noise stretches the sample's rows and no others,
	// which would set them apart. A random one keeps as much, and treats all alike.
	for _, i := range noise {
		randomize(s.basis[i*width:][:width], r)
	}
	if err := orthonormalize(ctx, s.basis, width); err != nil {
		return err
	}
	f.components, f.basis = len(s.basis)/width, kernel.Pack(s.basis, width)
	return nil
}

func randomize(values []float32, r *rand.Rand) {
	for i := range values {
		values[i] = r.Float32() - 0.5
	}
}

// tame shortens far rows, which would drown the rest in rounding error.
func tame(sample []float32, width int) {
	var lengths []float64
	for row := range slices.Chunk(sample, width) {
		lengths = append(lengths, math.Sqrt(float64(f32.SumOfSquares(row))))
	}
	longest := 16 * max(1, median(slices.Clone(lengths)))
	for i, length := range lengths {
		if row := sample[i*width:][:width]; length > longest {
			f32.Scale(row, row, float32(longest/length))
		}
	}
}

// subspace is the state of the iteration. Each matrix is a run of vectors.
type subspace struct {
	width           int
	sample, columns []float32 // X and its transpose.
	basis           []float32 // V.
	spare           []float32 // Rows that V is judged on.
}

// improve replaces V by an orthonormal basis of V XᵀX a few times, and judges it.
func (s *subspace) improve(ctx context.Context) (noise []int, kept float64, err error) {
	count := len(s.basis) / s.width
	for range 3 {
		scores, err := products(ctx, s.sample, s.basis, s.width)
		if err != nil {
			return nil, 0, err
		}
		next, err := products(ctx, s.columns, transposed(scores, count), len(scores)/count)
		if err != nil {
			return nil, 0, err
		}
		s.basis = transposed(next, count)
		if err := orthonormalize(ctx, s.basis, s.width); err != nil {
			return nil, 0, err
		}
	}
	return s.judge(ctx)
}

// judge returns the vectors of V that keep hardly more of the spare rows than
// any other direction would, and the share of their variance that V keeps.
func (s *subspace) judge(ctx context.Context) (noise []int, kept float64, err error) {
	count := len(s.basis) / s.width
	scores, err := products(ctx, s.spare, s.basis, s.width)
	total, inside := float64(f32.SumOfSquares(s.spare)), float64(f32.SumOfSquares(scores))
	scores, rows := transposed(scores, count), len(scores)/count
	for i := range count {
		if float64(f32.SumOfSquares(scores[i*rows:][:rows])) < 1.5*(total-inside)/float64(s.width-count) {
			noise = append(noise, i)
		}
	}
	return noise, inside / total, err
}

// products returns a row for each vector of a, with its product with each of b, which fill whole blocks.
func products(ctx context.Context, a, b []float32, dims int) ([]float32, error) {
	blocks, which := kernel.Pack(b, dims), sequence(len(a)/dims)
	out := make([]float32, len(which)*blocks.Len())
	return out, parallel.For(ctx, len(which), 16, func(lo, hi int) {
		blocks.Compare(kernel.Dot, out[lo*blocks.Len():], a, which[lo:hi])
	})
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
