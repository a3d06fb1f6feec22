package spectral_test

import (
	"testing"

	"github.com/fiedlerdb/fiedler/internal/datasets"
	"github.com/fiedlerdb/fiedler/internal/testenv"
	"github.com/fiedlerdb/fiedler/spectral"
)

func TestLargePublicSets(t *testing.T) {
	for file, tc := range map[string]struct {
		score func(a, b []int) float64
		least float64
	}{
		"large/pendigits":  {spectral.MutualInformation, 0.82},
		"large/letters":    {spectral.MutualInformation, 0.43},
		"real/tables/wifi": {spectral.MutualInformation, 0.87}, // A tight part of one room takes an eigenvector.
		"large/birch1":     {spectral.AdjustedRand, 0.95},
	} {
		set, err := datasets.Read(testenv.Shared(t, file+".csv.gz"))
		if err != nil {
			t.Fatal(err)
		}
		truth := set.References[0]
		if got := tc.score(truth, mustFit(t, set.Data, spectral.Options{K: datasets.Clusters(truth)}).Labels); got < tc.least {
			t.Errorf("%s scores %.3f, want at least %v", file, got, tc.least)
		}
	}
}

func TestNoisyCurvesSideBySideAreFollowed(t *testing.T) {
	const sets = 8
	var mean float64
	for seed := range uint64(sets) {
		set := datasets.Curves(2000 + seed)
		labels := mustFit(t, set.Data, spectral.Options{K: datasets.Clusters(set.References[0])}).Labels
		mean += spectral.AdjustedRand(datasets.WithoutNoise(set.References[0], labels)) / sets
	}
	if mean < 0.85 {
		t.Errorf("the mean ARI is %.3f", mean)
	}
}

// As with animals of all sizes, whose kinds differ only in their proportions.
func TestLongClustersSideBySideAreNotCutAcross(t *testing.T) {
	for seed := range uint64(4) {
		p := newPlanted(seed)
		for _, lean := range [][2]float64{{0, 0}, {1, 0}, {0, 1}} {
			p.group(50, func() []float64 {
				size := 20 * p.NormFloat64()
				return []float64{size + lean[0] + p.NormFloat64()/10, size + lean[1] + p.NormFloat64()/10, size}
			})
		}
		wantAgreement(t, p.truth, mustFit(t, p.matrix(), spectral.Options{K: 3}).Labels, 0.9)
	}
}

// The rows are many and wide enough to be projected.
func TestSmallTopicsAreNotLost(t *testing.T) {
	set := datasets.Topics(8000, 384, 60, 2.1, 1)
	for _, k := range []int{60, 0} {
		r := mustFit(t, set.Data, spectral.Options{K: k, Distance: spectral.Cosine})
		if got := spectral.MutualInformation(set.References[0], r.Labels); got < 0.95 {
			t.Errorf("k = %d: %d clusters score %.3f", k, r.K, got)
		}
	}
}
