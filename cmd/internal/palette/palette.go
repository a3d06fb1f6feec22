// Package palette gives each cluster id its colour, so that a cluster looks the
// same in every version, report and segmented image.
package palette

import (
	"image/color"
	"math"

	"github.com/lucasb-eyer/go-colorful"
)

// safe holds colours that stay apart for colour-blind readers: six of Okabe
// and Ito's, and four that differ from them in lightness.
var safe = [...]uint32{0x0072b2, 0xe69f00, 0x009e73, 0xcc79a7, 0xd55e00, 0x332288, 0x56b4e9, 0x661100, 0xe3d96f, 0x333333}

// Color returns the colour of a cluster. Id 0, which is no cluster, is grey.
func Color(id int) color.RGBA {
	switch {
	case id <= 0:
		return color.RGBA{R: 0xc5, G: 0xcc, B: 0xd6, A: 0xff}
	case id <= len(safe):
		c := safe[id-1]
		return color.RGBA{R: uint8(c >> 16), G: uint8(c >> 8), B: uint8(c), A: 0xff}
	}
	// Irrational steps never repeat, and put neighbouring ids far apart.
	_, hue := math.Modf(float64(id) / math.Phi)
	_, light := math.Modf(float64(id) * math.Sqrt2)
	r, g, b := colorful.HSLuv(360*hue, 0.85, 0.35+0.42*light).Clamped().RGB255()
	return color.RGBA{R: r, G: g, B: b, A: 0xff}
}

// Hex returns [Color] as #rrggbb.
func Hex(id int) string {
	c, _ := colorful.MakeColor(Color(id))
	return c.Hex()
}

// Shape names the marker of a cluster. It changes where the safe colours run
// out, so that colour alone need not tell more clusters apart.
func Shape(id int) string {
	shapes := [...]string{"circle", "triangle", "rect", "diamond"}
	return shapes[max(0, id-1)/len(safe)%len(shapes)]
}
