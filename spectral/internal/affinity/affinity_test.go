package affinity

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats/scalar"

	"github.com/fiedlerdb/fiedler/internal/seq"
	"github.com/fiedlerdb/fiedler/spectral/internal/graph"
	"github.com/fiedlerdb/fiedler/spectral/internal/neighbors"
)

func nearest(rows, k int, distance func(i, j int) float64) neighbors.Lists {
	lists := neighbors.Lists{K: k}
	for i := range rows {
		others := slices.Delete(seq.UpTo[int](rows), i, i+1)
		slices.SortStableFunc(others, func(a, b int) int { return cmp.Compare(distance(i, a), distance(i, b)) })
		for _, j := range others[:k] {
			lists.Index, lists.Distance = append(lists.Index, int32(j)), append(lists.Distance, distance(i, j))
		}
	}
	return lists
}

func wantWeights(t *testing.T, name string, g *graph.Graph, weight func(i, j int) float64) {
	t.Helper()
	for i := range g.Nodes() {
		targets, weights := g.Row(i)
		for j := range g.Nodes() {
			var got float64
			if at := slices.Index(targets, int32(j)); at >= 0 {
				got = weights[at]
			}
			if want := weight(i, j); i != j && !scalar.EqualWithinAbs(got, want, 1e-12) {
				t.Fatalf("%s: rows %d and %d have the weight %v, want %v", name, i, j, got, want)
			}
		}
	}
}

func only(condition bool, weight float64) float64 {
	if condition {
		return weight
	}
	return 0
}

func TestKernelsOnALine(t *testing.T) {
	x, copies := []float64{0, 1, 2, 4, 7}, []float64{1, 1, 1, 1, 3}
	d := func(i, j int) float64 { return math.Abs(x[i] - x[j]) }
	for name, tc := range map[string]struct {
		kernel     Kernel
		similarity func(d float64) float64
	}{
		"gaussian":  {Gaussian(2), func(d float64) float64 { return math.Exp(-d * d / 8) }},
		"threshold": {Threshold(2, math.Exp(-1.5)), func(d float64) float64 { return only(d <= 3, math.Exp(-d/2)) }},
	} {
		g, err := tc.kernel.Graph(t.Context(), nearest(5, 4, d), copies)
		if err != nil {
			t.Fatal(err)
		}
		wantWeights(t, name, g, func(i, j int) float64 { return tc.similarity(d(i, j)) * copies[i] * copies[j] })
	}

	// The row at 1 keeps both that tie, and the rows at 7 are each other's nearest.
	kernel := Nearest(1, 1, copies)
	g, err := kernel.Graph(t.Context(), nearest(5, 3, d), copies)
	if err != nil {
		t.Fatal(err)
	}
	wantWeights(t, "nearest", g, func(i, j int) float64 { return only(max(i, j) == min(i, j)+1 && max(i, j) < 4, math.Exp(-d(i, j))) })
	if kernel.Covered(nearest(5, 2, d), 5) || !kernel.Covered(nearest(5, 3, d), 5) {
		t.Error("the lists cover a tie only once they reach past it")
	}
}

// On a ring, the seven rows around each of two that are d steps apart have 7-d in common.
func TestSharedNeighborsOnARing(t *testing.T) {
	const rows = 30
	d := func(i, j int) float64 { return float64(min((i-j+rows)%rows, (j-i+rows)%rows)) }
	joined, err := Shared(t.Context(), nearest(rows, 6, d), slices.Repeat([]float64{1}, rows), Recipe{Neighbors: 6, Falloff: 2}, nil)
	if err != nil || joined.Components != 1 {
		t.Fatalf("%d components, %v", joined.Components, err)
	}
	wantWeights(t, "shared", joined.Graph, func(i, j int) float64 {
		return only(d(i, j) <= 3, math.Pow(1-d(i, j)/7, 3)*math.Exp(-2*d(i, j)*d(i, j)/9))
	})
}

func TestDimensionOfEvenRowsOnATorus(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	points := make([][4]float64, 400)
	for i := range points {
		points[i] = [4]float64{random.Float64(), random.Float64(), random.Float64(), random.Float64()}
	}
	for _, want := range []int{1, 2, 4} {
		got := Dimension(nearest(len(points), 20, func(i, j int) (sum float64) {
			for c := range want {
				gap := math.Abs(points[i][c] - points[j][c])
				sum = max(sum, min(gap, 1-gap))
			}
			return sum
		}))
		if !scalar.EqualWithinRel(got, float64(want), 0.12) {
			t.Errorf("got %.2f, want %d", got, want)
		}
	}
}
