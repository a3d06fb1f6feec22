package segment

import (
	"cmp"
	"context"
	"slices"

	"github.com/tphakala/simd/f64"
	"gonum.org/v1/gonum/floats"
)

// bisection splits points again and again across a principal axis, always where
// that saves the most inertia. Each level takes time in step with the points.
//
// See Boley, "Principal direction divisive partitioning", Data Mining and
// Knowledge Discovery 2(4), 1998.
type bisection struct {
	points Points
	leaves []leaf
}

// leaf is some of the points, and the best way to split them.
type leaf struct {
	places []int
	mean   []float64
	halves [2][]int
	saving float64 // Of inertia; zero if the points are all equal.
}

// newBisection starts with a leaf for each body.
func newBisection(p Points, bodies []int32) *bisection {
	b := &bisection{points: p}
	for _, places := range Members(bodies, int(slices.Max(bodies))+1) {
		if len(places) > 0 {
			b.leaves = append(b.leaves, b.newLeaf(places))
		}
	}
	return b
}

// grow splits leaves until there are k, or none can be split.
func (b *bisection) grow(ctx context.Context, k int) ([]leaf, error) {
	for len(b.leaves) < k && ctx.Err() == nil {
		best := 0
		for i, l := range b.leaves {
			if l.saving > b.leaves[best].saving {
				best = i
			}
		}
		parent := b.leaves[best]
		if parent.saving == 0 {
			break
		}
		b.leaves[best] = b.newLeaf(parent.halves[0])
		b.leaves = append(b.leaves, b.newLeaf(parent.halves[1]))
	}
	return b.leaves, ctx.Err()
}

func (b *bisection) newLeaf(places []int) leaf {
	p := b.points
	l, mass := leaf{places: places, mean: make([]float64, p.columns())}, 0.0
	for _, i := range places {
		mass += p.Weights[i]
		f64.AddScaled(l.mean, p.Weights[i], p.RawRowView(i))
	}
	floats.Scale(1/mass, l.mean)

	type projected struct {
		place int
		along float64
	}
	axis, offset := b.axis(l), make([]float64, p.columns())
	line := make([]projected, len(places))
	for at, i := range places {
		f64.Sub(offset, p.RawRowView(i), l.mean)
		line[at] = projected{i, f64.DotProduct(offset, axis)}
	}
	slices.SortFunc(line, func(a, b projected) int { return cmp.Compare(a.along, b.along) })
	// Splitting off a weight w whose offsets sum to s saves s²/w + s²/(mass - w) along the axis.
	var w, s, threshold float64
	for at, point := range line[:len(line)-1] {
		w, s = w+p.Weights[point.place], s+p.Weights[point.place]*point.along
		if saving := s*s/w + s*s/(mass-w); saving > l.saving && point.along < line[at+1].along {
			l.saving, threshold = saving, point.along
		}
	}
	for _, point := range line {
		half := 0
		if point.along > threshold {
			half = 1
		}
		l.halves[half] = append(l.halves[half], point.place)
	}
	slices.Sort(l.halves[0])
	slices.Sort(l.halves[1])
	return l
}

// axis is the direction in which a leaf's points vary most, by power iteration from the furthest of them.
func (b *bisection) axis(l leaf) []float64 {
	p := b.points
	axis, next, offset := make([]float64, p.columns()), make([]float64, p.columns()), make([]float64, p.columns())
	furthest := 0.0
	for _, i := range l.places {
		if d := f64.EuclideanDistance(p.RawRowView(i), l.mean); d > furthest {
			furthest = d
			f64.Sub(axis, p.RawRowView(i), l.mean)
		}
	}
	if furthest == 0 {
		return axis
	}
	floats.Scale(1/furthest, axis)
	for range splitSteps {
		clear(next)
		for _, i := range l.places[:min(len(l.places), splitRows)] {
			f64.Sub(offset, p.RawRowView(i), l.mean)
			f64.AddScaled(next, p.Weights[i]*f64.DotProduct(offset, axis)/furthest, offset)
		}
		if length := floats.Norm(next, 2); length > 0 {
			floats.ScaleTo(axis, 1/length, next)
		}
	}
	return axis
}
