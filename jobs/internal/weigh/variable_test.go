package weigh

import (
	"math"
	"testing"

	"github.com/fiedlerdb/fiedler/jobs/internal/encode"
)

func TestIndicatorsAreAsLikelyAsTheirCategory(t *testing.T) {
	// Two columns, and the rows that have neither, in two classes.
	likelihood := []float64{-0.1, -3, -2.5, -0.7, -4, -0.9}
	parts := variable{columns: make([]*encode.Draft, 2)}.byColumn(likelihood, 2)
	for level, row := range [][2]int{{1, 0}, {0, 1}, {0, 0}} {
		for class := range 2 {
			if got, want := parts[0][2*row[0]+class]+parts[1][2*row[1]+class], likelihood[2*level+class]; math.Abs(got-want) > 1e-12 {
				t.Errorf("%v in class %d has %v, want %v", row, class, got, want)
			}
		}
	}
}
