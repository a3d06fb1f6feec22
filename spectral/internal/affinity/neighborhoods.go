package affinity

import (
	"context"
	"math"
	"slices"

	"github.com/fiedlerdb/fiedler/internal/parallel"
	"github.com/fiedlerdb/fiedler/spectral/internal/graph"
	"github.com/fiedlerdb/fiedler/spectral/internal/neighbors"
)

const (
	grain          = 512
	nodesPerBridge = 16 // A graph has room for an end of a bridge at one node in so many, so that joining it needs no copy.
)

// neighborhoods are the first k of each row's neighbours.
type neighborhoods struct {
	lists  neighbors.Lists
	k      int
	copies []float64
}

func (h neighborhoods) of(i int) []int32 { return h.lists.Index[i*h.lists.K:][:h.k] }

// weigher gives the weight of the link from row i to its neighbour of that rank, given
// the share of their neighbourhoods, themselves included, that they have in common.
type weigher func(i, rank int, shared float64) float64

// graph gives each row the links to its neighbours, and then those from the rows
// that have it for a neighbour unrequited. It holds little beside the graph itself.
func (h neighborhoods) graph(ctx context.Context, weigh weigher) (*graph.Graph, error) {
	common, oneWay, err := h.overlaps(ctx)
	if err != nil {
		return nil, err
	}
	n := len(h.copies)
	g := &graph.Graph{Start: make([]int, n+1)}
	for _, links := range oneWay {
		for _, l := range links {
			g.Start[h.of(int(l.row))[l.rank]+1]++
		}
	}
	for i := range n {
		g.Start[i+1] += g.Start[i] + h.k
	}
	room := g.Start[n] + n/nodesPerBridge
	g.Target, g.Weight = make([]int32, g.Start[n], room), make([]float64, g.Start[n], room)
	each := func(visit func(i int, targets []int32, weights []float64)) error {
		return parallel.For(ctx, n, grain, func(lo, hi int) {
			for i := lo; i < hi; i++ {
				targets, weights := g.Row(i)
				visit(i, targets[:h.k], weights)
			}
		})
	}
	if err := each(func(i int, targets []int32, weights []float64) {
		copy(targets, h.of(i))
		for rank, rows := range common[i*h.k:][:h.k] {
			if rows > 0 {
				weights[rank] = weigh(i, rank, float64(rows)/float64(h.k+1))
			}
		}
	}); err != nil {
		return nil, err
	}
	filled := make([]int32, n)
	for _, links := range oneWay {
		for _, l := range links {
			from := g.Start[l.row] + int(l.rank)
			j := g.Target[from]
			to := g.Start[j] + h.k + int(filled[j])
			g.Target[to], g.Weight[to] = l.row, g.Weight[from]
			filled[j]++
		}
	}
	return g, each(func(i int, targets []int32, weights []float64) {
		for rank, j := range targets {
			if common[i*h.k+rank] == 0 {
				weights[rank] = g.Weight[g.Start[j]+slices.Index(h.of(int(j)), int32(i))]
			}
		}
	})
}

// link leads from a row to its neighbour of some rank.
type link struct{ row, rank int32 }

// overlaps counts, for each link, the rows that the neighbourhoods of its ends have in common. A
// mutual pair is counted at its lower row and left 0 at the other. The other links are listed in oneWay.
func (h neighborhoods) overlaps(ctx context.Context) (common []uint16, oneWay [][]link, err error) {
	const self = 1 << 16 // So that one sum also tells whether a pair is mutual.
	n := len(h.copies)
	common, oneWay = make([]uint16, n*h.k), make([][]link, (n+grain-1)/grain)
	err = parallel.ForEach(ctx, n, grain, func() func(lo, hi int) {
		mark := make([]int32, n)
		var unrequited []link
		return func(lo, hi int) {
			unrequited = unrequited[:0]
			for i := lo; i < hi; i++ {
				mine := h.of(i)
				mark[i] = self + 1
				for _, j := range mine {
					mark[j] = 1
				}
				for rank, j := range mine {
					sum := 1 + marked(mark, h.of(int(j)))
					if sum < self {
						unrequited = append(unrequited, link{int32(i), int32(rank)})
					}
					if sum < self || int(j) > i {
						common[i*h.k+rank] = uint16(sum)
					}
				}
				mark[i] = 0
				for _, j := range mine {
					mark[j] = 0
				}
			}
			oneWay[lo/grain] = slices.Clone(unrequited)
		}
	})
	return common, oneWay, err
}

func marked(mark, rows []int32) (sum int32) {
	for _, row := range rows {
		sum += mark[row]
	}
	return sum
}

// loop weighs the links among the copies of row i, in units of a link to its
// nearest neighbour. A row repeated far more often than any near it can then be
// a cluster by itself, while the points of a lattice stay together.
func (h neighborhoods) loop(i int) float64 {
	const few = 8 // Copies that are not worth a cluster.
	if h.copies[i] <= few {
		return 0
	}
	var most float64
	for _, j := range h.of(i) {
		most = max(most, h.copies[j])
	}
	return h.copies[i] * (h.copies[i] - few) / most
}

// around counts the rows that row i's neighbours stand for.
func (h neighborhoods) around(i int) (rows float64) {
	for _, j := range h.of(i) {
		rows += h.copies[j]
	}
	return rows
}

// radii gives each row's distance to its last neighbour, and its spacing: what
// that distance would be if the copies around it were spread out.
func (h neighborhoods) radii() (radius, spacing []float64) {
	n := len(h.copies)
	radius = make([]float64, n)
	for i := range radius {
		radius[i] = max(h.lists.Distance[i*h.lists.K+h.k-1], math.SmallestNonzeroFloat64)
	}
	if slices.Max(h.copies) == 1 {
		return radius, radius
	}
	spacing = make([]float64, n)
	exponent := -1 / Dimension(h.lists)
	for i := range spacing {
		spacing[i] = radius[i] * math.Pow((h.copies[i]+h.around(i))/float64(h.k+1), exponent)
	}
	return radius, spacing
}

// Dimension estimates the dimension that the rows fill, from how fast the
// distance to a neighbour grows with its rank.
func Dimension(lists neighbors.Lists) float64 {
	last, n := lists.K, len(lists.Index)/max(1, lists.K)
	half := (last + 1) / 2
	var growth, rows float64
	for i := 0; i < n; i += 1 + n/2048 {
		if d := lists.Distance[i*last:]; d[half-1] > 0 {
			growth += min(1, math.Log(d[last-1]/d[half-1]))
			rows++
		}
	}
	if growth == 0 {
		return math.Inf(1)
	}
	return max(1, math.Log(float64(last)/float64(half))*rows/growth)
}
