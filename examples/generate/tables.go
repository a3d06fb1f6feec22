package main

import (
	"fmt"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/mat"
)

type source struct{ *rand.Rand }

func seeded(seed uint64) source { return source{rand.New(rand.NewPCG(seed, 0))} }

func (s source) between(lo, hi float64) float64 { return lo + (hi-lo)*s.Float64() }

// points writes n rows that take turns among the groups, which count from 0.
func points(n, groups int, point func(group, i int) (x, y float64)) []byte {
	file := []byte("x,y,truth\n")
	for i := range n {
		x, y := point(i%groups, i/groups)
		file = fmt.Appendf(file, "%.4f,%.4f,%d\n", x, y, i%groups+1)
	}
	return file
}

func polar(radius, angle float64) (x, y float64) {
	return radius * math.Sin(angle), radius * math.Cos(angle)
}

// spirals are two arms of 150 points, wound into each other.
func spirals() []byte {
	random := seeded(1)
	return points(300, 2, func(arm, i int) (x, y float64) {
		angle := math.Sqrt(4 + 0.5*float64(i))
		return polar(0.15*angle+0.012*random.NormFloat64(), angle+math.Pi*float64(arm))
	})
}

// moons are two thick half rings that hook into each other.
func moons(seed uint64) []byte {
	random := seeded(seed)
	return points(2000, 2, func(moon, _ int) (x, y float64) {
		x, y = polar(random.between(2, 3), random.between(0, math.Pi))
		if moon == 1 {
			return 1 - x, 2.5 - y
		}
		return x, y
	})
}

// arcs are a thin half ring and a wider one that faces it across a gap.
func arcs() []byte {
	random := seeded(3)
	return points(1000, 2, func(arc, _ int) (x, y float64) {
		if arc == 1 {
			return polar(random.between(3, 4), random.between(math.Pi, 2*math.Pi))
		}
		return polar(random.between(2, 2.5), random.between(0, math.Pi))
	})
}

// blobs are four tilted clouds with variances 2 and 2/3 and a covariance of ±1/3.
func blobs() []byte {
	random := seeded(4)
	return points(400, 4, func(blob, _ int) (x, y float64) {
		c := [][3]float64{{3, 3, 1}, {-3, -3, -1}, {3, -4, -1}, {-3, 4, -1}}[blob]
		dx := math.Sqrt2 * random.NormFloat64()
		return c[0] + dx, c[1] + c[2]*dx/6 + math.Sqrt(11.0/18)*random.NormFloat64()
	})
}

func colors() []byte {
	random, file := seeded(5), []byte("color\n")
	for range 70 {
		file = fmt.Appendf(file, "#%06x\n", random.IntN(1<<24))
	}
	return file
}

// blocks is two 3 x 3 blocks of ones, plus NᵀN for a random N of the given spread.
func blocks(spread float64) []byte {
	random, noise := seeded(6), mat.NewDense(6, 6, nil)
	noise.Apply(func(_, _ int, _ float64) float64 { return spread * random.NormFloat64() }, noise)
	file := []byte("node,a,b,c,d,e,f")
	for i := range 6 {
		file = fmt.Appendf(file, "\n%c", 'a'+i)
		for j := range 6 {
			value := mat.Dot(noise.ColView(i), noise.ColView(j))
			if i/3 == j/3 {
				value++
			}
			file = fmt.Appendf(file, ",%.4f", value)
		}
	}
	return append(file, '\n')
}
