package files

import (
	"slices"
	"strings"
)

// missingValues is what --missing names. A number stands for all its spellings.
type missingValues struct {
	texts   []string
	numbers []float64
}

func (m *missingValues) add(text string) error {
	m.texts = append(m.texts, text)
	if n, ok := parseNumber(strings.TrimSpace(text)); ok && n.unit == "" {
		m.numbers = append(m.numbers, n.value[slices.Index(n.valid[:], true)])
	}
	return nil
}

// has reports whether a cell is missing whatever its decimal mark is.
func (m *missingValues) has(cell string) bool {
	if slices.Contains(m.texts, cell) {
		return true
	}
	if len(m.numbers) == 0 {
		return false
	}
	n, ok := parseNumber(cell)
	for way, x := range n.value {
		ok = ok && (!n.valid[way] || slices.Contains(m.numbers, x))
	}
	return ok
}

// spellings is a set of ways to write a missing value.
type spellings uint32

const (
	spelledEmpty spellings = 1 << iota
	spelledNA              // Also North America and Namibia.
	spelledNull            // What can only mean that a value is missing.
	spelledError           // A formula that failed.
	spelledWord            // The first of those that may be categories.

	spelledAny = ^spellings(0)
)

var missingSpellings = func() map[string]spellings {
	m := map[string]spellings{"": spelledEmpty, "na": spelledNA}
	for _, text := range []string{"n/a", "n.a.", "n.a", "nan", "-nan", "null", "(null)", `\n`, "<na>", "<null>", "#n/a", "#na"} {
		m[text] = spelledNull
	}
	for _, text := range []string{"#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!"} {
		m[text] = spelledError
	}
	for i, text := range []string{"nat", "-", "--", "–", "—", "?", ".", "..", "none", "nil", "missing", "unknown", "undefined", "(blank)"} {
		m[text] = spelledWord << i
	}
	return m
}()

// spelling says how a cell spells a missing value, and is 0 if it does not.
func spelling(cell string) spellings {
	var lower [len("undefined")]byte
	if len(cell) > len(lower) {
		return 0
	}
	for i := range len(cell) {
		if lower[i] = cell[i]; 'A' <= cell[i] && cell[i] <= 'Z' {
			lower[i] += 'a' - 'A'
		}
	}
	return missingSpellings[string(lower[:len(cell)])]
}
