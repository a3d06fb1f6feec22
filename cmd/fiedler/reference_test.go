package main

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/fiedlerdb/fiedler/internal/testenv"
	"github.com/fiedlerdb/fiedler/jobs"
)

func wantLeading(t *testing.T, got []float64, want ...float64) {
	t.Helper()
	if len(got) < len(want) || !floats.EqualApprox(got[:len(want)], want, 1e-9) {
		t.Errorf("got eigenvalues %v, want them to start with %v", got, want)
	}
}

// The expected values come from R 4.2.
func TestReferenceValues(t *testing.T) {
	t.Parallel()
	url := testenv.Database(t)
	cluster := func(s terminalSession, file, flags string) (outcome jobs.ClusterOutcome) {
		s.decode(&outcome, append([]string{"cluster", file, "--output", "out.csv"}, strings.Fields(flags)...)...)
		return outcome
	}
	t.Run("iris", func(t *testing.T) {
		got := cluster(newSession(t, url), "iris.csv", "--exclude label --method knn --neighbors 3 -k 3")
		wantLeading(t, got.Eigenvalues, 0, 0, 2.11575392788e-2, 5.39641443016e-2, 9.35213006810e-2)
		var sizes []int64
		for _, c := range got.Clusters {
			sizes = append(sizes, c.Size)
		}
		if got.Parameters.Edges != 340 || !slices.Equal(sizes, []int64{63, 50, 37}) {
			t.Errorf("got %d edges and sizes %v, want 340 and [63 50 37]", got.Parameters.Edges, sizes)
		}
	})
	t.Run("spirals", func(t *testing.T) {
		s := newSession(t, url)
		got := cluster(s, testenv.Shared(t, "examples/spirals.csv"), "--exclude label --method knn --neighbors 3 -k 2")
		wantLeading(t, got.Eigenvalues, 0, 0, 1.29739635976e-3, 1.29755959793e-3, 5.24729466008e-3, 5.31234113923e-3)
		labelled, err := os.ReadFile(filepath.Join(s.dir, "out.csv"))
		check(t, err)
		if ari := agreement(t, string(labelled), "label", "cluster"); got.Parameters.Edges != 532 || ari != 1 {
			t.Errorf("got %d edges and ARI %v, want 532 and 1", got.Parameters.Edges, ari)
		}
	})
	t.Run("threshold", func(t *testing.T) {
		got := cluster(newSession(t, url), testenv.Shared(t, "examples/spirals.csv"),
			"--exclude label --method threshold --radius 0.25 --min-similarity 0.5 -k 2")
		if got.Parameters.Edges != 903 || got.Quality.Components != 3 {
			t.Errorf("got %d edges and %d components, want 903 and 3", got.Parameters.Edges, got.Quality.Components)
		}
	})
	t.Run("blocks", func(t *testing.T) {
		s := newSession(t, url)
		blocks := strings.Repeat("1,1,1,0,0,0\n", 3) + strings.Repeat("0,0,0,1,1,1\n", 3)
		check(t, os.WriteFile(filepath.Join(s.dir, "blocks.csv"), []byte(blocks), 0o600))
		if got := cluster(s, "blocks.csv", "--input matrix"); got.K != 2 {
			t.Errorf("got k = %d, want 2", got.K)
		}
		var shown jobs.ClusterOutcome
		s.decode(&shown, "models", "show", "blocks")
		wantLeading(t, shown.MatrixEigenvalues, 3, 3, 0, 0, 0, 0)
	})
}
