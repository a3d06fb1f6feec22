// Package literal reads values from text as programs write it: Postgres, JSON
// and ISO 8601. It is the one parser of each kind, for tables, files, HTTP and
// Go alike. What depends on a locale, such as 1.234,5 or 01/02/2024, is left to
// the reader of files.
package literal

import (
	"math"
	"strconv"
	"strings"

	"golang.org/x/text/unicode/norm"
)

// Number reads 12, -1.5e3, Infinity or NaN.
func Number(text string) (float64, bool) {
	x, err := strconv.ParseFloat(text, 64)
	return x, err == nil
}

// Bool reads true and false, yes and no, or their initials, in any capitals.
func Bool(text string) (value, ok bool) {
	for i, word := range [...]string{"true", "false", "yes", "no", "t", "f", "y", "n"} {
		if strings.EqualFold(text, word) {
			return i%2 == 0, true
		}
	}
	return false, false
}

// Array appends the numbers of {1,2}, [1, 2], [1 2] or 1,2 to dst, flattening
// nested lists. An element for which missing is true becomes NaN; missing may be nil.
func Array(dst []float64, text string, missing func(element string) bool) ([]float64, bool) {
	for element := range strings.FieldsFuncSeq(text, separatesElements) {
		x, ok := Number(element)
		if !ok {
			if missing == nil || !missing(element) {
				return dst, false
			}
			x = math.NaN()
		}
		dst = append(dst, x)
	}
	return dst, true
}

func separatesElements(r rune) bool {
	switch r {
	case ',', ' ', '\n', '\t', ';', '"', '{', '}', '[', ']', '(', ')':
		return true
	}
	return false
}

// Fold gives one form to the spellings of a word that differ only in capitals,
// in how Unicode composes them or in a final full stop.
func Fold(text string) string {
	return strings.TrimSuffix(strings.ToLower(norm.NFKC.String(text)), ".")
}
