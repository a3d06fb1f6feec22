package encode

import (
	"math"
	"slices"
	"strings"

	"github.com/tphakala/simd/f64"

	"github.com/fiedlerdb/fiedler/internal/feature"
	"github.com/fiedlerdb/fiedler/internal/literal"
	"github.com/fiedlerdb/fiedler/internal/scale"
	"github.com/fiedlerdb/fiedler/internal/table"
	"github.com/fiedlerdb/fiedler/spectral"
)

func init() {
	register(feature.Number, number{}, Traits{Form: Quantity, Kinds: []table.Kind{table.Integer, table.Number, table.Boolean, table.Time, table.Text}})
}

// number is a quantity.
type number struct{ plain }

func (number) claims(d *Draft, _ *Sample, _ spectral.Distance) bool { return d.Source.Kind.Numeric() }

func (number) restore(c *Column) error {
	return consistent(c, (c.Width <= 1 || c.Period > 0 && c.Width == circle || c.Latitude != "" && c.Width == sphere) && len(c.Mean) == 1 && len(c.Deviation) == 1)
}

func (number) read(c *Column, v *table.Values, rows int, reject rejecter) Cells {
	cells := readNumbers(c, v, rows, reject, literal.Number, "is not a number")
	isCode := func(x float64) bool { return slices.Contains(c.Codes, x) }
	if len(c.Codes) == 0 || !slices.ContainsFunc(cells.Numbers, isCode) {
		return cells
	}
	source := *v
	cells.Source, cells.Numbers, source.Null = &source, slices.Clone(cells.Numbers), make([]bool, rows)
	for i, x := range cells.Numbers {
		if source.Null[i] = v.IsNull(i) || isCode(x); source.Null[i] {
			cells.Numbers[i] = math.NaN()
		}
	}
	return cells
}

func (number) width(*Column, spectral.Distance) int { return 1 }

func (number) encode(r *Rows, i, j int, dst []float64) {
	c, x := &r.Plan.Columns[j], r.Cells[j].Numbers[i]
	if c.Blur > 0 {
		x += c.Blur * r.offset(i, j)
	}
	if len(dst) == 1 {
		dst[0] = c.Scale.Apply(x) * c.Factor
	} else {
		c.encodeAround(x, &r.Cells[j], i, dst)
	}
}

// plainNumber is a column that is only scaled.
type plainNumber struct {
	values []float64
	scale  scale.Column
	factor float64
}

// plainNumbers lists the columns that count if all are plain, and is nil otherwise.
// Such rows are the commonest, and are prepared three times as fast without their encoders.
func (r *Rows) plainNumbers() (plain []plainNumber) {
	for j := range r.Cells {
		if c := &r.Plan.Columns[j]; c.Type == feature.Number && c.Width == 1 && c.Blur == 0 {
			plain = append(plain, plainNumber{r.Cells[j].Numbers, c.Scale, c.Factor})
		}
	}
	if len(plain) != r.width {
		return nil
	}
	return plain
}

// readNumbers takes a column's numbers or parses its texts, which have the problem if that fails.
func readNumbers(c *Column, v *table.Values, rows int, reject rejecter, parse func(string) (float64, bool), problem string) Cells {
	if c.Source.Kind != table.Text && v.Null == nil && moderate(v.Numbers) {
		return Cells{Numbers: v.Numbers}
	}
	numbers := make([]float64, rows)
	for i := range numbers {
		numbers[i] = math.NaN()
		if v.IsNull(i) {
			continue
		}
		var x float64
		ok := true
		if c.Source.Kind == table.Text {
			text := strings.TrimSpace(string(v.Blobs.At(i)))
			if text == "" {
				continue
			}
			x, ok = parse(text)
		} else {
			x = v.Numbers[i]
		}
		switch {
		case !ok:
			reject(i, problem)
		case math.IsNaN(x):
			reject(i, "is NaN")
		case math.IsInf(x, 0):
			reject(i, "is Infinity")
		case math.Abs(x) > largest:
			reject(i, "is too large to compare")
		default:
			numbers[i] = x
		}
	}
	return Cells{Numbers: numbers}
}

// moderate reports whether the values are surely all numbers no larger than largest.
func moderate(values []float64) bool { return f64.SumOfSquares(values) <= largest*largest }

// offset is where in its step the value of row i in column j goes, from -½ to ½.
func (r *Rows) offset(i, j int) float64 { return float64(r.hash(i, j)>>11)/(1<<53) - 0.5 }

// hash depends only on j and the numbers of row i, so equal rows stay equal.
func (r *Rows) hash(i, j int) uint64 {
	const golden = 0x9e3779b97f4a7c15
	h := uint64(j+1) * golden
	for c := range r.Cells {
		if in := &r.Cells[c]; r.Plan.Columns[c].Width > 0 && in.Has(i) {
			var first float32 // The same whether it came as a real or as a double.
			if in.Vectors == nil || in.Vectors.Len(i) > 0 && len(in.Vectors.MissingIn(i)) == 0 {
				first = float32(in.element(i, 0))
			}
			h = (h ^ uint64(math.Float32bits(first))) * golden
			h ^= h >> 29
		}
	}
	return h * golden
}
