package images

import (
	"bufio"
	"bytes"
	"cmp"
	"fmt"
	"image"
	"image/png"
	"io"
	"math"
	"slices"
	"strconv"

	"github.com/fiedlerdb/fiedler/cmd/internal/palette"
	"github.com/fiedlerdb/fiedler/internal/picture"
	"github.com/fiedlerdb/fiedler/internal/seq"
	"github.com/fiedlerdb/fiedler/storage"
)

// PixelKey is the key of imported pixels.
func PixelKey() []string { return []string{picture.ColumnX, picture.ColumnY} }

// Pixels presents pixels of the image at path as rows: the key, then the other
// of the named columns, rounded to step unless that is zero.
func Pixels(path string, pixels []picture.Pixel, columns []string, step float64) (storage.Import, error) {
	name, origin, err := identify(path)
	rows := storage.Import{Name: name, Origin: origin, Key: PixelKey()}
	for _, column := range rows.Key {
		rows.Columns = append(rows.Columns, storage.ImportColumn{Name: column, Type: storage.TypeInteger})
	}
	values := slices.DeleteFunc(slices.Clone(columns), func(c string) bool { return slices.Contains(rows.Key, c) })
	for _, column := range values {
		rows.Columns = append(rows.Columns, storage.ImportColumn{Name: column, Type: storage.TypeNumber})
	}
	rows.Write = func(w *storage.RowWriter) error {
		batch := picture.Batch(pixels, values)
		for i, p := range pixels {
			w.Int(int64(p.X))
			w.Int(int64(p.Y))
			for _, column := range batch.Columns {
				value := column.Numbers[i]
				if step > 0 {
					value = math.Floor(value/step+0.5) * step // Round would give -0.
				}
				w.Float(value)
			}
			if err := w.EndRow(); err != nil {
				return err
			}
		}
		return nil
	}
	return rows, err
}

// Labels are the clusters of an image's pixels, row after row.
type Labels struct {
	Width    int
	Clusters []int32
}

// Restore lays out the stored labels of an image's sampled pixels, coarsely enough that most cells
// hold one. A cell that holds none repeats the one before. It reports false if the keys are not pixels'.
func Restore(stored []storage.Label) (Labels, bool) {
	places, size := make([]image.Point, len(stored)), image.Point{}
	for i, label := range stored {
		p := &places[i]
		if _, err := fmt.Sscanf(label.Key, "(%d,%d)", &p.X, &p.Y); err != nil || min(p.X, p.Y) < 0 || max(p.X, p.Y) > math.MaxInt32 {
			return Labels{}, false
		}
		size = image.Pt(max(size.X, p.X+1), max(size.Y, p.Y+1))
	}
	if len(stored) == 0 {
		return Labels{}, false
	}
	step := max(thumbnailStep(size.X, size.Y), int(math.Ceil(math.Sqrt(float64(size.X*size.Y)/float64(len(stored))))))
	l := Labels{Width: (size.X + step - 1) / step}
	l.Clusters = make([]int32, l.Width*((size.Y+step-1)/step))
	for i, p := range places {
		l.Clusters[p.Y/step*l.Width+p.X/step] = stored[i].Cluster
	}
	for i := 1; i < len(l.Clusters); i++ {
		l.Clusters[i] = cmp.Or(l.Clusters[i], l.Clusters[i-1])
	}
	return l, true
}

// Sizes counts the pixels of each cluster.
func (l Labels) Sizes() map[int32]int64 {
	sizes := map[int32]int64{}
	for _, id := range l.Clusters {
		sizes[id]++
	}
	return sizes
}

// WritePicture writes a PNG with each pixel in the colour of its cluster.
func (l Labels) WritePicture(w io.Writer) error {
	colors := seq.Map(seq.UpTo[int](int(slices.Max(l.Clusters))+1), palette.Color)
	img := image.NewRGBA(image.Rect(0, 0, l.Width, len(l.Clusters)/l.Width))
	for i, id := range l.Clusters {
		img.SetRGBA(i%l.Width, i/l.Width, colors[id])
	}
	return (&png.Encoder{CompressionLevel: png.BestSpeed}).Encode(w, img)
}

// thumbnailStep is how many pixels must become one for a picture to have at most 640 a side.
func thumbnailStep(width, height int) int { return (max(width, height) + 639) / 640 }

// Thumbnail is the picture, small enough for a report.
func (l Labels) Thumbnail() []byte {
	height := len(l.Clusters) / l.Width
	step := thumbnailStep(l.Width, height)
	small := Labels{Width: (l.Width + step - 1) / step}
	for y := 0; y < height; y += step {
		for x := 0; x < l.Width; x += step {
			small.Clusters = append(small.Clusters, l.Clusters[y*l.Width+x])
		}
	}
	var file bytes.Buffer
	_ = small.WritePicture(&file) // Writing to a buffer cannot fail.
	return file.Bytes()
}

// WriteMatrix writes CSV with a line for each row of pixels and no header.
func (l Labels) WriteMatrix(w io.Writer) error {
	out := bufio.NewWriter(w)
	for i, id := range l.Clusters {
		end := byte(',')
		if (i+1)%l.Width == 0 {
			end = '\n'
		}
		if _, err := out.Write(append(strconv.AppendInt(out.AvailableBuffer(), int64(id), 10), end)); err != nil {
			return err
		}
	}
	return out.Flush()
}
