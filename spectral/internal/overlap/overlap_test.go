package overlap_test

import (
	"math"
	"slices"
	"testing"

	"github.com/fiedlerdb/fiedler/spectral/internal/overlap"
)

func TestAClusterThatSwallowedASmallOne(t *testing.T) {
	// Cluster 0 is the other partition's 1 (90 rows) and 2 (10 rows). The last row has no label there.
	table := overlap.Count([]int32{0, 0, 1, 1}, 2, []int32{1, 2, 0, -1}, 3, []float64{90, 10, 50, 7})
	got := []float64{table.Jaccard(0), table.Mismatch(0), table.Jaccard(1), table.Mismatch(1), table.Size(1), table.Agreement()}
	want := []float64{0.9, 0.9, 1, 0, 50, 140.0 / 150}
	if !slices.EqualFunc(got, want, func(a, b float64) bool { return math.Abs(a-b) < 1e-12 }) {
		t.Errorf("got %v, want %v", got, want)
	}
	if heirs := table.Heirs(); !slices.Equal(heirs, []int{1, 0}) || table.Emptied() {
		t.Errorf("heirs %v, emptied %v", heirs, table.Emptied())
	}
	if !overlap.Count([]int32{0}, 1, []int32{0}, 2, []float64{1}).Emptied() {
		t.Error("a cluster with no rows went unnoticed")
	}
}
