package encode

import (
	"context"
	"fmt"

	"github.com/fiedlerdb/fiedler/internal/feature"
	"github.com/fiedlerdb/fiedler/internal/parallel"
	"github.com/fiedlerdb/fiedler/internal/picture"
	"github.com/fiedlerdb/fiedler/internal/table"
	"github.com/fiedlerdb/fiedler/spectral"
)

func init() {
	register(feature.Image, image{}, Traits{Form: Opaque, Kinds: []table.Kind{table.Bytes}, Alone: true, Slow: true})
}

// image is the colours and shapes of a picture, as [DecodeImages] leaves them.
type image struct{ array }

func (image) claims(*Draft, *Sample, spectral.Distance) bool { return true }

func (image) fit(d *Draft, _ *Sample, _ spectral.Distance) {
	d.Length, d.Version = picture.Width, picture.FeatureVersion
}

func (image) objection(d *Draft, _ *Sample, _ spectral.Distance) (why string, lastResort bool) {
	if d.Present < 0.5 {
		return "mostly not images", d.Present > 0
	}
	return "", false
}

func (e image) restore(c *Column) error {
	if c.Version != picture.FeatureVersion {
		return fmt.Errorf("its images are described in version %d, which needs a newer release", c.Version)
	}
	return e.array.restore(c)
}

func (e image) read(c *Column, v *table.Values, rows int, reject rejecter) Cells {
	return e.array.read(c, v, rows, func(i int, problem string) {
		if v.Vectors.Len(i) == 0 {
			problem = "cannot be read: " + string(v.Blobs.At(i))
		}
		reject(i, problem)
	})
}

// Thumbnail returns the thumbnail of row i's first image, if it has one.
func (r *Rows) Thumbnail(i int) []byte {
	for j := range r.Cells {
		if in := &r.Cells[j]; r.Plan.Columns[j].Source.Kind == table.Bytes && in.Has(r.Place(i)) {
			return in.Source.Blobs.At(r.Place(i))
		}
	}
	return nil
}

// Look says how much of an image [DecodeImages] keeps.
type Look int

// The ways to look at an image.
const (
	Describe  Look = iota // Its features.
	Thumbnail             // Those and a thumbnail.
	Ignore                // Nothing: the row is not going to be classified.
)

// DecodeImages replaces each bytea column of a batch by its images' features,
// which is the form that the rest of this package takes. The column's blobs
// then hold the thumbnail or, for a row with no features, the reason.
func DecodeImages(ctx context.Context, sources []table.Column, b *table.Batch, look func(row int) Look) error {
	for c, source := range sources {
		v := &b.Columns[c]
		if source.Kind != table.Bytes || len(v.Vectors.Ends) > 0 {
			continue
		}
		vectors, notes := make([][]float64, b.Rows), make([][]byte, b.Rows)
		err := parallel.For(ctx, b.Rows, 1, func(i, _ int) {
			if how := look(i); !v.IsNull(i) && how != Ignore {
				vectors[i], notes[i] = describeImage(v.Blobs.At(i), how)
			}
		})
		if err != nil {
			return err
		}
		decoded := table.Values{Null: v.Null}
		for i := range b.Rows {
			decoded.Blobs.Append(notes[i])
			for _, x := range vectors[i] {
				decoded.Vectors.Narrow = append(decoded.Vectors.Narrow, float32(x))
			}
			decoded.Vectors.Ends = append(decoded.Vectors.Ends, len(decoded.Vectors.Narrow))
		}
		*v = decoded
	}
	return nil
}

func describeImage(data []byte, how Look) (vector []float64, note []byte) {
	img, err := picture.Decode(data)
	if err != nil {
		return nil, []byte(err.Error())
	}
	small := picture.Shrink(img)
	vector = make([]float64, picture.Width)
	picture.Features(small, vector)
	if how == Thumbnail {
		note = picture.Thumbnail(small)
	}
	return vector, note
}
