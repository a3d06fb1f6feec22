package files

import (
	"bufio"
	"context"
	"encoding/csv"
	"errors"
	"io"
	"iter"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/fiedlerdb/fiedler/storage"
)

// Label is the result for one row.
type Label struct {
	Cluster    int32 // 0 for a row that could not be used.
	Confidence float32
	Outlier    bool
	Reason     string
}

var labelColumns = []string{"cluster", "confidence", "outlier", "reason"}

// Writer writes CSV in which no cell can become a spreadsheet formula.
type Writer struct {
	csv    *csv.Writer
	record []string
}

// NewWriter returns a writer that buffers until [Writer.Flush].
func NewWriter(out io.Writer) *Writer {
	return &Writer{csv: csv.NewWriter(bufio.NewWriterSize(out, bufferSize))}
}

// Header writes the names of the rows' own columns, then those of a label. An
// own column with the name of one of those gets a number after it.
func (w *Writer) Header(own []string) error {
	names := storage.ColumnNames(slices.Concat(labelColumns, own))[len(labelColumns):]
	for i, name := range own {
		if !slices.Contains(labelColumns, name) {
			names[i] = name
		}
	}
	return w.Cells(append(names, labelColumns...))
}

// Row writes a row's own cells, then its label.
func (w *Writer) Row(own []string, label Label) error {
	w.set(own)
	if label.Cluster == 0 {
		w.record = append(w.record, "", "", "")
	} else {
		w.record = append(w.record, strconv.Itoa(int(label.Cluster)),
			strconv.FormatFloat(float64(label.Confidence), 'f', -1, 32), strconv.FormatBool(label.Outlier))
	}
	w.record = append(w.record, asText(label.Reason))
	return w.csv.Write(w.record)
}

// Cells writes a row that has no label.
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

// WriteLabels writes the file's own rows in their order, each followed by its
// label. labels calls put once for each row that was imported, in that order.
func (f *File) WriteLabels(ctx context.Context, out io.Writer, labels func(put func(Label) error) error) error {
	w := NewWriter(out)
	own := f.names()
	for i, c := range f.columns {
		if c.at < len(f.layout.names) && f.layout.names[c.at] != "" {
			own[i] = f.layout.names[c.at]
		}
	}
	if err := w.Header(own); err != nil {
		return err
	}
	// Labels cross from one loop to the other in blocks: a switch for each would cost more than its row.
	var labelsErr error
	next, stop := iter.Pull(func(yield func([]Label) bool) {
		block := make([]Label, 0, 1024)
		labelsErr = labels(func(label Label) error {
			if block = append(block, label); len(block) == cap(block) {
				if !yield(block) {
					return errEnough
				}
				block = block[:0]
			}
			return nil
		})
		if labelsErr == nil && len(block) > 0 {
			yield(block)
		}
	})
	defer stop()
	errUneven := errors.New("the result does not have one label for each row of the file")
	var block []Label
	err := f.reread(ctx, func(cells []string) error {
		if len(block) == 0 {
			if block, _ = next(); block == nil {
				return errUneven
			}
		}
		for i, c := range f.columns {
			own[i] = cells[c.at]
		}
		label := block[0]
		block = block[1:]
		return w.Row(own, label)
	})
	if err == nil {
		if _, more := next(); more || len(block) > 0 {
			err = errUneven
		}
	}
	if labelsErr != nil {
		return labelsErr
	}
	if err != nil {
		return err
	}
	return w.Flush()
}
