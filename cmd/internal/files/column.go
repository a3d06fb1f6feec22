package files

import (
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/fiedlerdb/fiedler/internal/literal"
	"github.com/fiedlerdb/fiedler/storage"
)

// rowWriter is the part of [storage.RowWriter] that files use.
type rowWriter interface {
	Null()
	Int(int64)
	Float(float64)
	Bool(bool)
	Text(string)
	Time(time.Time)
	Vector([]float64)
	EndRow() error
}

// column is how one column's cells become values.
type column struct {
	storage.ImportColumn
	at        int // Its place among a row's cells.
	spellings spellings
	missing   missingValues
	exact     bool // Its cells are text to be kept as it is.
	lenient   bool // A cell of another kind is missing.

	way         int // The decimal mark, or the order of day and month.
	native      bool
	unit        string
	bareFits    bool // A number with no unit is in that unit.
	fromNumbers bool // Its dates or booleans may be written as numbers.
	wall        bool // A time is taken as the clock showed it, whatever its zone.
}

// write writes a cell's value. It reports false for a cell that cannot have
// been there when the type was chosen.
func (c *column) write(w rowWriter, cell string, scratch *[]float64) bool {
	cell = clean(cell)
	switch {
	case c.missing.has(cell):
	case c.Type != storage.TypeText && c.writeTyped(w, cell, scratch):
		return true
	case spelling(cell)&c.spellings != 0:
	case c.Type == storage.TypeText:
		w.Text(normalize(cell))
		return true
	case !c.lenient && !c.fromNumbers:
		return false
	}
	w.Null()
	return true
}

func (c *column) writeTyped(w rowWriter, cell string, scratch *[]float64) (ok bool) {
	switch c.Type {
	case storage.TypeInteger, storage.TypeNumber:
		return c.writeNumber(w, cell)
	case storage.TypeBoolean:
		value, ok := literal.Bool(cell)
		if ok = ok || c.fromNumbers && (cell == "0" || cell == "1"); ok {
			w.Bool(value || cell == "1")
		}
		return ok
	case storage.TypeVector:
		if *scratch, ok = parseArray((*scratch)[:0], cell); ok {
			w.Vector(*scratch)
		}
		return ok
	}
	m, _ := parseMoment(cell)
	t, ok := m.value[c.way], m.valid[c.way] && m.date == (c.Type != storage.TypeTime)
	if !ok && c.fromNumbers {
		n, _ := parseNumber(cell)
		t, ok = dateOfNumber(cell, n.value[point])
	}
	if c.wall || c.Type == storage.TypeTime {
		t = literal.Wall(t)
	}
	if ok {
		w.Time(t.UTC())
	}
	return ok
}

func (c *column) writeNumber(w rowWriter, cell string) bool {
	var x float64
	if p := plainNumber(cell); p.ok && (c.bareFits || cell == "0") && (c.way == point || c.native || !p.point) {
		if c.Type == storage.TypeInteger && !p.point && !p.exponent {
			n, err := strconv.ParseInt(cell, 10, 64)
			if err == nil {
				w.Int(n)
			}
			return err == nil
		}
		x, _ = strconv.ParseFloat(cell, 64) // Out of range gives an infinity.
	} else {
		n, _ := parseNumber(cell)
		x = n.value[c.way]
		if !n.valid[c.way] || n.unit != c.unit && (n.unit != "" || !c.bareFits && !math.IsInf(x, 0)) {
			return false
		}
	}
	switch {
	case slices.Contains(c.missing.numbers, x): // As in -999.000, now that the decimal mark is known.
		w.Null()
	case c.Type == storage.TypeNumber:
		w.Float(x)
	case isInteger(x):
		w.Int(int64(x))
	default:
		return false
	}
	return true
}
