package files

import (
	"archive/zip"
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/xuri/excelize/v2"

	"github.com/fiedlerdb/fiedler/internal/parallel"
	"github.com/fiedlerdb/fiedler/internal/suggest"
	"github.com/fiedlerdb/fiedler/jobs/spec"
)

var rawCells = excelize.Options{RawCellValue: true}

func (f *File) openWorkbook(ctx context.Context, c content) (err error) {
	defer func() {
		if _, panicked := errors.AsType[*parallel.PanicError](err); panicked {
			err = f.notWorkbook(errors.New("its parts do not fit together"))
		}
	}()
	defer parallel.Recover(&err)
	archive, err := zip.NewReader(c, c.Size())
	if err != nil {
		return f.notWorkbook(err)
	}
	room := uint64(c.maxExpanded())
	for _, part := range archive.File {
		if part.UncompressedSize64 > room {
			return f.tooExpanded(c.maxExpanded())
		}
		room -= part.UncompressedSize64
	}
	book, err := excelize.OpenReader(c.reader(), excelize.Options{UnzipSizeLimit: c.maxExpanded()})
	if err != nil {
		return f.notWorkbook(err)
	}
	defer book.Close()
	f.unit, f.native = "row", true
	sheet, err := f.chooseSheet(book)
	if err != nil {
		return err
	}
	rows, err := f.newSpool()
	if err != nil {
		return err
	}
	if err := f.readSheet(ctx, book, sheet, rows, c.maxExpanded()); err != nil {
		return err
	}
	f.records, err = rows.records(func(int) bool { return true })
	return err
}

func (f *File) notWorkbook(err error) error {
	return spec.Refuse("%s is a zip file but not a sound xlsx workbook (%v)", f.label, err).Advise("save its table as xlsx or CSV")
}

// chooseSheet takes the sheet that --sheet names, or else the only visible one
// with a table. A sheet of one column beside a wider one is taken for notes.
func (f *File) chooseSheet(book *excelize.File) (string, error) {
	sheets := book.GetSheetList()
	if len(sheets) == 0 {
		return "", f.notWorkbook(errors.New("it has no sheet"))
	}
	if name := f.options.sheet; name != "" {
		if i := slices.IndexFunc(sheets, func(sheet string) bool { return strings.EqualFold(sheet, name) }); i >= 0 {
			return sheets[i], nil
		}
		if n, _ := strconv.Atoi(name); 1 <= n && n <= len(sheets) {
			return sheets[n-1], nil
		}
		return "", spec.Refuse("%s has no sheet %q%s", f.label, name, suggest.Hint(name, sheets)).Advise("give --sheet one of %q", sheets)
	}
	if len(sheets) == 1 {
		return sheets[0], nil
	}
	var filled, tables []string
	for _, sheet := range sheets {
		if visible, _ := book.GetSheetVisible(sheet); !visible {
			continue
		}
		rows, wideRows := measureSheet(book, sheet)
		if rows > 0 {
			filled = append(filled, sheet)
		}
		if wideRows > 1 {
			tables = append(tables, sheet)
		}
	}
	switch {
	case len(filled) == 0:
		return sheets[0], nil
	case len(filled) == 1:
		return filled[0], nil
	case len(tables) == 1:
		f.notice("reading the sheet %q; --sheet names another", tables[0])
		return tables[0], nil
	}
	return "", spec.Refuse("%s has several sheets with data, %q", f.label, filled).Advise("choose one, as in --sheet %q", filled[0])
}

// measureSheet counts, of a sheet's first rows, those with a cell and those with several.
func measureSheet(book *excelize.File, sheet string) (filled, wide int) {
	rows, err := book.Rows(sheet)
	if err != nil {
		return 0, 0 // A chart.
	}
	defer rows.Close()
	for filled < sampleRows && rows.Next() {
		cells, _ := rows.Columns(rawCells)
		n := countFilled(cells)
		filled, wide = filled+min(n, 1), wide+min(n/2, 1)
	}
	return filled, wide
}

// readSheet gives cells as they are stored, since what a sheet shows is
// rounded. Only the format tells a date, a boolean or a padded code from a
// number, and formatting is slow: so it is looked at in the first rows and
// wherever a column has its first number of some magnitude, and taken to hold
// for such numbers from there on. Each cell, empty or not, counts as a byte of limit.
func (f *File) readSheet(ctx context.Context, book *excelize.File, sheet string, rows *spool, limit int64) error {
	properties, err := book.GetWorkbookProps()
	if err = errors.Join(err, markFormats(book)); err != nil {
		return f.notWorkbook(err)
	}
	from1904 := properties.Date1904 != nil && *properties.Date1904
	stored, err := book.Rows(sheet)
	if err != nil {
		return f.notWorkbook(err)
	}
	defer stored.Close()
	formatted, err := book.Rows(sheet)
	if err != nil {
		return f.notWorkbook(err)
	}
	defer formatted.Close()
	type magnitude struct{ column, digits int }
	formats := map[magnitude]string{}
	var sparse sparseRow
	for row, formattedRow := 1, 0; stored.Next(); row++ {
		cells, err := stored.Columns(rawCells)
		if err != nil {
			return f.notWorkbook(err)
		}
		var shown []string
		sparse.reset(row)
		for i, cell := range cells {
			if !plainNumber(cell).ok {
				sparse.set(i, cell)
				continue
			}
			like := magnitude{i, skipDigits(cell, 0)}
			if _, seen := formats[like]; !seen || row <= sampleRows {
				for ; formattedRow < row && formatted.Next(); formattedRow++ {
					if formattedRow == row-1 {
						shown, _ = formatted.Columns()
					}
				}
				if i < len(shown) {
					formats[like] = shown[i]
				}
			}
			sparse.set(i, spell(cell, formats[like], from1904))
		}
		if len(cells) == 0 {
			continue
		}
		if err := errors.Join(ctx.Err(), rows.add(&sparse, len(cells))); err != nil {
			return err
		}
		if int64(rows.rows*len(rows.filled)) > limit {
			return f.tooExpanded(limit)
		}
	}
	if err := stored.Error(); err != nil {
		return f.notWorkbook(err)
	}
	return nil
}
