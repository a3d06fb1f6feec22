package spectral_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/fiedlerdb/fiedler/spectral"
)

func TestAFewNumbersAreGroupedByTheirGaps(t *testing.T) {
	numbers := []float64{1, 2, 10, 12, 3, 1, 13, 25, 100}
	for name, tc := range map[string]struct {
		count   int
		options spectral.Options
	}{
		"no options":  {8, spectral.Options{}},
		"up to 4":     {8, spectral.Options{MaxK: 4}},
		"tiny radius": {9, spectral.Options{Radius: 0.1}},
	} {
		r := mustFit(t, column(numbers[:tc.count]...), tc.options)
		if got := r.Labels[:7]; spectral.AdjustedRand(got, []int{1, 1, 2, 2, 1, 1, 2}) != 1 || r.K > 4 {
			t.Errorf("%s: labels %v, want 1, 1, 2, 3 together and apart from 10, 12, 13", name, r.Labels)
		}
		if slices.ContainsFunc(r.Eigenvalues, math.IsNaN) {
			t.Errorf("%s: eigenvalues %v", name, r.Eigenvalues)
		}
	}
}

func TestChoosesK(t *testing.T) {
	leaning := func(seed uint64) *planted {
		p := newPlanted(seed)
		for _, c := range [][3]float64{{3, 3, 1}, {-3, -3, -1}, {3, -4, -1}, {-3, 4, -1}} {
			p.group(100, func() []float64 { // Variances 2 and 2/3, covariance ±1/3.
				x := math.Sqrt2 * p.NormFloat64()
				return []float64{c[0] + x, c[1] + c[2]*x/6 + math.Sqrt(11.0/18)*p.NormFloat64()}
			})
		}
		return p
	}
	grid := newPlanted(1)
	for i := range 50 {
		grid.blob(60, 1, 6*float64(i%7), 6*float64(i/7))
	}
	lattice := newPlanted(1)
	for _, from := range []float64{0, 50} {
		lattice.group(600, func() []float64 { return []float64{from + float64(lattice.IntN(3))} })
	}
	type testCase struct {
		data    *planted
		options spectral.Options
	}
	cases := map[string]testCase{
		"fifty blobs": {data: grid},
		"one column":  {data: newPlanted(1).blob(6000, 11, 36).blob(3500, 11, 120).blob(500, 11, 204)},
		"repeated":    {data: newPlanted(1).blob(50, 0, 0, 0).blob(50, 0, 0, 5).blob(50, 0, 5, 0).blob(50, 0, 5, 5)},
		"lattice":     {data: lattice},
		"a spike":     {data: newPlanted(1).blob(500, 0, 0, 0).blob(500, 1, 9, 0).blob(500, 1, 9, 9)},
		"twelve rows": {data: newPlanted(1).blob(4, 0.3, 0, 0).blob(4, 0.3, 9, 0).blob(4, 0.3, 0, 9)},
	}
	for seed := range uint64(4) {
		cases[fmt.Sprint("four blobs ", seed)] = testCase{data: leaning(seed)}
		cases[fmt.Sprint("manhattan ", seed)] = testCase{leaning(seed), spectral.Options{Distance: spectral.Manhattan}}
		cases[fmt.Sprint("crescents ", seed)] = testCase{data: newPlanted(seed).crescents(2000)}
		cases[fmt.Sprint("unequal arcs ", seed)] = testCase{
			data: newPlanted(seed).arc(500, 2, 2.5, 0, math.Pi, 0, 0).arc(500, 3, 4, math.Pi, 2*math.Pi, 0, 0),
		}
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			r := mustFit(t, tc.data.matrix(), tc.options)
			if want := distinct(tc.data.truth); r.K != want {
				t.Fatalf("k = %d, want %d; candidates %v", r.K, want, r.Candidates[:min(5, len(r.Candidates))])
			}
			wantAgreement(t, tc.data.truth, r.Labels, 0.9)
			if c := r.Candidates; c[0].K != r.K || c[0].Score < 1 || c[1].Score > 1 {
				t.Errorf("candidates %v, want the chosen k first and alone above 1", c[:2])
			}
		})
	}
}

func TestAFewFarRowsAreOutliersAndNoCluster(t *testing.T) {
	for seed := range uint64(6) {
		p := newPlanted(seed).blob(700, 1, 0, 0).blob(700, 1, 9, 0).blob(700, 1, 0, 9).blob(4, 1, 40, 0).blob(3, 1, 40, 30)
		r := mustFit(t, p.matrix(), spectral.Options{})
		if r.K != 3 || countTrue(r.Outlier[2100:]) != 7 {
			t.Errorf("seed %d: k = %d, and %d of the 7 far rows are outliers", seed, r.K, countTrue(r.Outlier[2100:]))
		}
		wantAgreement(t, p.truth[:2100], r.Labels[:2100], 0.99)
	}
}

func TestNoStructureIsOneCluster(t *testing.T) {
	for _, n := range []int{30, 100, 300, 1000, 30_000} {
		square := newPlanted(uint64(n))
		square.group(n, func() []float64 { return []float64{square.Float64(), square.Float64()} })
		for name, p := range map[string]*planted{
			"square":    square,
			"blob":      newPlanted(uint64(n)).blob(n, 1, 0, 0),
			"line":      newPlanted(uint64(n)).blob(n, 1, 0),
			"wide blob": newPlanted(uint64(n)).blob(min(n, 2000), 1, make([]float64, 20)...),
		} {
			if r := mustFit(t, p.matrix(), spectral.Options{}); r.K != 1 {
				t.Errorf("%s of %d rows: k = %d, want 1", name, n, r.K)
			}
		}
	}
}

// Their long tails fit no mixture of Gaussians, and fill the gaps that a graph needs.
func TestOverlappingClustersAreCountedByTheirPeaks(t *testing.T) {
	for seed := range uint64(3) {
		p := newPlanted(seed)
		for c := range 9 {
			p.group(300, func() []float64 {
				sin, cos := math.Sincos(2 * math.Pi * p.Float64())
				far := 1.15 * p.ExpFloat64()
				return []float64{2*float64(c%3) + far*sin, 2*float64(c/3) + far*cos}
			})
		}
		if r := mustFit(t, p.matrix(), spectral.Options{}); r.K < 8 || r.K > 10 {
			t.Errorf("seed %d: k = %d, want about 9", seed, r.K)
		}
	}
}

func TestAThinStripIsOneClusterAtAnyAngle(t *testing.T) {
	for seed := range uint64(12) {
		p := newPlanted(seed)
		sin, cos := math.Sincos(float64(seed%3) / 2)
		p.group(200+100*int(seed), func() []float64 {
			along, across := p.Float64(), 0.004*p.Float64()
			return []float64{along*cos - across*sin, along*sin + across*cos}
		})
		if r := mustFit(t, p.matrix(), spectral.Options{}); r.K != 1 {
			t.Errorf("seed %d: k = %d, want 1", seed, r.K)
		}
	}
}

// Hours lie on a circle, where two Gaussians fit a blob better than one.
func TestBlobsOnACurvedSheetStayWhole(t *testing.T) {
	for seed := range uint64(15) {
		p := newPlanted(seed)
		for c := range 3 {
			p.group(200, func() []float64 {
				sin, cos := math.Sincos(2*math.Pi*float64(c)/3 + 0.22*p.NormFloat64())
				return []float64{sin, cos, 0.1 * p.NormFloat64()}
			})
		}
		if r := mustFit(t, p.matrix(), spectral.Options{}); r.K != 3 {
			t.Errorf("seed %d: k = %d, want 3", seed, r.K)
		}
	}
}

func TestForcedClustersAreCalledWeak(t *testing.T) {
	for seed := range uint64(5) {
		if r := mustFit(t, newPlanted(seed).blob(1000, 1, 0, 0).matrix(), spectral.Options{K: 3, Method: spectral.KNN}); !r.Quality.Weak || len(r.Notices) == 0 {
			t.Errorf("one blob in three: quality %+v, notices %q", r.Quality, r.Notices)
		}
		if r := mustFit(t, newPlanted(seed).crescents(1000).matrix(), spectral.Options{K: 2}); r.Quality.Weak {
			t.Errorf("crescents: quality %+v", r.Quality)
		}
	}
}
