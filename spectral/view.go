package spectral

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/fiedlerdb/fiedler/internal/scale"
	"github.com/fiedlerdb/fiedler/spectral/internal/neighbors"
	"github.com/fiedlerdb/fiedler/spectral/internal/segment"
	"github.com/fiedlerdb/fiedler/spectral/internal/space"
)

// view is the sample in one preparation, and its representatives there.
type view struct {
	rows        Rows // Before scaling.
	scales      []scale.Column
	preparation Preparation
	representatives
}

func (f *fit) newView(ctx context.Context, rows Rows, preparation Preparation) (v *view, err error) {
	v = &view{rows: rows, preparation: preparation}
	_, columns := rows.Dims()
	if v.representatives, err = pick(ctx, rows, f.sample.Copies, SampleSize(columns, f.Options)); err != nil {
		return nil, err
	}
	if len(v.row) == 0 {
		return nil, inputErrorf("every row holds a NaN or an infinity: fill those values in, or leave their columns out")
	}
	v.total = max(v.total, float64(f.sample.Total))
	v.copies = inProportion(v.copies, v.total)
	v.scales, err = scalesFor(ctx, rows, v.row, v.copies, f.Scaling())
	return v, err
}

// with adds the groups of strays, which may be nil, after the sample's rows.
func (v *view) with(strays *Strays) *view {
	if strays == nil {
		return v
	}
	n, _ := v.rows.Dims()
	joined := *v
	joined.rows, joined.row, joined.copies = joinedRows{v.rows, n, strays.grouped}, slices.Clone(v.row), slices.Clone(v.copies)
	for i, stray := range strays.grouped {
		joined.row, joined.copies = append(joined.row, n+i), append(joined.copies, stray.Copies)
	}
	return &joined
}

// head keeps the first representatives, which are a fair sample of all.
func (v *view) head(n int) *view {
	head, n := *v, min(n, len(v.row))
	head.row, head.copies = v.row[:n], v.copies[:n]
	return &head
}

// points are the representatives in the space where the metric has means.
func (v *view) points(ctx context.Context, metric neighbors.Metric) (segment.Points, error) {
	dense, err := space.Dense(ctx, embeddedRows{neighbors.Choose(scaled(v.rows, v.scales), v.row), metric})
	if err == nil && floats.Norm(dense.RawMatrix().Data, math.Inf(1)) > largestValue {
		err = errTooLarge
	}
	return segment.Points{Dense: dense, Weights: v.copies}, err
}

// largestValue keeps sums of squares finite.
const largestValue = 1e150

var errTooLarge = inputErrorf("method kmeans cannot square values above %g: use scale standard", largestValue)

// labelsOf classifies the rows at some places. Labels count from 0, and a row
// that cannot be used, or that the rows lack, gets -1.
func (m *Model) labelsOf(ctx context.Context, rows Rows, places []int) ([]int32, error) {
	n, _ := rows.Dims()
	a, err := m.ClassifyRows(ctx, neighbors.Choose(rows, slices.DeleteFunc(slices.Clone(places), func(at int) bool { return at >= n })))
	if err != nil {
		return nil, err
	}
	labels := slices.Repeat([]int32{-1}, len(places))
	for i, at := range places {
		if at < n {
			labels[i], a.Labels = int32(a.Labels[0]-1), a.Labels[1:]
		}
	}
	return labels, nil
}

// orFirst puts the rows that have no label in the first cluster.
func orFirst(labels []int32) []int32 {
	for i, c := range labels {
		labels[i] = max(c, 0)
	}
	return labels
}
