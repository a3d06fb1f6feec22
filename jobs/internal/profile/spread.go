package profile

import (
	"cmp"
	"iter"
	"math"
	"slices"
	"sort"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/fiedlerdb/fiedler/internal/seq"
	"github.com/fiedlerdb/fiedler/jobs/internal/encode"
)

// usualTail is the share of rows below the usual range, and the share above it.
const usualTail = 0.1

// Range is the median of some numbers, and the usual range, which holds 8 in 10.
type Range struct {
	Low    float64 `json:"low"`
	Median float64 `json:"median"`
	High   float64 `json:"high"`
}

func (r Range) width() float64 { return r.High - r.Low }

// Spread is the distribution of a number in some rows of a sample.
type Spread struct {
	rows            []int // In order of value.
	values, weights []float64
}

// Spread sorts one of the sample's columns, leaving out its NULLs.
func (s *Sample) Spread(numbers []float64) Spread {
	var d Spread
	for row, x := range numbers {
		if !math.IsNaN(x) {
			d.rows = append(d.rows, row)
		}
	}
	slices.SortFunc(d.rows, func(a, b int) int { return cmp.Compare(numbers[a], numbers[b]) })
	d.values, d.weights = seq.Pick(numbers, d.rows), seq.Pick(s.Weighted(), d.rows)
	return d
}

func (d *Spread) add(from Spread, i int) {
	d.rows, d.values, d.weights = append(d.rows, from.rows[i]), append(d.values, from.values[i]), append(d.weights, from.weights[i])
}

// By parts the rows by their groups, such as their clusters.
func (d Spread) By(groups []int32) map[int32]Spread {
	parts := map[int32]Spread{}
	for i, row := range d.rows {
		part := parts[groups[row]]
		part.add(d, i)
		parts[groups[row]] = part
	}
	return parts
}

// Len is the number of sampled rows.
func (d Spread) Len() int { return len(d.rows) }

// Quantile is the least value that a share p of the rows do not exceed. There must be rows.
func (d Spread) Quantile(p float64) float64 {
	if p == 1 { // gonum sums the weights in two orders, and panics if rounding leaves the second short.
		return d.values[len(d.values)-1]
	}
	return stat.Quantile(p, stat.Empirical, d.values, d.weights)
}

// Range is zero if there are no rows.
func (d Spread) Range() Range {
	if d.Len() == 0 {
		return Range{}
	}
	return Range{d.Quantile(usualTail), d.Quantile(0.5), d.Quantile(1 - usualTail)}
}

// Distance is Kolmogorov and Smirnov's, from 0 for equal distributions to 1 for disjoint ones.
func (d Spread) Distance(other Spread) float64 {
	return stat.KolmogorovSmirnov(d.values, d.weights, other.values, other.weights)
}

// ties yields, in order of value, the rows that have each value and their share.
func (d Spread) ties() iter.Seq2[[]int, float64] {
	return func(yield func([]int, float64) bool) {
		total := floats.Sum(d.weights)
		for lo, hi := 0, 0; lo < d.Len(); lo = hi {
			for hi < d.Len() && d.values[hi] == d.values[lo] {
				hi++
			}
			if !yield(d.rows[lo:hi], floats.Sum(d.weights[lo:hi])/total) {
				return
			}
		}
	}
}

// ranks gives each of n rows the share of rows below it, with half of its ties. NULL has a half.
func (d Spread) ranks(n int) []float64 {
	ranks, below := slices.Repeat([]float64{0.5}, n), 0.0
	for rows, share := range d.ties() {
		for _, row := range rows {
			ranks[row] = below + share/2
		}
		below += share
	}
	return ranks
}

// without leaves out the rows of one group.
func (d Spread) without(groups []int32, group int32) (rest Spread) {
	for i, row := range d.rows {
		if groups[row] != group {
			rest.add(d, i)
		}
	}
	return rest
}

// around unrolls the values of a column that wraps around, so that they lie on both sides of centre.
func (d Spread) around(c *encode.Column, centre float64) Spread {
	values, order := seq.Map(d.values, func(x float64) float64 { return c.Near(x, centre) }), make([]int, d.Len())
	floats.Argsort(values, order)
	return Spread{seq.Pick(d.rows, order), values, seq.Pick(d.weights, order)}
}

// Sizes is the distribution of the absolute values other than 0.
func (d Spread) Sizes() (sizes Spread) {
	below := sort.SearchFloat64s(d.values, 0) - 1
	above := sort.Search(d.Len(), func(i int) bool { return d.values[i] > 0 })
	for below >= 0 || above < d.Len() {
		if above == d.Len() || below >= 0 && -d.values[below] < d.values[above] {
			sizes.add(d, below)
			sizes.values[sizes.Len()-1] *= -1
			below--
		} else {
			sizes.add(d, above)
			above++
		}
	}
	return sizes
}

// Levels gives the shares of the values that at least a share of the rows have, as c spells them.
func (d Spread) Levels(c *encode.Shown, least float64) map[string]float64 {
	shares := map[string]float64{}
	for rows, share := range d.ties() {
		if share >= least {
			shares[c.Text(rows[0])] += share
		}
	}
	return shares
}
