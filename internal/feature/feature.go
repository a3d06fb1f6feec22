// Package feature is the vocabulary of feature columns: their types, what became
// of each, and what a column's name says about it. It reads no values, so clients
// and commands can share it with jobs.
package feature

import "github.com/fiedlerdb/fiedler/jobs/spec"

// Type is how a column's values are compared.
type Type string

// The types.
const (
	Number    Type = "number"
	Date      Type = "date"      // Seconds since 1970.
	Category  Type = "category"  // Equal or not. Booleans are categories.
	Color     Type = "color"     // #rrggbb, compared in CIELAB.
	Array     Type = "array"     // Numbers in one unit, never scaled apart.
	Embedding Type = "embedding" // An array whose direction is what counts.
	Image     Type = "image"
	Words     Type = "words" // Free text, compared by its topics.
	Text      Type = "text"  // Compared letter by letter.
	Set       Type = "set"   // Words or numbers that a row has or lacks.
)

// TypeNamed returns the type that a word in the option types stands for.
func TypeNamed(word string) (Type, bool) {
	name, ok := spec.TypeNamed(word)
	return Type(name), ok
}

// Choice says what became of one column of a source.
type Choice struct {
	Name   string  `json:"name"`
	Used   bool    `json:"used"`
	Type   Type    `json:"type,omitempty"` // When used.
	Weight float64 `json:"weight"`         // 1 is an ordinary column; with 0 it only shows in profiles.
	Why    string  `json:"why,omitempty"`  // Why it is skipped, or how it is prepared: "the key", "standardised".
}
