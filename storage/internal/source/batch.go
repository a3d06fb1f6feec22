package source

import (
	"slices"

	"github.com/dustin/go-humanize"

	"github.com/fiedlerdb/fiedler/internal/seq"
	"github.com/fiedlerdb/fiedler/internal/table"
	"github.com/fiedlerdb/fiedler/jobs/spec"
)

// A batch ends at whichever of these it reaches first.
const (
	batchRows  = 16384
	batchBytes = 4 << 20 // On the wire.
)

// layout says which field of a result row holds what.
type layout struct {
	fields  []string // The select list.
	key     []*column
	columns []*column
	keyAt   []int
	at      []int // For each column; a packed one's is its place in the packed field.
	packed  int   // The packed field, or -1.
	cells   int   // How many of its cells are needed.
	known   int   // The first of the known fields, or -1.
}

func newLayout(key, columns []*column) *layout {
	l := &layout{key: key, columns: columns, packed: -1, known: -1}
	places := map[string]int{}
	place := func(sql string) int {
		if _, ok := places[sql]; !ok {
			places[sql], l.fields = len(l.fields), append(l.fields, sql)
		}
		return places[sql]
	}
	l.keyAt = seq.Map(key, func(c *column) int { return place(c.sql()) })
	for _, c := range columns {
		if c.cell > 0 {
			l.packed, l.cells = place("t."+PackedColumn), max(l.cells, c.cell)
			l.at = append(l.at, c.cell-1)
		} else {
			l.at = append(l.at, place(c.sql()))
		}
	}
	return l
}

// builder decodes rows into batches.
type builder struct {
	*layout
	emit  func(*table.Batch) error
	batch *table.Batch
	bytes int
	cells [][]byte
	rows  int // How many a full batch has, going by the last one.
	// For each column, the elements or bytes of the last batch's rows, on
	// average; the key's come last.
	widths []int
}

func newBuilder(l *layout, rows int64, emit func(*table.Batch) error) *builder {
	return &builder{
		layout: l,
		emit:   emit,
		cells:  make([][]byte, l.cells),
		rows:   int(min(rows, batchRows)),
		widths: make([]int, len(l.columns)+1),
	}
}

// start makes room for a batch of rows like this one.
func (b *builder) start(fields [][]byte) {
	rows := min(b.rows, batchBytes/max(1, wireSize(fields))+1)
	b.batch, b.bytes = &table.Batch{Columns: make([]table.Values, len(b.columns))}, 0
	room := func(i int) int { return min(rows*b.widths[i], batchBytes) }
	if len(b.key) > 0 {
		b.batch.Keys = table.Blobs{Data: make([]byte, 0, room(len(b.columns))), Ends: make([]int, 0, rows)}
	}
	if b.known >= 0 {
		b.batch.Known = make([]table.Known, 0, rows)
	}
	for i, c := range b.columns {
		switch v := &b.batch.Columns[i]; {
		case c.decoder.number != nil:
			v.Numbers = make([]float64, 0, rows)
		case c.Kind == table.Vector && c.decoder.narrow:
			v.Vectors = table.Vectors{Narrow: make([]float32, 0, room(i)), Ends: make([]int, 0, rows)}
		case c.Kind == table.Vector:
			v.Vectors = table.Vectors{Wide: make([]float64, 0, room(i)), Ends: make([]int, 0, rows)}
		default:
			v.Blobs = table.Blobs{Data: make([]byte, 0, room(i)), Ends: make([]int, 0, rows)}
		}
	}
}

func wireSize(fields [][]byte) int {
	size := 4 * len(fields)
	for _, field := range fields {
		size += len(field)
	}
	return size
}

// add decodes one row, and emits the batch if that fills it.
func (b *builder) add(fields [][]byte) error {
	if b.batch == nil {
		b.start(fields)
	}
	batch := b.batch
	for i, at := range b.keyAt {
		if fields[at] == nil {
			return nullKey(b.key[i])
		}
		batch.Keys.Data = AppendField(batch.Keys.Data, fields[at])
	}
	if len(b.key) > 0 {
		batch.Keys.Ends = append(batch.Keys.Ends, len(batch.Keys.Data))
	}
	if b.packed >= 0 && !splitFields(b.cells, fields[b.packed]) {
		return spec.Refuse("column %s is damaged", PackedColumn).Advise("import the file again")
	}
	for i, c := range b.columns {
		from := fields
		if c.cell > 0 {
			from = b.cells
		}
		v, field, d := &batch.Columns[i], from[b.at[i]], &c.decoder
		switch {
		case field == nil:
			addNull(v, c, batch.Rows)
		case d.number != nil && len(field) >= d.size:
			v.Numbers = append(v.Numbers, d.number(field))
		case len(field) > table.MaxCell:
			return spec.Refuse("a value in column %q has %s, and the limit is %s", c.Name, humanize.IBytes(uint64(len(field))), humanize.IBytes(table.MaxCell)).
				Advise("exclude the column or shorten the value")
		case d.decode == nil || !d.decode(v, field):
			return spec.Refuse("a value in column %q is not a valid %s", c.Name, c.Type).Advise("import the file again")
		}
	}
	if b.known >= 0 {
		batch.Known = append(batch.Known, decodeKnown(fields[b.known:]))
	}
	batch.Rows++
	if b.bytes += wireSize(fields); batch.Rows < batchRows && b.bytes < batchBytes {
		return nil
	}
	b.rows = max(b.rows, batch.Rows)
	return b.flush()
}

// splitFields fills fields from the start of data and reports whether it had that many.
func splitFields(fields [][]byte, data []byte) (ok bool) {
	for i := range fields {
		if fields[i], data, ok = cutField(data); !ok {
			return false
		}
	}
	return true
}

func addNull(v *table.Values, c *column, row int) {
	v.Null = append(extend(v.Null, row), true)
	switch {
	case c.decoder.number != nil:
		v.Numbers = append(v.Numbers, 0)
	case c.Kind == table.Vector:
		endVector(&v.Vectors)
	default:
		v.Blobs.Append(nil)
	}
}

// extend lengthens null to n items, which are false.
func extend(null []bool, n int) []bool { return slices.Grow(null, n-len(null))[:n] }

// flush emits the batch, unless it is empty.
func (b *builder) flush() error {
	batch := b.batch
	if batch == nil {
		return nil
	}
	b.batch = nil
	width := func(total int) int { return (total + batch.Rows - 1) / batch.Rows }
	for i := range batch.Columns {
		v := &batch.Columns[i]
		if v.Null != nil {
			v.Null = extend(v.Null, batch.Rows)
		}
		b.widths[i] = width(len(v.Blobs.Data) + len(v.Vectors.Narrow) + len(v.Vectors.Wide))
	}
	b.widths[len(b.columns)] = width(len(batch.Keys.Data))
	return b.emit(batch)
}
