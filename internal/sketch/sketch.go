// Package sketch draws pictures whose right clusters are known, for examples and tests.
package sketch

import (
	"image"
	"image/color"
	"math"
	"math/rand/v2"
)

// The tissues of a [Chest].
const (
	Air = iota + 1
	SoftTissue
	Bone
)

// Chest draws a noisy 16-bit CT slice and returns the tissue of each pixel.
// Each seed gives another slice of the same patient.
func Chest(size int, seed uint64) (*image.Gray16, []int) {
	random := rand.New(rand.NewPCG(seed, 1))
	breath := 0.9 + 0.15*random.Float64()
	level := [...]float64{Air: 0.14, SoftTissue: 0.47, Bone: 0.8}
	img, tissues := image.NewGray16(image.Rect(0, 0, size, size)), make([]int, size*size)
	for i := range tissues {
		x, y := i%size, i/size
		tissues[i] = tissue(2*float64(x)/float64(size)-1, 2*float64(y)/float64(size)-1, breath)
		value := level[tissues[i]] + 0.045*random.NormFloat64()
		img.SetGray16(x, y, color.Gray16{Y: uint16(0xffff * min(1, max(0, value)))})
	}
	return img, tissues
}

func tissue(x, y, breath float64) int {
	within := func(cx, cy, rx, ry float64) bool { return math.Hypot((x-cx)/rx, (y-cy)/ry) < 1 }
	rib := math.Cos(14*math.Atan2(y, x)) > 0 && within(0, 0, 0.85, 0.67) && !within(0, 0, 0.79, 0.61)
	lung := within(-0.38, -0.02, 0.3*breath, 0.44*breath) || within(0.38, -0.02, 0.3*breath, 0.44*breath)
	switch {
	case rib || within(0, 0.4, 0.13, 0.12) || within(0, 0.58, 0.03, 0.1):
		return Bone
	case within(0.08, -0.14, 0.24, 0.22) || !lung && within(0, 0, 0.95, 0.76):
		return SoftTissue
	}
	return Air
}

// Species are the flowers that [Flower] draws.
func Species() []string { return []string{"poppy", "sunflower", "cornflower"} }

// Flower draws one of the [Species] on grass. Size, place, turn and light vary with the seed.
func Flower(species string, seed uint64) *image.RGBA {
	kind := map[string]struct {
		petals, notch float64
		petal, heart  [3]float64
	}{
		"poppy":      {4, 0.15, [3]float64{215, 45, 35}, [3]float64{30, 25, 25}},
		"sunflower":  {15, 0.35, [3]float64{245, 200, 40}, [3]float64{90, 55, 25}},
		"cornflower": {8, 0.5, [3]float64{80, 110, 230}, [3]float64{70, 40, 130}},
	}[species]
	random := rand.New(rand.NewPCG(seed, 2))
	between := func(lo, hi float64) float64 { return lo + (hi-lo)*random.Float64() }
	w, h := between(90, 220), between(90, 180)
	cx, cy, radius := w*between(0.42, 0.58), h*between(0.42, 0.58), min(w, h)*between(0.33, 0.45)
	turn, light, grass := between(0, 2*math.Pi), between(0.8, 1), [3]float64{between(45, 85), between(100, 140), between(40, 70)}
	img := image.NewRGBA(image.Rect(0, 0, int(w), int(h)))
	for y := range int(h) {
		for x := range int(w) {
			dx, dy := float64(x)-cx, float64(y)-cy
			out, edge := math.Hypot(dx, dy)/radius, math.Abs(math.Cos(kind.petals*(math.Atan2(dy, dx)+turn)/2))
			paint, shade := grass, light*between(0.85, 1)
			if out < 0.28 {
				paint = kind.heart
			} else if out < 1-kind.notch*(1-edge) {
				paint, shade = kind.petal, light*(0.8+0.2*edge)
			}
			img.SetRGBA(x, y, color.RGBA{R: uint8(shade * paint[0]), G: uint8(shade * paint[1]), B: uint8(shade * paint[2]), A: 0xff})
		}
	}
	return img
}
