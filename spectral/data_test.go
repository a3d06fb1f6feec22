package spectral_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/fiedlerdb/fiedler/spectral"
)

// planted builds rows whose clusters are known.
type planted struct {
	*rand.Rand
	rows  [][]float64
	truth []int
}

func newPlanted(seed uint64) *planted { return &planted{Rand: rand.New(rand.NewPCG(seed, 7))} }

// group adds n rows as the next cluster.
func (p *planted) group(n int, row func() []float64) *planted {
	label := 1
	if len(p.truth) > 0 {
		label = slices.Max(p.truth) + 1
	}
	for range n {
		p.rows, p.truth = append(p.rows, row()), append(p.truth, label)
	}
	return p
}

func (p *planted) blob(n int, spread float64, center ...float64) *planted {
	return p.group(n, func() []float64 {
		row := slices.Clone(center)
		for j := range row {
			row[j] += spread * p.NormFloat64()
		}
		return row
	})
}

// arc adds rows spread evenly over part of a ring.
func (p *planted) arc(n int, inner, outer, from, to, x, y float64) *planted {
	return p.group(n, func() []float64 {
		r, angle := inner+(outer-inner)*p.Float64(), from+(to-from)*p.Float64()
		return []float64{x + r*math.Sin(angle), y + r*math.Cos(angle)}
	})
}

// crescents are two interlocking half rings that do not touch.
func (p *planted) crescents(n int) *planted {
	return p.arc(n/2, 2, 3, 0, math.Pi, 0, 0).arc(n/2, 2, 3, math.Pi, 2*math.Pi, 1, 2.5)
}

func (p *planted) matrix() *mat.Dense {
	return mat.NewDense(len(p.rows), len(p.rows[0]), slices.Concat(p.rows...))
}

func column(values ...float64) *mat.Dense { return mat.NewDense(len(values), 1, values) }

func mustFit(t *testing.T, data mat.Matrix, o spectral.Options) *spectral.Result {
	t.Helper()
	result, err := spectral.Fit(t.Context(), data, o)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func mustClassify(t *testing.T, m *spectral.Model, data mat.Matrix) spectral.Assignments {
	t.Helper()
	a, err := m.Classify(t.Context(), data)
	if err != nil {
		t.Fatal(err)
	}
	return a
}

func wantAgreement(t *testing.T, truth, labels []int, least float64) {
	t.Helper()
	if ari := spectral.AdjustedRand(truth, labels); !(ari >= least) {
		t.Errorf("ARI = %.4f with %d clusters, want at least %v", ari, distinct(labels), least)
	}
}

func distinct(labels []int) int { return len(slices.Compact(slices.Sorted(slices.Values(labels)))) }

// within reports whether every cluster of fine lies inside one of coarse.
func within(fine, coarse []int) bool {
	home := map[int]int{}
	for i, c := range fine {
		if h, ok := home[c]; ok && h != coarse[i] {
			return false
		}
		home[c] = coarse[i]
	}
	return true
}

func countTrue(flags []bool) (n int) {
	for _, f := range flags {
		if f {
			n++
		}
	}
	return n
}
