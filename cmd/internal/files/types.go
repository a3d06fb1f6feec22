package files

import (
	"fmt"
	"slices"
	"strings"

	"github.com/fiedlerdb/fiedler/cmd/internal/terminal"
	"github.com/fiedlerdb/fiedler/jobs/spec"
	"github.com/fiedlerdb/fiedler/storage"
)

// typing is a column on its way to a type.
type typing struct {
	*column
	*tally
	request
	class class
}

// chooseTypes gives each column a type, or refuses the file where a guess
// could silently change the result.
func (f *File) chooseTypes(tallies []tally) error {
	typings := f.nameColumns(tallies)
	for _, t := range typings {
		if err := f.chooseClass(t); err != nil {
			return err
		}
	}
	if f.options.Input == spec.InputEdges {
		unifyEnds(typings)
	}
	// What one column shows of the file's habits settles the others.
	var decimal, dateOrder evidence
	var spelled spellings
	for _, t := range typings {
		for way := range 2 {
			switch t.class {
			case classNumber:
				decimal.only[way].count += t.decimal.only[way].count
			case classDate:
				dateOrder.only[way].count += t.dateOrder.only[way].count
			}
		}
		if t.class != classText {
			spelled |= t.spelled
		}
	}
	for _, t := range typings {
		var err error
		switch t.class {
		case classNumber:
			err = f.typeNumbers(t, decimal)
		case classDate:
			t.wall, err = t.wantsClock, f.typeDates(t, dateOrder)
		case classClock:
			t.Type = storage.TypeTime
		case classArray:
			t.Type = storage.TypeVector
		case classBoolean:
			t.Type = storage.TypeBoolean
		}
		switch {
		case err != nil && t.use != unused:
			return err
		case err != nil, t.class == classText:
			f.typeText(t, spelled)
		case t.errors.count > 0 && t.use != unused:
			f.notice("column %q has %s, read as missing", t.Name, f.show(t.errors, "spreadsheet error"))
		}
	}
	return nil
}

// show describes cells, as in `2 texts, such as "x" on line 7`.
func (f *File) show(w witness, what string) string {
	if w.count == 1 {
		return fmt.Sprintf("1 %s, %q on %s %d", what, w.cell, f.unit, w.line)
	}
	return fmt.Sprintf("%d %ss, such as %q on %s %d", w.count, what, w.cell, f.unit, w.line)
}

// refuseCell reports a fault in the first of some cells.
func (f *File) refuseCell(t *typing, w witness, format string, args ...any) *spec.Refusal {
	return spec.Refuse("%s, %s %d, column %d (%s): %q %s", f.label, f.unit, w.line, t.at+1, t.Name, w.cell, fmt.Sprintf(format, args...))
}

// strays gives the cells that are not of a class.
func (t *typing) strays(class class) witness {
	var strays witness
	for other, w := range t.classes {
		if other != int(class) && (other != int(classNumber) || !t.fromNumbers) {
			strays = earliest(strays, w)
		}
	}
	if class == classNumber {
		_, others := t.tally.unit()
		strays = earliest(strays, others)
	}
	return strays
}

// chooseClass decides what a column holds, and what becomes of the cells that differ.
func (f *File) chooseClass(t *typing) error {
	if t.class = t.wanted; t.forced || t.expected {
		return f.imposeClass(t)
	}
	t.class = classText
	for class := classNumber; class < classes; class++ {
		if n := t.classes[class].count; n > 0 && (t.class == classText || n > t.classes[t.class].count) {
			t.class = class
		}
	}
	strays, name := t.strays(t.class), classNames[t.class]
	const codes = 20
	switch {
	case t.class == classText:
	case t.use == asKey && (strays.count > 0 || t.class == classBoolean || len(t.units) > 0):
		t.class = classText
	case t.class == classBoolean && len(t.texts) == 1 && t.spelled >= spelledWord: // Such as yes and none.
		t.class = classText
	case strays.count == 0:
		f.keepCodes(t)
		f.findDates(t)
	case t.use == unused, t.isID(), t.class == classBoolean, f.parquet != nil && f.parquet.Columns[t.at].Strings, 5*strays.count > 4*t.values:
		t.class = classText
	case 2*strays.count > t.values, // Mostly something else.
		strays.count > codes && 100*strays.count > t.values && (len(t.texts) > codes || len(t.units) > 1),          // Such as 113803 and PC 17599.
		t.class == classNumber && len(t.numbers) <= maxNumbers && strays.count >= 3 && 20*strays.count >= t.values: // Such as 1, 2 and 3+.
		f.notice("column %q is read as text, since beside its %ss it has %s%s", t.Name, name, f.show(strays, "other value"), t.otherwise("; ", t.class))
		t.class = classText
	default:
		return f.refuseStray(t, strays, "like the rest of the column")
	}
	return nil
}

// otherwise names the flag that makes a column's strays missing values, if there is one.
func (t *typing) otherwise(before string, wanted class) string {
	word := map[class]string{classNumber: "number", classDate: "date", classArray: "array"}[wanted]
	if word == "" || t.expected || t.graph {
		return ""
	}
	return fmt.Sprintf("%s--types %s reads such values as missing", before, terminal.ShellWord(t.Name+"="+word))
}

func (f *File) refuseStray(t *typing, strays witness, as string) error {
	remedies := fmt.Sprintf("correct it, or give --missing %s or --skip-lines %d", terminal.ShellWord(strays.cell), strays.line)
	if strays.line == f.layout.first && !f.layout.everyRow {
		remedies += fmt.Sprintf(", or --header %d if the column names are here", strays.line)
		if header := f.layout.header; header[1] >= strays.line {
			remedies += fmt.Sprintf(", or --header %d-%d if the header takes all those %ss", header[0], header[1], f.unit)
		}
	}
	if !t.expected && !t.graph {
		remedies += t.otherwise("; ", t.class) + "; --types " + terminal.ShellWord(t.Name+"=category") + " reads the column as categories"
	}
	what := "a " + classNames[t.class]
	if t.class == classArray {
		what = "an " + classNames[t.class]
	} else if t.class == classNumber && classOf(strays.cell) == classNumber {
		what, as = "in the same unit", strings.Replace(as, "like", "as", 1)
	}
	return f.refuseCell(t, strays, "is not %s %s", what, as).Advise("%s", remedies)
}

// imposeClass gives a column the class that --types or the model asks for.
func (f *File) imposeClass(t *typing) error {
	switch {
	case t.class == classText:
		return nil
	case t.class == classDate && t.classes[classClock].count > t.classes[classDate].count:
		t.class = classClock
	case t.class == classNumber && t.values > 0 && t.classes[classBoolean].count == t.values:
		t.class = classBoolean
	case t.class == classDate && t.classes[classNumber].count > 0 && t.allNumbers(isDateNumber):
		f.readAsDates(t)
	case t.class == classBoolean:
		t.fromNumbers = t.allNumbers(func(cell string) bool { return cell == "0" || cell == "1" })
	}
	strays := t.strays(t.class)
	switch {
	case strays.count == 0:
	case t.expected:
		return f.refuseStray(t, strays, "as the model expects")
	case strays.count == t.values:
		return f.refuseCell(t, strays, "is no %s, and neither is any other cell of the column", classNames[t.class]).
			Advise("give --types another type for it")
	default:
		f.notice("column %q has %s, read as missing", t.Name, f.show(strays, "value of another kind"))
	}
	return nil
}

// unifyEnds gives both ends of the edges one type.
func unifyEnds(typings []*typing) {
	ends := slices.DeleteFunc(slices.Clone(typings), func(t *typing) bool { return t.use != asKey })
	if slices.ContainsFunc(ends, func(t *typing) bool { return t.class != classNumber || t.digitsOnly < t.values && t.fractional[point] }) {
		for _, t := range ends {
			t.class = classText
		}
	}
}
