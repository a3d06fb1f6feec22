package segment_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/fiedlerdb/fiedler/spectral/internal/segment"
)

func points(n int, row func(r *rand.Rand) []float64) segment.Points {
	r := rand.New(rand.NewPCG(1, 1))
	var values []float64
	for range n {
		values = append(values, row(r)...)
	}
	return segment.Points{Dense: mat.NewDense(n, len(values)/n, values), Weights: slices.Repeat([]float64{1}, n)}
}

// The best four levels of a normal distribution are in Max, "Quantizing for minimum distortion", 1960.
func TestABellGetsTheCentersOfLloydAndMax(t *testing.T) {
	p := points(40_000, func(r *rand.Rand) []float64 { return []float64{r.NormFloat64()} })
	s, err := segment.Divide(t.Context(), p, segment.Options{Least: 4, Most: 4})
	if err != nil {
		t.Fatal(err)
	}
	got := slices.Sorted(slices.Values(mat.Col(nil, 0, s.Centers)))
	if want := []float64{-1.510, -0.4528, 0.4528, 1.510}; !slices.EqualFunc(got, want, func(a, b float64) bool { return math.Abs(a-b) < 0.05 }) {
		t.Errorf("centers %.3f, want %v", got, want)
	}
}

func TestShapes(t *testing.T) {
	ring := func(r *rand.Rand) []float64 {
		x, y := math.Sincos(2 * math.Pi * r.Float64())
		return []float64{x + 0.05*r.NormFloat64(), y + 0.05*r.NormFloat64()}
	}
	for name, c := range map[string]struct {
		row          func(r *rand.Rand) []float64
		plain, solid bool
	}{
		"a slanted bell": {func(r *rand.Rand) []float64 { x := r.NormFloat64(); return []float64{x, 5*x + r.NormFloat64()} }, true, true},
		"a box":          {func(r *rand.Rand) []float64 { return []float64{r.Float64(), 3 * r.Float64(), r.Float64()} }, true, true},
		"a lattice":      {func(r *rand.Rand) []float64 { return []float64{float64(r.IntN(9)), float64(r.IntN(9))} }, true, true},
		"a long tail":    {func(r *rand.Rand) []float64 { return []float64{r.NormFloat64(), r.ExpFloat64()} }, false, true},
		"a triangle": {func(r *rand.Rand) []float64 {
			x := math.Sqrt(r.Float64())
			return []float64{x, x * (r.Float64() - 0.5)}
		}, false, true},
		"a ring": {ring, false, false},
	} {
		p := points(2000, c.row)
		if plain, err := p.Plain(t.Context()); err != nil || plain != c.plain || p.Solid() != c.solid {
			t.Errorf("%s: plain %v, solid %v, error %v", name, plain, p.Solid(), err)
		}
	}
}

func TestShortfallIsAShareOfTheVarianceExplained(t *testing.T) {
	// Halves of an even line explain 3/4 of its variance, and a cut at a third 2/3.
	p := points(20_000, func(r *rand.Rand) []float64 { return []float64{r.Float64()} })
	cutAt := func(x float64) (labels []int32) {
		for i := range p.Len() {
			labels = append(labels, int32(min(1, p.At(i, 0)/x)))
		}
		return labels
	}
	if got := p.Shortfall(cutAt(0.5), 2)(cutAt(1.0 / 3)); math.Abs(got-1.0/9) > 0.01 {
		t.Errorf("got %.3f, want 1/9", got)
	}
}
