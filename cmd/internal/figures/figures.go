// Package figures computes, from the sample in a saved model, the numbers
// behind the charts of its report. It draws nothing.
package figures

import (
	"context"

	"golang.org/x/sync/errgroup"
	"gonum.org/v1/gonum/spatial/r2"

	"github.com/fiedlerdb/fiedler/jobs/model"
	"github.com/fiedlerdb/fiedler/spectral"
)

// The most rows that can be told apart in each chart.
const (
	matrixRows  = 300
	networkRows = 500
)

// Figures are views of a model's sample, whose rows they refer to by place.
type Figures struct {
	Components []Component // Up to three; none for a graph or for texts.
	Matrix     *Matrix
	Network    *Network
	KMeans     *KMeans // Nil where k-means has no meaning, or is the model's own method.
}

// Make computes the figures of a model. Its cost does not depend on the size of the source.
func Make(ctx context.Context, m *model.Model) (*Figures, error) {
	clusters := make([]int, len(m.Sample.Cluster))
	for i, id := range m.Sample.Cluster {
		clusters[i] = int(id)
	}
	if m.Spectral == nil {
		return ofGraph(ctx, &m.Sample, clusters)
	}
	var f Figures
	all := m.SampleRows()
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() (err error) {
		f.KMeans, err = compareKMeans(ctx, spectral.Sample{Rows: all, Copies: m.Sample.Copies}, clusters, m.Summary.Parameters)
		return err
	})
	group.Go(func() error {
		rows := some(clusters, matrixRows)
		distances, err := m.Spectral.Distances(ctx, pickedRows{all, rows})
		if err == nil {
			f.Matrix = orderedMatrix(rows, clusters, similarities(distances, len(m.Clusters)))
		}
		return err
	})
	group.Go(func() error {
		if _, columns := all.Dims(); columns > 0 {
			f.Components = principalComponents(all, 3)
		}
		if m.Summary.Parameters.Method == spectral.KMeans {
			return nil
		}
		rows := some(clusters, networkRows)
		edges, err := m.Spectral.Links(ctx, pickedRows{all, rows})
		if err != nil {
			return err
		}
		f.Network, err = newNetwork(ctx, rows, edges, pick(startingPoints(&m.Sample, f.Components), rows))
		return err
	})
	return &f, group.Wait()
}

func ofGraph(ctx context.Context, s *model.Sample, clusters []int) (*Figures, error) {
	rows := patches(clusters, s.Edges, matrixRows)
	matrix := orderedMatrix(rows, clusters, adjacency(len(rows), among(rows, s.Edges)))
	rows = patches(clusters, s.Edges, networkRows)
	network, err := newNetwork(ctx, rows, among(rows, s.Edges), pick(startingPoints(s, nil), rows))
	return &Figures{Matrix: matrix, Network: network}, err
}

// startingPoints places the rows roughly, so that the network starts untangled.
func startingPoints(s *model.Sample, components []Component) []r2.Vec {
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
