package eigen

import (
	"context"
	"math"
	"slices"

	"github.com/tphakala/simd/f64"

	"github.com/fiedlerdb/fiedler/internal/allowance"
	"github.com/fiedlerdb/fiedler/internal/seq"
	"github.com/fiedlerdb/fiedler/spectral/internal/graph"
	"github.com/fiedlerdb/fiedler/spectral/internal/kernel"
)

const (
	// From so many pairs, and so many entries in their vectors, a solve on all the nodes would be most of a fit.
	manyPairs, manyEntries = 64, 2_500_000
	// groupsPerPair leaves a cluster of a tenth of the usual size a group of its own. Coarsening stops below twice as many.
	groupsPerPair = 12

	// The steps between groups lie above this in the spectrum, in units of the largest rate,
	leastStep = 0.05
	stepGain  = 2.5 // and a polynomial of degree stepGain/√leastStep shrinks them about 17 times.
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
// of memory and nodes × count² of time, so for many pairs it solves for vectors that are
// constant on small groups of strongly linked nodes, and sets Pairs.Groups. The eigenvalues
// are then estimates, and Residual is that on the graph of the groups.
func Rough(ctx context.Context, g *graph.Graph, mass []float64, count int, o Options) (*Pairs, error) {
	enough := groupsPerPair * count
	if n := g.Nodes(); count < manyPairs || n*count < manyEntries || n <= 2*enough {
		return Smallest(ctx, g, mass, count, o)
	}
	top, err := newLevel(ctx, g, mass)
	if err != nil {
		return nil, err
	}
	l, groups := top, seq.UpTo[int32](g.Nodes())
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

// lowerValues corrects the eigenvalues of vectors that are constant on groups, whose steps from
// group to group can double them. It smooths the steps away and scales by the fall in the
// Rayleigh quotient. Vectors with about the same eigenvalue are summed, and share one factor.
func (l *level) lowerValues(ctx context.Context, p *Pairs) error {
	const bands = kernel.Strip
	n, unit, massUnit, largest := l.Nodes(), f64.Max(l.rate), f64.Max(l.mass), slices.Max(p.Values)
	if largest == 0 {
		return nil
	}
	if err := allowance.Ask(ctx, 8*len(l.Target)+n*(3*4*bands+48)); err != nil {
		return err
	}
	band := seq.Map(p.Values, func(v float64) int { return min(bands-1, int(bands*math.Sqrt(v/largest))) })
	var totals, counts [bands]float64
	for j, b := range band {
		totals[b], counts[b] = totals[b]+p.Values[j], counts[b]+1
	}
	sums := kernel.NewBlock[float32](p.Vectors.RawMatrix().Rows, bands)
	for i := range sums.Rows {
		row := sums.Row(i)
		for j, v := range p.Vectors.RawRowView(i) {
			row[band[j]] += float32(v * math.Sqrt(massUnit))
		}
	}

	s := newSolver[float32](ctx, n, bands, Options{})
	op, err := newOperator[float32](ctx, l, s.pattern, unit, massUnit)
	if err != nil {
		return err
	}
	s.workspace, s.values = workspace[float32]{width: bands, rows: n}, make([]float64, bands)
	x := s.view(&s.x, op)
	for i, group := range p.Groups {
		copy(x.Row(i), sums.Row(int(group)))
	}
	lower := min(1, max(largest/unit, leastStep))
	s.damp(op, lower, 2, int(math.Ceil(stepGain/math.Sqrt(lower))))
	energies, norms := s.dots(op, x, s.residuals(op)), s.dots(op, x, x)
	for j, b := range band {
		if factor := unit * energies[b] / norms[b] / (totals[b] / counts[b]); factor > 0 && factor < 1 {
			p.Values[j] *= factor
		}
	}
	slices.Sort(p.Values)
	return s.err
}
