package main

import (
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"gonum.org/v1/gonum/mat"

	"github.com/fiedlerdb/fiedler/internal/datasets"
	"github.com/fiedlerdb/fiedler/internal/seq"
	"github.com/fiedlerdb/fiedler/spectral"
)

// The peers besides the solvers of scikit-learn's spectral clustering.
const leiden, kMeans, faiss = "leiden", "kmeans", "faiss"

var peerNames = map[string]string{leiden: "igraph, Leiden", kMeans: "scikit-learn, KMeans", faiss: "faiss, k-means"}

var allSolvers = []string{"amg", "arpack", "lobpcg"}

// workload is a data set to time.
type workload struct {
	name     string
	load     func() (datasets.Set, error)
	solvers  []string  // Those of scikit-learn that are worth running: the fastest, where it is known.
	variants []variant // Nil means only givenK.
}

// variant is a way to run Fiedler.
type variant string

const (
	givenK  variant = "k given"
	chosenK variant = "k chosen"
	exact   variant = "exact"
	asEdges variant = "edges" // The rows are a graph's, and k is chosen.
)

func (s *settings) workloads() []workload {
	moons := func(rows int) func() (datasets.Set, error) {
		return func() (datasets.Set, error) { return datasets.Moons(rows, 1), nil }
	}
	large := func(name string) func() (datasets.Set, error) {
		return fromFile(filepath.Join(s.data, "large", name+".csv.gz")).load
	}
	amg, arpack, lobpcg := []string{"amg"}, []string{"arpack"}, []string{"lobpcg"}
	return []workload{
		{"moons-1k", moons(1_000), arpack, nil},
		{"pendigits", large("pendigits"), amg, nil},
		{"letters", large("letters"), amg, nil},
		{"moons-100k", moons(100_000), amg, nil},
		{"birch1", large("birch1"), arpack, nil},
		{"blobs", func() (datasets.Set, error) { return datasets.Blobs(100_000, 16, 10, 1), nil }, lobpcg, nil},
		{"fashion", func() (datasets.Set, error) { return datasets.Fashion(s.fashion) }, amg, nil},
		{"moons-1m", moons(1_000_000), amg, []variant{givenK, chosenK, exact}},
		{"network", network, []string{leiden}, []variant{asEdges}},
	}
}

// named picks some of the workloads.
func (s *settings) named(names ...string) []workload {
	return seq.Filter(s.workloads(), func(w workload) bool { return slices.Contains(names, w.name) })
}

// network has a row for each edge, and a reference for each node.
func network() (datasets.Set, error) {
	ends, communities := datasets.Network{Nodes: 500_000, Edges: 3_000_000, Communities: 50, Mixing: 0.3}.Draw(1)
	data := mat.NewDense(len(ends), 2, nil)
	data.Apply(func(i, j int, _ float64) float64 { return float64(ends[i][j]) }, data)
	return datasets.Set{Data: data, References: [][]int{communities}}, nil
}

func fromFile(path string) workload {
	name, _, _ := strings.Cut(filepath.Base(path), ".")
	return workload{name: name, solvers: allSolvers, load: func() (datasets.Set, error) {
		set, err := datasets.Read(path)
		if err == nil && len(set.References) == 0 {
			err = errors.New(path + " has no column whose name begins with label")
		}
		return set, err
	}}
}

// each loads the workloads that match --only and runs them. It skips those whose files are absent.
func (s *settings) each(workloads []workload, run func(workload, datasets.Set) error) error {
	for _, w := range workloads {
		if !s.only.MatchString(w.name) {
			continue
		}
		set, err := w.load()
		if errors.Is(err, fs.ErrNotExist) {
			notice("Skipping %s: %v. See docs/benchmarks.md for the data.", w.name, err)
			continue
		}
		if err != nil {
			return err
		}
		notice("Running %s", w.name)
		if err := run(w, set); err != nil {
			return err
		}
	}
	return nil
}

// score compares labels with a reference, over the rows that are not noise.
func score(reference, labels []int) (ari, nmi float64) {
	reference, labels = datasets.WithoutNoise(reference, labels)
	return spectral.AdjustedRand(reference, labels), spectral.MutualInformation(reference, labels)
}
