package files

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/fiedlerdb/fiedler/internal/literal"
)

// class is what a cell's text could be.
type class int

const (
	classText class = iota
	classNumber
	classDate
	classClock
	classArray
	classBoolean
	classes
)

var classNames = [classes]string{"text", "number", "date", "time of day", "array of numbers", "boolean"}

func classOf(cell string) class {
	if _, ok := parseNumber(cell); ok {
		return classNumber
	}
	class, _ := classOfOther(cell)
	return class
}

// classOfOther is for a cell that is not a number.
func classOfOther(cell string) (class, moment) {
	m, isMoment := parseMoment(cell)
	switch _, isBoolean := literal.Bool(cell); {
	case isMoment && m.date:
		return classDate, m
	case isMoment:
		return classClock, m
	case isArray(cell):
		return classArray, m
	case isBoolean:
		return classBoolean, m
	}
	return classText, m
}

// clean takes off what surrounds a value: spaces, invisible marks, and the
// ="007" with which exports make Excel keep a text.
func clean(cell string) string {
	if n := len(cell); n == 0 || ' ' < cell[0] && cell[0] < '=' && ' ' < cell[n-1] && cell[n-1] < utf8.RuneSelf {
		return cell
	}
	cell = strings.TrimFunc(cell, func(r rune) bool {
		return unicode.IsSpace(r) || r == 0 || r == '\x1a' || r == '\u200b' || r == '\ufeff'
	})
	if len(cell) >= 3 && strings.HasPrefix(cell, `="`) && strings.Count(cell, `"`) == 2 && strings.HasSuffix(cell, `"`) {
		return cell[2 : len(cell)-1]
	}
	return cell
}

var invisible = strings.NewReplacer("\x00", "", "\u00a0", " ", "\u202f", " ")

// normalize gives texts that look the same the same bytes, and ones that Postgres takes.
func normalize(cell string) string {
	for i := range len(cell) {
		if cell[i] == 0 || cell[i] >= utf8.RuneSelf {
			return norm.NFC.String(invisible.Replace(strings.ToValidUTF8(cell, "\ufffd")))
		}
	}
	return cell
}

func isArray(cell string) bool {
	_, ok := parseArray(nil, cell)
	return ok
}

// parseArray appends a list in brackets to dst. A missing element is NaN.
func parseArray(dst []float64, cell string) ([]float64, bool) {
	if len(cell) < 2 {
		return dst, false
	}
	if bracket := strings.IndexByte("{[(", cell[0]); bracket < 0 || cell[len(cell)-1] != "}])"[bracket] {
		return dst, false
	}
	return literal.Array(dst, cell, func(element string) bool { return spelling(element) != 0 })
}
