package weigh

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func codedBy(rows, levels int, value func(i int) int) coded {
	c := coded{levels: levels}
	for i := range rows {
		c.values = append(c.values, int16(value(i)))
	}
	return c
}

func TestAssociationIsCramersV(t *testing.T) {
	// The table [[400, 100], [100, 400]] has χ² = 360.
	a := codedBy(1000, 2, func(i int) int { return i / 500 })
	b := codedBy(1000, 2, func(i int) int { return (i + 100) % 1000 / 500 })
	if got, want := association(a, b), math.Sqrt(359.0/1000); math.Abs(got-want) > 1e-12 {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestChanceIsNoAssociation(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for range 300 {
		rows, m, n := 20+r.IntN(500), 2+r.IntN(40), 2+r.IntN(6)
		a, b := codedBy(rows, m, func(int) int { return r.IntN(m) }), codedBy(rows, n, func(int) int { return r.IntN(n) })
		if got := association(a, b); got > 0 {
			t.Errorf("%d random rows of %d by %d levels have an association of %v", rows, m, n, got)
		}
	}
}

func TestOneFactIsOneWitness(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	nested := func(levels int) coded { return codedBy(960, levels, func(i int) int { return i * levels / 960 }) }
	noisy := func() coded {
		return codedBy(960, 3, func(i int) int { return (i/320 + r.IntN(10)/8) % 3 })
	}
	for name, tc := range map[string]struct {
		codes []coded
		want  bool
	}{
		"country, town and region": {[]coded{nested(2), nested(24), nested(6)}, false},
		"two witnesses":            {[]coded{noisy(), noisy()}, false},
		"three witnesses":          {[]coded{noisy(), noisy(), noisy()}, true},
	} {
		if got := corroborated(tc.codes); got != tc.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

func TestValleyNeedsTwoPeaks(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for name, tc := range map[string]struct {
		value func() float64
		want  bool
	}{
		"normal":    {r.NormFloat64, false},
		"uniform":   {r.Float64, false},
		"rounded":   {func() float64 { return math.Round(3 * r.NormFloat64()) }, false},
		"skewed":    {r.ExpFloat64, false},
		"two peaks": {func() float64 { return r.NormFloat64() + float64(4*r.IntN(2)) }, true},
	} {
		values := make([]float64, 2000)
		for i := range values {
			values[i] = tc.value()
		}
		if slices.Sort(values); hasValley(values) != tc.want {
			t.Errorf("%s: want %v", name, tc.want)
		}
	}
}
