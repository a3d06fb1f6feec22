package spectral_test

import (
	"testing"

	"github.com/fiedlerdb/fiedler/internal/datasets"
	"github.com/fiedlerdb/fiedler/spectral"
)

// For profiles. The comparison with scikit-learn is in the folder bench.
func BenchmarkFit(b *testing.B) {
	for _, tc := range []struct {
		name    string
		data    func() datasets.Set
		options spectral.Options
	}{
		{"moons 1k", func() datasets.Set { return datasets.Moons(1000, 1) }, spectral.Options{K: 2}},
		{"moons 1M", func() datasets.Set { return datasets.Moons(1_000_000, 1) }, spectral.Options{K: 2}},
		{"moons 1M any k", func() datasets.Set { return datasets.Moons(1_000_000, 1) }, spectral.Options{}},
		{"moons 1M exact", func() datasets.Set { return datasets.Moons(1_000_000, 1) }, spectral.Options{K: 2, Exact: true}},
		{"blobs 100k", func() datasets.Set { return datasets.Blobs(100_000, 16, 10, 1) }, spectral.Options{K: 10}},
		{"blobs 100k any k", func() datasets.Set { return datasets.Blobs(100_000, 16, 10, 1) }, spectral.Options{}},
	} {
		b.Run(tc.name, func(b *testing.B) {
			data := tc.data().Data
			for b.Loop() {
				if _, err := spectral.Fit(b.Context(), data, tc.options); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
