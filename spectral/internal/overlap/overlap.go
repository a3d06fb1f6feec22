// Package overlap compares two partitions of the same weighted rows.
package overlap

import (
	"gonum.org/v1/gonum/floats"

	"github.com/fiedlerdb/fiedler/internal/assignment"
)

// Table counts rows by their cluster in one partition, then in the other.
type Table struct {
	shared [][]float64
	own    []float64 // The sizes of the first partition's clusters,
	other  []float64 // and of the second's.
}

// Count takes labels from 0, below k and otherK. It skips a row that has a negative one.
func Count(labels []int32, k int, others []int32, otherK int, weights []float64) Table {
	t := Table{make([][]float64, k), make([]float64, k), make([]float64, otherK)}
	for c := range t.shared {
		t.shared[c] = make([]float64, otherK)
	}
	for i, w := range weights {
		if c, d := labels[i], others[i]; c >= 0 && d >= 0 {
			t.shared[c][d] += w
			t.own[c] += w
			t.other[d] += w
		}
	}
	return t
}

// Size is the weight of the rows that were counted in cluster c of the first partition.
func (t Table) Size(c int) float64 { return t.own[c] }

// Emptied reports whether a cluster of the second partition has no rows.
func (t Table) Emptied() bool { return floats.Min(t.other) == 0 }

func (t Table) jaccard(c, d int) float64 {
	if t.shared[c][d] == 0 {
		return 0
	}
	return t.shared[c][d] / (t.own[c] + t.other[d] - t.shared[c][d])
}

// Jaccard is the share of their union that cluster c has in common with the most similar other cluster.
func (t Table) Jaccard(c int) (best float64) {
	for d := range t.other {
		best = max(best, t.jaccard(c, d))
	}
	return best
}

// Mismatch is 0 if the other partition has cluster c as it is, and near 1 if it
// has nothing like it. Unlike 1 - Jaccard, it is large too when c has swallowed
// a small cluster of the other's.
func (t Table) Mismatch(c int) float64 {
	match := t.Jaccard(c)
	for d, size := range t.other {
		if t.shared[c][d] > size/2 {
			match = min(match, t.jaccard(c, d))
		}
	}
	return 1 - match
}

// Heirs pairs each cluster with one of the other partition, or with -1, so that the most rows stay together.
func (t Table) Heirs() []int { return assignment.Best(t.shared) }

// Agreement is the share of the rows that stay with their cluster's heir.
func (t Table) Agreement() (share float64) {
	for c, d := range t.Heirs() {
		if d >= 0 {
			share += t.shared[c][d]
		}
	}
	return share / floats.Sum(t.own)
}
