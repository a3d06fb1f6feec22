package encode

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/fiedlerdb/fiedler/internal/feature"
	"github.com/fiedlerdb/fiedler/internal/table"
)

// unknown is the cell of a category's value that is not among its levels.
const unknown = -1

// cells is one column of a batch, read as its type. It shares the batch's
// memory wherever the values need no change.
type cells struct {
	source *table.Values
	// numbers holds a number, or the place of a category's value among its
	// levels. NaN is a value that is missing or cannot be used.
	numbers []float64
	// vectors holds the other types; for a set, the places of its members.
	vectors *table.Vectors
	absent  []bool // The vector is missing or cannot be used. Nil when none is.
}

// rejecter is told that a row cannot be used, and what is wrong with its cell.
type rejecter func(row int, problem string)

func (c *Column) read(v *table.Values, rows int, reject rejecter) cells {
	switch {
	case c.scalar():
		return cells{source: v, numbers: c.readNumbers(v, rows, reject)}
	case c.Type == feature.Category:
		return cells{source: v, numbers: c.readCategories(v, rows)}
	case c.Type == feature.Set:
		return cells{source: v, vectors: c.readSets(v, rows), absent: v.Null}
	}
	out := cells{source: v, vectors: &v.Vectors, absent: slices.Clone(v.Null)}
	drop := func(i int, problem string) {
		if out.absent == nil {
			out.absent = make([]bool, rows)
		}
		out.absent[i] = true
		reject(i, problem)
	}
	if c.Source.Kind == table.Text {
		out.vectors = c.parseVectors(v, rows, drop)
	}
	for i := range rows {
		if out.has(i) {
			if problem := c.checkVector(&out, i); problem != "" {
				drop(i, problem)
			}
		}
	}
	return out
}

// has reports whether row i has a value that says anything.
func (c *cells) has(i int) bool {
	if c.vectors != nil {
		return c.absent == nil || !c.absent[i]
	}
	return !math.IsNaN(c.numbers[i])
}

func (c *Column) readNumbers(v *table.Values, rows int, reject rejecter) []float64 {
	if c.Source.Kind != table.Text && v.Null == nil && moderate(v.Numbers) {
		return v.Numbers
	}
	parse, problem := parseNumber, "is not a number"
	if c.Type == feature.Date {
		parse, problem = parseTime, "is not a date like 2024-01-31"
	}
	numbers := make([]float64, rows)
	for i := range numbers {
		numbers[i] = math.NaN()
		if v.IsNull(i) {
			continue
		}
		var x float64
		ok := true
		if c.Source.Kind == table.Text {
			text := strings.TrimSpace(string(v.Blobs.At(i)))
			if text == "" {
				continue
			}
			x, ok = parse(text)
		} else {
			x = v.Numbers[i]
		}
		switch {
		case !ok:
			reject(i, problem)
		case math.IsNaN(x):
			reject(i, "is NaN")
		case math.IsInf(x, 0):
			reject(i, "is Infinity")
		case math.Abs(x) > largest:
			reject(i, "is too large to compare")
		default:
			numbers[i] = x
		}
	}
	return numbers
}

func (c *Column) readCategories(v *table.Values, rows int) []float64 {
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
				code = unknown
			}
		} else if code, ok = spelled[math.Float64bits(v.Numbers[i])]; !ok {
			if code, ok = c.codes[c.label(v, i)]; !ok {
				code = unknown
			}
			spelled[math.Float64bits(v.Numbers[i])] = code
		}
		numbers[i] = float64(code)
	}
	return numbers
}

func (c *Column) readSets(v *table.Values, rows int) *table.Vectors {
	sets := &table.Vectors{}
	var places []float64
	for i := range rows {
		places = places[:0]
		for _, name := range members(v, i) {
			place, ok := c.codes[name]
			if !ok {
				place = len(c.Levels) + int(xxh3.HashString(name)%spareMembers)
			}
			places = append(places, float64(place))
		}
		slices.Sort(places)
		sets.Append(slices.Compact(places)...)
	}
	return sets
}

func (c *Column) parseVectors(v *table.Values, rows int, reject rejecter) *table.Vectors {
	parse, problem := parseArray, "is not a list of numbers like [1, 2]"
	switch c.Type {
	case feature.Color:
		parse, problem = func(s string) ([]float64, bool) { return parseColor(strings.TrimSpace(s)) }, "is not a colour like #rrggbb"
	case feature.Text:
		parse, problem = parseLetters, fmt.Sprintf("is longer than %d bytes", maxCell)
	default:
	}
	vectors := &table.Vectors{}
	for i := range rows {
		var vector []float64
		text, ok := v.Blobs.At(i), false
		if c.Type != feature.Text || len(text) <= maxCell {
			vector, ok = parse(string(text))
		}
		if !ok && !v.IsNull(i) {
			reject(i, problem)
		}
		vectors.Append(vector...)
	}
	return vectors
}

// checkVector says what is wrong with the vector in row i, if anything.
func (c *Column) checkVector(in *cells, i int) string {
	v := in.vectors
	lo, hi := v.Span(i)
	switch {
	case c.Type == feature.Image && lo == hi:
		return "cannot be read: " + string(in.source.Blobs.At(i))
	case c.Length > 0 && hi-lo != c.Length:
		return fmt.Sprintf("has length %d, not %d", hi-lo, c.Length)
	case len(v.Wide) > 0 && moderate(v.Wide[lo:hi]), len(v.Wide) == 0 && finite(v.Narrow[lo:hi]):
		return ""
	}
	odd := 0
	for _, x := range v.Copy(make([]float64, hi-lo), i) {
		if math.IsNaN(x - x) {
			odd++
		} else if math.Abs(x) > largest {
			return "holds a number that is too large to compare"
		}
	}
	switch nulls := len(v.MissingIn(i)); {
	case odd > nulls:
		return "holds NaN or Infinity"
	case nulls == hi-lo:
		return "holds only NULLs"
	}
	return ""
}

// moderate reports whether every value is a number no larger than largest.
func moderate(values []float64) bool {
	for _, x := range values {
		if !(math.Abs(x) <= largest) {
			return false
		}
	}
	return true
}

// finite reports whether no value is NaN or infinite: x·0 is NaN for just those.
func finite[T float32 | float64](values []T) bool {
	var a, b, c, d T
	for ; len(values) >= 4; values = values[4:] {
		a += values[0] * 0
		b += values[1] * 0
		c += values[2] * 0
		d += values[3] * 0
	}
	for _, x := range values {
		a += x * 0
	}
	return a+b+c+d == 0
}
