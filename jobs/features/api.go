// Package features turns a source's columns into the numbers that are clustered.
package features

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
	Text      Type = "text" // Compared letter by letter.
	Set       Type = "set"  // Words or numbers that a row has or lacks.
)

// Choice says what became of one column of a source.
type Choice struct {
	Name   string  `json:"name"`
	Used   bool    `json:"used"`
	Type   Type    `json:"type,omitempty"`   // When used.
	Weight float64 `json:"weight,omitempty"` // When used: 1 is an ordinary column.
	Why    string  `json:"why,omitempty"`    // Why it is skipped, or how it is prepared: "the key", "standardised".
}

// Trait is one way in which a cluster differs from the source as a whole.
type Trait struct {
	Column string `json:"column"`
	Type   Type   `json:"type"`
	Text   string `json:"text"` // "body_mass_g 5,076 against 4,202", "island mostly Biscoe".
	// Value is a category, a member of a set or the mean colour. For the first
	// two, Mean and Overall are the shares of rows that have it.
	Value   string  `json:"value,omitempty"`
	Mean    float64 `json:"mean"`    // In the cluster, in the source's units.
	Overall float64 `json:"overall"` // In the whole source.
	Effect  float64 `json:"effect"`  // Mean - Overall, in standard deviations of the column.
}

// Shift says how far a column's values have moved from those that were fitted.
type Shift struct {
	Column string  `json:"column"`
	Change float64 `json:"change"` // From 0 to 1: the share of rows that would have to change to undo it.
	Text   string  `json:"text"`   // "income 61,200 against 48,900".
}

// Plan is a fitted preparation of columns.
type Plan struct {
	Columns []Column `json:"columns"`
}

// Column is one feature column.
type Column struct {
	Name string `json:"name"`
	Type Type   `json:"type"`
}
