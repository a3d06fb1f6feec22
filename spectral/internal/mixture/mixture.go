// Package mixture fits Gaussians to clusters that have already been found.
// Where clusters overlap, a graph draws their boundary from the few rows along
// it. If they are bell-shaped, all their rows can draw it, and draw it better.
package mixture

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/mathext"
	"gonum.org/v1/gonum/stat"

	"github.com/fiedlerdb/fiedler/internal/parallel"
	"github.com/fiedlerdb/fiedler/internal/seq"
	"github.com/fiedlerdb/fiedler/spectral/internal/neighbors"
)

const (
	maxIterations = 40
	converged     = 2e-4 // The gain in likelihood, per row, at which to stop.
	rivals        = 4    // The components that compete for a row.
	candidates    = 16   // The components, likeliest at the mean of a row's first, among which its rivals are.
	grain         = 2048
)

// Fit is a fitted mixture.
type Fit struct {
	Labels     []int32 // Each row's most likely component.
	Likelihood float64 // The mean logarithm of the density at the rows.
	Certainty  float64 // The mean probability of a row's most likely component.
	penalty    float64
}

// Criterion is Schwarz's, per row: the likelihood less a charge for the number
// of parameters. Higher is better, and a nil fit is the worst.
func (f *Fit) Criterion() float64 {
	if f == nil {
		return math.Inf(-1)
	}
	return f.Likelihood - f.penalty
}

func penalty(parameters int, rows float64) float64 {
	return float64(parameters) / 2 * math.Log(rows) / rows
}

// Box fits the other body that has no clusters in it: rows spread evenly over a box,
// whose sides follow the columns or the principal axes.
func Box(points *mat.Dense, copies []float64) *Fit {
	_, columns := points.Dims()
	volume := logVolume(points)
	var (
		covariance   mat.SymDense
		eigen        mat.EigenSym
		axes, turned mat.Dense
	)
	if stat.CovarianceMatrix(&covariance, points, nil); eigen.Factorize(&covariance, true) {
		eigen.VectorsTo(&axes)
		turned.Mul(points, &axes)
		volume = min(volume, logVolume(&turned))
	}
	return &Fit{Likelihood: -volume, penalty: penalty(2*columns, floats.Sum(copies))}
}

// logVolume is that of the box around the points.
func logVolume(points *mat.Dense) (sum float64) {
	n, columns := points.Dims()
	column := make([]float64, n)
	for j := range columns {
		mat.Col(column, j, points)
		sum += math.Log(floats.Max(column) - floats.Min(column))
	}
	return sum
}

// Refine runs expectation-maximisation from labels, 0 to k-1. It gives up, and
// returns nil, if a component is lost or the likelihood stays out of reach of goal.
func Refine(ctx context.Context, points *mat.Dense, copies []float64, labels []int32, k int, goal float64) (*Fit, error) {
	n, _ := points.Dims()
	m := &mixture{
		points: points, copies: copies, total: floats.Sum(copies), components: make([]gaussian, k),
		labels: slices.Clone(labels), sure: make([]float64, n), near: make([][rivals]int32, n),
	}
	for i, c := range labels {
		copy(m.components[c].mean[:], points.RawRowView(i)) // Any member serves as the origin.
	}
	sums := make([]moments, k)
	for i, c := range labels {
		m.count(sums, i, c, 1)
	}
	likelihood := math.Inf(-1)
	for iteration := range maxIterations {
		if !m.maximize(sums) {
			return nil, nil
		}
		before := likelihood
		var err error
		if sums, likelihood, err = m.expect(ctx, iteration == 0); err != nil {
			return nil, err
		}
		gain := likelihood - before
		if !(likelihood+20*max(gain, 0) >= goal) {
			return nil, nil
		}
		if gain < converged {
			break
		}
	}
	if likelihood < goal || len(slices.Compact(slices.Sorted(slices.Values(m.labels)))) < k {
		return nil, nil
	}
	return &Fit{Labels: m.labels, Likelihood: likelihood, Certainty: stat.Mean(m.sure, copies), penalty: penalty(m.parameters, m.total)}, nil
}

type mixture struct {
	points     *mat.Dense
	copies     []float64
	total      float64
	components []gaussian
	parameters int
	labels     []int32
	sure       []float64       // The probability of each label.
	near       [][rivals]int32 // The components that were likeliest for each row at the start.
}

func (m *mixture) count(sums []moments, i int, c int32, share float64) {
	var offset vector
	row := m.points.RawRowView(i)
	for a, x := range row {
		offset[a] = x - m.components[c].mean[a]
	}
	sums[c].add(offset[:len(row)], share*m.copies[i])
}

// maximize fits each component to its rows, and to a few made-up rows with the
// covariance of all, which keeps a small component from collapsing. They all
// take that covariance if their own do not earn their parameters.
func (m *mixture) maximize(sums []moments) bool {
	_, columns := m.points.Dims()
	var pooled matrix
	for c := range sums {
		for a := range columns {
			for b := range a + 1 {
				pooled[a][b] += sums[c].scatter(a, b) / m.total
			}
		}
	}
	prior := float64(columns + 1)
	var shared gaussian
	var gain float64 // Of their own covariances, per row.
	if !shared.factor(&pooled, 1, columns) {
		return false
	}
	for c := range sums {
		s, g := &sums[c], &m.components[c]
		var covariance matrix
		for a := range columns {
			g.mean[a] += s.sum[a] / s.rows
			for b := range a + 1 {
				covariance[a][b] = (s.scatter(a, b) + prior*pooled[a][b]) / (s.rows + prior)
			}
		}
		share := s.rows / m.total
		if !g.factor(&covariance, share, columns) {
			return false
		}
		gain += share * (g.height - math.Log(share) - shared.height)
	}
	k, each := len(sums), columns*(columns+1)/2
	m.parameters = k*(1+columns+each) - 1
	if gain < penalty((k-1)*each, m.total)/2 {
		m.parameters -= (k - 1) * each
		for c := range sums {
			m.components[c].cholesky, m.components[c].height = shared.cholesky, shared.height+math.Log(sums[c].rows/m.total)
		}
	}
	return true
}

// expect shares each row among its rivals.
func (m *mixture) expect(ctx context.Context, first bool) (sums []moments, likelihood float64, err error) {
	n, columns := m.points.Dims()
	k := len(m.components)
	parts := make([][]moments, (n+grain-1)/grain)
	likelihoods := make([]float64, len(parts))
	var around [][]int32
	if first {
		around = m.around()
	}
	err = parallel.For(ctx, n, grain, func(lo, hi int) {
		part, sum := make([]moments, k), 0.0
		for i := lo; i < hi; i++ {
			if first {
				m.chooseRivals(i, around[m.labels[i]])
			}
			sum += m.copies[i] * m.share(part, i)
		}
		parts[lo/grain], likelihoods[lo/grain] = part, sum
	})
	if err != nil {
		return nil, 0, err
	}
	for _, part := range parts[1:] {
		for c := range part {
			parts[0][c].merge(&part[c], columns)
		}
	}
	return parts[0], floats.Sum(likelihoods) / m.total, nil
}

// around lists the candidates of each component.
func (m *mixture) around() (lists [][]int32) {
	_, columns := m.points.Dims()
	densities := make([]float64, len(m.components))
	for c := range m.components {
		for other := range m.components {
			densities[other] = m.components[other].logDensity(m.components[c].mean[:columns])
		}
		list := seq.UpTo[int32](len(m.components))
		slices.SortFunc(list, func(a, b int32) int { return cmp.Compare(densities[b], densities[a]) })
		lists = append(lists, list[:min(len(list), candidates)])
	}
	return lists
}

func (m *mixture) chooseRivals(i int, among []int32) {
	row, near := m.points.RawRowView(i), &m.near[i]
	var best [rivals]float64
	for tried, c := range among {
		density := m.components[c].logDensity(row)
		at := min(tried, rivals)
		for ; at > 0 && density > best[at-1]; at-- {
			if at < rivals {
				best[at], near[at] = best[at-1], near[at-1]
			}
		}
		if at < rivals {
			best[at], near[at] = density, c
		}
	}
}

// share adds row i to the sums and returns the logarithm of its density.
func (m *mixture) share(sums []moments, i int) float64 {
	row, near := m.points.RawRowView(i), m.near[i][:min(rivals, len(sums))]
	var shares [rivals]float64
	for r, c := range near {
		shares[r] = m.components[c].logDensity(row)
	}
	winner := floats.MaxIdx(shares[:len(near)])
	m.labels[i] = near[winner]
	top, total := shares[winner], 0.0
	for r := range near {
		if shares[r] -= top; shares[r] > -12 {
			shares[r] = math.Exp(shares[r])
			total += shares[r]
		}
	}
	for r, c := range near {
		if shares[r] > 0 {
			m.count(sums, i, c, shares[r]/total)
		}
	}
	m.sure[i] = 1 / total
	return top + math.Log(total)
}

// Ceiling estimates the likelihood that the listed rows have under their true density,
// from the distances to their neighbours in the given p-norm. No mixture can do
// much better, and one that comes close describes them well.
//
// See Kozachenko and Leonenko, Problemy Peredachi Informatsii 23(2), 1987.
func Ceiling(lists neighbors.Lists, copies []float64, rows []int, columns int, norm float64) float64 {
	k, d := min(4, lists.K), float64(columns)
	ball := math.Pow(2*math.Gamma(1+1/norm), d) / math.Gamma(1+d/norm)
	var sum, total float64
	for _, i := range rows {
		var near float64
		for _, j := range lists.Index[i*lists.K:][:k] {
			near += copies[j]
		}
		total += copies[i]
		sum += copies[i] * (math.Log(near/float64(k)) - d*math.Log(lists.Distance[i*lists.K+k-1]))
	}
	return sum/total + mathext.Digamma(float64(k)) - math.Log(total) - math.Log(ball)
}
