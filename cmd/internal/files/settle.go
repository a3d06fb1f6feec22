package files

import (
	"strings"

	"github.com/fiedlerdb/fiedler/storage"
)

// settle chooses between two ways to read a column: by the flag, by its own
// cells, then by the other columns. wrong is its cells that do not fit.
func settle(flag choice, own, file evidence) (c choice, wrong witness) {
	switch first, second := own.only[0].count, own.only[1].count; {
	case flag.known:
		c = flag
	case first+second > 0:
		c = choice{known: true}
		if second > first {
			c.way = 1
		}
	case own.either.count == 0, file.only[1].count == 0 && file.only[0].count > 0:
		c = choice{0, true}
	case file.only[0].count == 0 && file.only[1].count > 0:
		c = choice{1, true}
	}
	return c, own.only[1-c.way]
}

func (f *File) typeNumbers(t *typing, file evidence) error {
	own := t.decimal
	if t.native = f.native && (t.stored || !t.typedOut); !t.native {
		own.either = earliest(own.either, t.grouped)
	}
	c, wrong := settle(f.options.decimal, own, file)
	// Where commas or tabs separate cells, 1.234 is what any program writes for a fraction.
	if !c.known && (f.delimiter == ';' || strings.Contains(own.either.cell, ",")) {
		n, _ := parseNumber(own.either.cell)
		return f.refuseCell(t, own.either, "may be %g or %g", n.value[point], n.value[comma]).Advise("give --decimal point or --decimal comma")
	}
	marks := [...]string{point: "point", comma: "comma"}
	if wrong.count > 0 && !t.forced {
		if f.options.decimal.known {
			return f.refuseCell(t, wrong, "is not a number with a decimal %s", marks[c.way]).Advise("correct it, or change --decimal")
		}
		return f.refuseCell(t, wrong, "has a decimal %s, but %q on %s %d has a decimal %s", marks[1-c.way], own.only[c.way].cell, f.unit, own.only[c.way].line, marks[c.way]).
			Advise("correct one of them%s", t.otherwise("; ", classNumber))
	} else if wrong.count > 0 {
		f.notice("column %q has %s, read as missing", t.Name, f.show(wrong, "number without a decimal "+marks[c.way]))
	}
	t.way = c.way
	t.column.unit, _ = t.tally.unit()
	t.bareFits = t.column.unit == "" || t.units[t.column.unit].money
	if t.Type = storage.TypeInteger; t.fractional[c.way] || t.long || t.wantsFractions {
		t.Type = storage.TypeNumber
	}
	return nil
}

func (f *File) typeDates(t *typing, file evidence) error {
	own := t.dateOrder
	c, wrong := settle(f.options.dateOrder, own, file)
	switch {
	case !c.known:
		m, _ := parseMoment(own.either.cell)
		const layout = "2 January 2006"
		return f.refuseCell(t, own.either, "may be %s or %s", m.value[dayFirst].Format(layout), m.value[monthFirst].Format(layout)).
			Advise("give --date-order dmy or --date-order mdy")
	case wrong.count > 0 && f.options.dateOrder.known:
		return f.refuseCell(t, wrong, "is not a date in the order that --date-order gives").Advise("correct it, or change --date-order")
	case wrong.count > 0:
		return f.refuseCell(t, wrong, "has its day and month in another order than %q on %s %d", own.only[c.way].cell, f.unit, own.only[c.way].line).
			Advise("correct one of them")
	}
	if t.way, t.Type = c.way, storage.TypeDate; t.clock || t.fromNumbers && t.fractional[point] {
		t.Type = storage.TypeTimestamp
	}
	return nil
}

// typeText makes a column one of text. "None" and "-" may be categories, so
// they are missing only if the file's other columns spell a missing value so.
func (f *File) typeText(t *typing, elsewhere spellings) {
	t.Type, t.spellings = storage.TypeText, spelledEmpty
	if t.use == asKey {
		t.missing = missingValues{}
		return
	}
	if f.options.missing.texts == nil {
		t.spellings |= spelledNull | spelledError | elsewhere
		if !t.coded || len(t.texts) == 0 {
			t.spellings |= spelledNA
		}
	}
}
