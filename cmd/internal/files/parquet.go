package files

import (
	"context"
	"errors"
	"math"

	"github.com/fiedlerdb/fiedler/cmd/internal/parquetfile"
	"github.com/fiedlerdb/fiedler/jobs/spec"
	"github.com/fiedlerdb/fiedler/storage"
)

// pandasIndex is the name under which pandas saves an index that has none.
const pandasIndex = "__index_level_0__"

// openParquet gives a Parquet file's cells as text, to be typed as the same rows
// in CSV would be. Lists of numbers, which can be long, skip the text: a stand-in
// is typed in their place, and [File.write] takes them from the file.
func (f *File) openParquet(ctx context.Context, c content) (err error) {
	if f.parquet, err = parquetfile.Open(ctx, c.reader(), c.maxExpanded()); err != nil {
		return f.explainParquet(err, c)
	}
	f.unit, f.native = "row", true
	columns := f.parquet.Columns
	if len(columns) > maxColumns {
		return f.tooWide(1)
	}
	f.layout = layout{names: make([]string, len(columns)), width: len(columns), last: math.MaxInt, everyRow: true}
	f.standIns = make([]bool, len(columns))
	for i, column := range columns {
		if f.layout.names[i], f.standIns[i] = column.Name, column.Numbers; column.Name == pandasIndex {
			f.layout.names[i] = indexName
		}
	}
	f.records = func(ctx context.Context, yield func(int, []string) error) error {
		cells, row := make([]string, len(columns)), 0
		return f.explainParquet(f.parquet.Each(ctx, func() error {
			row++
			for i := range cells {
				if cells[i] = "[0]"; !f.standIns[i] || f.parquet.IsNull(i) {
					cells[i] = f.parquet.Text(i)
				}
				if len(cells[i]) > maxRow {
					return f.refuse(row, "column %q is longer than the limit of %d MiB", columns[i].Name, maxRow>>20).
						Advise("leave it out of the file")
				}
			}
			return yield(row, cells)
		}), c)
	}
	return nil
}

func (f *File) explainParquet(err error, c content) error {
	if damaged, ok := errors.AsType[*parquetfile.DamagedError](err); ok {
		return spec.Refuse("%s is a Parquet file that is damaged, cut short or encrypted (%.200v)", f.label, damaged).Advise("get a new copy")
	} else if errors.Is(err, parquetfile.ErrExpands) {
		return f.tooExpanded(c.maxExpanded())
	}
	return err
}

// keepStandIns keeps the stand-ins of those lists that were typed as arrays.
func (f *File) keepStandIns() {
	for _, c := range f.columns {
		if c.at < len(f.standIns) && c.Type != storage.TypeVector {
			f.standIns[c.at] = false
		}
	}
}
