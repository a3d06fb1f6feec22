package encode

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/fiedlerdb/fiedler/internal/literal"
)

// A rare spelling is a slip for a common one with the same folded form if that is
// so many times as common, and so long. Short codes such as Aa and AA are left apart.
const (
	slipRarity  = 4
	slipLetters = 4
)

// findLevels makes levels of the commonest values, up to a limit, once count
// has added those of each row to Counts.
func (d *Draft) findLevels(s *Sample, limit int, count func(row int, copies float64)) {
	d.Counts = map[string]float64{}
	for i, copies := range s.Copies {
		if !d.Values.IsNull(i) {
			count(i, copies)
		}
	}
	if !d.Source.Enum && len(d.Counts) <= maxCategories {
		d.mergeSlips()
	}
	levels := slices.DeleteFunc(commonestFirst(d.Counts), func(level string) bool { return len(level) > maxCell })
	d.Levels = slices.Clone(levels[:min(limit, len(levels))])
	d.indexLevels()
}

// mergeSlips counts a rare spelling, such as "biscoe." among many "Biscoe", as the
// common one. So it does any that differs only in the spaces around it or in how
// its accents are composed, as a file's reader has done already.
func (d *Draft) mergeSlips() {
	usual, counts := map[string]string{}, maps.Clone(d.Counts)
	for _, text := range commonestFirst(counts) {
		key := fold(text)
		common, found := usual[key]
		switch {
		case !found:
			usual[key] = text
			continue
		case norm.NFC.String(strings.TrimSpace(text)) == norm.NFC.String(strings.TrimSpace(common)):
		case utf8.RuneCountInString(key) < slipLetters || slipRarity*counts[text] > counts[common]:
			continue
		default:
			d.Notices = append(d.Notices, fmt.Sprintf("%.60q in column %q is read as %.60q.", text, d.Source.Name, common))
		}
		d.Counts[common] += counts[text]
		delete(d.Counts, text)
	}
}

func fold(text string) string { return literal.Fold(strings.TrimSpace(text)) }

func (c *Column) indexLevels() {
	c.codes, c.folded = make(map[string]int, len(c.Levels)), make(map[string]int, len(c.Levels))
	for i, level := range slices.Backward(c.Levels) {
		c.codes[level], c.folded[fold(level)] = i, i
	}
}

// level returns the place of a value among the levels: that of its own spelling
// or else of the commonest with the same folded form. It is Unknown if there is neither.
func (c *Column) level(text string) int {
	if code, ok := c.codes[text]; ok {
		return code
	}
	if code, ok := c.codes[norm.NFC.String(strings.TrimSpace(text))]; ok {
		return code
	}
	if code, ok := c.folded[fold(text)]; ok {
		return code
	}
	return Unknown
}
