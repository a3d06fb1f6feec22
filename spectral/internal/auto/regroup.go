package auto

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/fiedlerdb/fiedler/internal/seq"
	"github.com/fiedlerdb/fiedler/spectral/internal/cut"
	"github.com/fiedlerdb/fiedler/spectral/internal/neighbors"
	"github.com/fiedlerdb/fiedler/spectral/internal/space"
)

// regroup is for few clusters in many dimensions. There a tight part of a broad
// cluster, as tennis is of sport, has no more links to the rest of it than to any
// other, and takes an eigenvector. But its mean lies in the same direction. So finer
// pieces are merged by links and means together, and stand if they explain more variance.
func (g *Graphs) regroup(ctx context.Context, d cut.Division) (cut.Division, error) {
	const count = cut.FirstPairs - 1 // The eigenvectors are there.
	_, norm := g.Config.Metric.Norm()
	if hasMeans := norm || g.Config.Metric.Squared(); !hasMeans || 3*d.K > 2*count || g.Nodes() < count*pieceNodes || !regrouping.On() {
		return d, nil
	}
	pieces, err := g.wide.Pieces(ctx, count)
	if err != nil {
		return d, err
	}
	sample, err := g.newSample(ctx)
	if err != nil {
		return d, err
	}
	groups := g.wide.Groups(pieces.Labels, pieces.K)
	sums, _ := sample.sums(pieces)
	alike := func(a, b int) float64 {
		u, v := sums.RawRowView(a), sums.RawRowView(b)
		return math.Log(groups.Contact(a, b)) + meanWeight*floats.Dot(u, v)/math.Sqrt(floats.Dot(u, u)*floats.Dot(v, v))
	}
	merged := d
	merged.Labels = groups.Merge(pieces.Labels, d.K, alike, func(from, to int) { floats.Add(sums.RawRowView(to), sums.RawRowView(from)) })
	if sample.explained(merged) > regroupGain*sample.explained(d) && !g.wide.HasFragment(merged) {
		return merged, nil
	}
	return d, nil
}

// sample is some nodes, and their rows less the mean.
type sample struct {
	nodes  []int
	copies []float64
	points *mat.Dense
}

func (g *Graphs) newSample(ctx context.Context) (s sample, err error) {
	for node := 0; node < g.Nodes(); node += 1 + g.Nodes()/sampleNodes {
		s.nodes = append(s.nodes, node)
	}
	rows, metric := neighbors.Choose(g.Rows, seq.Pick(g.Row, s.nodes)), g.Config.Metric
	n, columns := rows.Dims()
	s.copies, s.points = seq.Pick(g.Copies, s.nodes), mat.NewDense(n, metric.Columns(columns), nil)
	err = space.EachRow(ctx, rows, func(i int, row []float64) { s.points.SetRow(i, metric.Embed(s.points.RawRowView(i), row)) })
	mean := make([]float64, metric.Columns(columns))
	total := floats.Sum(s.copies)
	for i, copies := range s.copies {
		floats.AddScaled(mean, copies/total, s.points.RawRowView(i))
	}
	for i := range n {
		floats.Sub(s.points.RawRowView(i), mean)
	}
	return s, err
}

// sums adds up each cluster's rows, and counts them.
func (s sample) sums(d cut.Division) (sums *mat.Dense, rows []float64) {
	_, columns := s.points.Dims()
	sums, rows = mat.NewDense(d.K, columns, nil), make([]float64, d.K)
	for i, node := range s.nodes {
		floats.AddScaled(sums.RawRowView(int(d.Labels[node])), s.copies[i], s.points.RawRowView(i))
		rows[d.Labels[node]] += s.copies[i]
	}
	return sums, rows
}

// explained is the sum of squares between the clusters.
func (s sample) explained(d cut.Division) (squares float64) {
	sums, rows := s.sums(d)
	for c, n := range rows {
		squares += floats.Dot(sums.RawRowView(c), sums.RawRowView(c)) / max(1, n)
	}
	return squares
}
