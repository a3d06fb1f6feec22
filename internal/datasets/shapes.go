package datasets

import (
	"math"
	"math/cmplx"
	"math/rand/v2"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distuv"
)

// drawing is a set in the plane under way. Its seed settles all its proportions.
type drawing struct {
	*rand.Rand
	points []complex128
	labels []int
}

func newDrawing(seed, family uint64) *drawing {
	return &drawing{Rand: rand.New(rand.NewPCG(seed, family))}
}

// between is uniform on a logarithmic scale.
func (d *drawing) between(lo, hi float64) float64 { return lo * math.Pow(hi/lo, d.Float64()) }

func (d *drawing) angle() float64 { return 2 * math.Pi * d.Float64() }

func (d *drawing) normal(spread float64) complex128 {
	return complex(spread*d.NormFloat64(), spread*d.NormFloat64())
}

func (d *drawing) add(label int, rows float64, point func() complex128) {
	for range int(rows) {
		d.points, d.labels = append(d.points, point()), append(d.labels, label)
	}
}

// scatter adds noise, as a share of the rows, all over the drawing.
func (d *drawing) scatter(share float64) {
	lo, hi := d.points[0], d.points[0]
	for _, p := range d.points {
		lo, hi = complex(min(real(lo), real(p)), min(imag(lo), imag(p))), complex(max(real(hi), real(p)), max(imag(hi), imag(p)))
	}
	d.add(0, share*float64(len(d.points)), func() complex128 {
		return lo + complex(real(hi-lo)*(1.2*d.Float64()-0.1), imag(hi-lo)*(1.2*d.Float64()-0.1))
	})
}

func (d *drawing) set(name string) Set {
	data := mat.NewDense(len(d.points), 2, nil)
	for i, p := range d.points {
		data.SetRow(i, []float64{real(p), imag(p)})
	}
	return Set{name, data, [][]int{d.labels}}
}

// Curves returns noisy spirals, rings or waves that lie side by side, 1 apart.
func Curves(seed uint64) Set {
	d := newDrawing(seed, 1)
	k, noise, rows, length := 2+d.IntN(3), d.between(0.05, 0.19), d.between(150, 1000), d.between(1, 2.2)
	along := d.Float64
	if d.IntN(4) == 0 { // Few rows at even steps, as a hand draws them.
		var t float64
		noise, rows = noise/4, math.Round(d.between(80, 160))
		along = func() float64 { t = math.Mod(t+1/rows, 1); return t }
	}
	for c := range k {
		place := float64(c)
		d.add(c+1, rows, func() complex128 {
			switch t := along(); seed % 3 {
			case 0:
				turns := 0.25 + 2*length/float64(k)*math.Pow(t, 0.75)
				return cmplx.Rect(float64(k)*turns, 2*math.Pi*(turns+place/float64(k))) + d.normal(noise)
			case 1:
				return cmplx.Rect(length+place, 2*math.Pi*t) + d.normal(noise)
			default:
				return complex(12*length*t, 1.2*place+math.Sin(8*length*t)) + d.normal(noise)
			}
		})
	}
	if d.IntN(3) == 0 {
		d.scatter(d.between(0.02, 0.1))
	}
	return d.set("curves")
}

// body returns a sampler of an ellipse, a box, an arc or a Gaussian, and its area.
func (d *drawing) body(kinds int) (point func() complex128, area float64) {
	short, turn := d.between(0.7, 1.8), cmplx.Rect(1, d.angle())
	long := short * d.between(1, 3)
	stretch := func(p complex128) complex128 { return turn * complex(long*real(p), short*imag(p)) }
	switch span := d.between(2, 5); d.IntN(kinds) {
	case 0:
		return func() complex128 { return stretch(cmplx.Rect(math.Sqrt(d.Float64()), d.angle())) }, math.Pi * long * short
	case 1:
		return func() complex128 { return stretch(complex(3*d.Float64()-1.5, d.Float64()-0.5)) }, 3 * long * short
	case 2:
		return func() complex128 { return turn * cmplx.Rect(1+long+0.7*short*d.Float64(), span*d.Float64()) }, span * (1 + long) * 0.7 * short
	}
	return func() complex128 { return stretch(d.normal(0.45)) }, math.Pi * long * short
}

// slide adds a cluster, moved in from afar until it is within gap of the
// others, and returns the closest pair of points.
func (d *drawing) slide(label int, rows, gap float64, point func() complex128) (from, to complex128) {
	first := len(d.points)
	d.add(label, rows, point)
	if first == 0 {
		return 0, 0
	}
	fresh, way := d.points[first:], cmplx.Rect(1, d.angle())
	for step := d.points[d.IntN(first)] - fresh[0] - 100*way; ; {
		nearest := math.Inf(1)
		for i := range fresh {
			fresh[i] += step
			for _, p := range d.points[:first] {
				if v := p - fresh[i]; real(v)*real(v)+imag(v)*imag(v) < nearest {
					nearest, from, to = real(v)*real(v)+imag(v)*imag(v), p, fresh[i]
				}
			}
		}
		if nearest = math.Sqrt(nearest); nearest <= 1.1*gap {
			return from, to
		}
		step = way * complex(nearest-gap, 0)
	}
}

// Bridges returns evenly filled shapes, joined by lines of noise and lying in more of it.
func Bridges(seed uint64) Set {
	d := newDrawing(seed, 2)
	density := d.between(25, 80)
	var ends [][2]complex128
	for c := range 3 + d.IntN(6) {
		point, area := d.body(3)
		from, to := d.slide(c+1, density*area, d.between(0.4, 1), point)
		ends = append(ends, [2]complex128{from, to})
	}
	for _, e := range ends[1:] {
		d.add(0, density*cmplx.Abs(e[1]-e[0])*d.between(0.07, 0.3), func() complex128 {
			return e[0] + (e[1]-e[0])*complex(d.Float64(), 0) + d.normal(0.05)
		})
	}
	d.scatter(d.between(0.03, 0.15))
	return d.set("bridges")
}

// Unequal returns a few hundred rows in shapes of unequal size and density that nearly touch.
func Unequal(seed uint64) Set {
	d := newDrawing(seed, 3)
	density := d.between(5, 20)
	for c := range 2 + d.IntN(5) {
		point, area := d.body(5)
		own := density * d.between(0.4, 2.5)
		d.slide(c+1, max(25, own*area), d.between(1.3, 5)/math.Sqrt(density), point)
	}
	if d.IntN(3) == 0 {
		d.scatter(0.02)
	}
	return d.set("unequal")
}

// Overlap returns 2 to 40 round or oval clusters, some with long tails, whose
// centres are as little as 3 standard deviations apart.
func Overlap(seed uint64) Set {
	d := newDrawing(seed, 4)
	k, apart, rows, tails := int(d.between(2, 40)), d.between(3, 5), d.between(80, 350), 0.4*float64(seed%2)
	var centers []complex128
	for reach := apart; len(centers) < k; reach *= 1.002 {
		center, free := cmplx.Rect(reach*math.Sqrt(d.Float64()), d.angle()), true
		for _, other := range centers {
			free = free && cmplx.Abs(center-other) >= apart
		}
		if free {
			centers = append(centers, center)
		}
	}
	for c, center := range centers {
		turn, stretch := cmplx.Rect(1, d.angle()), d.between(1, 1.4)
		d.add(c+1, rows*d.between(0.8, 1.25), func() complex128 {
			p := d.normal(math.Exp(tails * (d.NormFloat64() - 0.5)))
			return center + turn*complex(real(p)*stretch, imag(p)/stretch)
		})
	}
	return d.set("overlap")
}

// Topics returns embeddings of k topics whose sizes fall as 1/rank. A row is its
// topic's direction plus that many times as much noise.
func Topics(rows, columns, k int, noise float64, seed uint64) Set {
	r := rand.New(rand.NewPCG(seed, 5))
	directions, shares := mat.NewDense(k, columns, nil), make([]float64, k)
	directions.Apply(func(int, int, float64) float64 { return r.NormFloat64() }, directions)
	for c := range shares {
		shares[c] = 1 / float64(c+1)
	}
	topics, data, labels := distuv.NewCategorical(shares, r), mat.NewDense(rows, columns, nil), make([]int, rows)
	for i := range labels {
		labels[i] = 1 + int(topics.Rand())
		for j, x := range directions.RawRowView(labels[i] - 1) {
			data.Set(i, j, x+noise*r.NormFloat64())
		}
	}
	return Set{"topics", data, [][]int{labels}}
}
