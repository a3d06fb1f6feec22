package figures

import (
	"context"
	"errors"
	"maps"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/fiedlerdb/fiedler/internal/assignment"
	"github.com/fiedlerdb/fiedler/spectral"
)

// KMeans is what k-means makes of the same features with the same k.
type KMeans struct {
	Clusters  []int   `json:"clusters"`  // For each row, the id of the model's cluster that its own is paired with.
	Agreement float64 `json:"agreement"` // The adjusted Rand index with the model's clusters.
}

func compareKMeans(ctx context.Context, sample spectral.Sample, clusters []int, p spectral.Parameters) (*KMeans, error) {
	k := len(groups(clusters))
	if _, columns := sample.Rows.Dims(); columns == 0 || k < 2 || p.Method == spectral.KMeans {
		return nil, nil
	}
	o := spectral.Options{Method: spectral.KMeans, K: k, Distance: p.Distance, Scale: spectral.ScaleNone, Seed: p.Seed}
	if o.Validate() != nil { // The distance has no means.
		o.Distance = spectral.Euclidean
	}
	result, err := spectral.FitSample(ctx, sample, o)
	if _, tooFewRows := errors.AsType[*spectral.InputError](err); tooFewRows {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return pair(result.Labels, clusters, sample.Copies), nil
}

// pair renames labels, which count from 1, to the clusters that they overlap most, one to
// one, so that where the two agree they also have the same colour. Each row counts by its weight.
func pair(labels, clusters []int, weights []float64) *KMeans {
	ids := slices.Sorted(maps.Keys(groups(clusters)))
	overlap := make([][]float64, slices.Max(labels))
	for i := range overlap {
		overlap[i] = make([]float64, len(ids))
	}
	for i, label := range labels {
		overlap[label-1][slices.Index(ids, clusters[i])] += weights[i]
	}
	paired, renamed := assignment.Best(overlap), make([]int, len(labels))
	for i, label := range labels {
		renamed[i] = ids[paired[label-1]]
	}
	return &KMeans{Clusters: renamed, Agreement: adjustedRand(overlap)}
}

// adjustedRand is [spectral.AdjustedRand] of a table of counts.
func adjustedRand(overlap [][]float64) float64 {
	pairs := func(counts ...float64) float64 { return (floats.Dot(counts, counts) - floats.Sum(counts)) / 2 }
	var both, first float64
	columns := make([]float64, len(overlap[0]))
	for _, row := range overlap {
		both, first = both+pairs(row...), first+pairs(floats.Sum(row))
		floats.Add(columns, row)
	}
	expected, most := first*pairs(columns...)/pairs(floats.Sum(columns)), (first+pairs(columns...))/2
	if most == expected {
		return 1
	}
	return (both - expected) / (most - expected)
}
