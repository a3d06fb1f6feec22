package spectral

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/fiedlerdb/fiedler/spectral/internal/auto"
	"github.com/fiedlerdb/fiedler/spectral/internal/cut"
	"github.com/fiedlerdb/fiedler/spectral/internal/kmeans"
	"github.com/fiedlerdb/fiedler/spectral/internal/neighbors"
	"github.com/fiedlerdb/fiedler/spectral/internal/space"
)

// byMeans runs KMeans. Its model is an index of the centres. Auto's graphs choose k.
func (f *fit) byMeans(ctx context.Context, rows Rows, row []int, copies []float64) (*fitted, []int, error) {
	result := &fitted{rows: floats.Sum(copies)}
	k := f.K
	if k == 0 {
		s, err := space.New(ctx, rows, row, copies, neighbors.Config{Metric: f.metric, Seed: f.Seed}, auto.Neighbors(len(row), 0))
		if err != nil {
			return nil, nil, err
		}
		g, err := auto.NewGraphs(ctx, s, f.forAuto())
		if err != nil {
			return nil, nil, err
		}
		var ranking cut.Ranking
		if k, ranking, err = g.ChooseK(ctx); err != nil {
			return nil, nil, err
		}
		result.Candidates = candidates(ranking)
	}
	if err := enoughRows(k, len(row), "distinct rows"); err != nil {
		return nil, nil, err
	}
	f.progress.begin("k-means", 0.75)
	points, err := space.Dense(ctx, embeddedRows{neighbors.Choose(rows, row), f.metric})
	if err != nil {
		return nil, nil, err
	}
	if floats.Norm(points.RawMatrix().Data, math.Inf(1)) > 1e150 {
		return nil, nil, inputErrorf("method kmeans cannot square values above 1e150: use scale standard")
	}
	found, err := kmeans.Cluster(ctx, points, copies, k, kmeans.Options{Seed: f.Seed})
	if err != nil {
		return nil, nil, err
	}
	m := &Model{labels: cut.BySize(found.Labels, copies, k), confidence: make([]float32, k), remoteness: make([]float32, k)}
	if m.index, err = neighbors.Build(ctx, Matrix(found.Centers), neighbors.Config{Precise: true}); err != nil {
		return nil, nil, err
	}
	m.voters, m.limits = min(k, 3), make([]float64, k)
	for center, label := range m.labels {
		var distances []float64
		for i, c := range found.Labels {
			if c == label {
				distances = append(distances, floats.Distance(points.RawRowView(i), found.Centers.RawRowView(center), 2))
			}
		}
		if len(distances) == 0 {
			return nil, nil, inputErrorf("%d clusters were asked for but distance %s cannot tell that many rows apart: ask for fewer", k, f.metric.Name)
		}
		m.confidence[center], m.limits[label] = 1, max(space.OutlierLimit(distances), rounding(found.Centers, center))
	}
	result.K, result.Model, result.Eigenvalues = k, m, []float64{}
	result.Parameters = Parameters{K: k, Representatives: len(row)}
	return result, nil, nil
}

// rounding is how far from equal rows their mean may come out.
func rounding(centers *mat.Dense, center int) float64 {
	return 1e-12 * floats.Norm(centers.RawRowView(center), math.Inf(1))
}

// embeddedRows are rows in the space where their distance has means.
type embeddedRows struct {
	Rows
	metric neighbors.Metric
}

func (e embeddedRows) Dims() (rows, columns int) {
	rows, columns = e.Rows.Dims()
	return rows, e.metric.Columns(columns)
}

func (e embeddedRows) Row(i int, buf []float64) []float64 {
	row := e.Rows.Row(i, buf)
	if Distance(e.metric.Name) == Euclidean {
		return row
	}
	dst := make([]float64, e.metric.Columns(len(row)))
	if hashRow(row) == unusable {
		dst[0] = math.NaN()
		return dst
	}
	return e.metric.Embed(dst, row)
}
