package table

// MaxCell is the size in bytes of the largest value that a job reads.
const MaxCell = 64 << 20

// Batch is some rows of a source, column by column. Whoever receives a batch
// owns it.
type Batch struct {
	Rows    int
	Keys    Blobs    // Each row's key, in a form that only the source and the sink read.
	Columns []Values // In the order asked for.
	Known   []Known  // What an earlier classification stored for each row; nil when there is none.
}

// Known is what an earlier classification stored for a row.
type Known struct {
	Hash    int64 // Of the feature values.
	Cluster int32 // 0 for a row that could not be used.
	Outlier bool
	Found   bool // False for a new row.
}

// Values is one column of a batch. Which fields are set depends on its kind.
type Values struct {
	Null    []bool    // Nil when no value is NULL. A NULL has a zero or empty value below.
	Numbers []float64 // Integer, Number, Boolean and Time.
	Blobs   Blobs     // Text (UTF-8) and Bytes.
	Vectors Vectors   // Vector.
}

// Absent reports whether the column holds nothing, not even NULLs, as when the source lacks it.
func (v *Values) Absent() bool { return len(v.Numbers)+len(v.Blobs.Ends)+len(v.Vectors.Ends) == 0 }

// IsNull reports whether row i is NULL.
func (v *Values) IsNull(i int) bool { return v.Null != nil && v.Null[i] }

// Blobs is a list of byte strings stored end to end.
type Blobs struct {
	Data []byte
	Ends []int
}

// At returns item i.
func (b *Blobs) At(i int) []byte { return b.Data[start(b.Ends, i):b.Ends[i]] }

// Append adds a copy of an item.
func (b *Blobs) Append(item []byte) {
	b.Data = append(b.Data, item...)
	b.Ends = append(b.Ends, len(b.Data))
}

// Take copies some of the items.
func (b *Blobs) Take(places []int) (taken Blobs) {
	for _, i := range places {
		taken.Append(b.At(i))
	}
	return taken
}

// Vectors is a list of vectors, of any lengths, stored end to end: in Narrow
// when float32 holds the column's type exactly, and otherwise in Wide.
type Vectors struct {
	Narrow []float32
	Wide   []float64
	Ends   []int
	// Missing lists, ascending, the places in Narrow or Wide of NULL elements,
	// which hold NaN there.
	Missing []int
}

// Span returns where vector i starts and ends in Narrow or Wide.
func (v *Vectors) Span(i int) (lo, hi int) { return start(v.Ends, i), v.Ends[i] }

func start(ends []int, i int) int {
	if i == 0 {
		return 0
	}
	return ends[i-1]
}
