package weigh

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/fiedlerdb/fiedler/internal/pca"
	"github.com/fiedlerdb/fiedler/jobs/internal/encode"
)

const (
	maxAxes       = 32 // Wider rows are summed into this many axes, with random signs.
	principalAxes = 3
	axisBins      = 6
	nearNeighbors = 10
)

// space is what the continuous columns show by themselves, on the drawn rows.
type space struct {
	axes      []coded // The columns and the principal components, in bins.
	grouped   bool    // The rows thin out in the middle of some axis.
	dependent bool    // Some columns are related.
	reach     float64 // The usual distance from a row to its near neighbours.
}

func (s *space) empty() bool { return len(s.axes) == 0 }

func newSpace(columns []*encode.Draft, sample *encode.Sample) *space {
	s := &space{}
	if len(columns) == 0 {
		return s
	}
	points := sketch(columns, sample)
	add := func(axis []float64) {
		sorted := encode.Sorted(axis)
		edges := encode.Quantiles(sorted, axisBins)
		s.axes = append(s.axes, code(axis, len(edges)+1, func(x float64) int { return encode.BinOf(x, edges) }))
		s.grouped = s.grouped || hasValley(sorted)
	}
	whole := make([]bool, len(points))
	for i, point := range points {
		whole[i] = !floats.HasNaN(point)
	}
	for j := range points[0] {
		axis := make([]float64, len(points))
		for i, point := range points {
			axis[i] = point[j]
		}
		add(axis)
		s.dependent = s.dependent || slices.ContainsFunc(s.axes[:j], func(other coded) bool { return association(other, s.axes[j]) > 0 })
	}
	fillWithMeans(points)
	if width := len(points[0]); width > 1 {
		// So few columns are solved at once, with nothing to cancel.
		components, _ := pca.Leading(context.Background(), mat.NewDense(len(points), width, slices.Concat(points...)), principalAxes)
		for _, c := range components {
			for i := range c.Scores {
				if !whole[i] {
					c.Scores[i] = math.NaN()
				}
			}
			add(c.Scores)
		}
	}
	s.reach = reach(points, sample.Batch.Rows)
	return s
}

// association is the strongest between a variable and an axis.
func (s *space) association(c coded) (strongest float64) {
	for _, axis := range s.axes {
		strongest = max(strongest, association(c, axis))
	}
	return strongest
}

// sketch returns the drawn rows as prepared, in at most maxAxes dimensions.
func sketch(columns []*encode.Draft, sample *encode.Sample) [][]float64 {
	rows := encode.Preview(columns)
	width := rows.Plan.Width()
	signs, rng := make([]float64, width), rand.New(rand.NewPCG(0, 0))
	for j := range signs {
		signs[j] = float64(2*rng.IntN(2) - 1)
	}
	points, buf := make([][]float64, len(sample.Draws)), make([]float64, width)
	for d, i := range sample.Draws {
		rows.Encode(i, buf)
		points[d] = make([]float64, min(width, maxAxes))
		for j, x := range buf {
			points[d][j%maxAxes] += signs[j] * x
		}
	}
	return points
}

// hasValley reports whether a histogram of sorted values has a stretch that is
// clearly lower than a peak on each side of it.
func hasValley(sorted []float64) bool {
	const bins = 24
	trim := len(sorted) / 100
	if sorted = sorted[trim : len(sorted)-trim]; len(sorted) < 2 {
		return false
	}
	// Rounded values are spread over the gap between them, or a bin that
	// catches fewer of them than the next would pass for a valley.
	gap := encode.UsualGap(sorted)
	lo, span := sorted[0], sorted[len(sorted)-1]+gap-sorted[0]
	if span == 0 || math.IsInf(span, 0) {
		return false
	}
	var counts [bins]float64
	for i, x := range sorted {
		_, spread := math.Modf(float64(i) * math.Phi)
		counts[min(bins-1, int((x-lo+spread*gap)/span*bins))]++
	}
	for _, window := range []int{2, 4} {
		sums := make([]float64, bins-window+1)
		for i := range sums {
			sums[i] = floats.Sum(counts[i : i+window])
		}
		for i := 1; i < len(sums)-1; i++ {
			low, peak := sums[i], min(slices.Max(sums[:i]), slices.Max(sums[i+1:]))
			if peak > 1.4*low && peak-low > 3.5*math.Sqrt(peak+low) {
				return true
			}
		}
	}
	return false
}

// reach estimates the median distance to the nearNeighbors-th neighbour among
// so many distinct rows, of which the points are a part.
func reach(points [][]float64, rows int) float64 {
	const probes = 48
	rank := max(1, min(nearNeighbors, nearNeighbors*len(points)/rows))
	var found []float64
	for p := 0; p < len(points); p += max(1, len(points)/probes) {
		var nearest []float64
		for _, point := range points {
			if d := floats.Distance(points[p], point, 2); d > 0 && (len(nearest) < rank || d < nearest[rank-1]) {
				at, _ := slices.BinarySearch(nearest, d)
				nearest = slices.Insert(nearest, at, d)[:min(rank, len(nearest)+1)]
			}
		}
		if len(nearest) > 0 {
			found = append(found, nearest[len(nearest)-1])
		}
	}
	if slices.Sort(found); len(found) == 0 {
		return 0
	}
	return found[len(found)/2]
}

// fillWithMeans replaces each NaN by the mean of its column.
func fillWithMeans(rows [][]float64) {
	for j := range rows[0] {
		mean, n := 0.0, 0.0
		for _, row := range rows {
			if !math.IsNaN(row[j]) {
				n++
				mean += (row[j] - mean) / n
			}
		}
		for _, row := range rows {
			if math.IsNaN(row[j]) {
				row[j] = mean
			}
		}
	}
}
