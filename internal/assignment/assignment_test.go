package assignment

import (
	"testing"

	"pgregory.net/rapid"
)

func TestBestMatchesBruteForce(t *testing.T) {
	var best func(gain [][]float64, taken int) float64
	best = func(gain [][]float64, taken int) float64 {
		if len(gain) == 0 {
			return 0
		}
		most := best(gain[1:], taken)
		for c, g := range gain[0] {
			if taken&(1<<c) == 0 {
				most = max(most, g+best(gain[1:], taken|1<<c))
			}
		}
		return most
	}
	rapid.Check(t, func(t *rapid.T) {
		columns := rapid.IntRange(1, 6).Draw(t, "columns")
		cell := rapid.Map(rapid.IntRange(0, 9), func(n int) float64 { return float64(n) })
		gain := rapid.SliceOfN(rapid.SliceOfN(cell, columns, columns), 1, 6).Draw(t, "gain")
		sum, taken := 0.0, map[int]bool{}
		for r, c := range Best(gain) {
			if c >= 0 {
				if taken[c] {
					t.Fatalf("column %d is taken twice", c)
				}
				sum, taken[c] = sum+gain[r][c], true
			}
		}
		if want := best(gain, 0); sum != want {
			t.Fatalf("gained %v, want %v", sum, want)
		}
	})
}
