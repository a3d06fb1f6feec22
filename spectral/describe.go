package spectral

import (
	"context"
	"fmt"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/fiedlerdb/fiedler/internal/seq"
)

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
