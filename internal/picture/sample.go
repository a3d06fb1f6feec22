package picture

import (
	"cmp"
	"image"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/fiedlerdb/fiedler/spectral"
)

const (
	// SamplePixels is the most pixels that a job sees. They hold the distribution
	// of values well enough, and keep the job's cost the same at any size.
	SamplePixels = 1 << 16
	// MaxPosition is the largest weight of position; well before it, values cease to count.
	MaxPosition = 1000
)

// Sample is what a model of an image is fitted on, and how.
type Sample struct {
	Pixels  []Pixel
	Columns []string
	Weights map[string]float64
	Options spectral.Options
	// Step is what values are rounded to. Equal rows are merged, so the graph is
	// on a histogram: small, and with counts that say where values are dense.
	Step float64
}

// NewSample samples an image. At a position of 1, crossing the image counts as
// much as crossing the range of its values; at 0, only values count.
func NewSample(img image.RGBA64Image, position float64) Sample {
	const (
		greyLevels  = 256 // Steps across the range of values, at most.
		colorLevels = 128
		greyRadii   = 64 // The range in widths of the similarity.
	)
	s := Sample{Pixels: Pick(img), Columns: []string{columnGrey}, Options: spectral.Options{Scale: spectral.ScaleNone}}
	levels := float64(greyLevels)
	colored := slices.ContainsFunc(s.Pixels, func(p Pixel) bool { return p.Color.R != p.Color.G || p.Color.G != p.Color.B })
	if colored {
		s.Columns, levels = []string{columnLightness, columnGreenRed, columnBlueYellow}, colorLevels
	}
	span := valueSpan(s.Pixels, s.Columns)
	s.Step = math.Exp2(math.Ceil(math.Log2(span / levels))) // A power of two leaves 8-bit greys as they are.
	switch {
	case position > 0:
		weight := position * span / float64(max(img.Bounds().Dx(), img.Bounds().Dy()))
		s.Columns = append(s.Columns, ColumnX, ColumnY)
		s.Weights = map[string]float64{ColumnX: weight, ColumnY: weight}
	case !colored:
		// On a line, a Gaussian graph is a smoothed histogram, and the random walk
		// finds a thin tail, such as bone beside soft tissue, as well as the peaks.
		s.Options.Radius, s.Options.Laplacian = span/greyRadii, spectral.RandomWalk
	}
	return s
}

// Pick returns up to 65,536 pixels, spread evenly but in no regular
// pattern, which stripes could hide from.
func Pick(img image.RGBA64Image) []Pixel {
	w := img.Bounds().Dx()
	total := int64(w * img.Bounds().Dy())
	n := min(total, SamplePixels)
	random := rand.New(rand.NewPCG(1, 1))
	pixels := make([]Pixel, n)
	for i := range n {
		lo, hi := i*total/n, (i+1)*total/n
		at := int(lo + random.Int64N(hi-lo))
		pixels[i] = Pixel{X: int32(at % w), Y: int32(at / w), Color: Opaque(img, at%w, at/w)}
	}
	return pixels
}

// valueSpan is the diagonal of the box that holds all values but a few strays, or 1 for a flat image.
func valueSpan(pixels []Pixel, columns []string) (span float64) {
	for _, column := range Batch(pixels, columns).Columns {
		values := column.Numbers
		slices.Sort(values)
		strays := len(values) / 1000
		span = math.Hypot(span, values[len(values)-1-strays]-values[strays])
	}
	return cmp.Or(span, 1)
}
