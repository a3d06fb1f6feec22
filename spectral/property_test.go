package spectral_test

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/fiedlerdb/fiedler/spectral"
)

var cases = flag.Uint64("cases", 300, "how many seeded cases each property test runs")

func oneOf[T any](p *planted, choices ...T) T { return choices[p.IntN(len(choices))] }

// awkward makes a few rows with ties, copies, strays and odd units.
func awkward(p *planted) {
	columns, unit := oneOf(p, 1, 2, 2, 3, 9), oneOf(p, 1, 1, 1e-9, 1e9, 1e120)
	for range 1 + p.IntN(4) {
		center, spread := make([]float64, columns), oneOf(p, 0, 0.01, 1, 1, 30)
		for j := range center {
			center[j] = oneOf(p, 0, 0, 5, -5, 1e4)
		}
		p.blob(oneOf(p, 1, 2, 5, 20, 60), spread, center...)
	}
	round := p.IntN(3) == 0
	for _, row := range p.rows {
		for j := range row {
			if round {
				row[j] = math.Round(row[j])
			}
			row[j] *= unit
		}
	}
}

func anyOptions(p *planted) spectral.Options {
	for {
		o := spectral.Options{
			K: oneOf(p, 0, 0, 1, 2, 3, 7), MaxK: oneOf(p, 0, 0, 0, 1, 3),
			Method:    oneOf(p, "", "", spectral.Gaussian, spectral.KNN, spectral.Threshold, spectral.KMeans),
			Distance:  oneOf(p, "", "", "", spectral.Manhattan, spectral.Cosine, spectral.Correlation, spectral.Hamming, spectral.Jaccard, spectral.Haversine),
			Laplacian: oneOf(p, "", "", spectral.Unnormalized, spectral.RandomWalk),
			Scale:     oneOf(p, "", spectral.ScaleNone, spectral.ScaleStandard),
			Neighbors: oneOf(p, 0, 0, 1, 4, 100), Radius: oneOf(p, 0, 0, 0.1, 50), Exact: p.IntN(5) == 0,
		}
		if o.Validate() == nil {
			return o
		}
	}
}

// checkResult holds for any fit that was not refused.
func checkResult(r *spectral.Result, o spectral.Options) error {
	if _, err := json.Marshal(r.Summary); err != nil {
		return err
	}
	switch {
	case o.K > 0 && r.K != o.K, o.MaxK > 0 && r.K > o.MaxK:
		return fmt.Errorf("k = %d", r.K)
	case distinct(r.Labels) != r.K || slices.Min(r.Labels) != 1 || slices.Max(r.Labels) != r.K:
		return fmt.Errorf("k = %d, but the labels are %v", r.K, r.Labels)
	case !(slices.Min(r.Confidence) >= 0 && slices.Max(r.Confidence) <= 1):
		return fmt.Errorf("confidences %v", r.Confidence)
	case !slices.IsSorted(r.Eigenvalues) || len(r.Eigenvalues) > 0 && r.Eigenvalues[0] != 0:
		return fmt.Errorf("eigenvalues %v", r.Eigenvalues)
	}
	return nil
}

func TestAnyRowsGiveASoundResultOrARefusal(t *testing.T) {
	for seed := range *cases {
		p := newPlanted(seed)
		awkward(p)
		o := anyOptions(p)
		r, err := spectral.Fit(t.Context(), p.matrix(), o)
		if input := new(spectral.InputError); errors.As(err, &input) {
			continue
		}
		if err == nil {
			err = checkResult(r, o)
		}
		if err == nil && !slices.Equal(mustClassify(t, roundTrip(t, r.Model), p.matrix()).Labels, r.Labels) {
			err = errors.New("the rows do not get their labels back")
		}
		if err != nil {
			t.Errorf("seed %d, %d x %d, %+v: %v", seed, len(p.rows), len(p.rows[0]), o, err)
		}
	}
}

func TestAnyGraphGivesASoundResult(t *testing.T) {
	for seed := range *cases {
		p := newPlanted(seed)
		g := spectral.Graph{Nodes: oneOf(p, 1, 2, 3, 8, 40, 200), Matrix: p.IntN(2) == 0}
		for range p.IntN(1 + oneOf(p, 1, 3, 10)*g.Nodes) {
			g.Edges = append(g.Edges, spectral.Edge{From: p.IntN(g.Nodes), To: p.IntN(g.Nodes), Weight: oneOf(p, 1, 1, 1, 0, -1, 1e-12, 1e6, p.Float64())})
		}
		o := spectral.Options{K: p.IntN(1 + min(g.Nodes, 9)), Laplacian: oneOf(p, "", spectral.Unnormalized, spectral.RandomWalk)}
		r, err := spectral.FitGraph(t.Context(), g, o)
		if err == nil {
			err = checkResult(r, o)
		}
		if err != nil {
			t.Errorf("seed %d, %d nodes, %+v: %v", seed, g.Nodes, o, err)
		}
	}
}
