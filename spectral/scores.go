package spectral

import "math"

// AdjustedRand scores the agreement of two labellings of the same rows: 1 means
// the same partition, and 0 what chance gives. It is NaN if their lengths differ.
//
// See Hubert and Arabie, "Comparing partitions", J. Classification 2, 1985.
func AdjustedRand(a, b []int) float64 {
	inA, inB, inBoth := crossCount(a, b, func(n float64) float64 { return n * (n - 1) / 2 })
	n := float64(len(a))
	expected := inA * inB / max(1, n*(n-1)/2)
	most := (inA + inB) / 2
	if most == expected {
		return 1
	}
	return (inBoth - expected) / (most - expected)
}

// MutualInformation is the information that two labellings of the same rows
// share, divided by the mean of their entropies: from 0 to 1, or NaN if their
// lengths differ.
func MutualInformation(a, b []int) float64 {
	rows := float64(len(a))
	inA, inB, inBoth := crossCount(a, b, func(n float64) float64 { return -n / rows * math.Log(n/rows) })
	if inA+inB == 0 {
		return 1
	}
	return max(0, 2*(inA+inB-inBoth)/(inA+inB))
}

// crossCount sums term over the sizes of the clusters of a, of b, and of their intersections.
func crossCount(a, b []int, term func(size float64) float64) (inA, inB, inBoth float64) {
	if len(a) != len(b) {
		return math.NaN(), math.NaN(), math.NaN()
	}
	sum := func(cell func(i int) [2]int) (total float64) {
		place := map[[2]int]int{}
		var sizes []float64 // A slice, so that the order of the sum is fixed.
		for i := range a {
			at, ok := place[cell(i)]
			if !ok {
				at, sizes = len(sizes), append(sizes, 0)
				place[cell(i)] = at
			}
			sizes[at]++
		}
		for _, size := range sizes {
			total += term(size)
		}
		return total
	}
	return sum(func(i int) [2]int { return [2]int{a[i]} }),
		sum(func(i int) [2]int { return [2]int{b[i]} }),
		sum(func(i int) [2]int { return [2]int{a[i], b[i]} })
}
