package spectral_test

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/fiedlerdb/fiedler/internal/datasets"
	"github.com/fiedlerdb/fiedler/internal/testenv"
	"github.com/fiedlerdb/fiedler/spectral"
)

// The expected values are from R 4.2.
func TestSpiralsMatchR(t *testing.T) {
	set, err := datasets.Read(testenv.Shared(t, "examples/spirals.csv"))
	if err != nil {
		t.Fatal(err)
	}
	r := mustFit(t, set.Data, spectral.Options{K: 2, Method: spectral.KNN, Neighbors: 3})
	want := []float64{0, 0, 1.29739635976e-3, 1.29755959793e-3, 5.24729466008e-3, 5.31234113923e-3}
	if r.Parameters.Edges != 532 || floats.Distance(r.Eigenvalues[:6], want, math.Inf(1)) > 1e-12 {
		t.Errorf("%d edges and eigenvalues %v, want 532 and %v", r.Parameters.Edges, r.Eigenvalues, want)
	}
	wantAgreement(t, set.References[0], r.Labels, 1)

	r = mustFit(t, set.Data, spectral.Options{K: 3, Method: spectral.Threshold, Radius: 0.25, MinSimilarity: 0.5})
	if r.Parameters.Edges != 903 || r.Quality.Components != 3 {
		t.Errorf("threshold: %d edges in %d components, want 903 in 3", r.Parameters.Edges, r.Quality.Components)
	}
	for _, o := range []spectral.Options{{K: 2}, {}, {K: 2, Method: spectral.Gaussian}} {
		for o.Seed = range 3 {
			wantAgreement(t, set.References[0], mustFit(t, set.Data, o).Labels, 1)
		}
	}
}

// The textbook graph has a node for every copy of a row, and is solved densely.
func TestNamedMethodsMatchTheTextbook(t *testing.T) {
	p := newPlanted(1)
	p.group(60, func() []float64 { return []float64{float64(p.IntN(9)) / 4, float64(p.IntN(5)) / 4} }) // Copies and ties.
	n := len(p.rows)
	distance := func(i, j int) float64 { return floats.Distance(p.rows[i], p.rows[j], 2) }
	fifth := make([]float64, n)
	for i := range fifth {
		all := make([]float64, n)
		for j := range all {
			all[j] = distance(i, j)
		}
		slices.Sort(all)
		fifth[i] = all[5] + 1e-12
	}
	for _, tc := range []struct {
		options spectral.Options
		weight  func(i, j int, d float64) float64
	}{
		{spectral.Options{Radius: 0.3}, func(_, _ int, d float64) float64 { return math.Exp(-d * d / 0.18) }},
		{spectral.Options{Method: spectral.KNN, Neighbors: 5}, func(i, j int, d float64) float64 {
			return math.Exp(-d) * ones(0)(i, j, d <= max(fifth[i], fifth[j]))
		}},
		{spectral.Options{Method: spectral.Threshold, MinSimilarity: 0.55}, func(i, j int, d float64) float64 {
			return math.Exp(-d) * ones(0)(i, j, math.Exp(-d) >= 0.55)
		}},
	} {
		a, degrees, edges := mat.NewSymDense(n, nil), make([]float64, n), 0
		for i := range n {
			for j := range i {
				if w := tc.weight(i, j, distance(i, j)); w > 0 {
					a.SetSym(i, j, -w)
					degrees[i], degrees[j], edges = degrees[i]+w, degrees[j]+w, edges+1
				}
			}
		}
		for _, laplacian := range []spectral.Laplacian{spectral.Unnormalized, spectral.Symmetric, spectral.RandomWalk} {
			l := mat.NewSymDense(n, nil)
			for i := range n {
				a.SetSym(i, i, degrees[i])
				for j := range i + 1 {
					l.SetSym(i, j, a.At(i, j))
					if laplacian != spectral.Unnormalized {
						l.SetSym(i, j, a.At(i, j)/math.Sqrt(degrees[i]*degrees[j]))
					}
				}
			}
			var dense mat.EigenSym
			dense.Factorize(l, false)
			o := tc.options
			o.K, o.Laplacian = 25, laplacian
			r := mustFit(t, p.matrix(), o)
			if want := dense.Values(nil)[:26]; floats.Distance(r.Eigenvalues, want, math.Inf(1)) > 1e-9 {
				t.Errorf("%+v:\n got %v\nwant %v", o, r.Eigenvalues, want)
			}
			if r.Parameters.Edges != edges {
				t.Errorf("%+v: %d edges, want %d", o, r.Parameters.Edges, edges)
			}
		}
	}
}

func TestAllPairsMethodsFitRepresentativesAndSaySo(t *testing.T) {
	p := newPlanted(2).blob(4000, 1, 0, 0).blob(4000, 1, 8, 0)
	r := mustFit(t, p.matrix(), spectral.Options{K: 2, Radius: 1})
	wantAgreement(t, p.truth, r.Labels, 0.99)
	if r.Parameters.Representatives >= 8000 || len(r.Notices) != 1 {
		t.Errorf("%d representatives, notices %q", r.Parameters.Representatives, r.Notices)
	}
}

func TestEveryDistanceFitsAndClassifies(t *testing.T) {
	directions := func(p *planted, n int) {
		for _, center := range [][]float64{{9, 1, 1, 4}, {1, 9, 4, 1}, {4, 1, 9, 9}} {
			p.blob(n, 0.4, center...)
			for _, row := range p.rows[len(p.rows)-n:] {
				floats.Scale(0.1+5*p.Float64(), row)
			}
		}
	}
	blobs := func(p *planted, n int) { p.blob(n, 0.3, 0, 0, 0).blob(n, 0.3, 4, 0, 0).blob(n, 0.3, 0, 4, 4) }
	sets := func(p *planted, n int) {
		for c := range 3 {
			p.group(n, func() []float64 {
				row := make([]float64, 45)
				for j := range row {
					row[j] = ones(0)(0, 0, (j/15 == c) != (p.Float64() < 0.04))
				}
				return row
			})
		}
	}
	places := func(p *planted, n int) { // The first straddles the date line.
		p.blob(n, 1, 10, 180).blob(n, 1, 48, 2).blob(n, 1, -33, 151)
		for _, row := range p.rows {
			row[1] = math.Remainder(row[1], 360)
		}
	}
	for distance, tc := range map[spectral.Distance]struct {
		plant  func(*planted, int)
		radius float64
	}{
		spectral.Euclidean: {blobs, 2}, spectral.Manhattan: {blobs, 3}, spectral.Chebyshev: {blobs, 2},
		spectral.Cosine: {directions, 0.1}, spectral.Correlation: {directions, 0.1},
		spectral.Hamming: {sets, 0.4}, spectral.Jaccard: {sets, 0.7}, spectral.Haversine: {places, 900},
	} {
		known, fresh := newPlanted(1), newPlanted(2)
		tc.plant(known, 60)
		tc.plant(fresh, 20)
		for _, o := range []spectral.Options{
			{}, {K: 3}, {K: 3, Method: spectral.Gaussian}, {K: 3, Method: spectral.KMeans},
			{Method: spectral.KNN, Radius: tc.radius}, {Method: spectral.Threshold, Radius: tc.radius},
		} {
			if o.Distance = distance; o.Validate() != nil {
				continue
			}
			t.Run(string(distance)+"/"+string(o.Method), func(t *testing.T) {
				r := mustFit(t, known.matrix(), o)
				a := mustClassify(t, roundTrip(t, r.Model), fresh.matrix())
				wantAgreement(t, slices.Concat(known.truth, fresh.truth), slices.Concat(r.Labels, a.Labels), 0.98)
			})
		}
	}
}
