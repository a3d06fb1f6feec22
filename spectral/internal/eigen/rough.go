package eigen

import (
	"context"
	"math"
	"slices"

	"github.com/tphakala/simd/f64"

	"github.com/fiedlerdb/fiedler/internal/allowance"
	"github.com/fiedlerdb/fiedler/internal/parallel"
	"github.com/fiedlerdb/fiedler/internal/seq"
	"github.com/fiedlerdb/fiedler/spectral/internal/graph"
)

const (
	// From so many pairs, and so many entries in their vectors, a solve on all the nodes would be most of a fit.
	manyPairs, manyEntries = 64, 2_500_000
	// groupsPerPair leaves a cluster of a tenth of the usual size a group of its own. Coarsening stops below twice as many.
	groupsPerPair = 12

	// From HugeGraph nodes, even a few vectors and their workspace take more memory than the
	// graph. They get a group for about so many nodes, as far as manyEntries allows.
	nodesPerGroup = 16
)

// HugeGraph is the number of nodes above which [Rough] groups them, however few pairs are wanted.
const HugeGraph = 200_000

// Correcting eigenvalues.
const (
	bands = 8 // Of eigenvalues that share a factor: equal steps in their roots.
	// These bring the eigenvalues of rows in a plane within a tenth. More over-relaxation roughens vectors in many dimensions.
	mostSweeps, overRelaxation = 5, 1.2
	// A sweep also shrinks a vector in step with its eigenvalue. Beyond this product of the two, its traces of lower ones take over.
	mostDecay = 0.5
)

// Groups numbers each node's group, from 0. Nil leaves each node by itself.
type Groups []int32

// Sum adds up the values of each group's nodes.
func (g Groups) Sum(values []float64) []float64 {
	if g == nil {
		return values
	}
	sums := make([]float64, slices.Max(g)+1)
	for i, group := range g {
		sums[group] += values[i]
	}
	return sums
}

// Rough is [Smallest] for a caller that only divides the graph. A solve takes nodes × count
// of memory and nodes × count² of time, so for many of either it solves for vectors that are
// constant on small groups of strongly linked nodes, and sets Pairs.Groups. The eigenvalues
// are then estimates, and Residual is that on the graph of the groups.
func Rough(ctx context.Context, g *graph.Graph, mass []float64, count int, o Options) (*Pairs, error) {
	n, enough := g.Nodes(), groupsPerPair*count
	if n > HugeGraph {
		enough = max(enough, min(n/nodesPerGroup, manyEntries/count))
	}
	if n <= HugeGraph && (count < manyPairs || n*count < manyEntries) || n <= 2*enough {
		return Smallest(ctx, g, mass, count, o)
	}
	top, err := newLevel(ctx, g, mass)
	if err != nil {
		return nil, err
	}
	l, groups := top, seq.UpTo[int32](n)
	for l.Nodes() > 2*enough {
		finer := l
		if l, err = finer.coarsen(ctx, finer.Nodes()/enough, count); err != nil {
			return nil, err
		}
		if groups = seq.Pick(finer.groups.of, groups); l.Nodes() == finer.Nodes() {
			break
		}
	}
	p, err := Smallest(ctx, l.Graph, l.mass, count, o)
	if err != nil {
		return nil, err
	}
	p.Groups = groups
	return p, top.lowerValues(ctx, p)
}

// quad is four vectors' entries for one node. They share a pass over the edges.
type quad [4]float32

// lowerValues corrects the eigenvalues of vectors that are constant on groups, whose steps from
// group to group can double them. It smooths the steps away and scales by the fall in the
// Rayleigh quotient. Vectors with about the same eigenvalue are summed, and share one factor.
func (l *level) lowerValues(ctx context.Context, p *Pairs) error {
	const lanes = len(quad{})
	largest, unit := slices.Max(p.Values), math.Sqrt(f64.Max(l.mass))
	if largest == 0 {
		return nil
	}
	band := seq.Map(p.Values, func(v float64) int { return min(bands-1, int(bands*math.Sqrt(v/largest))) })
	sweeps := int(min(mostSweeps, max(1, mostDecay*f64.Max(l.rate)/largest)))
	var totals, counts, quotients [bands]float64
	for j, b := range band {
		totals[b], counts[b] = totals[b]+p.Values[j], counts[b]+1
	}
	if err := allowance.Ask(ctx, 4*bands*l.Nodes()); err != nil {
		return err
	}
	err := parallel.Tasks(ctx, bands/lanes, func(task int) error {
		sums := make([]quad, p.Vectors.RawMatrix().Rows)
		for i := range sums {
			for j, v := range p.Vectors.RawRowView(i) {
				if band[j]/lanes == task {
					sums[i][band[j]%lanes] += float32(v * unit)
				}
			}
		}
		x := seq.Pick(sums, p.Groups)
		for sweep := 0; sweep < sweeps && ctx.Err() == nil; sweep++ {
			l.relax(x)
		}
		l.quotients(quotients[task*lanes:][:lanes], x)
		return ctx.Err()
	})
	for j, b := range band {
		if factor := quotients[b] / (totals[b] / counts[b]); factor > 0 && factor < 1 {
			p.Values[j] *= factor
		}
	}
	slices.Sort(p.Values)
	return err
}

// relax is a sweep of successive over-relaxation, which moves each node's entries to
// and beyond the mean of its neighbours'. It needs no memory but x.
func (l *level) relax(x []quad) {
	for i := range x {
		targets, weights := l.Row(i)
		if len(targets) == 0 {
			continue
		}
		var a, b, c, d float32
		own, step := &x[i], overRelaxation/(l.rate[i]*l.mass[i])
		for e, j := range targets {
			w, other := float32(weights[e]*step), &x[j]
			a, b, c, d = a+w*(other[0]-own[0]), b+w*(other[1]-own[1]), c+w*(other[2]-own[2]), d+w*(other[3]-own[3])
		}
		*own = quad{own[0] + a, own[1] + b, own[2] + c, own[3] + d}
	}
}

// quotients sets each of dst to xᵀLx / xᵀMx.
func (l *level) quotients(dst []float64, x []quad) {
	var energies, norms [len(quad{})]float64
	for i, own := range x {
		targets, weights := l.Row(i)
		var a, b, c, d float64
		for e, j := range targets {
			w, other := weights[e]/2, &x[j]
			p, q, r, s := float64(other[0]-own[0]), float64(other[1]-own[1]), float64(other[2]-own[2]), float64(other[3]-own[3])
			a, b, c, d = a+w*p*p, b+w*q*q, c+w*r*r, d+w*s*s
		}
		for v, energy := range [...]float64{a, b, c, d} {
			energies[v] += energy
			norms[v] += l.mass[i] * float64(own[v]) * float64(own[v])
		}
	}
	f64.Div(dst, energies[:], norms[:])
}
