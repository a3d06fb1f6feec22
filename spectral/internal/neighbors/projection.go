package neighbors

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/tphakala/simd/f32"

	"github.com/fiedlerdb/fiedler/internal/parallel"
	"github.com/fiedlerdb/fiedler/internal/pca"
	"github.com/fiedlerdb/fiedler/internal/seq"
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

// fitBasis finds the leading principal subspace of a sample. It need not be exact:
// any subspace that keeps about as much of the variance keeps the neighbours as well.
func (f *frame) fitBasis(ctx context.Context, rows Rows, r *rand.Rand) error {
	width := len(f.center)
	ids := spaced(f.rows, max(1024, min(4096, 1<<23/width)))
	r.Shuffle(len(ids), func(i, j int) { ids[i], ids[j] = ids[j], ids[i] })
	sample, err := f.placeAll(ctx, Choose(rows, ids))
	if err != nil {
		return err
	}
	tame(sample, width)
	split := len(ids) / 5 * width
	s := pca.NewSubspace(sample[split:], width, products)
	var noise []int
	for count := fewComponents; count <= mostComponents; count *= 2 {
		if err := s.Grow(ctx, count, r); err != nil {
			return err
		}
		var kept float64
		if noise, kept, err = s.Judge(ctx, sample[:split]); err != nil {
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
	if err := s.Randomize(ctx, noise, r); err != nil {
		return err
	}
	f.components, f.basis = len(s.Basis)/width, kernel.Pack(s.Basis, width)
	return nil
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

// products is a [pca.Products] for vectors b that fill whole blocks.
func products(ctx context.Context, a, b []float32, dims int) ([]float32, error) {
	blocks, which := kernel.Pack(b, dims), seq.UpTo[int32](len(a)/dims)
	out := make([]float32, len(which)*blocks.Len())
	return out, parallel.For(ctx, len(which), 16, func(lo, hi int) {
		blocks.Compare(kernel.Dot, out[lo*blocks.Len():], a, which[lo:hi])
	})
}
