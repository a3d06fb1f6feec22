package eigen

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/fiedlerdb/fiedler/spectral/internal/kernel"
)

const (
	maxRounds   = 1000
	stallRounds = 25 // Rounds in a row without progress after which the iteration ends.
)

var (
	firstGain   = 20.0 // How much the first filter on a level favours the lowest eigenvalue.
	maxGain     = 200.0
	filterWorth = 1.0
	trace       func(format string, args ...any)
)

// refine improves x on level l until its error is within the tolerance. It
// always makes one round, since vectors from a coarser level are never smooth.
func (s *solver[F]) refine(l int, tolerance float64) {
	op := s.operators[l]
	filtering, stepped := len(s.operators) > 1, false
	round := func() {
		w := s.view(&s.w, op)
		switch {
		case filtering:
			kernel.AddScaled(s.view(&s.x, op).Data, -1, w.Data)
			s.filter(op, maxGain)
		case stepped:
			s.ritz(op, w, s.view(&s.p, op))
		default:
			s.ritz(op, w)
			stepped = true
		}
	}
	if filtering = filtering && s.filterPays(op); filtering {
		s.filter(op, firstGain)
	} else {
		s.measure(l)
		round()
	}
	if trace != nil {
		trace("level %d n %d e %d filter %v  value %.4g last %.4g\n", l, op.nodes, len(op.Target), filtering, s.values[s.count-1], s.values[s.width-1])
	}
	if tolerance >= 1 {
		return
	}
	first, previous, best, bestSum, stalled := 0.0, math.Inf(1), math.Inf(1), math.Inf(1), 0
	for i := 0; i < maxRounds && stalled < stallRounds; i++ {
		excess := s.measure(l) / tolerance
		if trace != nil {
			trace("  round %d filter %v error %.3g value %.6g last %.4g\n", i, filtering, excess*tolerance, s.values[s.count-1], s.values[s.width-1])
		}
		if s.err != nil || excess <= 1 {
			break
		}
		sum := floats.Sum(s.values[:s.count])
		if stalled++; excess < 0.9*best || sum < bestSum-1e-9*s.scale()-s.precision.resolved {
			stalled = 0
			best, bestSum = min(best, excess), min(bestSum, sum)
		}
		first = max(first, best)
		s.Progress(max(float64(i)/maxRounds, 1-math.Log(best)/math.Log(2*first)))
		filtering = filtering && excess < previous/1.5 && s.filterPays(op)
		previous = excess
		round()
	}
	if tolerance < singleTolerance {
		s.ritz(op) // A nearly dependent basis leaves x a little short of orthonormal.
	}
}

// residuals sets r to Kx - xΘ.
func (s *solver[F]) residuals(op *operator[F]) kernel.Block[F] {
	x, r := s.view(&s.x, op), s.view(&s.r, op)
	negated := make([]F, s.width)
	for j, v := range s.values {
		negated[j] = F(-v)
	}
	negated = slices.Repeat(negated, s.chunk())
	s.eachChunk(op.nodes, op.cost(), func(lo, hi int) {
		rows := r.Slice(lo, hi)
		op.Sweep(rows, x, rows, lo, kernel.Terms[F]{Edges: 1})
		kernel.MulAdd(rows.Data, x.Slice(lo, hi).Data, negated[:len(rows.Data)])
	})
	return r
}

// measure sets r and w, and returns the largest error of a wanted pair. Its
// square is rᵀ(K + σ)⁻¹r, which is about the error of the eigenvalue, over that
// eigenvalue. The plain norm of r would overrate errors that are rough but harmless.
func (s *solver[F]) measure(l int) float64 {
	op := s.operators[l]
	r := s.residuals(op)
	s.precondition(l)
	worst := 0.0
	for j, energy := range s.dots(op, r, s.view(&s.w, op))[:s.count] {
		worst = max(worst, (math.Abs(energy)-s.precision.noise/s.shift)/(max(0, s.values[j])+s.scale()/20))
	}
	return math.Sqrt(worst)
}

// unwanted is the part of the spectrum that a filter damps.
func (s *solver[F]) unwanted(op *operator[F]) (lower, upper float64) {
	upper = 2 * op.maxRate
	return min(upper/2, max(s.values[s.width-1], 1.2*s.scale())), upper
}

// filterDegree is the degree at which the filter favours zero by gain.
func (s *solver[F]) filterDegree(op *operator[F], gain float64) float64 {
	lower, upper := s.unwanted(op)
	return math.Ceil(math.Acosh(gain) / math.Acosh((upper+lower)/(upper-lower)))
}

// filterPays compares the cost of a filter with that of the rounds of LOBPCG that would do as much.
func (s *solver[F]) filterPays(op *operator[F]) bool {
	sweep, m := float64(op.cost()), float64(s.width)
	round := 10*sweep + 4*m*float64(op.nodes) + 200*m*m
	return s.scale() < 0.8*op.maxRate && s.filterDegree(op, firstGain)*sweep < filterWorth*2*round
}

// filter multiplies x by the Chebyshev polynomial in K that is 1 at zero and at
// most 1/gain on the unwanted part of the spectrum, and makes it orthonormal again.
func (s *solver[F]) filter(op *operator[F], gain float64) {
	lower, upper := s.unwanted(op)
	center, radius := (upper+lower)/2, (upper-lower)/2
	ratio := radius / center // Of each polynomial's value at zero to the next one's, before scaling.
	terms := kernel.Terms[F]{Edges: -1 / center, Self: 1}
	if trace != nil {
		trace("    degree %v\n", s.filterDegree(op, gain))
	}
	for range int(s.filterDegree(op, gain)) {
		older := s.view(&s.w, op)
		s.sweep(op, older, s.view(&s.x, op), older, terms)
		s.x, s.w = s.w, s.x
		next := 1 / (2*center/radius - ratio)
		terms = kernel.Terms[F]{Edges: -2 * next / radius, Self: 2 * next * center / radius, Other: -next * ratio}
		ratio = next
	}
	s.ritz(op)
}
