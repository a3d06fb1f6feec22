package spectral

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/fiedlerdb/fiedler/internal/parallel"
	"github.com/fiedlerdb/fiedler/internal/scale"
	"github.com/fiedlerdb/fiedler/internal/seq"
	"github.com/fiedlerdb/fiedler/spectral/internal/auto"
	"github.com/fiedlerdb/fiedler/spectral/internal/neighbors"
	"github.com/fiedlerdb/fiedler/spectral/internal/space"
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

// Sample is what [FitSample] fits.
type Sample struct {
	Rows   Rows      // Equal rows are merged and unusable ones ignored.
	Copies []float64 // How often each row occurs; nil means once.
	Total  int64     // Rows in the whole source; zero means that the sample is all of it.
	Strays *Strays   // Rows that a first model of this sample did not fit; may be nil.
}

// FitSample fits a sample and labels its rows as its model's ClassifyRows does.
func FitSample(ctx context.Context, s Sample, o Options) (result *Result, err error) {
	defer parallel.Recover(&err)
	f, err := newFit(ctx, s, o, nil)
	if err != nil {
		return nil, err
	}
	return f.run(ctx, s.Strays)
}

func fitAll(ctx context.Context, rows Rows, o Options, distance func(a, b []float64) float64) (result *Result, err error) {
	defer parallel.Recover(&err)
	f, err := newFit(ctx, Sample{Rows: rows}, o, distance)
	if err != nil {
		return nil, err
	}
	if result, err = f.run(ctx, nil); err != nil || f.picked.all {
		return result, err
	}
	var strays Strays
	strays.Add(rows, result.Assignments)
	if grouped, err := strays.Grouped(ctx, result.Model); err != nil || !grouped {
		return result, err
	}
	return f.run(ctx, &strays)
}

// fit is one call's work.
type fit struct {
	Options
	sample   Sample
	metric   neighbors.Metric
	picked   representatives
	scales   []scale.Column
	progress *progress
}

func newFit(ctx context.Context, s Sample, o Options, distance func(a, b []float64) float64) (*fit, error) {
	if err := cmp.Or(o.Validate(), s.validate(o)); err != nil {
		return nil, err
	}
	f := &fit{Options: o, sample: s, progress: newProgress(o)}
	f.metric = neighbors.Metric{Name: string(cmp.Or(o.Distance, Euclidean)), Func: distance}
	f.progress.begin("sampling", 0.05)
	_, columns := s.Rows.Dims()
	var err error
	if f.picked, err = pick(ctx, s.Rows, s.Copies, SampleSize(columns, o)); err != nil {
		return nil, err
	}
	if len(f.picked.row) == 0 {
		return nil, inputErrorf("every row holds a NaN or an infinity: fill those values in, or leave their columns out")
	}
	f.scales, err = scalesFor(ctx, s.Rows, f.picked.row, inProportion(f.picked.copies, f.total()), o.Scaling())
	return f, err
}

// total is the number of rows that the representatives were picked from.
func (f *fit) total() float64 { return max(f.picked.total, float64(f.sample.Total)) }

func (s Sample) validate(o Options) error {
	n, columns := s.Rows.Dims()
	switch {
	case n == 0:
		return inputErrorf("there are no rows to cluster")
	case columns == 0 && o.Distance != Edit:
		return inputErrorf("the rows have no columns: give at least one, or use distance edit for text")
	case columns != 2 && o.Distance == Haversine:
		return inputErrorf("distance haversine needs 2 columns, latitude then longitude, but there are %d", columns)
	case columns < 2 && (o.Distance == Cosine || o.Distance == Correlation):
		return inputErrorf("distance %s compares rows across columns, but there is only one: use another distance", o.Distance)
	case s.Copies != nil && (len(s.Copies) != n || !(floats.Min(s.Copies) >= 1)):
		return inputErrorf("a sample needs a count of 1 or more for each of its %d rows", n)
	}
	return nil
}

// run fits the representatives, and any groups of strays, and labels the sample.
func (f *fit) run(ctx context.Context, strays *Strays) (*Result, error) {
	n, columns := f.sample.Rows.Dims()
	rows, row, copies := f.sample.Rows, f.picked.row, f.picked.copies
	if strays != nil {
		rows, row, copies = joinedRows{rows, n, strays.grouped}, slices.Clone(row), slices.Clone(copies)
		for i, stray := range strays.grouped {
			row, copies = append(row, n+i), append(copies, stray.Copies)
		}
	}
	total := f.total()
	copies = inProportion(copies, total)
	fitMethod := f.byGraph
	if f.method() == KMeans {
		fitMethod = f.byMeans
	}
	result, known, err := fitMethod(ctx, scaled(rows, f.scales), row, copies)
	if err != nil {
		return nil, err
	}
	result.Parameters.Method, result.Parameters.Distance, result.Parameters.Seed = f.method(), Distance(f.metric.Name), f.Seed
	m := result.Model
	m.parameters, m.columns, m.scales, m.distance = result.Parameters, columns, f.scales, f.metric.Func
	result.keepEmbedded(n)
	if f.method() != Auto && result.rows < total {
		result.Notices = append(result.Notices, fmt.Sprintf(
			"The clusters were fitted on %d representatives of the %.0f rows, and the rest classified. The option exact uses every row.",
			result.Parameters.Representatives, total))
	}

	f.progress.begin("labelling", 1)
	result.Assignments = newAssignments(n)
	for i, at := range known {
		if at < n {
			m.recall(result.Assignments, at, i)
		}
	}
	rest := make([]int, 0, max(0, n-len(known)))
	for i, label := range result.Labels {
		if label == 0 {
			rest = append(rest, i)
		}
	}
	if err := m.classify(ctx, f.sample.Rows, result.Assignments, rest, f.progress); err != nil {
		return nil, err
	}
	f.progress.advance(1)
	return &result.Result, nil
}

// fitted is a result that still lacks its assignments.
type fitted struct {
	Result
	rows float64 // How many the representatives stand for.
}

// keepEmbedded drops the strays, which are not among the first n rows, from the embedding.
func (r *Result) keepEmbedded(n int) {
	kept := 0
	for i, at := range r.Embedded {
		if at < n {
			r.Embedded[kept] = at
			copy(r.Embedding.RawRowView(kept), r.Embedding.RawRowView(i))
			kept++
		}
	}
	if kept < len(r.Embedded) {
		_, columns := r.Embedding.Dims()
		r.Embedded, r.Embedding = r.Embedded[:kept], r.Embedding.Slice(0, kept, 0, columns).(*mat.Dense)
	}
}

// byGraph runs any method but KMeans. It also returns the place in rows of each row of the model.
func (f *fit) byGraph(ctx context.Context, rows Rows, row []int, copies []float64) (*fitted, []int, error) {
	f.progress.begin("neighbours", 0.25)
	_, columns := rows.Dims()
	config := neighbors.Config{Metric: f.metric, Seed: f.Seed, Precise: f.precise(len(row), columns)}
	if columns == 1 && f.method() == Auto && !f.Exact && f.metric.Func == nil && f.Distance != Hamming {
		row, copies = binned(rows, row, copies, max(f.K, f.MaxK))
	}
	s, err := space.New(ctx, rows, row, copies, config, auto.Neighbors(len(row), f.forAuto().Neighbors))
	if err != nil {
		return nil, nil, err
	}
	if err := enoughRows(f.K, s.Nodes(), "distinct rows"); err != nil {
		return nil, nil, err
	}
	var sol *solution
	if f.method() == Auto {
		sol, err = f.byAuto(ctx, s)
	} else {
		sol, s, err = f.byTextbook(ctx, s)
	}
	if err != nil {
		return nil, nil, err
	}
	result, err := sol.result(ctx)
	if err != nil {
		return nil, nil, err
	}
	for i, node := range result.Embedded {
		result.Embedded[i] = s.Row[node]
	}
	if result.Model, err = newModel(ctx, s, sol.Division); err != nil {
		return nil, nil, err
	}
	return &fitted{*result, floats.Sum(s.Copies)}, seq.Pick(s.Row, s.Node), nil
}

func enoughRows(k, rows int, what string) error {
	if k <= rows {
		return nil
	}
	if rows == 1 {
		return inputErrorf("%d clusters were asked for but there is only 1 %s: ask for 1, or leave k to be chosen", k, what[:len(what)-1])
	}
	return inputErrorf("%d clusters were asked for but there are only %d %s: ask for at most %[2]d, or leave k to be chosen", k, rows, what)
}
