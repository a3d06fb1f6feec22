package mixture

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats/scalar"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/fiedlerdb/fiedler/internal/seq"
	"github.com/fiedlerdb/fiedler/spectral/internal/neighbors"
)

func ones(n int) []float64 { return slices.Repeat([]float64{1}, n) }

// Under its own mean and covariance S, a sample's mean log density is -½ log det(2πe S).
func TestOneGaussianHasTheClosedFormLikelihood(t *testing.T) {
	const rows, columns = 500, 3
	random, points, copies := rand.New(rand.NewPCG(1, 1)), mat.NewDense(rows, columns, nil), make([]float64, rows)
	var total float64
	for i := range rows {
		a, b, c := random.NormFloat64(), random.NormFloat64(), random.NormFloat64()
		points.SetRow(i, []float64{1e6 + a, a + b/10, 5*c - b})
		copies[i] = float64(1 + i%3)
		total += copies[i]
	}
	fit, err := Refine(t.Context(), points, copies, make([]int32, rows), 1, math.Inf(-1))
	if err != nil {
		t.Fatal(err)
	}
	var s mat.SymDense
	stat.CovarianceMatrix(&s, points, copies)
	s.ScaleSym(2*math.Pi*math.E*(total-1)/total, &s)
	want, charge := -math.Log(mat.Det(&s))/2, (3+6)/2.0*math.Log(total)/total
	if !scalar.EqualWithinAbs(fit.Likelihood, want, 1e-6) || !scalar.EqualWithinAbs(fit.Criterion(), want-charge, 1e-6) {
		t.Errorf("likelihood %v and criterion %v, want %v and %v", fit.Likelihood, fit.Criterion(), want, want-charge)
	}
	if fit, _ := Refine(t.Context(), points, copies, make([]int32, rows), 1, want+0.01); fit != nil {
		t.Error("a goal above the greatest likelihood was reached")
	}
}

// Unit Gaussians at 0 and m with shares p and q part at m/2 + log(p/q)/m.
func TestABadBoundaryMovesToBayes(t *testing.T) {
	const rows = 8000
	random, x, labels := rand.New(rand.NewPCG(2, 2)), make([]float64, rows), make([]int32, rows)
	for i := range x {
		if x[i] = random.NormFloat64(); i%4 == 0 {
			x[i] += 4
		}
		if x[i] > 1.2 {
			labels[i] = 1
		}
	}
	fit, err := Refine(t.Context(), mat.NewDense(rows, 1, x), ones(rows), labels, 2, math.Inf(-1))
	if err != nil {
		t.Fatal(err)
	}
	boundary := 2 + math.Log(3)/4
	for i, label := range fit.Labels {
		if math.Abs(x[i]-boundary) > 0.15 && (label == 1) != (x[i] > boundary) {
			t.Fatalf("%v has the label %d, though the boundary is at %v", x[i], label, boundary)
		}
	}
}

func TestBoxHasOneOverItsVolume(t *testing.T) {
	for name, corners := range map[string][]float64{
		"upright": {0, 0, 10, 0, 0, 5, 10, 5},
		"slanted": {0, 0, 8, 6, -3, 4, 5, 10},
	} {
		if got := Box(mat.NewDense(4, 2, corners), ones(4)).Likelihood; !scalar.EqualWithinAbs(got, -math.Log(10*5), 1e-12) {
			t.Errorf("%s: got %v, want -log 50", name, got)
		}
	}
}

func TestCeilingIsMinusTheEntropyOfAGaussian(t *testing.T) {
	const rows = 1000
	random, points := rand.New(rand.NewPCG(3, 3)), make([][2]float64, rows)
	for i := range points {
		points[i] = [2]float64{random.NormFloat64(), 3 * random.NormFloat64()}
	}
	lists := neighbors.Lists{K: 4, Index: make([]int32, 4*rows)} // Every row has one copy, so any index serves.
	for _, p := range points {
		distances := make([]float64, rows)
		for j, q := range points {
			distances[j] = math.Hypot(p[0]-q[0], p[1]-q[1])
		}
		slices.Sort(distances)
		lists.Distance = append(lists.Distance, distances[1:5]...)
	}
	if got, want := Ceiling(lists, ones(rows), seq.UpTo[int](rows), 2, 2), -math.Log(2*math.Pi*math.E*3); !scalar.EqualWithinAbs(got, want, 0.1) {
		t.Errorf("got %v, want %v", got, want)
	}
}
