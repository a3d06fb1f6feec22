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
		"pendigits": {spectral.MutualInformation, 0.82},
		"letters":   {spectral.MutualInformation, 0.43},
		"birch1":    {spectral.AdjustedRand, 0.95},
	} {
		set, err := datasets.Read(testenv.Shared(t, "large/"+file+".csv.gz"))
		if err != nil {
			t.Fatal(err)
		}
		truth := set.References[0]
		if got := tc.score(truth, mustFit(t, set.Data, spectral.Options{K: datasets.Clusters(truth)}).Labels); got < tc.least {
			t.Errorf("%s scores %.3f, want at least %v", file, got, tc.least)
		}
	}
}
