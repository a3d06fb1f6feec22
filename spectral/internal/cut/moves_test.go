package cut

import (
	"slices"
	"testing"
)

func TestSmoothingReturnsNodesToTheirCliques(t *testing.T) {
	p, truth := cliques(1, 12, 20, 8)
	labels := slices.Clone(truth)
	labels[0], labels[11], labels[12], labels[39] = 2, 1, 0, 1
	if got, err := p.smoothBoundaries(t.Context(), labels, 3); err != nil || !slices.Equal(got, truth) {
		t.Errorf("got %v, %v, want %v", got, err, truth)
	}
}

func TestSmoothingEmptiesNoCluster(t *testing.T) {
	p, labels := cliques(1, 10)
	labels[3] = 1
	if got, err := p.smoothBoundaries(t.Context(), labels, 2); err != nil || !slices.Contains(got, 0) || !slices.Contains(got, 1) {
		t.Errorf("got %v, %v, want both clusters", got, err)
	}
}
