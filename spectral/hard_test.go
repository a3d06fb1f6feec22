package spectral_test

import (
	"errors"
	"math"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/fiedlerdb/fiedler/spectral"
)

var graphMethods = []spectral.Method{spectral.Auto, spectral.KNN, spectral.Gaussian}

func TestFarBlobsAreNeitherSplitNorJoinedNeedlessly(t *testing.T) {
	p := newPlanted(1)
	for i := range 6 {
		p.blob(80, 1, 100*float64(i%3), 130*float64(i/3))
	}
	for _, method := range graphMethods {
		for _, k := range []int{3, 6, 8} {
			r := mustFit(t, p.matrix(), spectral.Options{K: k, Method: method})
			if distinct(r.Labels) != k || k <= 6 && !within(p.truth, r.Labels) || k >= 6 && !within(r.Labels, p.truth) {
				t.Errorf("%s, k = %d: %d clusters with ARI %.3f", method, k, distinct(r.Labels), spectral.AdjustedRand(p.truth, r.Labels))
			}
		}
	}
}

func TestUnitsAndOffsetsDoNotMatter(t *testing.T) {
	p := newPlanted(2)
	for range 3 {
		p.blob(60, 1, newPlanted(p.Uint64()).blob(1, 0.5, make([]float64, 2000)...).rows[0]...)
	}
	for _, change := range [][2]float64{{1, 0}, {1e6, 0}, {1e-6, 0}, {1, 1e9}, {1e200, 0}} {
		data := p.matrix()
		data.Apply(func(_, _ int, x float64) float64 { return x*change[0] + change[1] }, data)
		for _, k := range []int{0, 3} {
			wantAgreement(t, p.truth, mustFit(t, data, spectral.Options{K: k}).Labels, 1)
		}
	}
}

func TestAFarRowIsAnOutlierAndTakesNoCluster(t *testing.T) {
	for _, far := range []float64{200, 1e6, 1e12} {
		for _, size := range []int{15, 100} {
			for _, p := range []*planted{
				newPlanted(3).blob(size, 1, 0).blob(size, 1, 12).blob(size, 1, 24).blob(1, 0, far),
				newPlanted(3).blob(size, 1, 0, 0).blob(size, 1, 12, 0).blob(size, 1, 0, 12).blob(1, 0, far, 5),
			} {
				for _, o := range []spectral.Options{{K: 3}, {}, {K: 3, Method: spectral.Gaussian}} {
					r, n := mustFit(t, p.matrix(), o), 3*size
					if spectral.AdjustedRand(p.truth[:n], r.Labels[:n]) != 1 || !r.Outlier[n] || countTrue(r.Outlier) > 4 {
						t.Errorf("%d x %d with a row at %g, %+v: labels %v, outliers %d", size, len(p.rows[0]), far, o, r.Labels, countTrue(r.Outlier))
					}
				}
			}
		}
	}
}

func TestAFarRowIsAClusterWhenOnlyItCanBe(t *testing.T) {
	for seed := range uint64(8) {
		for _, size := range []int{10, 30, 200} {
			for _, p := range []*planted{
				newPlanted(seed).blob(size, 1, 0).blob(size, 1, 12).blob(size, 1, 24).blob(1, 0, 500),
				newPlanted(seed).blob(size, 1, 0, 0).blob(size, 1, 12, 0).blob(size, 1, 0, 12).blob(1, 0, 500, 5),
			} {
				if r := mustFit(t, p.matrix(), spectral.Options{K: 4}); spectral.AdjustedRand(p.truth, r.Labels) != 1 {
					t.Errorf("seed %d, %d x %d: ARI %.2f", seed, size, len(p.rows[0]), spectral.AdjustedRand(p.truth, r.Labels))
				}
			}
		}
	}
}

func TestAFewFarRowsDoNotJoinClustersThatTouch(t *testing.T) {
	for seed := range uint64(12) {
		p := newPlanted(seed).blob(300, 1, 0, 0).blob(300, 1, 4, 0).blob(300, 1, 0, 12).blob(1+int(seed%3), 0.2, 60, 60)
		wantAgreement(t, p.truth[:900], mustFit(t, p.matrix(), spectral.Options{K: 3}).Labels[:900], 0.9)
	}
}

func TestCopiesShareALabelAndLimitK(t *testing.T) {
	p := newPlanted(4).blob(50, 0, 0, 0).blob(50, 0, 0, 1).blob(50, 0, 5, 0).blob(50, 0, 5, 1)
	for _, method := range append(graphMethods, spectral.KMeans, spectral.Threshold) {
		for k := 1; k <= 4; k++ {
			r := mustFit(t, p.matrix(), spectral.Options{K: k, Method: method})
			if distinct(r.Labels) != k || !within(p.truth, r.Labels) || countTrue(r.Outlier) > 0 {
				t.Errorf("%s, k = %d: %d clusters, %d outliers", method, k, distinct(r.Labels), countTrue(r.Outlier))
			}
			if k == 2 && r.Labels[0] != r.Labels[50] {
				t.Errorf("%s: the nearest two points are apart", method)
			}
		}
		_, err := spectral.Fit(t.Context(), p.matrix(), spectral.Options{K: 5, Method: method})
		wantRefusal(t, err, "only 4 distinct rows")
	}
}

func TestMoreNeighborsThanRows(t *testing.T) {
	p := newPlanted(5).blob(6, 0.3, 0, 0).blob(6, 0.3, 6, 0)
	for _, method := range []spectral.Method{spectral.Auto, spectral.KNN} {
		wantAgreement(t, p.truth, mustFit(t, p.matrix(), spectral.Options{K: 2, Neighbors: 30, Method: method}).Labels, 1)
	}
}

func TestTheSmallestInputs(t *testing.T) {
	for _, method := range append(graphMethods, spectral.KMeans, spectral.Threshold) {
		for _, data := range []*mat.Dense{column(7), column(7, 7, 7), column(1, 2), column(1, 2, 9)} {
			n, _ := data.Dims()
			for k := 0; k <= n && (k < 2 || data.At(0, 0) != 7); k++ {
				r := mustFit(t, data, spectral.Options{K: k, Method: method})
				if distinct(r.Labels) != r.K || k > 0 && r.K != k || countTrue(r.Outlier) > 0 && n < 3 {
					t.Errorf("%s, k = %d on %v: labels %v, outliers %v", method, k, data.RawMatrix().Data, r.Labels, r.Outlier)
				}
				roundTrip(t, r.Model)
			}
		}
	}
}

func TestUnusableRowsPoisonNothing(t *testing.T) {
	p := newPlanted(6).blob(50, 1, 0, 0).blob(50, 1, 10, 0)
	clean := mustFit(t, p.matrix(), spectral.Options{K: 2})
	p.blob(1, 0, math.NaN(), 0).blob(1, 0, 0, math.Inf(1))
	r := mustFit(t, p.matrix(), spectral.Options{K: 2})
	wantAgreement(t, append(clean.Labels, 0, 0), r.Labels, 1)
	if r.Labels[100] != 0 || r.Labels[101] != 0 {
		t.Errorf("unusable rows got clusters %v", r.Labels[100:])
	}
}

func TestRefusals(t *testing.T) {
	data := column(1, 2, 3)
	for want, o := range map[string]spectral.Options{
		"k is -1":               {K: -1},
		"both given":            {K: 2, MaxK: 3},
		`did you mean "knn"`:    {Method: "knm"},
		"not use radius":        {Method: spectral.Auto, Radius: 1},
		"not use neighbors":     {Method: spectral.Gaussian, Neighbors: 3},
		"not use min_simil":     {MinSimilarity: 0.5},
		"needs means":           {Method: spectral.KMeans, Distance: spectral.Edit},
		"haversine needs 2":     {Distance: spectral.Haversine},
		"radius is NaN":         {Radius: math.NaN()},
		"only 3 distinct rows:": {K: 4},
	} {
		_, err := spectral.Fit(t.Context(), data, o)
		wantRefusal(t, err, want)
	}
	_, err := spectral.Fit(t.Context(), &mat.Dense{}, spectral.Options{})
	wantRefusal(t, err, "no rows")
	_, err = spectral.Fit(t.Context(), column(math.NaN()), spectral.Options{})
	wantRefusal(t, err, "NaN")
	_, err = mustFit(t, data, spectral.Options{}).Model.Classify(t.Context(), mat.NewDense(1, 2, nil))
	wantRefusal(t, err, "fitted on 1")
}

func wantRefusal(t *testing.T, err error, text string) {
	t.Helper()
	if input := new(spectral.InputError); !errors.As(err, &input) || !strings.Contains(err.Error(), text) {
		t.Errorf("got %v, want an InputError with %q", err, text)
	}
}
