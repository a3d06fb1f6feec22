// Package assignment pairs two sets of things so that the pairs are worth the most.
package assignment

import "math"

// Best pairs rows of gain with columns, each at most once, so that the sum of
// the gains is largest. It returns each row's column, or -1.
//
// This is the Hungarian method in its shortest augmenting path form, which
// takes O(n³) time. See Jonker and Volgenant, Computing 38, 1987.
func Best(gain [][]float64) []int {
	rows, columns := len(gain), len(gain[0])
	width := max(rows, columns) // Columns that are added to make room gain nothing.
	cost := func(r, c int) float64 {
		if c < columns {
			return -gain[r][c]
		}
		return 0
	}
	const free = -1
	rowPrice, columnPrice := make([]float64, rows), make([]float64, width+1)
	owner := make([]int, width+1) // The last column is where each search starts.
	for c := range owner {
		owner[c] = free
	}
	for row := range rows {
		slack, via, reached := make([]float64, width), make([]int, width), make([]bool, width+1)
		for c := range slack {
			slack[c] = math.Inf(1)
		}
		at := width
		for owner[at] = row; owner[at] != free; {
			reached[at] = true
			r, next := owner[at], free
			for c := range width {
				if reached[c] {
					continue
				}
				if reduced := cost(r, c) - rowPrice[r] - columnPrice[c]; reduced < slack[c] {
					slack[c], via[c] = reduced, at
				}
				if next == free || slack[c] < slack[next] {
					next = c
				}
			}
			step := slack[next]
			for c, seen := range reached {
				if seen {
					rowPrice[owner[c]] += step
					columnPrice[c] -= step
				} else {
					slack[c] -= step
				}
			}
			at = next
		}
		for ; at != width; at = via[at] {
			owner[at] = owner[via[at]]
		}
	}
	assigned := make([]int, rows)
	for c, r := range owner[:width] {
		if r != free {
			if assigned[r] = c; c >= columns {
				assigned[r] = free
			}
		}
	}
	return assigned
}
