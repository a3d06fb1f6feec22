package encode

import (
	"math"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/lucasb-eyer/go-colorful"

	"github.com/fiedlerdb/fiedler/internal/table"
)

// timeLayouts are the spellings of ISO 8601 that Postgres and JSON use.
var timeLayouts = []string{
	time.DateOnly, time.RFC3339, "2006-01-02T15:04:05", time.DateTime,
	"2006-01-02 15:04:05Z07:00", "2006-01-02 15:04:05Z07", "2006-01-02T15:04", "2006-01-02 15:04",
}

// parseTime returns seconds since 1970, or since midnight for a time of day.
func parseTime(text string) (float64, bool) {
	for _, layout := range timeLayouts {
		if t, err := time.Parse(layout, text); err == nil {
			return seconds(t), true
		}
	}
	t, err := time.Parse(time.DateTime, "1970-01-01 "+text)
	return seconds(t), err == nil
}

func seconds(t time.Time) float64 { return float64(t.Unix()) + float64(t.Nanosecond())/1e9 }

func parseNumber(text string) (float64, bool) {
	x, err := strconv.ParseFloat(text, 64)
	return x, err == nil
}

// labUnit stretches go-colorful's CIELAB to the usual one, where L runs to 100.
const labUnit = 100

func parseColor(text string) ([]float64, bool) {
	if len(text) != 7 && len(text) != 4 || text[0] != '#' {
		return nil, false
	}
	c, err := colorful.Hex(text)
	if err != nil {
		return nil, false
	}
	l, a, b := c.Lab()
	return []float64{l * labUnit, a * labUnit, b * labUnit}, true
}

// parseArray reads "[1, 2]" or "{1,2}".
func parseArray(text string) ([]float64, bool) {
	var vector []float64
	for field := range strings.SplitSeq(strings.Trim(text, "[]{}() "), ",") {
		x, ok := parseNumber(strings.TrimSpace(field))
		if !ok {
			return nil, false
		}
		vector = append(vector, x)
	}
	return vector, true
}

func parseLetters(text string) ([]float64, bool) {
	letters := make([]float64, 0, len(text))
	for _, r := range text {
		letters = append(letters, float64(r))
	}
	return letters, true
}

const memberSeparators = ",;|"

// members lists the set in row i: an array's numbers, the items of a list such
// as "a, b" or "{a,b}", or else a text's words.
func members(v *table.Values, i int) []string {
	if len(v.Vectors.Ends) > 0 {
		names := make([]string, 0, v.Vectors.Len(i))
		for _, x := range v.Vectors.Copy(make([]float64, cap(names)), i) {
			if !math.IsNaN(x) {
				names = append(names, strconv.FormatFloat(x, 'f', -1, 64))
			}
		}
		return names
	}
	text := string(v.Blobs.At(i))
	inner := strings.Trim(text, "{}[]")
	separates := func(r rune) bool { return strings.ContainsRune(memberSeparators, r) }
	if inner == text && !strings.ContainsAny(text, memberSeparators) {
		separates = unicode.IsSpace
	}
	var names []string
	for field := range strings.FieldsFuncSeq(inner, separates) {
		if name := strings.Trim(field, `"' `); name != "" {
			names = append(names, name)
		}
	}
	return names
}

// label spells the value of a category in row i.
func (c *Column) label(v *table.Values, i int) string {
	switch c.Source.Kind {
	case table.Text:
		return string(v.Blobs.At(i))
	case table.Boolean:
		return strconv.FormatBool(v.Numbers[i] != 0)
	case table.Time:
		return formatTime(v.Numbers[i], c.clock())
	default:
		return strconv.FormatFloat(v.Numbers[i], 'f', -1, 64)
	}
}
