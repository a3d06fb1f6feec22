// Package files reads tables from CSV, TSV, xlsx, JSON Lines and Parquet files as
// people save them, and writes results as CSV or Parquet.
//
// [Open] goes through the whole file once, to find its table and to type each
// column on all the evidence. [File.Import] and [File.WriteLabels] go through
// it again, so memory does not grow with the number of rows.
package files

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/fiedlerdb/fiedler/cmd/internal/parquetfile"
	"github.com/fiedlerdb/fiedler/internal/table"
	"github.com/fiedlerdb/fiedler/jobs/spec"
	"github.com/fiedlerdb/fiedler/storage"
)

// Limits, besides the one on decompressed size.
const (
	maxRow     = table.MaxCell // Bytes of one row, and so of one cell.
	maxColumns = 20000
	maxNotices = 12
)

// Stdin is the path that stands for standard input.
const Stdin = "-"

// File is a file whose table has been found and typed.
type File struct {
	options Options
	path    string
	label   string // The file as messages name it.
	unit    string // What messages count: a line, a row or an item.
	held    []*os.File

	records   records
	native    bool // Its numbers are stored as numbers, so 1.234 cannot be a thousand.
	delimiter rune
	parquet   *parquetfile.Reader // Nil for any other format.
	standIns  []bool              // For each of its columns; see openParquet.
	layout    layout
	columns   []column
	rows      int
	notices   []string
}

// records calls yield with the cells of each line of a file that has any. The
// slice is valid until yield returns.
type records func(ctx context.Context, yield func(line int, cells []string) error) error

// Open reads the file at path, or stdin if path is [Stdin]. A fault in the
// file is a refusal, in the sense of [spec.IsRefusal].
func Open(ctx context.Context, path string, stdin io.Reader, options Options) (*File, error) {
	f := &File{options: options, path: path, label: path, unit: "line"}
	if path == Stdin {
		f.label = "standard input"
	}
	if err := f.open(ctx, stdin); err != nil {
		f.Close()
		return nil, err
	}
	return f, nil
}

func (f *File) open(ctx context.Context, stdin io.Reader) error {
	content, err := f.openContent(ctx, stdin)
	if err != nil {
		return err
	}
	if err := f.openFormat(ctx, content); err != nil {
		return err
	}
	tallies, err := f.survey(ctx)
	if err == nil && f.options.Input == spec.InputMatrix && f.options.header == 0 && f.layout.names == nil && f.rows == f.layout.width+1 {
		// One row too many for a square: the first holds names that are numbers.
		f.options.header = f.layout.first
		tallies, err = f.survey(ctx)
	}
	if err != nil {
		return err
	}
	if f.rows == 0 {
		return spec.Refuse("%s has column names but no rows", f.label).Advise("check that it was saved in full")
	}
	if empty := f.layout.empty; empty.count > 0 {
		f.notice("rows with no value in any cell are left out: %d, from %s %d on", empty.count, f.unit, empty.line)
	}
	defer f.keepStandIns()
	return f.chooseTypes(tallies)
}

// Close releases the file and any temporary copy.
func (f *File) Close() {
	for _, held := range f.held {
		held.Close()
	}
}

// Notices says what was assumed or left out in reading the file.
func (f *File) Notices() []string {
	if more := len(f.notices) - maxNotices; more > 1 {
		return append(f.notices[:maxNotices:maxNotices], fmt.Sprintf("%s: and %d more notices", f.label, more))
	}
	return f.notices
}

func (f *File) notice(format string, args ...any) {
	f.notices = append(f.notices, f.label+": "+fmt.Sprintf(format, args...))
}

// refuse reports a fault at a line.
func (f *File) refuse(line int, format string, args ...any) *spec.Refusal {
	return spec.Refuse("%s, %s %d: %s", f.label, f.unit, line, fmt.Sprintf(format, args...))
}

// Import gives the file's rows, typed, for [storage.Sources.ImportRows].
func (f *File) Import(ctx context.Context) storage.Import {
	imported := storage.Import{Key: f.options.Key, Write: func(w *storage.RowWriter) error { return f.write(ctx, w) }}
	var names []string
	for _, c := range f.columns {
		imported.Columns, names = append(imported.Columns, c.ImportColumn), append(names, c.Name)
	}
	if f.path == Stdin {
		imported.Name = "stdin"
		imported.Origin = fmt.Sprintf("stdin %016x", xxh3.HashString(strings.Join(names, "\x00")))
		return imported
	}
	path, _ := filepath.Abs(f.path) // It fails only if the working folder is gone.
	path = cmp.Or(path, f.path)
	imported.Name, _ = splitExtension(path)
	imported.Origin = "file " + path
	if f.options.sheet != "" {
		imported.Name += "_" + f.options.sheet
		imported.Origin += " sheet " + f.options.sheet
	}
	return imported
}

// splitExtension gives "sales" and ".csv" for /data/sales.CSV.gz.
func splitExtension(path string) (stem, extension string) {
	stem = filepath.Base(path)
	if strings.EqualFold(filepath.Ext(stem), ".gz") {
		stem = stem[:len(stem)-len(".gz")]
	}
	extension = filepath.Ext(stem)
	return strings.TrimSuffix(stem, extension), strings.ToLower(extension)
}

func (f *File) write(ctx context.Context, w rowWriter) error {
	var scratch []float64
	return f.reread(ctx, func(cells []string) error {
		for i := range f.columns {
			if c := &f.columns[i]; f.parquet != nil && f.standIns[c.at] && cells[c.at] != "" {
				scratch = f.parquet.Numbers(scratch[:0], c.at)
				w.Vector(scratch)
			} else if !c.write(w, cells[c.at], &scratch) {
				return errChanged
			}
		}
		return w.EndRow()
	})
}

var errChanged = errors.New("changed while it was being read: run the command again")

// reread goes through the rows that Open counted.
func (f *File) reread(ctx context.Context, yield func(cells []string) error) error {
	rows := 0
	err := f.eachRow(ctx, func(_ int, cells []string) error {
		if rows++; rows > f.rows {
			return errChanged
		}
		return yield(cells)
	})
	if errors.Is(err, errChanged) || err == nil && rows < f.rows {
		return fmt.Errorf("%s %w", f.label, errChanged)
	}
	return err
}
