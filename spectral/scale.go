package spectral

import (
	"context"
	"math"
	"slices"
)

// ColumnScale maps the values of one column to comparable units:
// (x - Center) / Spread, after compressing a heavy tail if Knee is not zero.
type ColumnScale struct {
	Knee   float64 `json:"knee,omitempty"` // x becomes asinh(x / Knee): linear below it, logarithmic above.
	Center float64 `json:"center"`
	Spread float64 `json:"spread"`
}

// Apply scales one value.
func (c ColumnScale) Apply(x float64) float64 {
	if c.Knee != 0 {
		x = math.Asinh(x / c.Knee)
	}
	return (x - c.Center) / c.Spread
}

const (
	wideSpreads = 10 // Columns whose spreads differ by more are taken to be in different units.
	manyColumns = 10
)

// ChooseScales is the rule behind Options.Scale, for callers that prepare
// columns themselves and then fit with ScaleNone. Each of columns holds one
// column's values, NaN where missing; copies, unless nil, weighs the rows.
// standardized tells whether every column was given a spread of about 1.
func ChooseScales(columns [][]float64, copies []float64, scale Scale) (scales []ColumnScale, standardized bool) {
	scales = make([]ColumnScale, len(columns))
	shapes := make([]shape, len(columns))
	for j, values := range columns {
		scales[j].Spread = 1
		switch scale {
		case ScaleNone:
		case ScaleStandard:
			scales[j] = newShape(values, copies, len(values)).standard()
		default:
			shapes[j] = newShape(values, copies, shapeRows(len(columns)))
		}
	}
	if scale == ScaleNone || scale == ScaleStandard {
		return scales, scale == ScaleStandard
	}
	if inOneUnit(shapes) {
		return scales, false
	}
	for j, s := range shapes {
		scales[j] = s.robust(s.knee())
	}
	return scales, true
}

// shapeRows is how many rows are enough to judge the shapes of that many columns.
func shapeRows(columns int) int { return min(max(200_000/max(1, columns), 500), 4000) }

// inOneUnit reports whether the columns are best left as they are. Among many
// columns a few may differ, as the corner pixels of pictures do.
func inOneUnit(shapes []shape) bool {
	var spreads []float64
	heavy := 0
	for _, s := range shapes {
		if spread := s.step(); spread > 0 {
			spreads = append(spreads, spread)
		}
		if s.knee() > 0 {
			heavy++
		}
	}
	if len(spreads) == 0 {
		return true
	}
	slices.Sort(spreads)
	n := len(spreads)
	return spreads[n-1] <= wideSpreads*spreads[n/manyColumns] && (heavy == 0 || n >= manyColumns && 2*heavy < n)
}

// scalesFor chooses the scales for a sample. It returns nil to leave the rows alone.
func scalesFor(ctx context.Context, rows chosenRows, copies []float64, scale Scale) ([]ColumnScale, error) {
	n, width := rows.Dims()
	if scale == ScaleNone {
		return nil, nil
	}
	if scale == ScaleAuto {
		n = min(n, shapeRows(width))
	}
	columns := make([][]float64, width)
	for j := range columns {
		columns[j] = make([]float64, n)
	}
	err := eachRow(ctx, chosenRows{rows.Rows, rows.index[:n]}, func(i int, row []float64) {
		for j, x := range row {
			columns[j][i] = x
		}
	})
	if scales, standardized := ChooseScales(columns, copies[:n], scale); standardized {
		return scales, err
	}
	return nil, err
}

// scaled applies scales to rows. Nil scales change nothing.
func scaled(rows Rows, scales []ColumnScale) Rows {
	if scales == nil {
		return rows
	}
	return scaledRows{rows, scales}
}

type scaledRows struct {
	Rows
	scales []ColumnScale
}

func (s scaledRows) Row(i int, buf []float64) []float64 {
	row := s.Rows.Row(i, buf)
	buf = buf[:len(row)]
	for j, x := range row {
		buf[j] = s.scales[j].Apply(x)
	}
	return buf
}
