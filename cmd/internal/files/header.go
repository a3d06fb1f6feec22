package files

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/fiedlerdb/fiedler/internal/table"
	"github.com/fiedlerdb/fiedler/jobs/spec"
)

// outline is what the rows of a table look like, going by the later half of a
// sample. A header is a row near the top that does not look like them.
type outline struct {
	sample []record
	input  spec.Input
	shapes []string // Of each column's cells; "" for text.
	typed  int      // Columns that have a shape.
	width  int      // The most common number of cells.
	widest int
	extent int // The last column with a cell that is not empty.
	filled int // Cells that are not empty, in a typical row.
}

func newOutline(sample []record, input spec.Input) *outline {
	p := &outline{sample: sample, input: input}
	body := sample[len(sample)/2:]
	widths := map[int]int{}
	var filled []int
	for _, r := range body {
		n := len(r.cells)
		if widths[n]++; widths[n] > widths[p.width] || widths[n] == widths[p.width] && n > p.width {
			p.width = n
		}
		p.extent, filled = max(p.extent, extent(r.cells)), append(filled, countFilled(r.cells))
	}
	for _, r := range sample {
		p.widest = max(p.widest, len(r.cells))
	}
	slices.Sort(filled)
	p.filled, p.extent = filled[len(filled)/2], min(p.extent, p.width)
	p.shapes = make([]string, p.width)
	for j := range p.shapes {
		counts, values := map[string]int{}, 0
		for _, r := range body {
			if j >= len(r.cells) || spelling(r.cells[j]) != 0 {
				continue
			}
			s := shape(r.cells[j])
			counts[s]++
			if values++; s != "" && (p.shapes[j] == "" || counts[s] > counts[p.shapes[j]]) {
				p.shapes[j] = s
			}
		}
		if p.shapes[j] != "" && 2*counts[p.shapes[j]] >= values {
			p.typed++
		} else {
			p.shapes[j] = ""
		}
	}
	return p
}

var colorCell = regexp.MustCompile(`^#[0-9a-fA-F]{6}$`)

// shape names the kind of value in a cell, and is "" for text.
func shape(cell string) string {
	switch class := classOf(cell); {
	case class == classNumber:
		if n, _ := parseNumber(cell); !n.money && n.unit != "" {
			return "number in " + n.unit
		}
		return classNames[class]
	case class == classBoolean && len(cell) == 1: // As likely a name, such as y.
		return ""
	case class != classText:
		return classNames[class]
	case colorCell.MatchString(cell):
		return "color"
	}
	return ""
}

// comparison is how a row differs from the outline.
type comparison struct {
	filled        int
	fits, misfits int // Of its cells in columns that have a shape.
	score         int // How much it looks like a list of names.
}

func (p *outline) compare(cells []string) (c comparison) {
	names := map[string]bool{}
	for j, cell := range cells {
		if cell == "" {
			continue
		}
		c.filled++
		if j < p.width && p.shapes[j] != "" {
			switch s := shape(cell); {
			case spelling(cell) != 0:
				continue
			case s == p.shapes[j], s == classNames[classNumber] && strings.HasPrefix(p.shapes[j], s):
				c.fits++
				continue
			}
			c.misfits++
		}
		names[cell] = true
		c.score++
	}
	c.score += len(names)
	return c
}

// spans reports whether a row is wide enough to name the columns.
func (p *outline) spans(cells []string) bool {
	filled := countFilled(cells)
	return 2*filled > p.filled || cells[0] == "" && filled == p.filled-1
}

var madeUpName = regexp.MustCompile(`^column_\d+$`)

// isOwnName reports whether a column's name came from a header.
func isOwnName(name string) bool { return !madeUpName.MatchString(name) }

// findHeaderFor is findHeader when a model's columns settle it: the header has
// most of their names, and there is none if the model's own file had none.
func (p *outline) findHeaderFor(expected []table.Column) (header, first int, settled bool) {
	for i, r := range p.sample[:min(len(p.sample), maxPreamble)] {
		// A name that is a number could be any row's value.
		names := slices.DeleteFunc(slices.Clone(r.cells), func(cell string) bool { return i > 0 && plainNumber(cell).ok })
		if expected != nil && 2*countKnown(names, expected) > len(expected) && p.spans(r.cells) {
			return i, i + 1, true
		}
	}
	return -1, 0, len(expected) > 0 && !slices.ContainsFunc(table.Names(expected), isOwnName) && p.typed == 0
}

// findHeader gives the header's place in the sample, or -1, and the first row's.
func (p *outline) findHeader() (header, first int) {
	if p.ofText() {
		return p.findHeaderOfText()
	}
	header, first = -1, -1
	best := 0
	for i := p.afterDetails(); i < min(len(p.sample), maxPreamble); i++ {
		cells := p.sample[i].cells
		c := p.compare(cells)
		named := c.misfits > 0 && (c.fits == 0 || p.input != spec.InputEdges)
		if !named && header < 0 && first < 0 && p.isNumbering(i) {
			return i, i + 1
		}
		switch {
		case named && p.spans(cells) && c.score > best && (header < 0 || !p.isUnits(cells)):
			header, best = i, c.score
		case !named && first < 0 && (c.fits > 0 || len(cells) == p.width):
			first = i
		}
		if !named && c.fits > 0 && c.filled >= p.filled {
			break
		}
	}
	if header < 0 {
		return -1, max(first, 0)
	}
	return header, header + 1
}

// ofText reports whether no column's shape can tell the header from a row: all
// are text, or all but an index with no name, as pandas and R write one.
func (p *outline) ofText() bool {
	first := p.sample[0].cells
	return p.typed == 0 || p.typed == 1 && p.width > 1 && p.shapes[0] != "" && first[0] == "" && countFilled(first) == p.width-1
}

// afterDetails finds a full header below an empty line, when all that is above
// could be a title or details such as "Rows,43". In a narrow table those are
// otherwise hard to tell from a header or a row.
func (p *outline) afterDetails() int {
	const most = 12
	for i := 1; i < min(len(p.sample)-1, most); i++ {
		above, c := p.compare(p.sample[i-1].cells), p.compare(p.sample[i].cells)
		if above.fits > 0 && (above.filled > 2 || above.fits == above.filled) {
			break
		}
		if p.sample[i].line > p.sample[i-1].line+1 && c.misfits == p.typed && c.score >= 2*p.filled {
			return i
		}
	}
	return 0
}

// isNumbering reports whether row i numbers the columns, as in 0,1,2 or
// country,2019,2020, where the rows below do nothing of the kind.
func (p *outline) isNumbering(i int) bool {
	corner := p.sample[i].cells[0] == ""
	if p.input == spec.InputMatrix {
		// A matrix without names has an empty corner too, if its diagonal is left out.
		names := slices.Sorted(slices.Values(p.sample[i].cells[1:]))
		return corner && len(slices.Compact(names)) == len(names) &&
			!slices.ContainsFunc(names, func(name string) bool { return plainNumber(name).fraction })
	}
	start, count := p.run(p.sample[i].cells)
	if count < 2 || i+1 == len(p.sample) || p.input == spec.InputEdges {
		return false
	}
	if _, next := p.run(p.sample[i+1].cells); next > 0 {
		return false
	}
	const long, year = 5, 1900
	whole := slices.ContainsFunc(p.sample[i+1:], func(r record) bool {
		return slices.ContainsFunc(r.cells, func(cell string) bool { return plainNumber(cell).digitsOnly })
	})
	return corner && start <= 1 || count >= long || year <= start && start < year+200 || start == 0 && !whole
}

// run gives the start and length of the consecutive integers that fill a row's
// columns of numbers, or a length of 0.
func (p *outline) run(cells []string) (start, count int) {
	for j, cell := range cells[:min(len(cells), p.width)] {
		if p.shapes[j] == "" || j == 0 && cell == "" {
			continue
		}
		n, err := strconv.Atoi(cell)
		if count == 0 {
			start = n
		}
		if err != nil || n != start+count {
			return 0, 0
		}
		count++
	}
	return start, count
}

// findHeaderOfText takes the first full row for the header, unless its cells
// come again as values.
func (p *outline) findHeaderOfText() (header, first int) {
	first = max(0, slices.IndexFunc(p.sample, func(r record) bool {
		filled := countFilled(r.cells)
		return filled >= p.filled || r.cells[0] == "" && filled == p.filled-1
	}))
	cells, again := p.sample[first].cells, 0
	for j, cell := range cells {
		if cell != "" && slices.ContainsFunc(p.sample[first+1:], func(r record) bool {
			return j < len(r.cells) && r.cells[j] == cell && (p.width == 1 || !slices.Equal(r.cells, cells))
		}) {
			again++
		}
	}
	if 2*again > len(cells) {
		return -1, first
	}
	return first, first + 1
}

// isUnits reports whether a row gives the units of the columns of numbers.
func (p *outline) isUnits(cells []string) bool {
	if !slices.ContainsFunc(cells, func(cell string) bool { return strings.Trim(cell, "-–—=:") != "" }) {
		return p.width > 1 // Dashes, for no unit or as a rule under the header.
	}
	c, units := p.compare(cells), 0
	for j, cell := range cells[:min(len(cells), p.width)] {
		bracketed := strings.HasPrefix(cell, "(") || strings.HasPrefix(cell, "[")
		if p.shapes[j] != "" && cell != "" && (bracketed || isUnit(cell) || isCurrency(cell)) {
			units++
		}
	}
	return c.fits == 0 && 2*units > c.misfits
}

// namesRows reports whether no two rows from first on start with the same cell.
func (p *outline) namesRows(first int) bool {
	seen := map[string]bool{}
	for _, r := range p.sample[first:] {
		seen[r.cells[0]] = true
	}
	return len(seen) == len(p.sample)-first
}
