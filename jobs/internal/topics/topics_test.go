package topics

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/fiedlerdb/fiedler/internal/datasets"
	"github.com/fiedlerdb/fiedler/spectral"
)

func TestKIsChosen(t *testing.T) {
	for name, sizes := range map[string][]int{
		"none": {300}, "two": {150, 150}, "few texts": {15, 15, 15}, "unequal": {500, 150, 50, 25}, "many": slices.Repeat([]int{30}, 25),
	} {
		r := rand.New(rand.NewPCG(1, 2))
		var truth []int
		for topic, size := range sizes {
			truth = append(truth, slices.Repeat([]int{topic}, size)...)
		}
		r.Shuffle(len(truth), func(i, j int) { truth[i], truth[j] = truth[j], truth[i] })
		var texts [][]byte
		for _, topic := range truth {
			texts = append(texts, []byte(datasets.Text(r, topic, 24)))
		}
		found, err := Fit(t.Context(), texts, slices.Repeat([]float64{1}, len(texts)), Options{MinK: 1, MaxK: 128})
		if err != nil {
			t.Fatal(err)
		}
		reader, mix, got := found.Model.NewReader(), make([]float32, found.Model.K), make([]int, len(texts))
		for i, text := range texts {
			reader.Read(mix, text)
			got[i] = slices.Index(mix, slices.Max(mix))
		}
		if ari := spectral.AdjustedRand(got, truth); found.Model.K != len(sizes) || ari < 0.97 {
			t.Errorf("%s: got %d topics with an agreement of %.2f", name, found.Model.K, ari)
		}
	}
}

// The graph has only the first texts, so a topic of a later one leaves the modularity as it is.
func TestALoneTextIsNoTopic(t *testing.T) {
	r := rand.New(rand.NewPCG(0, 2))
	texts := make([][]byte, 600)
	for i := range texts {
		texts[i] = []byte(datasets.Text(r, i%3, 30))
	}
	v, _ := learnVocabulary(texts, slices.Repeat([]float64{1}, len(texts)))
	c, err := newCorpus(t.Context(), &v, texts)
	if err != nil {
		t.Fatal(err)
	}
	g, err := newGraph(t.Context(), c.texts[:150], c.terms)
	if err != nil {
		t.Fatal(err)
	}
	for least, want := range map[int]int{1: 3, 4: 4} {
		if p, _ := c.chooseK(t.Context(), g, least, 20); p.k != want {
			t.Errorf("asked for at least %d topics, got the sizes %v, want %d", least, p.sizes, want)
		}
	}
}

// Two triangles joined by an edge have a modularity of 2 × (3/7 − 1/4).
func TestGradesMatchClosedForm(t *testing.T) {
	g := graph{{{1, 1}, {2, 1}}, {{2, 1}}, {{3, 1}}, {{4, 1}, {5, 1}}, {{5, 1}}, nil}
	got := g.grades([]int32{0, 0, 1, 2, 2, 2}, 3, []merger{{0, 1}})[1]
	if math.Abs(got.modularity-5.0/14) > 1e-12 || math.Abs(got.leak-1.0/7) > 1e-12 {
		t.Errorf("got %+v", got)
	}
}

func TestVocabularyIsBounded(t *testing.T) {
	var texts [][]byte
	for i := range 150 {
		var text strings.Builder
		for j := range 900 {
			fmt.Fprintf(&text, "w%x ", uint64(i*900+j)*0x9e3779b97f4a7c15)
		}
		texts = append(texts, []byte([]string{"apple ", "pear "}[i%2]+text.String()))
	}
	v, _ := learnVocabulary(texts, slices.Repeat([]float64{1}, len(texts)))
	if _, known := v.newWeigher().vector(nil, []byte("apple pear")); len(v.Terms) > maxTerms || known != 1 {
		t.Errorf("got %d terms, which have %v of the common words", len(v.Terms), known)
	}
}
