package files

import (
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
	"strconv"

	"github.com/fiedlerdb/fiedler/cmd/internal/parquetfile"
	"github.com/fiedlerdb/fiedler/storage"
)

// Format is that of a file of results.
type Format int

// The formats.
const (
	CSV Format = iota
	Parquet
)

// Rows calls put for each row of a result.
type Rows func(put func(*storage.ResultRow) error) error

// labelColumns follow a row's own columns.
var labelColumns = []storage.ImportColumn{
	{Name: "cluster", Type: storage.TypeInteger}, {Name: "confidence", Type: storage.TypeNumber}, {Name: "outlier", Type: storage.TypeBoolean},
	{Name: "reason", Type: storage.TypeText}, {Name: "cluster_name", Type: storage.TypeText},
}

// resultWriter writes rows' own cells, each followed by its label.
type resultWriter interface {
	row(own []string, label *storage.ResultRow) error
	Close() error
}

func writeRow(w resultWriter, own []string, label *storage.ResultRow) error {
	if label.LeftOut {
		return nil
	}
	return w.row(own, label)
}

// WriteResult writes rows whose cells are as Postgres spells values of the given columns.
func WriteResult(out io.Writer, format Format, own []storage.ImportColumn, rows Rows) error {
	columns := make([]column, len(own))
	for i, c := range own {
		columns[i] = column{ImportColumn: c, spellings: spelledAny, bareFits: true, exact: c.Type == storage.TypeText}
		if c.Type == storage.TypeDate || c.Type == storage.TypeTimestamp {
			columns[i].missing.texts = []string{"infinity", "-infinity"} // Parquet has neither.
		}
	}
	w, err := newResultWriter(out, format, columns, nil)
	if err != nil {
		return err
	}
	if err := rows(func(row *storage.ResultRow) error { return writeRow(w, row.Cells, row) }); err != nil {
		return err
	}
	return w.Close()
}

// WriteLabels writes the file's own rows in their order, each followed by its
// label. labels has one row for each that was imported, in that order.
func (f *File) WriteLabels(ctx context.Context, out io.Writer, format Format, labels Rows) error {
	columns := slices.Clone(f.columns)
	for i, c := range columns {
		if name := cellAt(f.layout.names, c.at); name != "" && format == CSV {
			columns[i].Name = name
		}
	}
	if format == CSV {
		clear(f.standIns)
	}
	w, err := newResultWriter(out, format, columns, f.parquet)
	if err != nil {
		return err
	}
	var labelsErr error
	next, stop := iter.Pull(inBlocks(labels, &labelsErr))
	defer stop()
	errUneven := errors.New("the result does not have one label for each row of the file")
	var block []storage.ResultRow
	own := make([]string, len(columns))
	err = f.reread(ctx, func(cells []string) error {
		if len(block) == 0 {
			if block, _ = next(); block == nil {
				return errUneven
			}
		}
		for i, c := range columns {
			own[i] = cells[c.at]
		}
		label := &block[0]
		block = block[1:]
		return writeRow(w, own, label)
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
	return w.Close()
}

// inBlocks gathers rows, since pulling each alone would cost more than writing it.
func inBlocks(rows Rows, err *error) iter.Seq[[]storage.ResultRow] {
	return func(yield func([]storage.ResultRow) bool) {
		block := make([]storage.ResultRow, 0, 1024)
		*err = rows(func(row *storage.ResultRow) error {
			if block = append(block, *row); len(block) == cap(block) {
				if !yield(block) {
					return errEnough
				}
				block = block[:0]
			}
			return nil
		})
		if *err == nil && len(block) > 0 {
			yield(block)
		}
	}
}

// newResultWriter starts a file. Parquet that comes from Parquet keeps the source's own types.
func newResultWriter(out io.Writer, format Format, own []column, source *parquetfile.Reader) (resultWriter, error) {
	names := make([]string, len(own))
	for i, c := range own {
		names[i] = c.Name
	}
	names = besideLabels(names)
	if format == CSV {
		for _, c := range labelColumns {
			names = append(names, c.Name)
		}
		w := NewWriter(out)
		return csvResult{w}, w.Cells(names)
	}
	if source != nil {
		own = nil
	}
	var columns []storage.ImportColumn
	for i, c := range own {
		columns = append(columns, storage.ImportColumn{Name: names[i], Type: c.Type})
	}
	return &parquetResult{Writer: parquetfile.NewWriter(out, source, besideLabels, append(columns, labelColumns...)), own: own}, nil
}

// besideLabels puts a number after the names that a label's columns have too.
func besideLabels(own []string) []string {
	var taken []string
	for _, c := range labelColumns {
		taken = append(taken, c.Name)
	}
	names := storage.ColumnNames(slices.Concat(taken, own))[len(taken):]
	for i, name := range own {
		if !slices.Contains(taken, name) {
			names[i] = name
		}
	}
	return names
}

type csvResult struct{ *Writer }

func (w csvResult) row(own []string, label *storage.ResultRow) error {
	w.set(own)
	if label.Cluster == 0 {
		w.record = append(w.record, "", "", "")
	} else {
		w.record = append(w.record, strconv.Itoa(int(label.Cluster)), spellConfidence(label), strconv.FormatBool(label.Outlier))
	}
	w.record = append(w.record, asText(label.Reason), asText(label.ClusterName))
	return w.csv.Write(w.record)
}

func (w csvResult) Close() error { return w.Flush() }

func spellConfidence(label *storage.ResultRow) string {
	return strconv.FormatFloat(float64(label.Confidence), 'f', -1, 32)
}

type parquetResult struct {
	*parquetfile.Writer
	own     []column
	scratch []float64
}

func (w *parquetResult) row(own []string, label *storage.ResultRow) error {
	for i := range w.own {
		if c := &w.own[i]; c.exact {
			w.optional(own[i])
		} else if !c.write(w, own[i], &w.scratch) {
			return fmt.Errorf("column %q has %.60q, which Parquet cannot hold as %s: write CSV instead", c.Name, own[i], c.Type)
		}
	}
	if label.Cluster == 0 {
		w.Null()
		w.Null()
		w.Null()
	} else {
		confidence, _ := strconv.ParseFloat(spellConfidence(label), 64) // 0.9, as in CSV, and not 0.89999998.
		w.Int(int64(label.Cluster))
		w.Float(confidence)
		w.Bool(label.Outlier)
	}
	w.optional(label.Reason)
	w.optional(label.ClusterName)
	return w.EndRow()
}

func (w *parquetResult) optional(text string) {
	if text == "" {
		w.Null()
	} else {
		w.Text(text)
	}
}
