package storage

import (
	"encoding/binary"
	"fmt"
	"io"
	"math"
	"time"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/fiedlerdb/fiedler/storage/internal/source"
)

// ImportType is the type of an imported column, as Postgres names it.
type ImportType string

// The types, and the method of [RowWriter] that writes each.
const (
	TypeInteger   ImportType = "int8"        // Int.
	TypeNumber    ImportType = "float8"      // Float.
	TypeBoolean   ImportType = "bool"        // Bool.
	TypeText      ImportType = "text"        // Text.
	TypeDate      ImportType = "date"        // Time.
	TypeTimestamp ImportType = "timestamptz" // Time.
	TypeTime      ImportType = "time"        // Time, of which the clock in UTC counts.
	TypeVector    ImportType = "_float8"     // Vector.
	TypeBytes     ImportType = "bytea"       // Bytes.
)

// ImportColumn is one column of an [Import].
type ImportColumn struct {
	Name string // Stored as [ColumnNames] spells it.
	Type ImportType
}

// Import is rows that a command reads or generates.
type Import struct {
	Name    string // The default name of a model of these rows.
	Origin  string // Tells these rows from others of that name, from one import to the next.
	Columns []ImportColumn
	Key     []string // Columns that a job may take as its key, however wide the rows are.
	Write   func(*RowWriter) error
}

// RowWriter takes the rows of an [Import]: a call for each column in order,
// then EndRow. It encodes them for binary COPY.
type RowWriter struct {
	out     io.Writer
	columns []ImportColumn
	packed  []bool // For each column.
	fields  int    // Of the table.

	data   []byte // Whole rows, and the columns of this one that are not packed.
	pack   []byte
	column int
	rows   int64
}

const (
	copySignature = "PGCOPY\n\xff\r\n\x00" + "\x00\x00\x00\x00" + "\x00\x00\x00\x00" // With no flags and no extension.
	copyTrailer   = "\xff\xff"
	copyBuffer    = 1 << 20
	postgresEpoch = 946684800 // 2000-01-01, in seconds since 1970.
	secondsPerDay = 86400
)

// field starts the next field, of so many bytes or -1 for NULL, and returns
// where those bytes go.
func (w *RowWriter) field(size int) *[]byte {
	if w.column == 0 {
		w.rows++
		w.data = binary.BigEndian.AppendUint16(w.data, uint16(w.fields))
		w.data = binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint32(w.data, 8), uint64(w.rows))
	}
	to := &w.data
	if w.packed[w.column] {
		to = &w.pack
	}
	w.column++
	*to = binary.BigEndian.AppendUint32(*to, uint32(size))
	return to
}

// Null writes a missing value of any type.
func (w *RowWriter) Null() { w.field(-1) }

// Int writes an integer.
func (w *RowWriter) Int(n int64) {
	to := w.field(8)
	*to = binary.BigEndian.AppendUint64(*to, uint64(n))
}

// Float writes a number.
func (w *RowWriter) Float(x float64) { w.Int(int64(math.Float64bits(x))) }

// Bool writes a boolean.
func (w *RowWriter) Bool(b bool) {
	to := w.field(1)
	if *to = append(*to, 0); b {
		(*to)[len(*to)-1] = 1
	}
}

// Text writes valid UTF-8 without a NUL.
func (w *RowWriter) Text(text string) {
	to := w.field(len(text))
	*to = append(*to, text...)
}

// Bytes writes any bytes.
func (w *RowWriter) Bytes(data []byte) {
	to := w.field(len(data))
	*to = append(*to, data...)
}

// Time writes a date, a timestamp or a time of day, whichever the column holds.
func (w *RowWriter) Time(t time.Time) {
	midnight := t.Truncate(secondsPerDay * time.Second)
	switch w.columns[w.column].Type {
	case TypeDate:
		to := w.field(4)
		*to = binary.BigEndian.AppendUint32(*to, uint32((midnight.Unix()-postgresEpoch)/secondsPerDay))
	case TypeTime:
		w.Int(t.Sub(midnight).Microseconds())
	default:
		w.Int(t.UnixMicro() - postgresEpoch*1e6)
	}
}

// Vector writes an array of numbers, in which NaN stands for a missing one.
func (w *RowWriter) Vector(values []float64) {
	missing := 0
	for _, x := range values {
		if math.IsNaN(x) {
			missing++
		}
	}
	header := [...]int{1, min(missing, 1), pgtype.Float8OID, len(values), 1} // One dimension, counted from 1.
	to := w.field(4*len(header) + 12*len(values) - 8*missing)
	data := *to
	for _, n := range header {
		data = binary.BigEndian.AppendUint32(data, uint32(n))
	}
	for _, x := range values {
		if math.IsNaN(x) {
			data = binary.BigEndian.AppendUint32(data, math.MaxUint32)
		} else {
			data = binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint32(data, 8), math.Float64bits(x))
		}
	}
	*to = data
}

// EndRow ends a row. After an error no further row can be written.
func (w *RowWriter) EndRow() error {
	if w.column != len(w.columns) {
		return fmt.Errorf("row %d has %d values for %d columns", w.rows, w.column, len(w.columns))
	}
	if len(w.pack) > 0 {
		w.data = source.AppendField(w.data, w.pack)
	}
	w.column, w.pack = 0, w.pack[:0]
	if len(w.data) < copyBuffer {
		return nil
	}
	return w.flush()
}

func (w *RowWriter) flush() error {
	_, err := w.out.Write(w.data)
	w.data = w.data[:0]
	return err
}

// copyTo writes a whole COPY stream of the rows that write gives.
func (w *RowWriter) copyTo(out io.Writer, write func(*RowWriter) error) error {
	w.out, w.data = out, []byte(copySignature)
	if err := write(w); err != nil {
		return err
	}
	w.data = append(w.data, copyTrailer...)
	return w.flush()
}
