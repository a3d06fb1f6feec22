package spectral_test

import (
	"context"
	"errors"
	"math"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/fiedlerdb/fiedler/internal/datasets"
	"github.com/fiedlerdb/fiedler/internal/scale"
	"github.com/fiedlerdb/fiedler/spectral"
)

func TestTouchingMoons(t *testing.T) {
	for _, n := range []int{1000, 10_000, 100_000} {
		set := datasets.Moons(n, 11)
		wantAgreement(t, set.References[0], mustFit(t, set.Data, spectral.Options{K: 2}).Labels, 0.98)
	}
}

func TestExactPutsEveryRowInTheGraph(t *testing.T) {
	set := datasets.Moons(25_000, 12)
	r := mustFit(t, set.Data, spectral.Options{K: 2, Exact: true})
	wantAgreement(t, set.References[0], r.Labels, 0.98)
	if r.Parameters.Representatives != 25_000 || len(r.Eigenvalues) != 10 || r.Quality.Residual > 1e-4 {
		t.Errorf("%d representatives, eigenvalues %v, residual %v", r.Parameters.Representatives, r.Eigenvalues, r.Quality.Residual)
	}
}

func TestLabelsDependOnNeitherOrderNorThreads(t *testing.T) {
	for _, tc := range []struct {
		set     datasets.Set
		options spectral.Options
	}{
		{datasets.Moons(25_000, 1), spectral.Options{K: 5}}, // No right answer to hide a difference.
		{datasets.Blobs(2000, 16, 10, 2), spectral.Options{}},
		{datasets.Blobs(600, 3, 4, 3), spectral.Options{K: 7, Method: spectral.KNN}},
		{datasets.Blobs(600, 3, 4, 4), spectral.Options{K: 7, Method: spectral.KMeans}},
	} {
		want := mustFit(t, tc.set.Data, tc.options)
		order := newPlanted(1).Perm(len(want.Labels))
		shuffled := mat.DenseCopyOf(tc.set.Data)
		for i, from := range order {
			shuffled.SetRow(i, tc.set.Data.RawRowView(from))
		}
		for _, threads := range []int{1, 5} {
			before := runtime.GOMAXPROCS(threads)
			got := mustFit(t, shuffled, tc.options)
			runtime.GOMAXPROCS(before)
			for i, from := range order {
				if got.Labels[i] != want.Labels[from] || got.Confidence[i] != want.Confidence[from] {
					t.Fatalf("%s on %d threads: row %d differs", tc.set.Name, threads, from)
				}
			}
			if !reflect.DeepEqual(got.Summary, want.Summary) {
				t.Errorf("%s on %d threads:\n got %+v\nwant %+v", tc.set.Name, threads, got.Summary, want.Summary)
			}
		}
	}
}

func TestASmallFarGroupIsFedBack(t *testing.T) {
	p := newPlanted(1).crescents(200_000).blob(40, 0.2, 15, 15)
	for _, k := range []int{0, 3} {
		wantAgreement(t, p.truth, mustFit(t, p.matrix(), spectral.Options{K: k}).Labels, 1)
	}
	// With no cluster to spare, it must not force the crescents together.
	r := mustFit(t, p.matrix(), spectral.Options{K: 2})
	wantAgreement(t, p.truth[:200_000], r.Labels[:200_000], 1)
	if far := countTrue(r.Outlier[200_000:]); far != 40 {
		t.Errorf("%d of the 40 far rows are outliers", far)
	}
}

// Whether or not the sample happens to hold it, one row repeated very often is a cluster like the others.
func TestAMuchRepeatedRowKeepsItsShare(t *testing.T) {
	rest := newPlanted(1).blob(1500, 1, 20, 20).blob(1500, 1, 24, 20)
	whole := newPlanted(2).blob(75_000, 1, 20, 20).blob(75_000, 1, 24, 20).blob(100_000, 0, 0, 0)
	r := mustFit(t, whole.matrix(), spectral.Options{K: 3})
	wantAgreement(t, whole.truth, r.Labels, 0.95)

	sample := rest.blob(1, 0, 0, 0)
	copies := append(slices.Repeat([]float64{1}, 3000), 100_000)
	r, err := spectral.FitSample(t.Context(), spectral.Sample{Rows: spectral.Matrix(sample.matrix()), Copies: copies, Total: 250_000}, spectral.Options{K: 3})
	if err != nil {
		t.Fatal(err)
	}
	wantAgreement(t, whole.truth, mustClassify(t, r.Model, whole.matrix()).Labels, 0.95)
}

func TestProgressRisesToOneAndCancelStops(t *testing.T) {
	data := datasets.Moons(2000, 1).Data
	var stages []string
	var done []float64
	mustFit(t, data, spectral.Options{Progress: func(stage string, d float64) { stages, done = append(stages, stage), append(done, d) }})
	if !slices.IsSorted(done) || done[len(done)-1] != 1 {
		t.Errorf("progress went %v", done)
	}
	for _, last := range slices.Compact(stages) {
		ctx, cancel := context.WithCancel(t.Context())
		_, err := spectral.Fit(ctx, data, spectral.Options{Progress: func(stage string, _ float64) {
			if stage == last {
				cancel()
			}
		}})
		if cancel(); !errors.Is(err, context.Canceled) {
			t.Errorf("cancelled at %s: got %v", last, err)
		}
	}
}

func TestAPanicIsAnError(t *testing.T) {
	_, err := spectral.FitItems(t.Context(), []int{1, 2, 3}, func(_, _ int) float64 { panic("no such thing") }, spectral.Options{})
	if err == nil || !strings.Contains(err.Error(), "no such thing") {
		t.Errorf("got %v", err)
	}
}

func TestScaling(t *testing.T) {
	for name, plant := range map[string]func(p *planted, c float64) []float64{
		"age and income": func(p *planted, c float64) []float64 {
			return []float64{25 + 20*c + 3*p.NormFloat64(), 40_000 + 30_000*math.Mod(c, 2) + 5000*p.NormFloat64()}
		},
		"lognormal with huge values": func(p *planted, c float64) []float64 {
			spend := math.Exp(3 + 1.5*c + 0.25*p.NormFloat64())
			if p.Float64() < 0.002 {
				spend *= 1000
			}
			return []float64{spend, math.Exp(1 + 1.2*math.Mod(c, 2) + 0.25*p.NormFloat64())}
		},
		"a nearly constant column": func(p *planted, c float64) []float64 {
			return []float64{10*c + p.NormFloat64(), 1000 * p.NormFloat64(), ones(0)(0, 0, p.Float64() < 0.01)}
		},
	} {
		t.Run(name, func(t *testing.T) {
			p := newPlanted(1)
			for c := range 3 {
				p.group(700, func() []float64 { return plant(p, float64(c)) })
			}
			wantAgreement(t, p.truth, mustFit(t, p.matrix(), spectral.Options{K: 3}).Labels, 0.95)
		})
	}
	scales, standardized := scale.Choose([][]float64{{1, 3, math.NaN()}, {5, 5, 5}}, []float64{3, 1, 1}, "standard")
	if s := scales[0]; !standardized || math.Abs(s.Center-1.5)+math.Abs(s.Spread-math.Sqrt(0.75)) > 1e-12 || scales[1].Apply(5) != 0 {
		t.Errorf("standard scales = %+v", scales)
	}
}

func TestPickerKeepsTheLowestHashesAndCountsCopies(t *testing.T) {
	random, picker := newPlanted(1), spectral.NewPicker(50)
	stored, copies := make([]uint64, 50+50/4+1), map[uint64]float64{}
	for range 5000 {
		hash := random.Uint64N(1000)
		copies[hash]++
		if slot := picker.Offer(hash); slot >= 0 {
			stored[slot] = hash
		}
	}
	slots, counts := picker.Picked()
	next := uint64(0)
	for i, slot := range slots {
		for copies[next] == 0 {
			next++
		}
		if stored[slot] != next || counts[i] != copies[next] {
			t.Fatalf("pick %d is %d x %v, want %d x %v", i, stored[slot], counts[i], next, copies[next])
		}
		next++
	}
	if len(slots) != 50 {
		t.Errorf("picked %d", len(slots))
	}
}

// The expected values are from scikit-learn 1.9.
func TestScores(t *testing.T) {
	a, b := []int{0, 0, 0, 1, 1, 1}, []int{5, 5, 7, 7, 9, 9}
	if ari, nmi := spectral.AdjustedRand(a, b), spectral.MutualInformation(a, b); math.Abs(ari-0.2424242424) > 1e-9 || math.Abs(nmi-0.5158037430) > 1e-9 {
		t.Errorf("ARI %v, NMI %v", ari, nmi)
	}
	for _, score := range []func(a, b []int) float64{spectral.AdjustedRand, spectral.MutualInformation} {
		if short, long := score(a[:4], b), score(a, b[:4]); !math.IsNaN(short) || !math.IsNaN(long) {
			t.Errorf("unequal lengths score %v and %v, want NaN", short, long)
		}
	}
}
