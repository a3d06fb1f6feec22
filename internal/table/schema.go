// Package table describes a source's columns and holds batches of its rows,
// whatever they were read from.
package table

import (
	"strings"

	"github.com/fiedlerdb/fiedler/internal/seq"
)

// Kind is how a column's values are held in a [Batch].
type Kind string

// The kinds. A domain has the kind of its base type.
const (
	Integer Kind = "integer" // smallint, integer, bigint.
	Number  Kind = "number"  // real, double precision, numeric, money, interval (seconds).
	Boolean Kind = "boolean" // Held as 0 and 1.
	Time    Kind = "time"    // date, timestamp, timestamptz (seconds since 1970, UTC), time (since midnight).
	Text    Kind = "text"    // text, varchar, char, name, enums, uuid.
	Vector  Kind = "vector"  // Arrays of numbers or booleans, vector, halfvec.
	Bytes   Kind = "bytes"   // bytea.
	Other   Kind = "other"   // Anything else: never a feature, but it can be a key.
)

// Column describes one column of a source.
type Column struct {
	Name string `json:"name"`
	Kind Kind   `json:"kind"`
	Type string `json:"type"` // As Postgres prints it, with domains resolved: "uuid", "real[]", "vector(3)".
	Enum bool   `json:"enum,omitempty"`
	// Automatic is set when the database fills the column in: an identity, a
	// sequence, a random uuid or the current time.
	Automatic bool `json:"automatic,omitempty"`
	// References is set when the column is part of a foreign key.
	References bool `json:"references,omitempty"`
}

// Clock reports whether the column holds times of day.
func (c Column) Clock() bool {
	return c.Kind == Time && strings.HasPrefix(c.Type, "time") && !strings.HasPrefix(c.Type, "timestamp")
}

// RowNumber names the key that an import adds to a file's or a query's rows.
// It counts from 1 in their order.
const RowNumber = "fiedler_row"

// Schema describes a source.
type Schema struct {
	Columns    []Column
	PrimaryKey []string   // Never RowNumber.
	Unique     [][]string // Other unique indexes, on columns that are NOT NULL.
	Rows       int64      // An estimate, right to a small factor even without statistics.
	Bytes      int64      // An estimate of the size of all values once read.
}

// Column finds a column by its exact name.
func (s Schema) Column(name string) (Column, bool) {
	for _, c := range s.Columns {
		if c.Name == name {
			return c, true
		}
	}
	return Column{}, false
}

// Imported reports whether the source is a copy of a file or of a query's rows.
func (s Schema) Imported() bool {
	_, ok := s.Column(RowNumber)
	return ok
}

// Names lists the names of columns.
func Names(columns []Column) []string {
	return seq.Map(columns, func(c Column) string { return c.Name })
}

// Numeric reports whether the kind is Integer or Number.
func (k Kind) Numeric() bool { return k == Integer || k == Number }

// Expression spells the column in SQL, converted where needed so that it has the values that a job reads.
func (c Column) Expression() string {
	name := `"` + strings.ReplaceAll(c.Name, `"`, `""`) + `"`
	switch {
	case c.Kind == Vector && !strings.HasSuffix(c.Type, "]"):
		return "(" + name + "::real[])"
	case c.Kind == Bytes:
		return "encode(" + name + ", 'base64')"
	case c.Type == "money":
		return name + "::numeric"
	case c.Kind == Number && strings.HasPrefix(c.Type, "interval"):
		return "extract(epoch FROM " + name + ")"
	case c.Kind == Time && !strings.HasPrefix(c.Type, "timestamp") && strings.HasSuffix(c.Type, "with time zone"):
		return name + "::time"
	}
	return name
}
