package pca

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
)

func TestComponentsMatchGonum(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for _, shape := range [][2]int{{200, 2}, {200, 40}, {30, 300}, {4, 100}, {500, 400}} {
		x := mat.NewDense(shape[0], shape[1], nil)
		x.Apply(func(_, j int, _ float64) float64 { return 1e6 + random.NormFloat64()/float64(j+1) }, x)
		var reference stat.PC
		reference.PrincipalComponents(x, nil)
		want := reference.VarsTo(nil)
		got, err := Leading(t.Context(), x, 3)
		if err != nil || len(got) != min(3, shape[1]) {
			t.Fatalf("%v: %d components, %v", shape, len(got), err)
		}
		for i, c := range got {
			variance, share := stat.Variance(c.Scores, nil), want[i]/floats.Sum(want)
			if !(math.Abs(variance/want[i]-1) < 1e-4 && math.Abs(c.Share-share) < 1e-4) {
				t.Errorf("%v, component %d: variance %v and share %v, want %v and %v", shape, i+1, variance, c.Share, want[i], share)
			}
		}
	}
}
