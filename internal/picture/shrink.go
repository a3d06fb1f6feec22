package picture

import (
	"bytes"
	"image"
	"image/color"
	"image/jpeg"
)

const (
	smallSide = 96 // The longer side of a shrunken image.
	maxTaps   = 8  // A new pixel averages at most maxTaps x maxTaps old ones.
)

// Shrink returns an opaque copy that fits in 96 x 96 pixels. It keeps all that
// [Features] and [Thumbnail] see: they give the same for the copy.
func Shrink(img image.RGBA64Image) *image.RGBA64 {
	w, h := img.Bounds().Dx(), img.Bounds().Dy()
	if longer := max(w, h); longer > smallSide {
		w, h = max(1, w*smallSide/longer), max(1, h*smallSide/longer)
	}
	return resize(img, w, h)
}

// Thumbnail returns a JPEG file of a few kilobytes.
func Thumbnail(img image.RGBA64Image) []byte {
	var file bytes.Buffer
	_ = jpeg.Encode(&file, Shrink(img), nil) // It fails only on a huge image or a failing writer.
	return file.Bytes()
}

// resize averages the pixels under each new one. Stored models depend on its
// exact output, so it cannot be left to a library that may refine its filters.
func resize(img image.RGBA64Image, w, h int) *image.RGBA64 {
	out := image.NewRGBA64(image.Rect(0, 0, w, h))
	for y := range h {
		top, bottom, down := taps(y, h, img.Bounds().Dy())
		for x := range w {
			left, right, across := taps(x, w, img.Bounds().Dx())
			var r, g, b, n uint32
			for v := top; v < bottom; v += down {
				for u := left; u < right; u += across {
					c := Opaque(img, u, v)
					r, g, b, n = r+uint32(c.R), g+uint32(c.G), b+uint32(c.B), n+1
				}
			}
			out.SetRGBA64(x, y, color.RGBA64{R: uint16(r / n), G: uint16(g / n), B: uint16(b / n), A: 0xffff})
		}
	}
	return out
}

// taps gives the old positions that new position i of n covers.
func taps(i, n, old int) (lo, hi, step int) {
	lo, hi = i*old/n, ((i+1)*old+n-1)/n
	return lo, hi, (hi - lo + maxTaps - 1) / maxTaps
}
