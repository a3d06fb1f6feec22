package picture

import (
	"context"
	"image"
	"slices"

	"github.com/fiedlerdb/fiedler/internal/table"
)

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
