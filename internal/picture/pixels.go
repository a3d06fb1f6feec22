package picture

import (
	"context"
	"image"
	"image/color"
	"slices"

	"github.com/fiedlerdb/fiedler/internal/seq"
	"github.com/fiedlerdb/fiedler/internal/table"
)

// The columns of a table of pixels.
const (
	ColumnX          = "x"
	ColumnY          = "y"
	columnGrey       = "grey"      // From 0 to 255 at any bit depth.
	columnLightness  = "lightness" // With the next two, CIELAB.
	columnGreenRed   = "green_red"
	columnBlueYellow = "blue_yellow"
)

// Pixel is an opaque colour at a place.
type Pixel struct {
	X, Y  int32
	Color color.RGBA64
}

// ArePixelColumns reports whether names are the columns of a model of pixels.
func ArePixelColumns(names []string) bool {
	values := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return name == ColumnX || name == ColumnY })
	return len(values) > 0 && !slices.ContainsFunc(values, func(name string) bool { return name != columnGrey && !isColor(name) })
}

func isColor(column string) bool {
	return column == columnLightness || column == columnGreenRed || column == columnBlueYellow
}

// Batch returns pixels as rows with the named columns.
func Batch(pixels []Pixel, columns []string) *table.Batch {
	var labs []lab
	if slices.ContainsFunc(columns, isColor) {
		labs = seq.Map(pixels, func(p Pixel) lab { return toLab(p.Color) })
	}
	batch := &table.Batch{Rows: len(pixels)}
	for _, name := range columns {
		value := map[string]func(i int) float64{
			ColumnX:          func(i int) float64 { return float64(pixels[i].X) },
			ColumnY:          func(i int) float64 { return float64(pixels[i].Y) },
			columnGrey:       func(i int) float64 { return grey(pixels[i].Color) },
			columnLightness:  func(i int) float64 { return labs[i].L },
			columnGreenRed:   func(i int) float64 { return labs[i].A },
			columnBlueYellow: func(i int) float64 { return labs[i].B },
		}[name]
		numbers := make([]float64, len(pixels))
		for i := range numbers {
			numbers[i] = value(i)
		}
		batch.Columns = append(batch.Columns, table.Values{Numbers: numbers})
	}
	return batch
}

// grey is the luma of Rec. 601, in integers so that a grey pixel keeps its exact value.
func grey(c color.RGBA64) float64 {
	return float64(299*int(c.R)+587*int(c.G)+114*int(c.B)) / (1000 * 257)
}

// Segment returns the cluster of every pixel, row after row. classify is given
// batches with the named columns.
func Segment(ctx context.Context, img image.RGBA64Image, columns []string,
	classify func(context.Context, *table.Batch) ([]int32, error),
) ([]int32, error) {
	const strip = 1 << 20 // Pixels at a time.
	w := img.Bounds().Dx()
	labels := make([]int32, w*img.Bounds().Dy())
	byValue := !slices.Contains(columns, ColumnX) && !slices.Contains(columns, ColumnY)
	var pixels []Pixel
	seen := map[uint64]int32{}
	for lo := 0; lo < len(labels); lo += strip {
		// The labels first hold places in pixels. By value alone, each distinct
		// value is listed, and so classified, once.
		part := labels[lo:min(lo+strip, len(labels))]
		pixels = pixels[:0]
		clear(seen)
		for i := range part {
			x, y := (lo+i)%w, (lo+i)/w
			c := Opaque(img, x, y)
			if byValue {
				key := uint64(c.R)<<32 | uint64(c.G)<<16 | uint64(c.B)
				if place, ok := seen[key]; ok {
					part[i] = place
					continue
				}
				seen[key] = int32(len(pixels))
			}
			part[i] = int32(len(pixels))
			pixels = append(pixels, Pixel{X: int32(x), Y: int32(y), Color: c})
		}
		clusters, err := classify(ctx, Batch(pixels, columns))
		if err != nil {
			return nil, err
		}
		for i, place := range part {
			part[i] = clusters[place]
		}
	}
	return labels, nil
}
