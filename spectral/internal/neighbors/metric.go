package neighbors

import (
	"math"

	"gonum.org/v1/gonum/floats"
)

// The names of the metrics.
const (
	euclidean   = "euclidean"
	manhattan   = "manhattan"
	chebyshev   = "chebyshev"
	cosine      = "cosine"
	correlation = "correlation"
	hamming     = "hamming"
	jaccard     = "jaccard"
	haversine   = "haversine"
	edit        = "edit"
)

// earthRadius is the mean radius of the Earth in kilometres.
const earthRadius = 6371.0088

// Metric is a way to compare two rows. The zero value is Euclidean.
type Metric struct {
	// Name is one of the values of spectral.Distance.
	Name string
	// Func, if set, is used in place of Name. Rows mean nothing to the index
	// then. It is called from many goroutines and need not be a true metric.
	Func func(a, b []float64) float64
}

// Distance compares two finite rows in float64. The result is finite and not
// negative. Under cosine and correlation, a row with no direction is at 0 from
// another such row and at 1 from the rest; under Jaccard, two empty sets are equal.
func (m Metric) Distance(a, b []float64) float64 {
	d := m.measure(a, b)
	if !(d <= math.MaxFloat64) {
		return math.MaxFloat64
	}
	return max(d, 0)
}

func (m Metric) measure(a, b []float64) float64 {
	if m.Func != nil {
		return m.Func(a, b)
	}
	switch m.Name {
	case manhattan:
		return floats.Distance(a, b, 1)
	case chebyshev:
		return floats.Distance(a, b, math.Inf(1))
	case cosine, correlation, haversine:
		n := m.Columns(len(a))
		u := make([]float64, 2*n)
		return m.FromChord(straightLine(m.Embed(u[:n], a), m.Embed(u[n:], b)))
	case hamming:
		return hammingDistance(a, b)
	case jaccard:
		return jaccardDistance(a, b)
	case edit:
		return editDistance(a, b)
	}
	return straightLine(a, b)
}

// spherical reports whether the metric depends only on the angle between two embedded rows.
func (m Metric) spherical() bool {
	return m.Func == nil && (m.Name == cosine || m.Name == correlation || m.Name == haversine)
}

// Columns is the length of what Embed returns for a row of that many columns.
func (m Metric) Columns(columns int) int {
	if m.spherical() {
		return columns + 1
	}
	return columns
}

// Embed maps a row to a unit vector under cosine, correlation and haversine,
// which then grow with the straight line between rows: see FromChord. It fills
// dst, which has room for Columns values. Other metrics return row itself.
func (m Metric) Embed(dst, row []float64) []float64 {
	if !m.spherical() {
		return row
	}
	dst = dst[:len(row)+1]
	if m.Name == haversine {
		sinLat, cosLat := math.Sincos(math.Mod(row[0], 360) * (math.Pi / 180))
		sinLon, cosLon := math.Sincos(math.Mod(row[1], 360) * (math.Pi / 180))
		dst[0], dst[1], dst[2] = cosLat*cosLon, cosLat*sinLon, sinLat
		return dst
	}
	// Rows with no direction share an axis of their own, the last.
	dst[len(row)] = 0
	if !direction(dst[:len(row)], row, m.Name == correlation) {
		clear(dst)
		dst[len(row)] = 1
	}
	return dst
}

// FromChord turns the straight line between two embedded rows into their distance.
func (m Metric) FromChord(chord float64) float64 {
	switch {
	case !m.spherical():
		return chord
	case m.Name == haversine:
		return 2 * earthRadius * math.Asin(min(1, chord/2))
	}
	return min(2, chord*chord/2)
}

// direction scales row to length 1, less its mean if centered, and reports whether it could.
func direction(dst, row []float64, centered bool) bool {
	copy(dst, row)
	for range 2 {
		if centered {
			floats.AddConst(-dst[0], dst) // Makes a constant row exactly zero.
			floats.AddConst(-floats.Sum(dst)/float64(len(dst)), dst)
		}
		if squares := floats.Dot(dst, dst); squares > 1e-280 && squares < 1e280 {
			floats.Scale(1/math.Sqrt(squares), dst)
			return true
		}
		_, exponent := math.Frexp(floats.Norm(row, math.Inf(1)))
		for i, v := range row {
			dst[i] = math.Ldexp(v, -exponent)
		}
	}
	return false
}

func straightLine(a, b []float64) float64 {
	b = b[:len(a)]
	var squares float64
	for i, v := range a {
		squares += (v - b[i]) * (v - b[i])
	}
	if squares > 1e-280 && squares < 1e280 {
		return math.Sqrt(squares)
	}
	return floats.Distance(a, b, 2) // Slow, but neither overflows nor underflows.
}

func hammingDistance(a, b []float64) float64 {
	differ := 0
	for i, v := range a {
		if v != b[i] {
			differ++
		}
	}
	return float64(differ) / float64(len(a))
}

func jaccardDistance(a, b []float64) float64 {
	differ, either := 0, 0
	for i, v := range a {
		if (v != 0) != (b[i] != 0) {
			differ++
		}
		if v != 0 || b[i] != 0 {
			either++
		}
	}
	return float64(differ) / float64(max(either, 1))
}

func editDistance(a, b []float64) float64 {
	costs := make([]int, len(b)+1)
	for j := range costs {
		costs[j] = j
	}
	for i, x := range a {
		diagonal := costs[0]
		costs[0] = i + 1
		for j, y := range b {
			if x != y {
				diagonal = 1 + min(diagonal, costs[j], costs[j+1])
			}
			diagonal, costs[j+1] = costs[j+1], diagonal
		}
	}
	return float64(costs[len(b)])
}
