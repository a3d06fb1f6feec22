package neighbors

import (
	"math"
	"testing"

	"github.com/agnivade/levenshtein"
	"gonum.org/v1/gonum/floats/scalar"
)

func TestDistanceMatchesKnownValues(t *testing.T) {
	type row = []float64
	for _, tc := range []struct {
		name string
		a, b row
		want float64
	}{
		{euclidean, row{1, 2}, row{4, 6}, 5},
		{euclidean, row{3e200, 0}, row{0, 4e200}, 5e200},
		{euclidean, row{3e-200, 0}, row{0, 4e-200}, 5e-200},
		{euclidean, row{1.5e308}, row{-1.5e308}, math.MaxFloat64},
		{manhattan, row{1, 2}, row{4, -2}, 7},
		{chebyshev, row{1, 2}, row{4, -2}, 4},
		{cosine, row{3, 4}, row{4, 3}, 1 - 24.0/25},
		{cosine, row{3e200, 4e200}, row{-3e-200, -4e-200}, 2},
		{cosine, row{0, 0}, row{4, 3}, 1},
		{cosine, row{0, 0}, row{0, 0}, 0},
		{correlation, row{1, 2, 3}, row{1e9 + 1, 1e9 + 3, 1e9 + 2}, 0.5},
		{correlation, row{0.1, 0.1, 0.1}, row{1, 2, 3}, 1},
		{correlation, row{0.1, 0.1, 0.1}, row{7, 7, 7}, 0},
		{hamming, row{1, 2, 3, 0}, row{1, 5, 4, 0}, 0.5},
		{jaccard, row{1, 2, 0, 0}, row{7, 0, 3, 0}, 2.0 / 3},
		{jaccard, row{0, 0}, row{0, 0}, 0},
		{haversine, row{0, 0}, row{90, 123}, earthRadius * math.Pi / 2},
		{haversine, row{0, 179.5}, row{0, -179.5}, earthRadius * math.Pi / 180},
	} {
		if got := (Metric{Name: tc.name}).Distance(tc.a, tc.b); !scalar.EqualWithinRel(got, tc.want, 1e-12) {
			t.Errorf("%s of %v and %v = %v, want %v", tc.name, tc.a, tc.b, got, tc.want)
		}
	}
}

func TestEditDistanceMatchesLibrary(t *testing.T) {
	skipIfShort(t)
	r := random(4)
	rows, texts := make(list, 120), make([]string, 120)
	for i := range rows {
		for range []int{0, 1, 63, 64, 65, 128, r.IntN(20), r.IntN(300)}[i%8] {
			c := []rune("abé世")[r.IntN(4)]
			rows[i], texts[i] = append(rows[i], float64(c)), texts[i]+string(c)
		}
	}
	m := Metric{Name: edit}
	self := mustSelf(t, mustBuild(t, rows, Config{Metric: m}), len(rows))
	for i := range rows {
		index, distance := self.row(i)
		for at, j := range index {
			want := float64(levenshtein.ComputeDistance(texts[i], texts[j]))
			if got := m.Distance(rows[i], rows[j]); got != want || distance[at] != want {
				t.Fatalf("%q to %q: got %v, and %v from the index; want %v", texts[i], texts[j], got, distance[at], want)
			}
		}
	}
}
