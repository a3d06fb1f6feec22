package encode

import (
	"cmp"
	"strings"

	"github.com/lucasb-eyer/go-colorful"

	"github.com/fiedlerdb/fiedler/internal/feature"
	"github.com/fiedlerdb/fiedler/internal/table"
	"github.com/fiedlerdb/fiedler/spectral"
)

func init() {
	register(feature.Color, color{}, Traits{Form: Vector, Kinds: []table.Kind{table.Text}})
}

// labUnit stretches go-colorful's CIELAB to the usual one, where L runs to 100.
const labUnit = 100

// color is #rrggbb, as a point in CIELAB.
type color struct{ array }

func (color) claims(d *Draft, s *Sample, distance spectral.Distance) bool {
	return distance != spectral.Edit && !d.Source.Enum && d.share(s, func(i int) bool { _, ok := parseColor(string(d.Values.Blobs.At(i))); return ok }) > nearlyAll
}

func (color) fit(d *Draft, _ *Sample, _ spectral.Distance) { d.Length = 3 }

func (e color) restore(c *Column) error {
	return cmp.Or(e.array.restore(c), consistent(c, c.Length == 3))
}

func (color) read(c *Column, v *table.Values, rows int, reject rejecter) Cells {
	return readVectors(c, v, rows, reject, parseColor, "is not a colour like #rrggbb")
}

func (color) name(lab []float64) string {
	return colorful.Lab(lab[0]/labUnit, lab[1]/labUnit, lab[2]/labUnit).Clamped().Hex()
}

func parseColor(text string) ([]float64, bool) {
	if text = strings.TrimSpace(text); len(text) != 7 && len(text) != 4 || text[0] != '#' {
		return nil, false
	}
	c, err := colorful.Hex(text)
	if err != nil {
		return nil, false
	}
	l, a, b := c.Lab()
	return []float64{l * labUnit, a * labUnit, b * labUnit}, true
}
