// Package filter reads the option where: a subset of SQL's conditions.
//
// [Parse] gives a tree and keeps no text to run. Whoever sends the condition to
// Postgres writes its SQL from that tree, with the constants as bound values.
package filter

// Condition is true, false or NULL for a row: a [Junction], [Not], [Comparison], [In] or [Is].
type Condition interface{ condition() }

// Junction joins two or more conditions.
type Junction struct {
	Or    bool // Otherwise AND.
	Parts []Condition
}

// Not negates a condition.
type Not struct{ Of Condition }

// Comparison compares two values. BETWEEN is two of them, and a bare boolean is compared with true.
type Comparison struct {
	Left, Right Value
	Operator    string // One of = <> < <= > >=.
}

// In tests a value against two or more others, none of them a column.
type In struct {
	Value Value
	List  []Value
}

// Is tests for NULL or, of a boolean, for TRUE or FALSE.
type Is struct {
	Value Value
	What  string // NULL, TRUE or FALSE.
}

// Value is a [Column], [Constant], [Now] or [Shift].
type Value interface{ value() }

// Column is a name.
type Column struct {
	Name    string // As Postgres reads it: in lower case unless it was quoted.
	Written string
}

// Constant is a value as Postgres's input function for its type reads it.
type Constant struct {
	Text string
	Type string // A name in pg_catalog. Empty for a string, which takes the type of what it is compared with.
	Null bool
}

// Now is the current time.
type Now struct{ Type string } // One of timestamptz, timestamp and date.

// Shift moves a time by an interval, or a date by a number of days.
type Shift struct {
	Time     Value
	Operator string // + or -.
	By       Constant
}

func (Junction) condition()   {}
func (Not) condition()        {}
func (Comparison) condition() {}
func (In) condition()         {}
func (Is) condition()         {}

func (Column) value()   {}
func (Constant) value() {}
func (Now) value()      {}
func (Shift) value()    {}
