package files

import (
	"context"
	"math"
	"slices"
	"strconv"
	"strings"
)

const (
	maxTexts   = 64 // Different texts that are counted in a column.
	maxNumbers = 12 // A column with more different numbers is not one of categories.
	maxUnits   = 8
	// A column is text once it has this many cells, nine in ten of them text of
	// many kinds, and the rest are not looked at.
	settledText = 2000
)

// witness counts the cells of some kind, and keeps the first to show.
type witness struct {
	count, line int
	cell        string
}

func (w *witness) see(line int, cell string) {
	if w.count++; w.count == 1 {
		const shown = 60
		if w.line, w.cell = line, strings.Clone(cell); len(cell) > shown {
			w.cell = strings.ToValidUTF8(w.cell[:shown], "") + "…"
		}
	}
}

// earliest adds up witnesses.
func earliest(a, b witness) witness {
	if a.count == 0 || b.count > 0 && b.line < a.line {
		a.line, a.cell = b.line, b.cell
	}
	a.count += b.count
	return a
}

// evidence is what cells say about which of two ways they are to be read.
type evidence struct {
	only   [2]witness
	either witness // Valid both ways, with different values.
}

func (e *evidence) see(line int, cell string, valid [2]bool, differ bool) {
	switch {
	case !valid[1]:
		e.only[0].see(line, cell)
	case !valid[0]:
		e.only[1].see(line, cell)
	case differ:
		e.either.see(line, cell)
	}
}

// tally is what a column's cells are.
type tally struct {
	values  int // Cells that are not missing.
	classes [classes]witness
	spelled spellings
	errors  witness
	texts   map[string]int // Of cells that are no number, until there are more than maxTexts.
	coded   bool           // All its texts are two capitals.

	numbers    []string // Different ones, until there are more than maxNumbers.
	decimal    evidence
	fractional [2]bool // For each decimal mark, some number is not an integer.
	digitsOnly int
	padded     witness // Digits with a leading zero.
	widths     [2]int  // The least and the most digits.
	long       bool    // Some digits are too many for an integer.
	// In a format that stores numbers, 1.234 is a fraction, unless the column is
	// text that someone typed: a stored number has no 0 at its end, as 1.230 has.
	grouped          witness // Numbers such as 1.234.
	typedOut, stored bool    // Some of those end in 0; some other number has a point.
	bare             witness // Numbers with no unit, other than 0.
	units            map[string]*unitTally

	dateOrder evidence
	clock     bool // Some date has a time of day.
}

type unitTally struct {
	witness
	money bool
}

// survey finds the table, tallies all its rows, and finds out whether the last is a total.
func (f *File) survey(ctx context.Context) ([]tally, error) {
	if f.layout.names == nil {
		if err := f.findLayout(ctx); err != nil {
			return nil, err
		}
	}
	tallies := make([]tally, f.layout.width)
	for i := range tallies {
		tallies[i] = tally{coded: true, widths: [2]int{math.MaxInt, 0}}
	}
	f.rows = 0
	held := record{cells: make([]string, 0, f.layout.width)}
	count := func() {
		for i, cell := range held.cells {
			if cell = clean(cell); !f.options.missing.has(cell) {
				tallies[i].add(held.line, cell, f.native)
			}
		}
	}
	err := f.eachRow(ctx, func(line int, cells []string) error {
		count()
		held.line, held.cells = line, append(held.cells[:0], cells...)
		f.rows++
		return nil
	})
	if f.rows > 2 && f.layout.width > 1 && !f.layout.everyRow && f.options.skip == nil && isTotal(held.cells) && !recurs(held.cells, tallies) {
		f.notice("%s %d is a total and is left out", f.unit, held.line)
		f.layout.last = held.line - 1
		f.rows--
	} else {
		count()
	}
	return tallies, err
}

// recurs reports whether a row's label is one of its column's categories.
func recurs(cells []string, tallies []tally) bool {
	i := slices.IndexFunc(cells, func(cell string) bool { return clean(cell) != "" })
	return tallies[i].texts[clean(cells[i])] > 0
}

func (t *tally) add(line int, cell string, native bool) {
	if p := plainNumber(cell); p.ok {
		t.addPlain(line, cell, p, native)
		return
	}
	if spelled := spelling(cell); spelled != 0 {
		if t.spelled |= spelled; spelled == spelledError {
			t.errors.see(line, cell)
		}
		return
	}
	t.values++
	class := classText
	if len(t.texts) <= maxTexts || t.values < settledText || 10*t.classes[classText].count < 9*t.values {
		class = t.read(line, cell)
	}
	t.classes[class].see(line, cell)
	if class != classText && class != classBoolean {
		return
	}
	t.coded = t.coded && len(cell) == 2 && cell == strings.ToUpper(cell)
	if len(t.texts) <= maxTexts {
		const longest = 200 // A longer text is no category, and would be costly to keep.
		if cell = cell[:min(len(cell), longest)]; t.texts == nil {
			t.texts = map[string]int{}
		}
		t.texts[cell]++
	}
}

func (t *tally) addPlain(line int, cell string, p plain, native bool) {
	t.values++
	t.classes[classNumber].see(line, cell)
	t.seeNumber(cell)
	if cell != "0" {
		t.bare.see(line, cell)
	}
	const exactDigits = 15
	switch {
	case p.digitsOnly:
		t.digitsOnly++
		t.widths = [2]int{min(t.widths[0], len(cell)), max(t.widths[1], len(cell))}
		if cell[0] == '0' && len(cell) > 1 {
			t.padded.see(line, cell)
		}
		if len(cell) > exactDigits {
			_, err := strconv.ParseInt(cell, 10, 64)
			t.long = t.long || err != nil
		}
		return
	case !p.point:
	case native && p.thousands:
		t.grouped.see(line, cell)
		t.typedOut = t.typedOut || strings.HasSuffix(cell, "0")
	case native:
		t.stored = true
	case p.thousands:
		t.decimal.either.see(line, cell)
	default:
		t.decimal.only[point].see(line, cell)
	}
	fractional := p.fraction
	if !t.fractional[point] && (p.exponent || len(cell) > exactDigits) {
		x, _ := strconv.ParseFloat(cell, 64)
		_, err := strconv.ParseInt(cell, 10, 64)
		fractional = !isInteger(x) && err != nil
	}
	if fractional {
		t.fractional[point], t.fractional[comma] = true, t.fractional[comma] || native || !p.thousands
	}
}

func isInteger(x float64) bool { return x == math.Trunc(x) && math.Abs(x) < 1<<53 }

func (t *tally) seeNumber(cell string) {
	if len(t.numbers) <= maxNumbers && !slices.Contains(t.numbers, cell) {
		t.numbers = append(t.numbers, strings.Clone(cell))
	}
}

// read finds the class of a cell that is not a plain number, and notes what it shows.
func (t *tally) read(line int, cell string) class {
	if n, ok := parseNumber(cell); ok && t.seeUnit(line, cell, n) {
		t.seeNumber(cell)
		t.decimal.see(line, cell, n.valid, n.value[point] != n.value[comma])
		for way, x := range n.value {
			t.fractional[way] = t.fractional[way] || !isInteger(x)
		}
		return classNumber
	}
	class, m := classOfOther(cell)
	if class == classDate || class == classClock {
		t.dateOrder.see(line, cell, m.valid, !m.value[dayFirst].Equal(m.value[monthFirst]))
		t.clock = t.clock || m.clock
	}
	return class
}

// seeUnit reports false once there are so many units that they must be words.
func (t *tally) seeUnit(line int, cell string, n number) bool {
	if n.unit == "" {
		if !math.IsInf(n.value[point], 0) {
			t.bare.see(line, cell)
		}
		return true
	}
	if t.units[n.unit] == nil {
		if len(t.units) == maxUnits {
			return false
		}
		if t.units == nil {
			t.units = map[string]*unitTally{}
		}
		t.units[strings.Clone(n.unit)] = &unitTally{money: n.money}
	}
	t.units[n.unit].see(line, cell)
	return true
}

// unit gives the unit of most of the numbers, and the numbers that have another.
// Those with none pass for money, whose sign is often only on the first.
func (t *tally) unit() (unit string, others witness) {
	var most *unitTally
	for name, u := range t.units {
		if most == nil || u.count > most.count || u.count == most.count && u.line < most.line {
			unit, most = name, u
		}
	}
	switch {
	case most == nil || most.money:
	case t.bare.count >= most.count:
		unit = ""
	default:
		others = t.bare
	}
	for name, u := range t.units {
		if name != unit {
			others = earliest(others, u.witness)
		}
	}
	return unit, others
}
