package main

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/fiedlerdb/fiedler/internal/datasets"
)

func TestASetIsScoredByItsBestReferenceWithoutNoise(t *testing.T) {
	blobs, text := datasets.Blobs(300, 100, 3, 1), "x,label0,label1\n"
	for i, label := range blobs.References[0] {
		if i < 30 {
			label = 0
		}
		text += fmt.Sprintf("%v,%d,%d\n", blobs.Data.RawRowView(i), 1+i%2, label)
	}
	s := settings{data: t.TempDir(), only: regexp.MustCompile("suite/")}
	if err := os.Mkdir(filepath.Join(s.data, "suite"), 0o700); err != nil {
		t.Fatal(err)
	}
	path := filepath.Join(s.data, "suite", "blobs.csv")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	families, err := s.families()
	if err != nil {
		t.Fatal(err)
	}
	var out strings.Builder
	err = families[0].print(t.Context(), &out, peerScores{"suite/blobs": {"peer": 0.5}})
	if want := "| suite/blobs | 3 | 3 | 1.000 | 1.000 | 0.500 |"; err != nil || !strings.Contains(out.String(), want) {
		t.Errorf("got %s, %v, want %s", &out, err, want)
	}
}

// The expected value is from scikit-learn 1.9.
func TestAdjustedMutualInformation(t *testing.T) {
	if got := adjustedMutualInformation([]int{0, 0, 0, 1, 1, 1}, []int{5, 5, 7, 7, 9, 9}); math.Abs(got-0.2987924582) > 1e-9 {
		t.Errorf("got %v", got)
	}
}
