package kmeans

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/floats/scalar"
	"gonum.org/v1/gonum/lapack/lapack64"
	"gonum.org/v1/gonum/mat"
)

// blobs puts row i near center i % k.
func blobs(n, columns, k int, spread float64) *mat.Dense {
	rng := rand.New(rand.NewPCG(1, 2))
	centers, points := mat.NewDense(k, columns, nil), mat.NewDense(n, columns, nil)
	centers.Apply(func(int, int, float64) float64 { return spread * rng.NormFloat64() }, centers)
	points.Apply(func(i, j int, _ float64) float64 { return centers.At(i%k, j) + rng.NormFloat64() }, points)
	return points
}

func mustCluster(t testing.TB, points *mat.Dense, weights []float64, k int, o Options) *Result {
	t.Helper()
	r, err := Cluster(t.Context(), points, weights, k, o)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func distinct(labels []int32) int { return len(slices.Compact(slices.Sorted(slices.Values(labels)))) }

func TestFindsPlantedClusters(t *testing.T) {
	for name, change := range map[string]func(i int, v float64) float64{
		"plain":        func(_ int, v float64) float64 { return v },
		"large offset": func(_ int, v float64) float64 { return v + 1e12 },
		"one far away": func(i int, v float64) float64 { return v + []float64{1e13, 0}[min(i%7, 1)] },
	} {
		points := blobs(700, 5, 7, 20)
		points.Apply(func(i, _ int, v float64) float64 { return change(i, v) }, points)
		labels := mustCluster(t, points, nil, 7, Options{}).Labels
		if distinct(labels) != 7 || !slices.Equal(labels[7:], labels[:len(labels)-7]) {
			t.Errorf("%s: labels begin %v", name, labels[:21])
		}
	}
}

func TestEndsWhereLloydsStepChangesNothing(t *testing.T) {
	for _, columns := range []int{1, 3, 40} {
		const n, k = 300, 18
		points, weights := blobs(n, columns, 4, 1), make([]float64, n)
		for i := range weights {
			weights[i] = float64(1 + i%5)
		}
		r := mustCluster(t, points, weights, k, Options{Starts: 2})
		inertia, pull := 0.0, mat.NewDense(k, columns, nil)
		for i, label := range r.Labels {
			distances := make([]float64, k)
			for c := range distances {
				distances[c] = floats.Distance(points.RawRowView(i), r.Centers.RawRowView(c), 2)
			}
			if nearest := floats.MinIdx(distances); nearest != int(label) {
				t.Fatalf("%d columns: row %d has label %d but is nearest to %d", columns, i, label, nearest)
			}
			inertia += weights[i] * distances[label] * distances[label]
			floats.AddScaled(pull.RawRowView(int(label)), weights[i], points.RawRowView(i))
			floats.AddScaled(pull.RawRowView(int(label)), -weights[i], r.Centers.RawRowView(int(label)))
		}
		if mat.Norm(pull, 2) > 1e-9 || !scalar.EqualWithinRel(inertia, r.Inertia, 1e-12) {
			t.Errorf("%d columns: centers are %g from the means; inertia is %v, reported as %v", columns, mat.Norm(pull, 2), inertia, r.Inertia)
		}
	}
}

func TestNoClusterIsEmptyWhileDistinctRowsRemain(t *testing.T) {
	points := mat.NewDense(60, 2, nil)
	points.Apply(func(i, j int, _ float64) float64 { return 0.1 * float64(i%6*(j+1)) }, points)
	for k := 1; k <= 9; k++ {
		for _, o := range []Options{{}, {Centers: Rows(points, make([]int, k))}, {Centers: Rows(points, make([]int, k)), MaxIterations: 1}} {
			labels := mustCluster(t, points, nil, k, o).Labels
			if distinct(labels) != min(k, 6) || !slices.Equal(labels[6:], labels[:54]) {
				t.Errorf("k = %d, %+v: labels begin %v", k, o, labels[:12])
			}
		}
	}
}

func TestThreadsChangeNothing(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	points := blobs(3000, 20, 5, 1)
	want := mustCluster(t, points, nil, 5, Options{Starts: 3})
	runtime.GOMAXPROCS(5)
	if got := mustCluster(t, points, nil, 5, Options{Starts: 3}); !slices.Equal(got.Labels, want.Labels) || got.Inertia != want.Inertia {
		t.Error("one thread and five give different results")
	}
}

func TestPivotsMatchLAPACK(t *testing.T) {
	const n, k = 400, 12
	points, weights := blobs(n, k, k, 1), make([]float64, n)
	for i := range weights {
		weights[i] = float64(1 + i%3)
	}
	var columns mat.Dense
	columns.Apply(func(_, i int, v float64) float64 { return v * math.Sqrt(weights[i]) }, points.T())
	want, work := slices.Repeat([]int{-1}, n), make([]float64, 100*n)
	lapack64.Geqp3(columns.RawMatrix(), want, make([]float64, k), work, len(work))
	got, err := Pivots(t.Context(), points, weights, k+3)
	if err != nil || !slices.Equal(got[:k], want[:k]) {
		t.Fatalf("got %v, %v, want %v", got, err, want[:k])
	}
	if slices.Sort(got); len(slices.Compact(got)) != k+3 {
		t.Errorf("pivots beyond the rank repeat a row: %v", got)
	}
}

func TestErrors(t *testing.T) {
	points := blobs(10, 2, 2, 1)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Cluster(ctx, points, nil, 2, Options{}); !errors.Is(err, context.Canceled) {
		t.Errorf("after cancellation: got %v", err)
	}
	if _, err := Cluster(t.Context(), points, nil, 11, Options{}); err == nil {
		t.Error("more clusters than rows were accepted")
	}
	points.Set(3, 1, math.NaN())
	if _, err := Cluster(t.Context(), points, nil, 2, Options{}); err == nil {
		t.Error("NaN was accepted")
	}
}

func BenchmarkFromPivots(b *testing.B) {
	for _, c := range []struct{ n, k int }{{1000, 2}, {11000, 10}, {20000, 26}, {30000, 100}} {
		points := blobs(c.n, c.k, c.k, 1.5)
		b.Run(fmt.Sprintf("%dx%d", c.n, c.k), func(b *testing.B) {
			for b.Loop() {
				seeds, _ := Pivots(b.Context(), points, nil, c.k)
				mustCluster(b, points, nil, c.k, Options{Centers: Rows(points, seeds)})
			}
		})
	}
}

func BenchmarkFromSpreadSeeds(b *testing.B) {
	for _, c := range []struct{ columns, k int }{{2, 100}, {16, 26}, {784, 10}} {
		points := blobs(20000, c.columns, c.k, 4/math.Sqrt(float64(c.columns)))
		b.Run(fmt.Sprintf("%dx%d", c.columns, c.k), func(b *testing.B) {
			for b.Loop() {
				mustCluster(b, points, nil, c.k, Options{Starts: 1})
			}
		})
	}
}
