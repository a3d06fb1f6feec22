package eigen

import (
	"math"
	"testing"

	"github.com/fiedlerdb/fiedler/internal/datasets"
)

func TestRoughEstimatesManyEigenvaluesOnFewRows(t *testing.T) {
	const count = 101
	g := neighborGraph(t, datasets.Blobs(25_000, 2, 100, 1))
	mass, o := flooredMass(g), Options{Tolerance: 0.1}
	p, err := Rough(t.Context(), g, mass, count, o)
	if err != nil {
		t.Fatal(err)
	}
	if rows, _ := p.Vectors.Dims(); rows > 2*groupsPerPair*count || rows != len(p.Groups.Sum(mass)) {
		t.Errorf("the vectors have %d rows, for %d groups", rows, len(p.Groups.Sum(mass)))
	}
	for j, want := range mustSolve(t, g, mass, count, o).Values {
		if !(math.Abs(p.Values[j]-want) <= 0.3*want) {
			t.Errorf("eigenvalue %d is %g, want about %g", j, p.Values[j], want)
		}
	}
}
