package encode

import (
	"fmt"
	"unicode/utf8"

	"github.com/fiedlerdb/fiedler/internal/feature"
	"github.com/fiedlerdb/fiedler/internal/table"
	"github.com/fiedlerdb/fiedler/spectral"
)

func init() {
	register(feature.Text, letters{}, Traits{Form: Opaque, Kinds: []table.Kind{table.Text}, Distance: spectral.Edit, Slow: true})
}

// letters is text that is compared letter by letter.
type letters struct{ array }

func (letters) claims(_ *Draft, _ *Sample, distance spectral.Distance) bool {
	return distance == spectral.Edit
}

// fit leaves the length open unless letters are compared place by place.
func (letters) fit(d *Draft, s *Sample, distance spectral.Distance) {
	if distance == spectral.Hamming {
		d.Length = d.usualLength(s, d.letterCount)
	}
}

func (letters) read(c *Column, v *table.Values, rows int, reject rejecter) Cells {
	return readVectors(c, v, rows, reject, parseLetters, fmt.Sprintf("is longer than %d bytes", maxCell))
}

func parseLetters(text string) ([]float64, bool) {
	if len(text) > maxCell {
		return nil, false
	}
	runes := make([]float64, 0, len(text))
	for _, r := range text {
		runes = append(runes, float64(r))
	}
	return runes, true
}

func (d *Draft) letterCount(i int) int { return utf8.RuneCount(d.Values.Blobs.At(i)) }

// EvenLength reports whether nearly all of a column's texts have one length, of several letters.
func (d *Draft) EvenLength(s *Sample) bool {
	length := d.usualLength(s, d.letterCount)
	return length > 1 && d.share(s, func(i int) bool { return d.letterCount(i) == length }) > nearlyAll
}
