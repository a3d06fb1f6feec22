package main

import (
	"cmp"
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"slices"
	"strconv"
	"time"
	"unsafe"

	"github.com/spf13/cobra"
	"gonum.org/v1/gonum/mat"

	"github.com/fiedlerdb/fiedler/internal/datasets"
	"github.com/fiedlerdb/fiedler/internal/seq"
	"github.com/fiedlerdb/fiedler/spectral"
)

//go:embed peer.py
var peerScript string

// A fit is repeated up to so many times while they have taken less than so many seconds.
const repeats, repeatSeconds = 5, 5

// fitted is what a process that fits prints, in Go or in Python.
type fitted struct {
	Seconds float64 `json:"seconds"` // The median.
	Labels  []int   `json:"labels"`  // From 1.
}

func newFitCommand(s *settings) *cobra.Command {
	var everySolver bool
	var limit time.Duration
	cmd := &cobra.Command{
		Use:   "fit [LABELLED.csv...]",
		Short: "Time the fit alone beside scikit-learn, on the standard workloads or on your files",
		RunE: func(cmd *cobra.Command, files []string) error {
			workloads := seq.Map(files, fromFile)
			if len(files) == 0 {
				workloads = s.workloads()
			}
			results := newComparison()
			err := s.each(workloads, func(w workload, set datasets.Set) error {
				if everySolver && w.solvers[0] != leiden {
					w.solvers = allSolvers
				}
				timings, err := s.timeFits(cmd.Context(), w, set, limit)
				results.add(w.name, set, timings)
				return err
			})
			return errors.Join(err, results.print(cmd.Context(), cmd.OutOrStdout(), s.python))
		},
	}
	cmd.Flags().BoolVar(&everySolver, "all-solvers", false, "try all of scikit-learn's solvers, not only the one known to be fastest")
	cmd.Flags().DurationVar(&limit, "limit", 3*time.Minute, "give up on a solver of scikit-learn after this long")
	return cmd
}

// timeFits gives the same file of numbers to one process for each of Fiedler's variants and each solver.
func (s *settings) timeFits(ctx context.Context, w workload, set datasets.Set, limit time.Duration) ([]timing, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	file, err := os.CreateTemp("", "fiedler-bench-")
	if err != nil {
		return nil, err
	}
	defer os.Remove(file.Name())
	_, err = file.Write(bytesOf(set.Data))
	if err = errors.Join(err, file.Close()); err != nil {
		return nil, err
	}
	rows, columns := set.Data.Dims()
	problem := []string{file.Name(), strconv.Itoa(rows), strconv.Itoa(columns), strconv.Itoa(datasets.Clusters(set.References[0]))}

	var timings []timing
	if w.variants == nil {
		w.variants = []variant{givenK}
	}
	for _, v := range w.variants {
		t, err := timeFit(ctx, 0, append([]string{self, "fit-once", string(v)}, problem...))
		if err != nil {
			return timings, err
		}
		t.runner = "Fiedler, " + string(v)
		timings = append(timings, t)
	}
	if s.python == "" {
		return timings, nil
	}
	for _, solver := range w.solvers {
		t, err := timeFit(ctx, limit, append([]string{s.python, "-c", peerScript, "fit", solver}, problem...))
		switch {
		case ctx.Err() != nil:
			return timings, err
		case errors.Is(err, errTooSlow):
			t.failure = fmt.Sprintf("over %.0f", limit.Seconds())
		case err != nil:
			notice("%v", err)
			t.failure = "failed"
		}
		t.runner, t.peer = cmp.Or(peerNames[solver], "scikit-learn, "+solver), solver != faiss // It is only shown.
		timings = append(timings, t)
	}
	return timings, nil
}

func timeFit(ctx context.Context, limit time.Duration, command []string) (timing, error) {
	u, err := watch(ctx, limit, append(command, strconv.Itoa(repeats), strconv.Itoa(repeatSeconds))...)
	if err != nil {
		return timing{}, err
	}
	var f fitted
	err = json.Unmarshal(u.Output, &f)
	return timing{seconds: f.Seconds, peakMiB: u.PeakMiB, labels: f.Labels}, err
}

// bytesOf is the memory of m, so that reading a file into it adds nothing to the peak.
func bytesOf(m *mat.Dense) []byte {
	values := m.RawMatrix().Data
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), 8*len(values))
}

// newFitOnceCommand is the Go twin of the fit command of peer.py.
func newFitOnceCommand() *cobra.Command {
	return &cobra.Command{
		Use: "fit-once VARIANT FILE ROWS COLUMNS K REPEATS SECONDS", Hidden: true, Args: cobra.ExactArgs(7),
		RunE: func(cmd *cobra.Command, args []string) error {
			var rows, columns, k, most int
			var budget float64
			for i, number := range []any{&rows, &columns, &k, &most, &budget} {
				if _, err := fmt.Sscan(args[2+i], number); err != nil {
					return err
				}
			}
			file, err := os.Open(args[1])
			if err != nil {
				return err
			}
			defer file.Close()
			data := mat.NewDense(rows, columns, nil)
			if _, err := io.ReadFull(file, bytesOf(data)); err != nil {
				return err
			}
			o := map[variant]spectral.Options{givenK: {K: k}, chosenK: {}, exact: {K: k, Exact: true}}[variant(args[0])]
			fit := func() (*spectral.Result, error) { return spectral.Fit(cmd.Context(), data, o) }
			if variant(args[0]) == asEdges {
				g := spectral.Graph{Nodes: int(mat.Max(data)) + 1, Edges: make([]spectral.Edge, rows)}
				for i := range g.Edges {
					g.Edges[i] = spectral.Edge{From: int(data.At(i, 0)), To: int(data.At(i, 1)), Weight: 1}
				}
				fit = func() (*spectral.Result, error) { return spectral.FitGraph(cmd.Context(), g, o) }
			}
			f, err := fitRepeatedly(fit, most, budget)
			if err != nil {
				return err
			}
			return json.NewEncoder(cmd.OutOrStdout()).Encode(f)
		},
	}
}

func fitRepeatedly(fit func() (*spectral.Result, error), most int, budget float64) (fitted, error) {
	var seconds []float64
	var labels []int
	for spent := 0.0; len(seconds) < most && spent < budget; spent += seconds[len(seconds)-1] {
		runtime.GC() // The peak should be that of one fit.
		start := time.Now()
		result, err := fit()
		if err != nil {
			return fitted{}, err
		}
		seconds, labels = append(seconds, time.Since(start).Seconds()), result.Labels
	}
	slices.Sort(seconds)
	return fitted{seconds[(len(seconds)-1)/2], labels}, nil
}
