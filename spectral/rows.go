package spectral

import "gonum.org/v1/gonum/mat"

// Rows is a list of rows that are produced on demand, so that callers need not
// hold them all as float64. Its methods are called from many goroutines.
type Rows interface {
	// Dims gives the number of rows and of columns. Rows of varying length,
	// which only the Edit distance accepts, have 0 columns.
	Dims() (rows, columns int)
	// Row returns row i. It may fill and return buf, which has room for the
	// columns, or return its own memory, which is then only read. A row that
	// holds a NaN or an infinity cannot be used and gets cluster 0.
	Row(i int, buf []float64) []float64
}

// Matrix presents a gonum matrix as [Rows].
func Matrix(m mat.Matrix) Rows {
	if m == nil {
		return flatRows{}
	}
	if raw, ok := m.(mat.RawMatrixer); ok {
		g := raw.RawMatrix()
		return flatRows{rows: g.Rows, columns: g.Cols, stride: g.Stride, values: g.Data}
	}
	return matrixRows{m}
}

// Strings presents text as rows of code points, for the Edit distance.
type Strings []string

// Dims implements [Rows].
func (s Strings) Dims() (rows, columns int) { return len(s), 0 }

// Row implements [Rows].
func (s Strings) Row(i int, buf []float64) []float64 {
	buf = buf[:0]
	for _, r := range s[i] {
		buf = append(buf, float64(r))
	}
	return buf
}

type flatRows struct {
	rows, columns, stride int
	values                []float64
}

func (f flatRows) Dims() (rows, columns int) { return f.rows, f.columns }

func (f flatRows) Row(i int, _ []float64) []float64 {
	return f.values[i*f.stride:][:f.columns:f.columns]
}

type matrixRows struct{ mat.Matrix }

func (m matrixRows) Row(i int, buf []float64) []float64 {
	_, columns := m.Dims()
	return mat.Row(buf[:columns], i, m.Matrix)
}

// chosenRows is some of the rows, in a given order.
type chosenRows struct {
	Rows
	index []int
}

func (c chosenRows) Dims() (rows, columns int) {
	_, columns = c.Rows.Dims()
	return len(c.index), columns
}

func (c chosenRows) Row(i int, buf []float64) []float64 { return c.Rows.Row(c.index[i], buf) }
