// Package suggest finds the name that a mistyped one was meant to be.
package suggest

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/agnivade/levenshtein"
)

var separators = strings.NewReplacer("-", "_", " ", "_")

// Nearest returns the one of names that is closest to typed, or "" when none
// is close. Capitals and the kind of separator between words do not count.
func Nearest(typed string, names []string) string {
	fold := func(s string) string { return separators.Replace(strings.ToLower(s)) }
	typed = fold(typed)
	length := utf8.RuneCountInString(typed)
	allowed := min(max(2, length/3), length-1)
	best, least := "", allowed+2
	for _, name := range names {
		folded := fold(name)
		if len(typed) > 4*len(folded)+4 {
			continue
		}
		edits := levenshtein.ComputeDistance(typed, folded)
		if edits > allowed {
			if length < 3 || !strings.Contains(folded, typed) {
				continue
			}
			edits = allowed + 1 // Part of a name: a match, but the last choice.
		}
		if edits < least {
			best, least = name, edits
		}
	}
	return best
}

// Hint returns ` (did you mean "name"?)` to put after a mistyped name in a
// message, or "" when none of names is close.
func Hint(typed string, names []string) string {
	if name := Nearest(typed, names); name != "" {
		return fmt.Sprintf(" (did you mean %q?)", name)
	}
	return ""
}
