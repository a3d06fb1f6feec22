package main

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/fiedlerdb/fiedler/internal/literal"
)

// analystRows prepares records as an analyst would for k-means: no ids, log1p of an amount
// whose skewness is above tail, z-scores, and a 0/1 column for each value of a category or a flag.
func analystRows(names []string, records [][]string, tail float64) [][]float64 {
	rows := make([][]float64, len(records))
	for j, name := range names {
		if strings.HasSuffix(strings.ToLower(name), "id") {
			continue
		}
		var numbers []float64
		levels, numeric := map[string]int{}, true
		for _, record := range records {
			if cell := strings.TrimSpace(record[j]); cell != "" {
				x, ok := literal.Number(cell)
				numbers, numeric = append(numbers, x), numeric && ok
				if _, known := levels[cell]; !known {
					levels[cell] = len(levels)
				}
			}
		}
		if !numeric || len(levels) <= 2 {
			for i, record := range records {
				flags := make([]float64, len(levels))
				if level, ok := levels[strings.TrimSpace(record[j])]; ok {
					flags[level] = 1
				}
				rows[i] = append(rows[i], flags...)
			}
			continue
		}
		slices.Sort(numbers)
		logged, column := numbers[0] >= 0 && stat.Skew(numbers, nil) > tail, make([]float64, len(records))
		for i, record := range records {
			x, ok := literal.Number(strings.TrimSpace(record[j]))
			if !ok {
				x = numbers[len(numbers)/2]
			}
			if column[i] = x; logged {
				column[i] = math.Log1p(x)
			}
		}
		mean, deviation := stat.MeanStdDev(column, nil)
		for i, x := range column {
			rows[i] = append(rows[i], (x-mean)/deviation)
		}
	}
	return rows
}

// compactness is the variance that labels explain, over what k-means explains with as many clusters.
func compactness(rows [][]float64, labels []int) float64 {
	ids := slices.Compact(slices.Sorted(slices.Values(labels)))
	if len(ids) == 1 {
		return 0
	}
	dense := make([]int, len(labels))
	for i, id := range labels {
		dense[i], _ = slices.BinarySearch(ids, id)
	}
	_, total := means(rows, make([]int, len(rows)), 1)
	_, left := means(rows, dense, len(ids))
	return (total - left) / (total - leastInertia(rows, len(ids)))
}

// means returns the clusters' means, and the sum of the rows' squared distances from them.
func means(rows [][]float64, labels []int, k int) (centers [][]float64, inertia float64) {
	sizes := make([]float64, k)
	for range k {
		centers = append(centers, make([]float64, len(rows[0])))
	}
	for i, c := range labels {
		sizes[c]++
		floats.Add(centers[c], rows[i])
	}
	for c, size := range sizes {
		floats.Scale(1/max(1, size), centers[c])
	}
	for i, c := range labels {
		inertia += squaredDistance(rows[i], centers[c])
	}
	return centers, inertia
}

func squaredDistance(a, b []float64) (sum float64) {
	for j, x := range a {
		sum += (x - b[j]) * (x - b[j])
	}
	return sum
}

// leastInertia is the best of ten runs of Lloyd's algorithm from random rows. It shares no code with what it judges.
func leastInertia(rows [][]float64, k int) float64 {
	least, rng, labels := math.Inf(1), rand.New(rand.NewPCG(1, 1)), make([]int, len(rows))
	for range 10 {
		var centers [][]float64
		for range k {
			centers = append(centers, rows[rng.IntN(len(rows))])
		}
		for before, inertia := math.Inf(1), math.MaxFloat64; inertia < before*(1-1e-4); least = min(least, inertia) {
			for i, row := range rows {
				nearest := math.Inf(1)
				for c, center := range centers {
					if d := squaredDistance(row, center); d < nearest {
						labels[i], nearest = c, d
					}
				}
			}
			before = inertia
			centers, inertia = means(rows, labels, k)
		}
	}
	return least
}
