package mixture

import "math"

// MaxColumns is the most columns that a mixture is fitted to. Beyond it, the
// distances to a row's neighbours no longer tell whether the mixture fits.
const MaxColumns = 8

type (
	vector = [MaxColumns]float64
	matrix = [MaxColumns]vector // Only the lower triangle is used.
)

// moments are weighted sums over the rows of one component, taken around origin.
type moments struct {
	rows   float64
	sum    vector
	square matrix
}

func (m *moments) add(offset []float64, weight float64) {
	m.rows += weight
	for a, x := range offset {
		m.sum[a] += weight * x
		for b, y := range offset[:a+1] {
			m.square[a][b] += weight * x * y
		}
	}
}

func (m *moments) merge(other *moments, columns int) {
	m.rows += other.rows
	for a := range columns {
		m.sum[a] += other.sum[a]
		for b := range a + 1 {
			m.square[a][b] += other.square[a][b]
		}
	}
}

// scatter is the sum of squares around the mean.
func (m *moments) scatter(a, b int) float64 {
	return m.square[a][b] - m.sum[a]*m.sum[b]/m.rows
}

// gaussian is one component. These matrices are so small, and are used once for
// every row, that gonum's general routines would cost many times the arithmetic.
type gaussian struct {
	mean     vector
	cholesky matrix  // Of the covariance, with its diagonal inverted.
	height   float64 // The logarithm of the weighted density at the mean.
}

// factor sets the covariance and share, and reports whether they are proper.
func (g *gaussian) factor(covariance *matrix, share float64, columns int) bool {
	g.height = math.Log(share) - float64(columns)/2*math.Log(2*math.Pi)
	l := &g.cholesky
	for a := range columns {
		for b := range a + 1 {
			s := covariance[a][b]
			for c := range b {
				s -= l[a][c] * l[b][c]
			}
			if b < a {
				l[a][b] = s * l[b][b]
			} else {
				l[a][a] = 1 / math.Sqrt(s)
			}
		}
		g.height += math.Log(l[a][a])
	}
	return !math.IsNaN(g.height) && !math.IsInf(g.height, 0)
}

// logDensity is that of the component, times its share.
func (g *gaussian) logDensity(row []float64) float64 {
	var z vector
	var square float64
	for a, x := range row {
		s := x - g.mean[a]
		for b, l := range g.cholesky[a][:a] {
			s -= l * z[b]
		}
		z[a] = s * g.cholesky[a][a]
		square += z[a] * z[a]
	}
	return g.height - square/2
}
