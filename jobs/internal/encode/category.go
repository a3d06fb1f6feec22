package encode

import (
	"math"
	"strconv"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/fiedlerdb/fiedler/internal/feature"
	"github.com/fiedlerdb/fiedler/internal/literal"
	"github.com/fiedlerdb/fiedler/internal/table"
	"github.com/fiedlerdb/fiedler/spectral"
)

func init() {
	register(feature.Category, category{}, Traits{Form: Category, Kinds: []table.Kind{table.Integer, table.Number, table.Boolean, table.Time, table.Text}})
}

const (
	maxLevels     = 256 // The commonest values of a category that are told apart.
	maxNameLength = 60  // The average length above which text is prose, not a category.
)

// category is values that are equal or not.
type category struct{ plain }

func (category) fit(d *Draft, s *Sample, _ spectral.Distance) {
	d.findLevels(s, maxLevels, func(i int, copies float64) { d.Counts[d.label(d.Values, i)] += copies })
	d.Unvaried = len(d.Counts) < 2
	if d.Source.Kind == table.Boolean {
		d.Levels = []string{"false", "true"}
		d.indexLevels()
	}
}

var notCategory = map[feature.Type]string{
	feature.Number: "numbers or codes held as text: give it the type number or category",
	feature.Date:   "dates held as text: give it the type date",
	feature.Text:   "free text, or too many different values",
}

func (category) objection(d *Draft, s *Sample, _ spectral.Distance) (why string, lastResort bool) {
	if d.Unvaried {
		return "", false
	}
	return notCategory[d.LooksLike(s)], false
}

func (category) restore(c *Column) error {
	c.indexLevels()
	return consistent(c, len(c.Mean) == 0)
}

func (category) read(c *Column, v *table.Values, rows int, _ rejecter) Cells {
	numbers := make([]float64, rows)
	spelled := map[uint64]int{} // Saves spelling a number again.
	for i := range numbers {
		if v.IsNull(i) {
			numbers[i] = math.NaN()
			continue
		}
		var code int
		var ok bool
		if c.Source.Kind == table.Text {
			if code, ok = c.codes[string(v.Blobs.At(i))]; !ok {
				code = c.level(string(v.Blobs.At(i)))
			}
		} else if code, ok = spelled[math.Float64bits(v.Numbers[i])]; !ok {
			code = c.level(c.label(v, i))
			spelled[math.Float64bits(v.Numbers[i])] = code
		}
		numbers[i] = float64(code)
	}
	return Cells{Numbers: numbers}
}

func (category) width(c *Column, distance spectral.Distance) int {
	if distance == spectral.Hamming || c.Source.Kind == table.Boolean || len(c.Levels) <= 2 && distance != spectral.Jaccard {
		return 1
	}
	return max(2, len(c.Levels))
}

// encode puts two different values at a distance of Factor.
func (category) encode(r *Rows, i, j int, dst []float64) {
	c, in := &r.Plan.Columns[j], &r.Cells[j]
	code := in.Numbers[i]
	switch {
	case code == Unknown && r.Plan.Distance == spectral.Hamming:
		// Only equality counts, so any number of its own will do.
		dst[0] = -1 - float64(xxh3.HashString(c.label(in.Source, i))>>41)
	case !(code >= 0) && r.Plan.Even: // As far from one value as from another, and like the other rows that lack it.
		if clear(dst); len(dst) == 1 {
			dst[0] = c.Factor / 2
		}
	case !(code >= 0):
		fill(dst, math.NaN())
	case len(dst) == 1:
		dst[0] = code * c.Factor
	default:
		clear(dst)
		if int(code) < len(dst) {
			dst[int(code)] = c.Factor / math.Sqrt2
		}
	}
}

// label spells the value of a category in row i.
func (c *Column) label(v *table.Values, i int) string {
	switch c.Source.Kind {
	case table.Text:
		return string(v.Blobs.At(i))
	case table.Boolean:
		return strconv.FormatBool(v.Numbers[i] != 0)
	case table.Time:
		return formatTime(v.Numbers[i], c.Clock())
	default:
		return strconv.FormatFloat(v.Numbers[i], 'f', -1, 64)
	}
}

// LooksLike is the column's type, unless it is text that makes a poor category.
func (d *Draft) LooksLike(s *Sample) feature.Type {
	if d.Type != feature.Category || d.Source.Kind != table.Text || d.Source.Enum {
		return d.Type
	}
	var rows, length, numbers, dates float64
	for _, level := range d.Levels {
		n := d.Counts[level]
		rows, length = rows+n, length+n*float64(len(level))
		if _, ok := literal.Number(strings.TrimSpace(level)); ok {
			numbers += n
		} else if _, ok := literal.Time(level); ok {
			dates += n
		}
	}
	given := d.Present * s.Weight
	if float64(len(d.Counts)) <= max(2, given/2) && rows >= 0.9*given && length <= maxNameLength*rows && !feature.Mentions(d.Source.Name, feature.ProseWords) {
		if numbers <= 0.9*rows && dates <= 0.9*rows || len(d.Counts) <= 2*MaxSteps {
			return feature.Category
		}
	}
	switch {
	case numbers > 0.9*rows:
		return feature.Number
	case dates > 0.9*rows:
		return feature.Date
	}
	return feature.Text
}
