package encode

import (
	"fmt"
	"math"
	"slices"

	"github.com/tphakala/simd/f32"
	"gonum.org/v1/gonum/floats"

	"github.com/fiedlerdb/fiedler/internal/feature"
	"github.com/fiedlerdb/fiedler/internal/literal"
	"github.com/fiedlerdb/fiedler/internal/table"
	"github.com/fiedlerdb/fiedler/spectral"
)

func init() {
	register(feature.Array, array{}, Traits{Form: Vector, Kinds: []table.Kind{table.Text, table.Vector}})
}

// array is numbers in one unit, which are never scaled apart.
type array struct{ plain }

func (array) fit(d *Draft, s *Sample, _ spectral.Distance) {
	length := d.Values.Vectors.Len
	if d.Source.Kind == table.Text {
		length = func(i int) int { vector, _ := parseArray(string(d.Values.Blobs.At(i))); return len(vector) }
	}
	d.Length = d.usualLength(s, length)
}

func (array) restore(c *Column) error {
	return consistent(c, c.Width == c.Length && len(c.Mean) == c.Length && len(c.Deviation) == c.Length && len(c.Levels) == 0)
}

func (array) read(c *Column, v *table.Values, rows int, reject rejecter) Cells {
	return readVectors(c, v, rows, reject, parseArray, "is not a list of numbers like [1, 2]")
}

func (array) width(c *Column, _ spectral.Distance) int { return c.Length }

func (array) encode(r *Rows, i, j int, dst []float64) {
	in := &r.Cells[j]
	if !in.Has(i) {
		fill(dst, math.NaN())
		return
	}
	in.Vectors.Copy(dst, i)
	if factor := r.Plan.Columns[j].Factor; factor != 1 {
		floats.Scale(factor, dst)
	}
}

func parseArray(text string) ([]float64, bool) {
	vector, ok := literal.Array(nil, text, nil)
	return vector, ok && len(vector) > 0
}

// readVectors takes a column's vectors or parses its texts, which have the problem if that fails.
func readVectors(c *Column, v *table.Values, rows int, reject rejecter, parse func(string) ([]float64, bool), problem string) Cells {
	out := Cells{Vectors: &v.Vectors, absent: slices.Clone(v.Null)}
	drop := func(i int, problem string) {
		out.drop(i, rows)
		reject(i, problem)
	}
	if c.Source.Kind == table.Text {
		out.Vectors = &table.Vectors{}
		for i := range rows {
			vector, ok := parse(string(v.Blobs.At(i)))
			if !ok && out.Has(i) {
				drop(i, problem)
			}
			out.Vectors.Append(vector...)
		}
	}
	for i := range rows {
		if out.Has(i) {
			if problem := checkVector(out.Vectors, i, c.Length); problem != "" {
				drop(i, problem)
			}
		}
	}
	return out
}

// checkVector says what is wrong with the vector in row i, if anything.
func checkVector(v *table.Vectors, i, length int) string {
	lo, hi := v.Span(i)
	switch {
	case length > 0 && hi-lo != length:
		return fmt.Sprintf("has length %d, not %d", hi-lo, length)
	case len(v.Wide) > 0 && moderate(v.Wide[lo:hi]), len(v.Wide) == 0 && f32.SumOfSquares(v.Narrow[lo:hi]) <= math.MaxFloat32:
		return ""
	}
	odd := 0
	for _, x := range v.Copy(make([]float64, hi-lo), i) {
		if math.IsNaN(x - x) {
			odd++
		} else if math.Abs(x) > largest {
			return "holds a number that is too large to compare"
		}
	}
	switch nulls := len(v.MissingIn(i)); {
	case odd > nulls:
		return "holds NaN or Infinity"
	case nulls == hi-lo:
		return "holds only NULLs"
	}
	return ""
}
