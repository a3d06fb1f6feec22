package files

import (
	"context"
	"errors"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/fiedlerdb/fiedler/jobs/spec"
)

const (
	sampleRows  = 100 // What the layout is found from.
	sampleCells = 100000
	maxPreamble = 40 // Rows above the header.
	fence       = "```"
)

// layout is where a file's table lies.
type layout struct {
	names       []string   // Nil if there is no header.
	levels      [][]string // The header's rows, if the names were joined from several.
	header      [2]int     // The first line of the header, and the last that could belong to it.
	first, last int        // The lines of the rows.
	width       int
	least       int  // The cells that a row must have; others may be left off its end.
	sepLine     bool // Line 1 only names the delimiter.
	everyRow    bool // Rows are marked as such, so an empty one counts.

	weightOptional bool // An edge that stops before its weight weighs 1.

	empty witness // Lines of nothing but delimiters, in the last pass.
}

type record struct {
	line  int
	cells []string
}

var errEnough = errors.New("enough rows")

// findLayout finds the header, if any, and the first row.
func (f *File) findLayout(ctx context.Context) error {
	var sample []record
	size := 0
	err := f.records(ctx, func(line int, cells []string) error {
		if len(cells) > maxColumns {
			return f.tooWide(line)
		}
		if extent(cells) == 0 || f.options.skips(line) || line < f.options.header {
			return nil
		}
		cleaned := make([]string, len(cells))
		for i, cell := range cells {
			cleaned[i] = clean(cell)
			size += 1 + len(cell)/100
		}
		if sample = append(sample, record{line, cleaned}); len(sample) == sampleRows || len(sample) > 8 && size > sampleCells {
			return errEnough
		}
		return nil
	})
	if err != nil && !errors.Is(err, errEnough) {
		return err
	}
	var comment []string // The last of those at the top.
	for f.options.header <= 0 && len(sample) > 1 && isComment(sample[0].cells, f.delimiter) {
		comment, sample = sample[0].cells, sample[1:]
	}
	if f.options.header > 0 && (len(sample) == 0 || sample[0].line != f.options.header) {
		return f.refuse(f.options.header, "no row starts here").Advise("give --header the %s that has the column names", f.unit)
	}
	if len(sample) == 0 {
		return spec.Refuse("%s is empty", f.label).Advise("check that it was saved in full")
	}
	p := newOutline(sample, f.options.Input)
	header, first := -1, 0
	switch {
	case f.options.header > 0:
		header, first = 0, 1
	case f.options.header == 0:
		var settled bool
		if header, first, settled = p.findHeaderFor(f.options.Expect); !settled {
			header, first = p.findHeader()
			if header >= 0 && f.options.Input == spec.InputEdges && p.typed == 0 && f.isEdge(ctx, sample[header]) {
				header, first = -1, header
			}
			if header < 0 && p.indexRow(0) > 0 && f.options.hasRows() {
				header = 0
			} else if header < 0 {
				f.noticeNoHeader(p, first)
			}
		}
	}
	l := &f.layout
	l.width, l.least, l.last = p.width, p.extent, math.MaxInt
	if header >= 0 {
		first = f.readHeader(p, header)
	} else if f.options.header == 0 {
		l.names = p.namesInComment(comment)
	}
	if l.first = sample[len(sample)-1].line + 1; first < len(sample) {
		l.first = sample[first].line
	}
	if l.names != nil {
		if len(l.names) == p.width-1 && p.extent == p.width && p.namesRows(first) {
			l.names = slices.Insert(l.names, 0, "")
			f.notice("the header is one name short, so the first column is taken to name the rows")
		}
		l.width, l.least = len(l.names), extent(l.names)
	}
	if f.options.Input == spec.InputEdges {
		if l.names == nil {
			l.width = max(l.width, min(p.widest, 3))
		}
		l.weightOptional = l.width == 3 && (l.least == 3 || l.names == nil && p.widest == 3 && p.width == 2)
		l.least = min(l.least, 2)
	}
	return nil
}

var edgeNames = regexp.MustCompile(`(?i)^(source|target|from|to|src|dst)(\PL|id|node|$)`)

// isEdge reports whether a row of text is an edge and not a header, since some
// later row has one of its nodes. A fault in the file is left to the next pass.
func (f *File) isEdge(ctx context.Context, r record) bool {
	if edgeNames.MatchString(r.cells[0]) {
		return false
	}
	return errors.Is(f.records(ctx, func(line int, cells []string) error {
		if line > r.line && slices.ContainsFunc(cells, func(cell string) bool { return cell != "" && slices.Contains(r.cells, clean(cell)) }) {
			return errEnough
		}
		return nil
	}), errEnough)
}

func (f *File) noticeNoHeader(p *outline, first int) {
	if first > 0 {
		f.notice("there is no header, and what is above %s %d is left out; --header names one", f.unit, p.sample[first].line)
	} else if f.options.hasRows() {
		f.notice("no header was found, so %s %d is a row; give --header %[2]d if it has the column names", f.unit, p.sample[0].line)
	}
}

var commentStart = regexp.MustCompile(`^(#+(\s|$)|%+(\s|$)|%%|//|` + fence + `)`)

// isComment reports whether a line is a comment, or the fence of a code block.
// A first cell that is only # or % names a column.
func isComment(cells []string, delimiter rune) bool {
	first := strings.TrimSpace(cells[0])
	return commentStart.MatchString(first) && (len(first) > 1 || len(cells) == 1 || delimiter == ' ')
}

// namesInComment takes the names from a comment such as "# x,y", if they fit.
func (p *outline) namesInComment(comment []string) []string {
	if len(comment) == 0 || comment[0] == "" || !strings.ContainsRune("#%", rune(comment[0][0])) {
		return nil
	}
	names := slices.Clone(comment)
	if names[0] = strings.TrimLeft(names[0], "#% "); names[0] == "" {
		names = names[1:]
	}
	if len(names) != p.width || p.width == 1 || p.compare(names).fits > 0 {
		return nil
	}
	return names
}

// extent is the number of cells up to the last that is not empty.
func extent(cells []string) int {
	n := len(cells)
	for n > 0 && clean(cells[n-1]) == "" {
		n--
	}
	return n
}

func countFilled(cells []string) (n int) {
	for _, cell := range cells {
		if clean(cell) != "" {
			n++
		}
	}
	return n
}

// eachRow calls yield with each row of the table, at the table's width.
func (f *File) eachRow(ctx context.Context, yield func(line int, cells []string) error) error {
	l := &f.layout
	padded := make([]string, l.width)
	l.empty = witness{}
	return f.records(ctx, func(line int, cells []string) error {
		n := extent(cells)
		switch {
		case line < l.first, line > l.last, f.options.skips(line):
			return nil
		case l.everyRow:
		case n == 0 && len(cells) > 1 && !f.native:
			l.empty.see(line, "")
			return nil
		case n == 0, n == 1 && cells[0] == fence, l.repeatsHeader(cells):
			return nil
		case n > l.width, len(cells) < l.least && !isTotal(cells):
			return f.ragged(line, len(cells))
		}
		if len(cells) < l.width {
			clear(padded[copy(padded, cells):])
			if l.weightOptional && len(cells) == 2 {
				padded[2] = "1"
			}
			cells = padded
		}
		return yield(line, cells[:l.width])
	})
}

// repeatsHeader reports whether a row is the header again, as in files that were joined.
func (l *layout) repeatsHeader(cells []string) bool {
	return len(l.names) > 1 && slices.EqualFunc(cells, l.names, func(cell, name string) bool { return clean(cell) == name }) &&
		slices.ContainsFunc(l.names, func(name string) bool { return name != "" && !plainNumber(name).ok })
}

func (f *File) ragged(line, cells int) error {
	delimiter := strconv.QuoteRune(f.delimiter)
	if f.delimiter == noDelimiter {
		delimiter = "none"
	}
	cause := "add the missing cells"
	if cells > f.layout.width {
		cause = "put quotes around a cell that holds the delimiter"
	}
	return f.refuse(line, "this row has %d cells where the table has %d", cells, f.layout.width).
		Advise("%s, leave it out with --skip-lines %d, or give --delimiter if it is not %s", cause, line, delimiter)
}

var totalLabel = regexp.MustCompile(`(?i)^(grand |sub)?(totals?|sum|average|mean|summe|gesamt|totale|totaal|suma|合計|合计|итого):?$`)

// isTotal reports whether a row's first cell that is not empty calls it a total.
func isTotal(cells []string) bool {
	i := slices.IndexFunc(cells, func(cell string) bool { return clean(cell) != "" })
	return i >= 0 && totalLabel.MatchString(clean(cells[i]))
}

func (f *File) tooWide(line int) error {
	return f.refuse(line, "there are more columns than the limit of %d", maxColumns).
		Advise("keep fewer, or put many numbers in one cell as [1,2,3]")
}
