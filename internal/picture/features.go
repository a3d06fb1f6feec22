package picture

import (
	"image"
	"image/color"
	"math"

	"github.com/lucasb-eyer/go-colorful"
	"gonum.org/v1/gonum/floats"
)

// FeatureVersion names the definition of [Features]. Saved models hold rows
// made by it, so a change needs a new version beside this one.
const FeatureVersion = 1

// Width is the number of features of an image.
const Width = paletteWidth + layoutWidth + edgesWidth

const (
	side = 32 // Every image is stretched to side x side first.

	hues         = 12
	greys        = 4
	paletteWidth = 2*hues + greys // Each hue dark and light.

	layoutCells = 8
	layoutWidth = layoutCells * layoutCells

	edgeCells  = 4
	directions = 8
	edgesWidth = edgeCells * edgeCells * directions
)

// lab is a colour in CIELAB, where equal distances look about equally
// different. L runs from 0 to 100.
type lab struct{ L, A, B float64 }

// toLab converts an opaque sRGB colour.
func toLab(c color.RGBA64) lab {
	l, a, b := colorful.Color{R: float64(c.R) / 0xffff, G: float64(c.G) / 0xffff, B: float64(c.B) / 0xffff}.Lab()
	return lab{100 * l, 100 * a, 100 * b}
}

type grid [side][side]lab

// Features fills dst, of length [Width], with which colours the image has,
// where it is light and dark, and which way its edges run. The three parts are
// weighted for Euclidean distance, and none depends on the image's size.
func Features(img image.RGBA64Image, dst []float64) {
	square := resize(Shrink(img), side, side)
	var g grid
	for y := range side {
		for x := range side {
			g[y][x] = toLab(square.RGBA64At(x, y))
		}
	}
	clear(dst[:Width])
	g.palette(dst[:paletteWidth])
	g.layout(dst[paletteWidth:][:layoutWidth])
	g.edges(dst[paletteWidth+layoutWidth:][:edgesWidth])
}

// palette is a histogram of hues and greys. The middle of the image and vivid
// colours count most, since that is where and what the subject tends to be.
func (g *grid) palette(dst []float64) {
	const (
		greyChroma  = 15  // Below this a colour fades into the greys.
		vividChroma = 40  // A colour this strong counts double.
		greyWeight  = 0.3 // Layout describes the greys already.
		colorWeight = 1.5
	)
	for y := range side {
		for x, c := range g[y] {
			dx, dy := (float64(x)+0.5)/side-0.5, (float64(y)+0.5)/side-0.5
			weight := math.Exp(-(dx*dx + dy*dy) / (2 * 0.25 * 0.25))
			chroma := math.Hypot(c.A, c.B)
			colored := min(1, chroma/greyChroma)
			light := min(1, max(0, c.L/100))
			hue := math.Atan2(c.B, c.A) / (2 * math.Pi)
			vivid := weight * colored * (1 + chroma/vividChroma)
			addAround(dst[:hues], hue*hues, vivid*(1-light))
			addAround(dst[hues:2*hues], hue*hues, vivid*light)
			addAround(dst[2*hues:], light*(greys-1), weight*(1-colored))
		}
	}
	rootShares(dst, 0)
	floats.Scale(colorWeight, dst[:2*hues])
	floats.Scale(greyWeight, dst[2*hues:])
}

// layout is the lightness of each cell of a coarse grid, scaled so that all
// black and all white are 1 apart.
func (g *grid) layout(dst []float64) {
	const cell = side / layoutCells
	for y := range side {
		for x, c := range g[y] {
			dst[y/cell*layoutCells+x/cell] += c.L / (100 * cell * cell * layoutCells)
		}
	}
}

// edges is a histogram of gradient directions in each cell of a coarse grid
// (Dalal and Triggs, CVPR 2005), taken from the channel that changes most.
func (g *grid) edges(dst []float64) {
	const (
		cell  = side / edgeCells
		faint = side * side // Keeps the noise of a flat image from being blown up.
	)
	for y := range side {
		for x := range side {
			left, right := g[y][max(x-1, 0)], g[y][min(x+1, side-1)]
			above, below := g[max(y-1, 0)][x], g[min(y+1, side-1)][x]
			var dx, dy float64
			for _, d := range [...][2]float64{
				{right.L - left.L, below.L - above.L},
				{right.A - left.A, below.A - above.A},
				{right.B - left.B, below.B - above.B},
			} {
				if d[0]*d[0]+d[1]*d[1] > dx*dx+dy*dy {
					dx, dy = d[0], d[1]
				}
			}
			bins := dst[(y/cell*edgeCells+x/cell)*directions:][:directions]
			addAround(bins, math.Atan2(dy, dx)/math.Pi*directions, math.Hypot(dx, dy))
		}
	}
	rootShares(dst, faint)
}

// addAround shares weight between the two bins of a circle beside position.
func addAround(bins []float64, position, weight float64) {
	floor := math.Floor(position)
	i := int(floor) + 2*len(bins)
	bins[i%len(bins)] += weight * (1 - (position - floor))
	bins[(i+1)%len(bins)] += weight * (position - floor)
}

// rootShares turns counts into the roots of their shares, so that Euclidean
// distance is Hellinger's. extra is added to the total.
func rootShares(counts []float64, extra float64) {
	total := floats.Sum(counts) + extra
	for i, c := range counts {
		counts[i] = math.Sqrt(c / total)
	}
}
