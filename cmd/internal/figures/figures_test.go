package figures

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/spatial/r2"

	"github.com/fiedlerdb/fiedler/internal/seq"
	"github.com/fiedlerdb/fiedler/jobs"
	"github.com/fiedlerdb/fiedler/spectral"
)

func TestComponentsWithoutVarianceAreLeftOut(t *testing.T) {
	for want, x := range []*mat.Dense{mat.NewDense(1, 2, []float64{3, 4}), mat.NewDense(3, 2, []float64{1, 2, 2, 4, 3, 6})} {
		if got, _ := principalComponents(t.Context(), spectral.Matrix(x)); len(got) != want {
			t.Errorf("%d components, want %d", len(got), want)
		}
	}
}

// rings is the model of a graph of two rings, whose nodes come in random order.
func rings(size int) *jobs.Model {
	var m jobs.Model
	m.Sample.Cluster = make([]int32, 2*size)
	node := rand.New(rand.NewPCG(1, 1)).Perm(2 * size)
	for i := range node {
		m.Sample.Cluster[node[i]] = []int32{7, 3}[i/size]
		m.Sample.Edges = append(m.Sample.Edges, spectral.Edge{From: node[i], To: node[i/size*size+(i+1)%size], Weight: 2})
	}
	return &m
}

func TestMatrixIsOrderedByClusterAndAlongChains(t *testing.T) {
	m := rings(20)
	f, err := Make(t.Context(), m)
	if err != nil {
		t.Fatal(err)
	}
	if ids := seq.Pick(m.Sample.Cluster, f.Matrix.Rows); len(ids) != 40 || !slices.IsSorted(ids) {
		t.Fatalf("clusters in order: %v", ids)
	}
	for i := range 39 {
		if linked := f.Matrix.Cells[i*40+i+1] == 255; linked != (i != 19) {
			t.Errorf("rows %d and %d: linked is %v", i, i+1, linked)
		}
	}
}

func TestNetworkOfALargeGraphKeepsLinksAndDrawsThemShort(t *testing.T) {
	f, err := Make(t.Context(), rings(2000))
	if err != nil {
		t.Fatal(err)
	}
	n := f.Network
	if len(n.Rows) != networkRows || len(n.Links) != networkRows-2 {
		t.Fatalf("%d nodes and %d links, want two chains of %d nodes in all", len(n.Rows), len(n.Links), networkRows)
	}
	at := func(i int) r2.Vec { return r2.Vec{X: float64(n.X[i]), Y: float64(n.Y[i])} }
	var linked, strangers float64
	for i, l := range n.Links {
		linked += r2.Norm(r2.Sub(at(l[0]), at(l[1])))
		strangers += r2.Norm(r2.Sub(at(i), at(i*131%networkRows)))
	}
	if !(linked < strangers/5) {
		t.Errorf("links measure %.0f in all, as many random pairs %.0f", linked, strangers)
	}
}

func TestSimilarityKeepsItsContrastWhenAllDistancesAreClose(t *testing.T) {
	d := mat.NewSymDense(20, nil)
	for i := range 20 {
		for j := range i {
			d.SetSym(i, j, 100+0.001*float64(i+j)+float64((i+j)%2))
		}
	}
	if s := similarities(d, 2); !(s.At(0, 2) > 0.9 && s.At(0, 1) < 0.1) {
		t.Errorf("within a cluster %v, between clusters %v", s.At(0, 2), s.At(0, 1))
	}
}

func TestKMeansIsComparedOverEveryCopyOfARow(t *testing.T) {
	got := pair([]int{1, 1, 1, 2, 2}, []int{9, 9, 5, 9, 5}, []float64{1, 1, 5, 3, 1})
	agreement := spectral.AdjustedRand([]int{1, 1, 1, 1, 1, 1, 1, 2, 2, 2, 2}, []int{9, 9, 5, 5, 5, 5, 5, 9, 9, 9, 5})
	if want := []int{5, 5, 5, 9, 9}; !slices.Equal(got.Clusters, want) || math.Abs(got.Agreement-agreement) > 1e-12 {
		t.Errorf("got %v, want %v and %v", got, want, agreement)
	}
}

func TestASmallClusterHasEnoughRowsToLinkAmongThemselves(t *testing.T) {
	clusters := slices.Concat(slices.Repeat([]int{1}, 4000), slices.Repeat([]int{2}, 30), []int{3})
	picked := groups(seq.Pick(clusters, some(clusters, 100)))
	if len(picked[1]) != 99-clusterRows || len(picked[2]) != clusterRows || len(picked[3]) != 1 {
		t.Errorf("the clusters have %d, %d and %d rows", len(picked[1]), len(picked[2]), len(picked[3]))
	}
}
