package files

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/csv"
	"errors"
	"io"
	"regexp"
	"slices"
	"strings"
)

// sepLine is the first line that some programs write to tell Excel the delimiter.
var sepLine = regexp.MustCompile(`^(?i)"?sep=([,;\t|: ])"?[,;\t]*\n`)

func (f *File) openDelimited(c content, head []byte) {
	f.delimiter = f.options.delimiter
	if sep := sepLine.FindSubmatch(head); sep != nil {
		f.delimiter = cmp.Or(f.delimiter, rune(sep[1][0]))
		f.layout.sepLine = true
	}
	if f.delimiter == 0 {
		f.delimiter = f.findDelimiter(head)
	}
	f.records = func(ctx context.Context, yield func(int, []string) error) error {
		return f.split(ctx, f.text(c), yield)
	}
}

func newCSVReader(r io.Reader, delimiter rune) *csv.Reader {
	reader := csv.NewReader(r)
	reader.Comma, reader.FieldsPerRecord = delimiter, -1
	reader.TrimLeadingSpace = delimiter != '\t' // That would take the tabs of empty cells too.
	return reader
}

// split reads quotes strictly, since a lenient reader lets one that is not
// closed swallow rows. Only lines that it rejects are read again, loosely.
func (f *File) split(ctx context.Context, text *textReader, yield func(int, []string) error) error {
	seen := pending{delimiter: []byte(string(f.delimiter))}
	reader := newCSVReader(bufio.NewReaderSize(io.TeeReader(text, &seen), bufferSize), f.delimiter)
	reader.ReuseRecord = true
	put := func(line int, cells []string) error {
		if text.endRow(line); line == 1 && f.layout.sepLine {
			return nil
		}
		return yield(line, cells)
	}
	for offset := int64(0); ctx.Err() == nil; offset = reader.InputOffset() {
		cells, err := reader.Read()
		raw := seen.next(int(reader.InputOffset() - offset))
		if err == nil {
			line, _ := reader.FieldPos(0)
			err = put(line, cells)
		} else if malformed, ok := errors.AsType[*csv.ParseError](err); ok {
			err = f.splitLoosely(malformed.StartLine, strings.Trim(string(raw), "\n"), put)
		} else if errors.Is(err, errTooManyCells) {
			return f.tooWide(text.rowLine + 1)
		} else if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
	}
	return ctx.Err()
}

// pending is what the CSV reader has taken in and not yet given back as rows.
// It stops a row of millions of cells, for each of which the reader would take 40 bytes.
type pending struct {
	bytes.Buffer
	delimiter      []byte
	scanned, cells int
	quoted         bool
}

// maxDelimiters is well over maxColumns, since runs of spaces count in full.
const maxDelimiters = 50 * maxColumns

var errTooManyCells = errors.New("too many cells")

// Write is called only when all that is pending belongs to one row.
func (p *pending) Write(more []byte) (int, error) {
	for piece := range bytes.SplitAfterSeq(p.Bytes()[p.scanned:], []byte{'"'}) {
		if !p.quoted {
			p.cells += bytes.Count(piece, p.delimiter)
		}
		p.quoted = p.quoted != bytes.HasSuffix(piece, []byte{'"'})
	}
	if p.scanned = p.Len(); p.cells > maxDelimiters {
		return 0, errTooManyCells
	}
	return p.Buffer.Write(more)
}

func (p *pending) next(size int) []byte {
	p.scanned, p.cells, p.quoted = 0, 0, false
	return p.Next(size)
}

// splitLoosely reads lines with a quote inside a cell, as in 5" pipe or "Bob"
// Smith. A quote that opens a cell and is never closed is text between tabs,
// which many programs write without any quoting, and a fault elsewhere.
func (f *File) splitLoosely(line int, lines string, yield func(int, []string) error) error {
	first, _, several := strings.Cut(lines, "\n")
	cells := quotedPieces(first, f.delimiter)
	if len(cells) > maxDelimiters {
		return f.tooWide(line)
	}
	open := false
	for i, cell := range cells {
		cell = strings.TrimSpace(cell)
		if open = strings.HasPrefix(cell, `"`) && strings.Count(cell, `"`)%2 == 1; open {
			break
		}
		if len(cell) > 1 && cell[0] == '"' && cell[len(cell)-1] == '"' {
			cells[i] = strings.ReplaceAll(cell[1:len(cell)-1], `""`, `"`)
		}
	}
	if !open && !several {
		return yield(line, cells)
	}
	if f.delimiter != '\t' {
		return f.refuse(line, "a quote in cell %d is not closed where the cell ends", len(cells)).
			Advise("close it, or double a quote that is part of the text")
	}
	for text := range strings.SplitSeq(lines, "\n") {
		if err := yield(line, strings.SplitN(text, "\t", maxDelimiters)); err != nil {
			return err
		}
		line++
	}
	return nil
}

// quotedPieces cuts a line at each delimiter that is not inside a quoted cell.
func quotedPieces(line string, delimiter rune) []string {
	var pieces []string
	start, quoted, quotes := 0, false, 0
	for at, r := range line {
		switch {
		case r == '"':
			quoted = quoted || quotes == 0 && strings.TrimSpace(line[start:at]) == ""
			quotes++
		case r == delimiter && (!quoted || quotes%2 == 0) && len(pieces) < maxDelimiters:
			pieces = append(pieces, line[start:at])
			start, quoted, quotes = at+len(string(delimiter)), false, 0
		}
	}
	return append(pieces, line[start:])
}

// findDelimiter takes the one that gives most lines the same number of cells.
// A comma loses a tie, since it may be the decimal mark.
func (f *File) findDelimiter(head []byte) rune {
	lines := f.trial(head, noDelimiter)
	if len(lines) > 0 && !slices.ContainsFunc(lines[1:], func(cells []string) bool { return !isArray(clean(cells[0])) }) &&
		(len(lines) > 1 || isArray(clean(lines[0][0]))) {
		return noDelimiter
	}
	best, bestShare := noDelimiter, 1.0/3
	for _, delimiter := range "\t;|," {
		rows := f.trial(head, delimiter)
		if delimiter == ',' && bestShare < 1 && f.isDecimalList(rows) {
			f.notice("reading one column of numbers with commas in them; give --delimiter , if they separate columns")
			return noDelimiter
		}
		if share := evenness(rows); share > bestShare {
			best, bestShare = delimiter, share
		}
	}
	if best == noDelimiter && f.isSpaced(lines, f.trial(head, ' ')) {
		return ' '
	}
	return best
}

// trial splits the first lines at a delimiter, leaving out comments.
func (f *File) trial(head []byte, delimiter rune) (rows [][]string) {
	reader := newCSVReader(bytes.NewReader(head), delimiter)
	reader.LazyQuotes = true
	for len(rows) < sampleRows {
		cells, err := reader.Read()
		if err != nil {
			if len(head) == headBytes && len(rows) > 1 {
				return rows[:len(rows)-1] // It was cut short.
			}
			break
		}
		line, _ := reader.FieldPos(0)
		if delimiter == ' ' {
			cells = cells[:extent(cells)]
		}
		if extent(cells) > 0 && !isComment(cells, delimiter) && !f.options.skips(line) && line >= f.options.header {
			rows = append(rows, cells)
		}
	}
	return rows
}

// evenness is the share of rows that have the most common number of cells, one aside.
func evenness(rows [][]string) float64 {
	counts, most := map[int]int{}, 0
	for _, cells := range rows {
		if len(cells) > 1 {
			counts[len(cells)]++
			most = max(most, counts[len(cells)])
		}
	}
	return float64(most) / float64(max(1, len(rows)))
}

// isDecimalList reports whether lines that commas cut unevenly, or at all if
// the comma is known to be the decimal mark, are each one number.
func (f *File) isDecimalList(rows [][]string) bool {
	if len(rows) < 2 || !f.options.hasRows() {
		return false
	}
	uneven, cut := f.options.decimal == choice{comma, true}, false
	for i, cells := range rows {
		cell := clean(strings.Join(cells, ","))
		if _, ok := parseNumber(cell); !ok && spelling(cell) == 0 && (i > 0 || len(cells) > 1) {
			return false
		}
		uneven, cut = uneven || len(cells) == 1, cut || len(cells) > 1
	}
	return uneven && cut
}

// isSpaced reports whether lines are rows of cells with spaces between them,
// as graphs and matrices often are, and not one column of text.
func (f *File) isSpaced(lines, rows [][]string) bool {
	if !f.options.hasRows() {
		return evenness(rows) > 0
	}
	if len(rows) == 0 || len(rows) != len(lines) || evenness(rows[len(rows)/2:]) < 1 {
		return false
	}
	numbers := 0
	for _, cell := range rows[len(rows)-1] {
		if plainNumber(cell).ok {
			numbers++
		}
	}
	_, isDate := parseMoment(clean(lines[len(lines)-1][0]))
	// One name above lines such as 1 200 shows that the spaces are inside numbers.
	return numbers >= 2 && !isDate && len(rows[0]) > 1
}
