// Package kmeans divides weighted points into k groups around their means.
//
// Results do not depend on the number of threads.
package kmeans

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"sync"

	"gonum.org/v1/gonum/mat"

	"github.com/fiedlerdb/fiedler/internal/parallel"
)

const (
	defaultStarts     = 10
	defaultIterations = 300
)

// Options tunes [Cluster]. The zero value is ready to use.
type Options struct {
	Centers       *mat.Dense // If set, one run starts from these k centers.
	Starts        int        // Runs that start from k-means++. Zero means 10, or none beside Centers.
	MaxIterations int        // Of each run. Zero means 300.
	Seed          uint64
}

// Result is the tightest partition that a run found.
type Result struct {
	Labels  []int32    // From 0.
	Centers *mat.Dense // The weighted mean of each cluster.
	Inertia float64    // The weighted sum of squared distances to the centers.
}

// Cluster runs Lloyd's algorithm on the rows of points. Weights must be positive;
// nil means ones. No cluster is empty unless there are fewer than k distinct rows.
func Cluster(ctx context.Context, points *mat.Dense, weights []float64, k int, o Options) (*Result, error) {
	if o.Centers != nil && o.Centers.RawMatrix().Rows != k {
		return nil, fmt.Errorf("kmeans: %d centers were given for %d clusters", o.Centers.RawMatrix().Rows, k)
	}
	d, err := newData(ctx, points, weights, k)
	if err != nil {
		return nil, err
	}
	runs := cmp.Or(o.Starts, defaultStarts)
	if o.Centers != nil {
		runs = o.Starts + 1
	}
	var (
		mutex   sync.Mutex
		best    *Result
		bestRun int
	)
	err = parallel.Tasks(ctx, runs, func(run int) error {
		centers := o.Centers
		if run > 0 || centers == nil {
			seeds, err := d.spreadSeeds(ctx, k, rand.New(rand.NewPCG(o.Seed, uint64(run))))
			if err != nil {
				return err
			}
			centers = Rows(points, seeds)
		}
		result, err := d.lloyd(ctx, centers, cmp.Or(o.MaxIterations, defaultIterations))
		if err != nil {
			return err
		}
		mutex.Lock()
		defer mutex.Unlock()
		if best == nil || cmp.Or(cmp.Compare(result.Inertia, best.Inertia), run-bestRun) < 0 {
			best, bestRun = result, run
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return best, nil
}

// Rows copies some rows of points.
func Rows(points *mat.Dense, places []int) *mat.Dense {
	picked := mat.NewDense(len(places), points.RawMatrix().Cols, nil)
	for to, from := range places {
		picked.SetRow(to, points.RawRowView(from))
	}
	return picked
}
