package files

import (
	"bufio"
	"encoding/csv"
	"io"
	"regexp"
	"strings"
)

// Writer writes CSV in which no cell can become a spreadsheet formula.
type Writer struct {
	csv    *csv.Writer
	record []string
}

// NewWriter returns a writer that buffers until [Writer.Flush].
func NewWriter(out io.Writer) *Writer {
	return &Writer{csv: csv.NewWriter(bufio.NewWriterSize(out, bufferSize))}
}

// Cells writes a row.
func (w *Writer) Cells(cells []string) error {
	w.set(cells)
	return w.csv.Write(w.record)
}

// Flush writes what is buffered.
func (w *Writer) Flush() error {
	w.csv.Flush()
	return w.csv.Error()
}

func (w *Writer) set(cells []string) {
	w.record = w.record[:0]
	for _, cell := range cells {
		w.record = append(w.record, asText(cell))
	}
}

var signedNumber = regexp.MustCompile(`^[-+](\p{Sc} ?)?[.,]?\d[\d.,' \x{a0}\x{202f}]*([eE][-+]?\d+)?(%|\p{Sc})?$`)

// asText puts an apostrophe before what a spreadsheet would take for a formula.
func asText(cell string) string {
	start := strings.TrimLeft(cell, " \t\r\n")
	if start == "" || !strings.ContainsRune("=+-@", rune(start[0])) && cell[0] != '\t' && cell[0] != '\r' ||
		start == "-" || plainNumber(start).ok || signedNumber.MatchString(start) {
		return cell
	}
	return "'" + cell
}
