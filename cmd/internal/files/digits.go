package files

import (
	"regexp"
	"slices"

	"github.com/fiedlerdb/fiedler/cmd/internal/terminal"
	"github.com/fiedlerdb/fiedler/internal/feature"
	"github.com/fiedlerdb/fiedler/internal/table"
)

func (t *tally) allNumbers(are func(string) bool) bool {
	return !slices.ContainsFunc(t.numbers, func(cell string) bool { return !are(cell) })
}

func isDateNumber(cell string) bool {
	n, _ := parseNumber(cell)
	_, ok := dateOfNumber(cell, n.value[point])
	return ok
}

func (t *typing) isID() bool { return feature.IsID(table.Column{Name: t.Name}) }

// keepCodes reads digits as text where a number would lose some of them.
func (f *File) keepCodes(t *typing) {
	if t.class != classNumber || t.digitsOnly < t.values {
		return
	}
	if t.verbatim && t.widths[1] > 1 {
		t.class = classText
		return
	}
	padded := t.padded.count > 1 || t.padded.count == 1 && (t.widths[0] == t.widths[1] || t.use == asKey || t.isID())
	if !padded && !t.long {
		return
	}
	t.class = classText
	if t.use == used && !t.isID() {
		f.notice("column %q is read as text, to keep every digit of its codes; --types %s reads it as numbers", t.Name, terminal.ShellWord(t.Name+"=number"))
	}
}

var dateName = regexp.MustCompile(`(?i)(^|[^\pL])(date|datum|fecha|dob)([^\pL]|$)|(birth|due|start|end|order)date|[_ ](at|on)$`)

// findDates looks for dates that lost their format when a spreadsheet saved them.
func (f *File) findDates(t *typing) {
	if t.class != classNumber || t.use != used || t.graph || t.digitsOnly < t.values || t.widths[0] != t.widths[1] {
		return
	}
	within := func(least, most string) bool {
		return t.widths[0] == len(least) && t.allNumbers(func(cell string) bool { return least <= cell && cell <= most && isDateNumber(cell) })
	}
	const year1927, year2000, year2037 = "10000", "36526", "50000"
	switch {
	case dateName.MatchString(t.Name) && (within(year1927, year2037) || within("19000101", "21000101")):
		f.readAsDates(t)
	case len(t.numbers) > maxNumbers && within(year2000, year2037) && !t.isID():
		f.notice("column %q is read as numbers; if they are a spreadsheet's dates, give --types %s", t.Name, terminal.ShellWord(t.Name+"=date"))
	}
}

func (f *File) readAsDates(t *typing) {
	t.class, t.fromNumbers = classDate, true
	f.notice("the numbers in column %q are read as dates, either as 20240131 or as a spreadsheet's count of days", t.Name)
}
