package spectral

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/fiedlerdb/fiedler/internal/parallel"
	"github.com/fiedlerdb/fiedler/internal/seq"
	"github.com/fiedlerdb/fiedler/spectral/internal/auto"
	"github.com/fiedlerdb/fiedler/spectral/internal/cut"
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

	// Table is for rows that were prepared from columns in different units; it may be nil.
	Table *Table
	// Previous is the same rows as Options.Previous reads them; nil means Rows.
	Previous Rows
	// Axes is for rows whose clusters the caller has found; it may be nil.
	Axes *Axes
}

// Table says what a fit cannot see in rows that its caller has prepared.
type Table struct {
	// Even is the same rows, prepared so that every column counts. Segments are drawn in these.
	Even Rows
	// Discrete is how many columns have values that come in steps, as categories,
	// flags and small counts do. A gap between rows may be only such a step. It is
	// 0 if Sample.Rows weighs too few of them to shape the graph.
	Discrete int
	Measured []int // The places in Even's rows of the columns that do not come in steps.
	// Tails has, for each column whose tail Even compresses, every row's own value or NaN.
	Tails [][]float64
}

// Preparation names one of the lists of rows in a [Sample].
type Preparation int

// The preparations.
const (
	AsGiven    Preparation = iota // Sample.Rows.
	AsEven                        // Sample.Table.Even.
	AsPrevious                    // Sample.Previous.
)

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
	case s.Axes != nil && (o.Distance != Cosine || s.Axes.K < 1 || s.Axes.K > columns):
		return inputErrorf("a sample's axes need distance cosine, and a column each")
	case s.Copies != nil && (len(s.Copies) != n || !(floats.Min(s.Copies) >= 1)):
		return inputErrorf("a sample needs a count of 1 or more for each of its %d rows", n)
	}
	return nil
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
		if result.Stability, err = f.stability(ctx, c); result.Stability != nil {
			result.Quality.Stability = new(slices.Min(result.Stability))
		}
	}
	if err != nil {
		return nil, err
	}

	f.progress.begin("labelling", 1)
	n, _ := f.sample.Rows.Dims()
	result.keepEmbedded(n)
	result.Assignments = newAssignments(n)
	for node := 0; !c.model.centers && node < c.space.Nodes(); node++ {
		if at := c.space.Row[node]; at < n {
			c.model.recall(result.Assignments, at, int(c.space.Order[node]))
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

// clustering is the clusters of the representatives.
type clustering struct {
	model *Model
	view  *view // What the model reads.

	// The graph and its nodes, which KMeans lacks.
	solution *solution
	space    *space.Space

	candidates []Candidate // Unless they are the solution's.
	continued  bool        // These are the clusters of Options.Previous.
}

// cluster finds clusters afresh.
func (f *fit) cluster(ctx context.Context) (c *clustering, err error) {
	switch m := f.method(); {
	case f.sample.Axes != nil:
		return f.byAxes(ctx)
	case f.K == 0 && (m == KMeans || m == Gaussian && f.Radius == 0):
		return f.withAutosK(ctx)
	case m == KMeans, m == Auto && f.sample.Table != nil && f.K > len(f.given.row): // The graph's columns tell too few rows apart.
		c = &clustering{}
		return c, f.drawSegments(ctx, c, f.K, f.K)
	}
	if c, err = f.byGraph(ctx); err != nil {
		return nil, err
	}
	if f.method() == Auto {
		err = f.segment(ctx, c)
	}
	if err == nil && c.model == nil {
		err = f.modelNodes(ctx, c)
	}
	if err == nil && c.model.K() < f.MinK {
		return f.withK(f.MinK).cluster(ctx)
	}
	return c, err
}

// withK is the same fit with k given.
func (f *fit) withK(k int) *fit {
	given := *f
	given.K, given.MinK, given.MaxK = k, 0, 0
	return &given
}

// withAutosK runs a method that has no way to choose k with the k that Auto finds.
func (f *fit) withAutosK(ctx context.Context) (*clustering, error) {
	chooser := *f
	chooser.Method, chooser.Laplacian = Auto, ""
	found, err := chooser.cluster(ctx)
	if err != nil {
		return nil, err
	}
	c, err := f.withK(found.model.K()).cluster(ctx)
	if err == nil {
		c.candidates = found.allCandidates()
	}
	return c, err
}

func (c *clustering) allCandidates() []Candidate {
	if c.candidates != nil || c.solution == nil {
		return c.candidates
	}
	return c.solution.candidates()
}

// modelNodes makes c's model one that classifies by the labels of its graph's nodes.
func (f *fit) modelNodes(ctx context.Context, c *clustering) (err error) {
	cut.BySize(c.solution.Labels, c.space.Copies, c.solution.K)
	if c.model, err = newModel(ctx, c.space, c.solution.Division); err == nil {
		c.model.kind = cmp.Or(c.solution.kind, Clusters)
		f.adopt(c, f.given, c.solution.K)
	}
	return err
}

// adopt tells c's new model how to read the rows of a view.
func (f *fit) adopt(c *clustering, v *view, k int) {
	m := c.model
	m.parameters = Parameters{K: k, Distance: Distance(f.metric.Name)}
	_, m.columns = v.rows.Dims()
	c.view, m.scales, m.distance = v, v.scales, f.metric.Func
}

// describe gives a result that still lacks its assignments.
func (f *fit) describe(ctx context.Context, c *clustering) (r *Result, err error) {
	m, represented := c.model, floats.Sum(c.view.copies)
	if c.solution == nil {
		r = &Result{Summary: Summary{K: m.K(), Eigenvalues: []float64{}, Quality: Quality{Kind: m.kind}}}
		r.Parameters = Parameters{K: m.K(), Representatives: len(c.view.row)}
	} else if r, err = f.describeGraph(ctx, c); err != nil {
		return nil, err
	} else {
		represented = floats.Sum(c.space.Copies)
	}
	r.Parameters.Method, r.Parameters.Distance, r.Parameters.Seed = f.method(), Distance(f.metric.Name), f.Seed
	r.Parameters.Continued = c.continued
	m.parameters, r.Model, r.Preparation, r.Candidates = r.Parameters, m, c.view.preparation, c.allCandidates()
	if f.method() != Auto && represented < c.view.total {
		r.Notices = append(r.Notices, fmt.Sprintf(
			"The clusters were fitted on %d representatives of the %.0f rows, and the rest classified. The option exact uses every row.",
			r.Parameters.Representatives, c.view.total))
	}
	return r, nil
}

func (f *fit) describeGraph(ctx context.Context, c *clustering) (*Result, error) {
	if c.model.centers { // Segments are graded on the graph that they replace.
		labels, err := c.model.labelsOf(ctx, c.view.rows, c.space.Row)
		if err == nil {
			c.solution.kind = Segments
			err = c.solution.redivide(ctx, orFirst(labels), c.model.K())
		}
		if err != nil {
			return nil, err
		}
	}
	r, err := c.solution.result(ctx)
	if err == nil {
		r.Embedded = seq.Pick(c.space.Row, r.Embedded)
	}
	return r, err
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

// byGraph runs any method but KMeans, up to the cut of its graph.
func (f *fit) byGraph(ctx context.Context) (*clustering, error) {
	f.progress.begin("neighbours", 0.25)
	rows, row, copies := scaled(f.given.rows, f.given.scales), f.given.row, f.given.copies
	_, columns := rows.Dims()
	config := neighbors.Config{Metric: f.metric, Seed: f.Seed, Precise: f.precise(len(row), columns)}
	if columns == 1 && f.method() == Auto && !f.Exact && f.metric.Func == nil && f.Distance != Hamming {
		row, copies = binned(rows, row, copies, max(f.K, f.MaxK))
	}
	s, err := space.New(ctx, rows, row, copies, config, auto.Neighbors(len(row), f.forAuto().Neighbors))
	if err != nil {
		return nil, err
	}
	if err := enoughRows(f.K, s.Nodes(), "distinct rows"); err != nil {
		return nil, err
	}
	var sol *solution
	if f.method() == Auto {
		sol, err = f.byAuto(ctx, s)
	} else {
		sol, s, err = f.byTextbook(ctx, s)
	}
	return &clustering{solution: sol, space: s}, err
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
