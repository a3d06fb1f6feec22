// Package figures computes, from the sample in a saved model, the numbers
// behind the charts of its report. It draws nothing.
package figures

import (
	"context"
	"math"
	"slices"

	"golang.org/x/sync/errgroup"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/spatial/r2"
	"gonum.org/v1/gonum/stat"

	"github.com/fiedlerdb/fiedler/internal/pca"
	"github.com/fiedlerdb/fiedler/internal/seq"
	"github.com/fiedlerdb/fiedler/jobs"
	"github.com/fiedlerdb/fiedler/spectral"
)

// The most rows that can be told apart in each chart.
const (
	matrixRows  = 300
	networkRows = 500
)

// Figures are views of a model's sample, whose rows they refer to by place.
type Figures struct {
	Components []pca.Component // Up to three; none for a graph or for texts.
	Matrix     *Matrix
	Network    *Network
	KMeans     *KMeans // Nil where k-means has no meaning, or is the model's own method.
}

// Make computes the figures of a model. Its cost does not depend on the size of the source.
func Make(ctx context.Context, m *jobs.Model) (*Figures, error) {
	clusters := make([]int, len(m.Sample.Cluster))
	for i, id := range m.Sample.Cluster {
		clusters[i] = int(id)
	}
	if m.Spectral == nil {
		return ofGraph(ctx, &m.Sample, clusters)
	}
	var f Figures
	all := &m.Sample
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() (err error) {
		f.KMeans, err = compareKMeans(ctx, spectral.Sample{Rows: all, Copies: m.Sample.Weighted()}, clusters, m.Summary.Parameters)
		return err
	})
	group.Go(func() error {
		rows := some(clusters, matrixRows)
		distances, err := m.Spectral.Distances(ctx, pickedRows{all, rows})
		if err == nil {
			f.Matrix = orderedMatrix(rows, clusters, similarities(distances, len(m.Clusters)), distances)
		}
		return err
	})
	group.Go(func() (err error) {
		if f.Components, err = principalComponents(ctx, all); err != nil || m.Summary.Parameters.Method == spectral.KMeans {
			return err
		}
		rows := some(clusters, networkRows)
		edges, err := m.Spectral.Links(ctx, pickedRows{all, rows})
		if err != nil {
			return err
		}
		f.Network, err = newNetwork(ctx, rows, edges, seq.Pick(startingPoints(&m.Sample, f.Components), rows))
		return err
	})
	return &f, group.Wait()
}

func ofGraph(ctx context.Context, s *jobs.Sample, clusters []int) (*Figures, error) {
	rows := patches(clusters, s.Edges, matrixRows)
	absent := 0.0
	if len(s.Edges) == jobs.SampleEdges {
		absent = math.NaN()
	}
	given := adjacency(len(rows), among(rows, s.Edges), absent)
	matrix := orderedMatrix(rows, clusters, shades(given), given)
	rows = patches(clusters, s.Edges, networkRows)
	network, err := newNetwork(ctx, rows, among(rows, s.Edges), seq.Pick(startingPoints(s, nil), rows))
	return &Figures{Matrix: matrix, Network: network}, err
}

// principalComponents returns up to three that have any variance, centred.
func principalComponents(ctx context.Context, rows spectral.Rows) ([]pca.Component, error) {
	n, columns := rows.Dims()
	if columns == 0 {
		return nil, nil
	}
	x := mat.NewDense(n, columns, nil)
	for i := range n {
		x.SetRow(i, rows.Row(i, x.RawRowView(i)))
	}
	components, err := pca.Leading(ctx, x, 3)
	for _, c := range components {
		floats.AddConst(-stat.Mean(c.Scores, nil), c.Scores)
		if stat.Skew(c.Scores, nil) < 0 { // The sign is free: fix it, so that versions look alike.
			floats.Scale(-1, c.Scores)
		}
	}
	return slices.DeleteFunc(components, func(c pca.Component) bool { return c.Share < 1e-12 }), err
}

// startingPoints places the rows roughly, so that the network starts untangled.
func startingPoints(s *jobs.Sample, components []pca.Component) []r2.Vec {
	points := make([]r2.Vec, len(s.Cluster))
	for i, id := range s.Cluster {
		if len(components) >= 2 {
			points[i] = r2.Vec{X: components[0].Scores[i], Y: components[1].Scores[i]}
		} else {
			const goldenAngle = 2.39996
			points[i] = r2.Rotate(r2.Vec{X: 1}, goldenAngle*float64(id), r2.Vec{})
		}
	}
	return points
}
