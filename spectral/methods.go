package spectral

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/fiedlerdb/fiedler/spectral/internal/auto"
	"github.com/fiedlerdb/fiedler/spectral/internal/cut"
	"github.com/fiedlerdb/fiedler/spectral/internal/space"
	"github.com/fiedlerdb/fiedler/spectral/internal/textbook"
)

const (
	defaultNeighbors  = 10
	defaultSimilarity = 0.5
)

// forCut gives the options that bear on dividing a graph. The Laplacian is usual unless one was asked for.
func (o Options) forCut(usual Laplacian, progress *progress) cut.Options {
	_, most := o.bounds()
	return cut.Options{K: o.K, MaxK: most, Laplacian: string(cmp.Or(o.Laplacian, usual)), Exact: o.Exact, Seed: o.Seed, Progress: progress.reach}
}

// forAuto gives the options of Auto's graphs. Another method's options do not shape them.
func (f *fit) forAuto() auto.Options {
	o := auto.Options{Options: f.forCut(Symmetric, f.progress), Stage: f.progress.begin}
	if f.method() != Auto {
		o.Laplacian, o.Exact = string(Symmetric), false
		return o
	}
	o.Neighbors = f.Neighbors
	return o
}

func (f *fit) byAuto(ctx context.Context, s *space.Space) (*solution, error) {
	o := f.forAuto()
	r, err := auto.Cluster(ctx, s, o)
	if err != nil {
		return nil, err
	}
	sol := &solution{Solution: r.Solution, auto: r}
	sol.parameters = Parameters{Laplacian: Laplacian(o.Laplacian), Neighbors: r.Recipe.Neighbors, Falloff: r.Recipe.Falloff, Gaussian: r.Redrawn}
	if f.Neighbors > r.Recipe.Neighbors {
		sol.notices = []string{fmt.Sprintf("%d neighbours were asked for, but %d were used, since there are only %d distinct rows.",
			f.Neighbors, r.Recipe.Neighbors, s.Nodes())}
	}
	return sol, nil
}

// preset gives a textbook method's parameters, with the defaults filled in.
func (o Options) preset() Parameters {
	p := Parameters{Laplacian: Unnormalized, Radius: cmp.Or(o.Radius, 1)}
	switch o.method() {
	case KNN:
		p.Neighbors = cmp.Or(o.Neighbors, defaultNeighbors)
	case Threshold:
		p.MinSimilarity = cmp.Or(o.MinSimilarity, defaultSimilarity)
	default:
		p.Laplacian, p.Radius = Symmetric, o.Radius
	}
	p.Laplacian = cmp.Or(o.Laplacian, p.Laplacian)
	return p
}

func (p Parameters) textbook() textbook.Method {
	return textbook.Method{Radius: p.Radius, Neighbors: p.Neighbors, MinSimilarity: p.MinSimilarity}
}

// precise reports whether neighbours are to be exact and in float64, as the
// textbook methods ask. That takes quadratic time on wide rows and under
// distances with no coordinates, so there it stops at a few thousand rows.
func (f *fit) precise(rows, columns int) bool {
	slow := columns > 64 || f.metric.Func != nil || f.Distance == Hamming || f.Distance == Jaccard || f.Distance == Edit
	return f.method() != Auto && (f.Exact || rows <= 5000 || !slow)
}

// byTextbook runs Gaussian, KNN or Threshold. It returns the space that it used,
// which has fewer rows than s if their graph would be too large.
func (f *fit) byTextbook(ctx context.Context, s *space.Space) (sol *solution, used *space.Space, err error) {
	p := f.preset()
	o := f.forCut(p.Laplacian, f.progress)
	if p.Radius == 0 {
		if p.Radius, err = f.searchRadius(ctx, s, o); err != nil {
			return nil, nil, err
		}
	}
	f.progress.begin("graph", 0.5)
	if s, err = p.textbook().Cover(ctx, s, f.Exact); errors.Is(err, textbook.ErrTooManyLinks) {
		err = inputErrorf("the graph on all %d distinct rows would hold over %d million links: "+
			"leave out exact, or link fewer rows with a smaller radius or fewer neighbors", s.Nodes(), textbook.ExactLinks/1_000_000)
	} else if err == nil {
		err = enoughRows(f.K, s.Nodes(), "representatives")
	}
	if err != nil {
		return nil, nil, err
	}
	problem, err := p.textbook().Problem(ctx, s, o)
	if err != nil {
		return nil, nil, err
	}
	f.progress.begin("eigenvectors", 0.75)
	sol = &solution{linked: true, parameters: p}
	if sol.Solution, err = textbook.Divide(ctx, problem, s.Bridges, o); err != nil {
		return nil, nil, err
	}
	if sol.Components > max(sol.K, s.Nodes()/4) {
		sol.notices = []string{fmt.Sprintf("The graph falls into %d parts, since a radius of %.3g is small "+
			"beside the usual distance of %.3g from a row to the next. Try a larger radius.", sol.Components, p.Radius, textbook.MedianReach(s, 1))}
	}
	return sol, s, nil
}

// searchRadius finds the Gaussian's radius whose clusters cut Auto's graphs least.
func (f *fit) searchRadius(ctx context.Context, s *space.Space, o cut.Options) (radius float64, err error) {
	if s.Nodes() > 2*SampleSize(0, Options{Method: Gaussian, K: f.K}) {
		if s, err = s.Prefix(ctx, max(searchSample, 10*f.K), s.Lists.K); err != nil {
			return 0, err
		}
	}
	judges, err := auto.NewGraphs(ctx, s, f.forAuto())
	if err != nil {
		return 0, err
	}
	return textbook.SearchRadius(ctx, judges, o)
}
