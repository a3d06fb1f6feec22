package spectral

import (
	"cmp"
	"context"
	"sync"

	"gonum.org/v1/gonum/mat"

	"github.com/fiedlerdb/fiedler/internal/parallel"
	"github.com/fiedlerdb/fiedler/spectral/internal/neighbors"
)

// Fit clusters the rows of a matrix. Above [SampleSize] distinct rows it fits
// representatives and classifies the rest, so time grows in step with the rows.
func Fit(ctx context.Context, data mat.Matrix, o Options) (*Result, error) {
	return FitRows(ctx, Matrix(data), o)
}

// FitRows is [Fit] for any [Rows], such as [Strings].
func FitRows(ctx context.Context, rows Rows, o Options) (*Result, error) {
	return fitAll(ctx, rows, o, nil)
}

// FitSample fits a sample and labels its rows as its model's ClassifyRows does.
func FitSample(ctx context.Context, s Sample, o Options) (result *Result, err error) {
	defer parallel.Recover(&err)
	f, err := newFit(ctx, s, o, nil)
	if err != nil {
		return nil, err
	}
	return f.run(ctx)
}

func fitAll(ctx context.Context, rows Rows, o Options, distance func(a, b []float64) float64) (result *Result, err error) {
	defer parallel.Recover(&err)
	f, err := newFit(ctx, Sample{Rows: rows}, o, distance)
	if err != nil {
		return nil, err
	}
	if result, err = f.run(ctx); err != nil || f.given.all {
		return result, err
	}
	var strays Strays
	strays.Add(rows, result.Assignments)
	if grouped, err := strays.Grouped(ctx, result.Model); err != nil || !grouped {
		return result, err
	}
	f.given = f.given.with(&strays)
	return f.run(ctx)
}

// fit is one call's work.
type fit struct {
	Options
	sample   Sample
	metric   neighbors.Metric
	given    *view
	even     func() (*view, error) // Prepared on first use. Without a table it is given.
	progress *progress

	// For the fit of a resample:
	like    *neighbors.Index // Of all the rows.
	cutOnly bool             // It is not to choose between clusters and segments.
}

func newFit(ctx context.Context, s Sample, o Options, distance func(a, b []float64) float64) (f *fit, err error) {
	if err := cmp.Or(o.Validate(), s.validate(o)); err != nil {
		return nil, err
	}
	f = &fit{Options: o, sample: s, progress: newProgress(o)}
	f.metric = neighbors.Metric{Name: string(cmp.Or(o.Distance, Euclidean)), Func: distance}
	f.progress.begin("sampling", 0.05)
	if f.given, err = f.newView(ctx, s.Rows, AsGiven); err != nil {
		return nil, err
	}
	f.given = f.given.with(s.Strays)
	f.even = sync.OnceValues(func() (*view, error) { return f.newView(ctx, s.Table.Even, AsEven) })
	if s.Table == nil {
		f.even = func() (*view, error) { return f.given, nil }
	}
	return f, nil
}

// run fits the representatives and labels the sample.
func (f *fit) run(ctx context.Context) (*Result, error) {
	c, err := f.cluster(ctx)
	if err == nil && f.Previous != nil && f.sample.Axes == nil {
		c, err = f.continued(ctx, c)
	}
	if err != nil {
		return nil, err
	}
	result, err := f.describe(ctx, c)
	if err == nil && f.Resample {
		f.progress.begin("stability", 0.9)
		var stability []float64
		stability, err = f.stability(ctx, c)
		result.setStability(stability)
	}
	if err != nil {
		return nil, err
	}

	f.progress.begin("labelling", 1)
	if err := c.model.findCores(ctx); err != nil {
		return nil, err
	}
	n, _ := f.sample.Rows.Dims()
	result.keepEmbedded(n)
	result.Assignments = newAssignments(n)
	for node := 0; !c.model.centers && node < c.space.Nodes(); node++ {
		if at := c.space.Row[node]; at < n {
			c.model.recall(&result.Assignments, at, int(c.space.Order[node]))
		}
	}
	rest := []int{}
	for i, label := range result.Labels {
		if label == 0 {
			rest = append(rest, i)
		}
	}
	if err := c.model.classify(ctx, c.view.rows, result.Assignments, rest, f.progress); err != nil {
		return nil, err
	}
	f.progress.advance(1)
	return result, nil
}
