// Package picture reads images and turns them into numbers: one row of colour
// and shape features for a whole image, or one value for each pixel.
package picture

import (
	"bytes"
	"errors"
	"fmt"
	"image"
	"image/color"
	_ "image/jpeg" // The formats that Decode reads.
	_ "image/png"

	"github.com/bep/imagemeta"
	_ "golang.org/x/image/tiff" // Likewise.
)

// MaxPixels is the size of the largest image that is decoded: 8,192 x 8,192.
const MaxPixels = 1 << 26

// Is reports whether data starts as a PNG, JPEG or TIFF file does.
func Is(data []byte) bool {
	_, _, err := image.DecodeConfig(bytes.NewReader(data))
	return !errors.Is(err, image.ErrFormat)
}

// Decode reads a PNG, JPEG or TIFF file and turns it the way a viewer shows it.
// The result's corner is at (0, 0). An error is about the data alone.
func Decode(data []byte) (image.RGBA64Image, error) {
	config, format, err := image.DecodeConfig(bytes.NewReader(data))
	switch {
	case errors.Is(err, image.ErrFormat):
		return nil, errors.New("not a PNG, JPEG or TIFF image: save it as one of those")
	case err != nil:
		return nil, unreadable(err)
	case config.Width <= 0 || config.Height <= 0:
		return nil, errors.New("the image has no pixels")
	case config.Width > MaxPixels/config.Height:
		return nil, fmt.Errorf("the image has %d x %d pixels, and the limit is %d in all (8192 x 8192): scale it down",
			config.Width, config.Height, MaxPixels)
	}
	decoded, _, err := image.Decode(bytes.NewReader(data))
	if err != nil {
		return nil, unreadable(err)
	}
	img := decoded.(image.RGBA64Image) // As all of the standard library's image types are.
	if o := orientation(data, format); o > 1 && o <= 8 {
		return turned{img, o}, nil
	}
	return img, nil
}

func unreadable(err error) error {
	return fmt.Errorf("the image is damaged or of an unusual kind (%w): save it again as PNG", err)
}

// orientation returns the EXIF tag by which cameras say which way is up, or 0.
func orientation(data []byte, format string) (tag uint16) {
	// Broken metadata leaves the image as it is stored, as it does in viewers.
	_, _ = imagemeta.Decode(imagemeta.Options{
		R:               bytes.NewReader(data),
		ImageFormat:     map[string]imagemeta.ImageFormat{"png": imagemeta.PNG, "jpeg": imagemeta.JPEG, "tiff": imagemeta.TIFF}[format],
		Sources:         imagemeta.EXIF,
		ShouldHandleTag: func(t imagemeta.TagInfo) bool { return t.Tag == "Orientation" && t.Namespace == "IFD0" },
		HandleTag: func(t imagemeta.TagInfo) error {
			tag, _ = t.Value.(uint16)
			return imagemeta.ErrStopWalking
		},
	})
	return tag
}

// turned shows a stored image under an EXIF orientation from 2 to 8.
type turned struct {
	image.RGBA64Image
	orientation uint16
}

func (t turned) Bounds() image.Rectangle {
	b := t.RGBA64Image.Bounds()
	if t.orientation >= 5 {
		return image.Rect(0, 0, b.Dy(), b.Dx())
	}
	return b
}

func (t turned) At(x, y int) color.Color { return t.RGBA64At(x, y) }

func (t turned) RGBA64At(x, y int) color.RGBA64 {
	stored, o := t.RGBA64Image.Bounds(), t.orientation
	if o >= 5 {
		x, y = y, x
	}
	if o == 2 || o == 3 || o == 7 || o == 8 {
		x = stored.Dx() - 1 - x
	}
	if o == 3 || o == 4 || o == 6 || o == 7 {
		y = stored.Dy() - 1 - y
	}
	return t.RGBA64Image.RGBA64At(x, y)
}

// Opaque returns a pixel as it looks on a white page.
func Opaque(img image.RGBA64Image, x, y int) color.RGBA64 {
	c := img.RGBA64At(x, y)
	white := 0xffff - c.A
	return color.RGBA64{R: c.R + white, G: c.G + white, B: c.B + white, A: 0xffff}
}
