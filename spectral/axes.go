package spectral

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/fiedlerdb/fiedler/internal/seq"
	"github.com/fiedlerdb/fiedler/spectral/internal/neighbors"
	"github.com/fiedlerdb/fiedler/spectral/internal/space"
)

// Axes says that the caller has found the clusters of a sample, as it does the
// topics of texts. Each of the first K columns is a cluster, and a row is in that
// of its largest value. The fit then only makes a model of them, for distance Cosine.
type Axes struct {
	K          int
	Candidates []Candidate // The best first; nil if K was given.
	Continued  bool        // The clusters are those of the version before.
	// Resampled has, for some fits on resamples, the cluster from 0 of each of the first rows, or -1.
	Resampled [][]int32
}

// byAxes models the caller's clusters. No row is an outlier, since a direction does not show one.
func (f *fit) byAxes(ctx context.Context) (*clustering, error) {
	a := f.sample.Axes
	p, err := f.given.points(ctx, f.metric)
	if err != nil {
		return nil, err
	}
	_, columns := f.sample.Rows.Dims()
	units := mat.NewDense(a.K, columns, nil)
	for i := range a.K {
		units.Set(i, i, 1)
	}
	axes, err := space.Dense(ctx, embeddedRows{Matrix(units), f.metric})
	if err != nil {
		return nil, err
	}
	c := &clustering{candidates: a.Candidates, continued: a.Continued}
	if err := f.modelCenters(ctx, c, f.given, p, axes); err != nil {
		return nil, err
	}
	if c.model.K() < f.K {
		return nil, inputErrorf("%d clusters were asked for but only %d can be told apart: ask for fewer", f.K, c.model.K())
	}
	const opposite = 2 // The distance between two directions is at most this.
	c.model.kind, c.model.limits = Clusters, slices.Repeat([]float64{opposite}, c.model.K())
	return c, nil
}

// tryAxes compares the model's clusters with those of the caller's resamples.
func (f *fit) tryAxes(ctx context.Context, c *clustering) (trials []*trial, err error) {
	a := f.sample.Axes
	if len(a.Resampled) == 0 {
		return nil, nil
	}
	rows := seq.UpTo[int](len(a.Resampled[0]))
	labels, err := c.model.labelsOf(ctx, neighbors.Choose(f.sample.Rows, rows), rows)
	if err != nil {
		return nil, err
	}
	for _, again := range a.Resampled {
		places := slices.DeleteFunc(slices.Clone(rows), func(i int) bool { return labels[i] < 0 || again[i] < 0 })
		trials = append(trials, newTrial(places, labels, c.model.K(), seq.Pick(again, places), a.K, slices.Repeat([]float64{1}, len(rows))))
	}
	return trials, nil
}
