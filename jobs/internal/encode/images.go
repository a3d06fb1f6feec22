package encode

import (
	"context"

	"github.com/fiedlerdb/fiedler/internal/parallel"
	"github.com/fiedlerdb/fiedler/internal/picture"
	"github.com/fiedlerdb/fiedler/internal/table"
)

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
