package images

import (
	"bufio"
	"bytes"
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

// Thumbnail is the picture at no more than 640 pixels a side.
func (l Labels) Thumbnail() []byte {
	height := len(l.Clusters) / l.Width
	step := (max(l.Width, height) + 639) / 640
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
