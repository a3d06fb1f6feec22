package main

import (
	"testing"

	"github.com/fiedlerdb/fiedler/internal/datasets"
)

func TestASetIsScoredByItsBestReferenceWithoutNoise(t *testing.T) {
	set := datasets.Blobs(300, 100, 3, 1)
	right, wrong := set.References[0], make([]int, 300)
	for i := range wrong {
		wrong[i] = 1 + i%2
	}
	clear(right[:30])
	set.References = [][]int{wrong, right, wrong}
	got, err := scoreSet(t.Context(), set)
	if want := (quality{given: 1, chosen: 1, trueK: 3, chosenK: 3}); err != nil || got != want {
		t.Errorf("got %+v, %v, want %+v", got, err, want)
	}
}
