package parquetfile

import (
	"io"
	"math"
	"reflect"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"

	"github.com/fiedlerdb/fiedler/storage"
)

// groupBytes is about what a row group holds before compression.
const groupBytes = 64 << 20

// Writer takes rows as [storage.RowWriter] does: a call for each column in order, then EndRow.
type Writer struct {
	file    *parquet.GenericWriter[any]
	source  *Reader
	columns []storage.ImportColumn
	copied  int // The leaves that come from source.

	row    [1]parquet.Row
	column int
	size   int // Of the row group so far.
}

var nodes = map[storage.ImportType]parquet.Node{
	storage.TypeInteger:   parquet.Int(64),
	storage.TypeNumber:    parquet.Leaf(parquet.DoubleType),
	storage.TypeBoolean:   parquet.Leaf(parquet.BooleanType),
	storage.TypeText:      parquet.String(),
	storage.TypeDate:      parquet.Date(),
	storage.TypeTimestamp: parquet.Timestamp(parquet.Microsecond),
	storage.TypeTime:      parquet.TimeAdjusted(parquet.Microsecond, false),
	storage.TypeVector:    parquet.List(parquet.Optional(parquet.Leaf(parquet.DoubleType))),
}

// NewWriter starts a file of columns. If source is not nil, its fields come
// first, as they are, and each row starts with the one that source is on.
// rename is given the names of those fields, and returns the ones to use.
func NewWriter(out io.Writer, source *Reader, rename func([]string) []string, columns []storage.ImportColumn) *Writer {
	w := &Writer{source: source, columns: columns}
	var root record
	if source != nil {
		fields := source.file.Root().Columns()
		names := make([]string, len(fields))
		for i, f := range fields {
			names[i] = f.Name()
		}
		for i, name := range rename(names) {
			root.fields = append(root.fields, source.fieldLike(fields[i], name))
		}
		w.copied = len(source.Columns)
	}
	for _, c := range columns {
		root.fields = append(root.fields, field{Node: parquet.Optional(nodes[c.Type]), name: c.Name})
	}
	w.file = parquet.NewGenericWriter[any](out, parquet.NewSchema("result", root), parquet.Compression(&parquet.Snappy))
	return w
}

// record is a group whose fields keep their order; a [parquet.Group] sorts them.
type record struct {
	parquet.Group
	fields []parquet.Field
}

func (r record) Fields() []parquet.Field { return r.fields }

type field struct {
	parquet.Node
	name    string
	fields  []parquet.Field         // In place of the node's, if not nil.
	logical format.LogicalTypeValue // Likewise.
}

// fieldLike copies a node of the file's schema, with the annotations that the library dropped.
func (r *Reader) fieldLike(node *parquet.Column, name string) field {
	f := field{Node: node, name: name}
	for _, child := range node.Columns() {
		f.fields = append(f.fields, r.fieldLike(child, child.Name()))
	}
	if node.Leaf() && node.Type().LogicalType() == nil {
		f.logical = r.Columns[node.Index()].logical
	}
	return f
}

func (f field) Fields() []parquet.Field {
	if f.fields == nil {
		return f.Node.Fields()
	}
	return f.fields
}

func (f field) Type() parquet.Type {
	if f.logical == nil {
		return f.Node.Type()
	}
	return annotated{f.Node.Type(), f.logical}
}

type annotated struct {
	parquet.Type
	logical format.LogicalTypeValue
}

func (a annotated) LogicalType() *format.LogicalType { return &format.LogicalType{Value: a.logical} }

func (f field) Name() string { return f.name }

// Value serves only to write Go structs.
func (field) Value(base reflect.Value) reflect.Value { return base }

// put adds a value to the current column, at its repetition and definition levels.
func (w *Writer) put(v parquet.Value, repetition, definition int) {
	if len(w.row[0]) == 0 && w.source != nil {
		w.row[0] = append(w.row[0], w.source.row...)
	}
	w.row[0] = append(w.row[0], v.Level(repetition, definition, w.copied+w.column))
}

func (w *Writer) scalar(v parquet.Value) {
	w.put(v, 0, 1)
	w.column++
}

// Null writes a missing value.
func (w *Writer) Null() {
	w.put(parquet.NullValue(), 0, 0)
	w.column++
}

// Int writes an integer.
func (w *Writer) Int(n int64) { w.scalar(parquet.Int64Value(n)) }

// Float writes a number.
func (w *Writer) Float(x float64) { w.scalar(parquet.DoubleValue(x)) }

// Bool writes a boolean.
func (w *Writer) Bool(b bool) { w.scalar(parquet.BooleanValue(b)) }

// Text writes a text.
func (w *Writer) Text(text string) { w.scalar(parquet.ByteArrayValue([]byte(text))) }

// Time writes a date, a timestamp or a time of day, whichever the column holds.
func (w *Writer) Time(t time.Time) {
	midnight := t.Truncate(secondsPerDay * time.Second)
	switch w.columns[w.column].Type {
	case storage.TypeDate:
		w.scalar(parquet.Int32Value(int32(midnight.Unix() / secondsPerDay)))
	case storage.TypeTime:
		w.Int(t.Sub(midnight).Microseconds())
	default:
		w.Int(t.UnixMicro())
	}
}

// Vector writes a list of numbers, in which NaN stands for a missing one.
func (w *Writer) Vector(values []float64) {
	const emptyList, nullElement, element = 1, 2, 3 // Definition levels.
	if len(values) == 0 {
		w.put(parquet.NullValue(), 0, emptyList)
	}
	for i, x := range values {
		if math.IsNaN(x) {
			w.put(parquet.NullValue(), min(i, 1), nullElement)
		} else {
			w.put(parquet.DoubleValue(x), min(i, 1), element)
		}
	}
	w.column++
}

// EndRow ends a row.
func (w *Writer) EndRow() error {
	for _, v := range w.row[0] {
		if w.size += 8; v.Kind() == parquet.ByteArray {
			w.size += len(v.ByteArray())
		}
	}
	_, err := w.file.WriteRows(w.row[:])
	if w.row[0], w.column = w.row[0][:0], 0; err == nil && w.size >= groupBytes {
		w.size, err = 0, w.file.Flush()
	}
	return err
}

// Close ends the file.
func (w *Writer) Close() error { return w.file.Close() }
