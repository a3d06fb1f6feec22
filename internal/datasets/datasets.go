// Package datasets generates and reads the labelled data of tests and benchmarks.
package datasets

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/mat"
)

// Set is a table of numbers with reference clusters.
type Set struct {
	Name string
	Data *mat.Dense
	// References holds one or more labellings of the rows. Clusters count from 1; 0 is noise.
	References [][]int
}

// Clusters is the number of clusters in a reference labelling.
func Clusters(reference []int) int {
	seen := map[int]bool{0: true}
	for _, label := range reference {
		seen[label] = true
	}
	return len(seen) - 1
}

// WithoutNoise returns both labellings of the rows that the reference does not call noise.
func WithoutNoise(reference, labels []int) (keptReference, keptLabels []int) {
	for i, label := range reference {
		if label != 0 {
			keptReference, keptLabels = append(keptReference, label), append(keptLabels, labels[i])
		}
	}
	return keptReference, keptLabels
}

// Moons returns two interlocking half circles with enough noise, 0.1, that they touch.
func Moons(rows int, seed uint64) Set {
	rng := rand.New(rand.NewPCG(seed, 0))
	data, labels := mat.NewDense(rows, 2, nil), make([]int, rows)
	for i := range rows {
		y, x := math.Sincos(math.Pi * rng.Float64())
		if labels[i] = 1 + i%2; labels[i] == 2 {
			x, y = 1-x, 0.5-y
		}
		data.SetRow(i, []float64{x + 0.1*rng.NormFloat64(), y + 0.1*rng.NormFloat64()})
	}
	return Set{"moons", data, [][]int{labels}}
}

// Blobs returns k unit Gaussians around centers drawn from N(0, 1.3²). With 16 columns they touch.
func Blobs(rows, columns, k int, seed uint64) Set {
	rng := rand.New(rand.NewPCG(seed, 0))
	centers, data, labels := mat.NewDense(k, columns, nil), mat.NewDense(rows, columns, nil), make([]int, rows)
	centers.Apply(func(int, int, float64) float64 { return 1.3 * rng.NormFloat64() }, centers)
	for i := range rows {
		labels[i] = 1 + i%k
		for j, center := range centers.RawRowView(i % k) {
			data.Set(i, j, center+rng.NormFloat64())
		}
	}
	return Set{"blobs", data, [][]int{labels}}
}
