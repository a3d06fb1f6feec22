package picture_test

import (
	"bytes"
	"context"
	"encoding/binary"
	"hash/crc32"
	"image"
	"image/color"
	"image/draw"
	"image/jpeg"
	"image/png"
	"math"
	"slices"
	"strings"
	"testing"

	"golang.org/x/image/tiff"
	"gonum.org/v1/gonum/floats"

	"github.com/fiedlerdb/fiedler/internal/picture"
	"github.com/fiedlerdb/fiedler/internal/sketch"
	"github.com/fiedlerdb/fiedler/internal/table"
)

func encode(t testing.TB, format string, img image.Image) []byte {
	t.Helper()
	var file bytes.Buffer
	var err error
	switch format {
	case "png":
		err = png.Encode(&file, img)
	case "jpeg":
		err = jpeg.Encode(&file, img, &jpeg.Options{Quality: 90})
	case "tiff":
		err = tiff.Encode(&file, img, &tiff.Options{Compression: tiff.Deflate})
	}
	if err != nil {
		t.Fatal(err)
	}
	return file.Bytes()
}

func decode(t testing.TB, data []byte) image.RGBA64Image {
	t.Helper()
	img, err := picture.Decode(data)
	if err != nil {
		t.Fatal(err)
	}
	return img
}

func features(img image.RGBA64Image) []float64 {
	row := make([]float64, picture.Width)
	picture.Features(img, row)
	return row
}

func TestDecodeKeepsSixteenBits(t *testing.T) {
	want, _ := sketch.Chest(32, 1)
	for _, format := range []string{"png", "tiff"} {
		if got := decode(t, encode(t, format, want)); !slices.Equal(picture.Pick(got), picture.Pick(want)) {
			t.Errorf("%s: the pixels changed", format)
		}
	}
}

func TestDecodeNamesTheCause(t *testing.T) {
	flower := encode(t, "png", sketch.Flower("poppy", 1))
	huge := slices.Clone(flower)
	binary.BigEndian.PutUint32(huge[16:], 50_000)
	binary.BigEndian.PutUint32(huge[20:], 50_000)
	binary.BigEndian.PutUint32(huge[29:], crc32.ChecksumIEEE(huge[12:29]))
	for want, data := range map[string][]byte{
		"not a PNG, JPEG or TIFF": []byte("GIF89a"),
		"damaged":                 flower[:len(flower)/2],
		"50000 x 50000 pixels":    huge,
	} {
		if _, err := picture.Decode(data); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestDecodeTurnsAsTheCameraSays(t *testing.T) {
	stored := image.NewGray(image.Rect(0, 0, 32, 16))
	draw.Draw(stored, image.Rect(0, 0, 8, 8), image.White, image.Point{}, draw.Src)
	plain := encode(t, "jpeg", stored)
	// Where the first stored pixel is shown, from the TIFF 6.0 specification.
	for orientation, corner := range map[byte]image.Point{
		1: {0, 0}, 2: {31, 0}, 3: {31, 15}, 4: {0, 15}, 5: {0, 0}, 6: {15, 0}, 7: {15, 31}, 8: {0, 31},
	} {
		exif := []byte("\xff\xe1\x00\x22Exif\x00\x00MM\x00\x2a\x00\x00\x00\x08\x00\x01\x01\x12\x00\x03\x00\x00\x00\x01\x00")
		img := decode(t, slices.Concat(plain[:2], exif, []byte{orientation, 0, 0, 0, 0, 0, 0}, plain[2:]))
		if upright := img.Bounds().Dx() == 16; upright != (orientation >= 5) || img.RGBA64At(corner.X, corner.Y).R < 0xf000 {
			t.Errorf("orientation %d: size %v, and %v at %v", orientation, img.Bounds().Max, img.At(corner.X, corner.Y), corner)
		}
	}
}

func TestTransparentIsWhite(t *testing.T) {
	white := color.RGBA64{R: 0xffff, G: 0xffff, B: 0xffff, A: 0xffff}
	if got := picture.Opaque(image.NewNRGBA(image.Rect(0, 0, 1, 1)), 0, 0); got != white {
		t.Errorf("got %v", got)
	}
}

func TestShrunkenCopyHasTheSameFeatures(t *testing.T) {
	for _, img := range []image.RGBA64Image{
		sketch.Flower("poppy", 1), image.NewGray(image.Rect(0, 0, 1, 1)), image.NewGray(image.Rect(0, 0, 3000, 2)),
	} {
		want := features(img)
		if got := features(decode(t, encode(t, "png", picture.Shrink(img)))); !slices.Equal(got, want) {
			t.Errorf("%v: the features changed, or hold NaN", img.Bounds())
		}
	}
}

func TestEachFlowerIsNearerToAllOfItsKindThanToAnyOther(t *testing.T) {
	var rows [][]float64
	const each = 6
	for i := range 3 * each {
		file := encode(t, []string{"png", "jpeg", "tiff"}[i%3], sketch.Flower(sketch.Species()[i/each], uint64(i)))
		rows = append(rows, features(decode(t, file)))
	}
	for i := range rows {
		own, other := 0.0, math.Inf(1)
		for j := range rows {
			if d := floats.Distance(rows[i], rows[j], 2); i/each == j/each {
				own = max(own, d)
			} else {
				other = min(other, d)
			}
		}
		if !(own < other) {
			t.Errorf("flower %d: its kind reaches %.2f away, another starts at %.2f", i, own, other)
		}
	}
}

// Saved models hold features, so they may change only with their version.
func TestFeaturesOfVersionOneStayFixed(t *testing.T) {
	var sum float64
	for i, x := range features(sketch.Flower("sunflower", 7)) {
		sum += float64(i+1) * x
	}
	if want := 1806.8782; math.Abs(sum-want) > 1e-3 {
		t.Errorf("checksum = %.4f, want %v", sum, want)
	}
}

func TestSampleSeesThroughStripes(t *testing.T) {
	img := image.NewGray(image.Rect(0, 0, 1024, 1024))
	for i := 0; i < len(img.Pix); i += 4 {
		img.Pix[i] = 255
	}
	sample := picture.NewSample(img, 0)
	pixels, columns := sample.Pixels, sample.Columns
	share := floats.Sum(picture.Batch(pixels, columns).Columns[0].Numbers) / 255 / float64(len(pixels))
	if len(pixels) != 65536 || !slices.Equal(columns, []string{"grey"}) || math.Abs(share-0.25) > 0.01 {
		t.Errorf("%d pixels in %v, %.3f of them white; want a quarter", len(pixels), columns, share)
	}
}

func TestSegmentClassifiesEachValueOnce(t *testing.T) {
	img := image.NewGray(image.Rect(0, 0, 1100, 1000)) // More than one strip.
	for i := range img.Pix {
		img.Pix[i] = byte(i % 251)
	}
	classified := 0
	labels, err := picture.Segment(t.Context(), img, []string{"grey"}, func(_ context.Context, b *table.Batch) (ids []int32, _ error) {
		classified += b.Rows
		for _, grey := range b.Columns[0].Numbers {
			ids = append(ids, int32(grey))
		}
		return ids, nil
	})
	if err != nil || classified != 2*251 || !slices.EqualFunc(labels, img.Pix, func(id int32, grey byte) bool { return id == int32(grey) }) {
		t.Errorf("classified %d rows, want %d and each pixel's own value back (%v)", classified, 2*251, err)
	}
}

func FuzzDecode(f *testing.F) {
	small, _ := sketch.Chest(8, 1)
	for _, format := range []string{"png", "jpeg", "tiff"} {
		f.Add(encode(f, format, small))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if img, err := picture.Decode(data); err == nil && floats.HasNaN(features(img)) {
			t.Error("the features hold NaN")
		}
	})
}

func BenchmarkFeatures(b *testing.B) {
	img := sketch.Flower("poppy", 1)
	for b.Loop() {
		features(img)
	}
}
