// Package parquetfile reads and writes Parquet files row by row, holding no more
// than a row group. Nested fields are read as columns named outer.inner.
package parquetfile

import (
	"context"
	"errors"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"

	"github.com/fiedlerdb/fiedler/internal/parallel"
)

// Magic starts and ends a Parquet file.
const Magic = "PAR1"

// ErrExpands reports a file whose content is over the limit given to [Open].
var ErrExpands = errors.New("expands past its limit")

// DamagedError reports a file that is not sound Parquet.
type DamagedError struct{ Cause error }

func (e *DamagedError) Error() string { return e.Cause.Error() }

// Reader reads a file's rows, any number of times.
type Reader struct {
	Columns []Column

	file   *parquet.File
	limit  int64
	row    parquet.Row
	values [][]parquet.Value // Of row, by column.
}

// Open reads a file's schema, and checks that its pages come to no more than limit bytes.
func Open(ctx context.Context, content *io.SectionReader, limit int64) (*Reader, error) {
	r := &Reader{limit: limit}
	err := guarded(func() (err error) {
		r.file, err = parquet.OpenFile(content, content.Size(), parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true))
		if err != nil {
			return err
		}
		annotations := slices.DeleteFunc(slices.Clone(r.file.Metadata().Schema), func(e format.SchemaElement) bool { return !e.Type.Valid })
		r.Columns = leaves(r.file.Root(), annotations, Column{})
		r.values = make([][]parquet.Value, len(r.Columns))
		return r.checkPages(ctx, content)
	})
	return r, err
}

// guarded blames the file for what goes wrong in the library, which trusts its input enough to panic.
func guarded(read func() error) (err error) {
	defer func() {
		if _, panicked := errors.AsType[*parallel.PanicError](err); panicked {
			err = errors.New("its parts do not fit together")
		}
		if err != nil && !errors.Is(err, ErrExpands) && !errors.Is(err, context.Canceled) {
			err = &DamagedError{err}
		}
	}()
	defer parallel.Recover(&err)
	return read()
}

// Each calls yield on each row, whose cells [Reader.Text] and [Reader.Numbers] then give.
func (r *Reader) Each(ctx context.Context, yield func() error) error {
	room := r.limit // A dictionary lets a few bytes repeat a long text.
	for _, group := range r.file.RowGroups() {
		if err := r.eachOf(ctx, group, &room, yield); err != nil {
			return err
		}
	}
	return nil
}

func (r *Reader) eachOf(ctx context.Context, group parquet.RowGroup, room *int64, yield func() error) error {
	rows := group.Rows()
	defer rows.Close()
	batch := make([]parquet.Row, 16)
	for left := group.NumRows(); left > 0 && ctx.Err() == nil; {
		var n int
		if err := guarded(func() (err error) {
			if n, err = rows.ReadRows(batch[:min(left, int64(len(batch)))]); n > 0 && errors.Is(err, io.EOF) {
				return nil
			}
			return err
		}); err != nil {
			return err
		}
		left -= int64(n)
		for _, r.row = range batch[:n] {
			clear(r.values)
			r.row.Range(func(column int, values []parquet.Value) bool {
				r.values[column] = values
				for i := 0; i < len(values) && r.Columns[column].bytes; i++ {
					*room -= int64(len(values[i].ByteArray()))
				}
				return true
			})
			if *room < 0 {
				return ErrExpands
			}
			if err := yield(); err != nil {
				return err
			}
		}
	}
	return ctx.Err()
}

// IsNull reports whether a cell is null. An empty list is not.
func (r *Reader) IsNull(column int) bool {
	c, values := &r.Columns[column], r.values[column]
	if len(values) == 0 || c.listLevel == 0 {
		return len(values) == 0 || values[0].IsNull()
	}
	return values[0].DefinitionLevel() < c.listLevel-1
}

// Text spells a cell as CSV would have it: a list as JSON, and null as nothing.
func (r *Reader) Text(column int) string {
	c, values := &r.Columns[column], r.values[column]
	if r.IsNull(column) {
		return ""
	}
	if c.listLevel == 0 {
		return c.spell(values[0])
	}
	var items []string
	for _, v := range values {
		switch {
		case v.DefinitionLevel() < c.elementLevel:
		case v.IsNull():
			items = append(items, "null")
		case c.Numbers:
			items = append(items, c.spell(v))
		default:
			items = append(items, strconv.Quote(c.spell(v)))
		}
	}
	return "[" + strings.Join(items, ",") + "]"
}

// Numbers appends the elements of a list of numbers to dst, with NaN for null.
func (r *Reader) Numbers(dst []float64, column int) []float64 {
	c := &r.Columns[column]
	for _, v := range r.values[column] {
		switch {
		case v.DefinitionLevel() < c.elementLevel:
		case v.IsNull():
			dst = append(dst, math.NaN())
		default:
			dst = append(dst, c.number(v))
		}
	}
	return dst
}
