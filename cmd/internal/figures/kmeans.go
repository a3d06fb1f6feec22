package figures

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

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
	return &KMeans{Clusters: pair(result.Labels, clusters), Agreement: spectral.AdjustedRand(result.Labels, clusters)}, nil
}

// pair renames labels to clusters, one to one and the largest overlap first,
// so that where the two agree they also have the same colour.
func pair(labels, clusters []int) []int {
	overlap := map[[2]int]int{}
	for i, label := range labels {
		overlap[[2]int{label, clusters[i]}]++
	}
	var pairs [][2]int
	ids := slices.Sorted(maps.Keys(groups(clusters)))
	for _, label := range slices.Sorted(maps.Keys(groups(labels))) {
		for _, id := range ids {
			pairs = append(pairs, [2]int{label, id})
		}
	}
	slices.SortStableFunc(pairs, func(a, b [2]int) int { return cmp.Compare(overlap[b], overlap[a]) })
	name, taken := map[int]int{}, map[int]bool{}
	for _, p := range pairs {
		if name[p[0]] == 0 && !taken[p[1]] {
			name[p[0]], taken[p[1]] = p[1], true
		}
	}
	renamed := make([]int, len(labels))
	for i, label := range labels {
		renamed[i] = name[label]
	}
	return renamed
}
