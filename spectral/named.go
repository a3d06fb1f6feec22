package spectral

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/fiedlerdb/fiedler/spectral/internal/affinity"
	"github.com/fiedlerdb/fiedler/spectral/internal/cut"
	"github.com/fiedlerdb/fiedler/spectral/internal/neighbors"
)

const (
	defaultNeighbors  = 10
	defaultSimilarity = 0.5
	usualPairs        = 6_000_000  // The most neighbours, over all rows, to hold for a textbook graph.
	exactPairs        = 50_000_000 // The same with Options.Exact.
	radii             = 8          // Tried in the search for a Gaussian's.
)

// preset gives a textbook method's parameters, with the defaults filled in.
func (o Options) preset() Parameters {
	p := Parameters{Method: o.method(), Laplacian: Unnormalized, Radius: cmp.Or(o.Radius, 1)}
	switch p.Method {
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

// precise reports whether neighbours are to be exact and in float64, as the
// textbook methods ask. That takes quadratic time on wide rows and under
// distances with no coordinates, so there it stops at a few thousand rows.
func (f *fit) precise(rows, columns int) bool {
	slow := columns > 64 || f.metric.Func != nil || f.Distance == Hamming || f.Distance == Jaccard || f.Distance == Edit
	return f.method() != Auto && (f.Exact || rows <= 5000 || !slow)
}

func (p Parameters) kernel(copies []float64) affinity.Kernel {
	switch p.Method {
	case KNN:
		return affinity.Nearest(p.Radius, p.Neighbors, copies)
	case Threshold:
		return affinity.Threshold(p.Radius, p.MinSimilarity)
	default:
		return affinity.Gaussian(p.Radius)
	}
}

// named runs Gaussian, KNN or Threshold. It returns the space that it used,
// which has fewer rows than s if their graph would be too large.
func (f *fit) named(ctx context.Context, s *space) (sol *solution, used *space, err error) {
	p, o := f.preset(), f.Options
	var scores []Candidate
	if p.Radius == 0 {
		if p.Radius, o.K, scores, err = f.searchRadius(ctx, s, p); err != nil {
			return nil, nil, err
		}
	}
	f.progress.begin("graph", 0.5)
	if s, err = f.cover(ctx, s, p); err != nil {
		return nil, nil, err
	}
	problem, err := f.kernelProblem(ctx, s, p)
	if err != nil {
		return nil, nil, err
	}
	f.progress.begin("eigenvectors", 0.75)
	if sol, err = o.divideAsGiven(ctx, problem, s.bridges); err != nil {
		return nil, nil, err
	}
	sol.linked, sol.summary.Parameters = true, p
	if scores != nil {
		sol.summary.Candidates = scores
	}
	if parts := sol.summary.Quality.Components; parts > max(sol.K, s.nodes()/4) {
		sol.summary.Notices = append(sol.summary.Notices, fmt.Sprintf("The graph falls into %d parts, since a radius of %.3g is small "+
			"beside the usual distance of %.3g from a row to the next. Try a larger radius.", parts, p.Radius, medianDistance(s.lists, 1)))
	}
	return sol, s, nil
}

// cover lengthens the lists until they hold every edge, and drops rows while that would take too many.
func (f *fit) cover(ctx context.Context, s *space, p Parameters) (*space, error) {
	budget := usualPairs
	if f.Exact {
		budget = exactPairs
	}
	for !p.kernel(s.copies).Covered(s.lists, s.nodes()) {
		n := s.nodes()
		count := min(n-1, max(2*s.lists.K, p.Neighbors+p.Neighbors/4, s.crowding(p)))
		var err error
		switch {
		case n*count <= budget:
			err = s.search(ctx, count)
		case f.Exact:
			return nil, inputErrorf("the graph on all %d distinct rows would hold over %d million links: "+
				"leave out exact, or link fewer rows with a smaller radius or fewer neighbors", n, budget/1_000_000)
		case p.Method == KNN && n*s.lists.K <= budget && s.lists.K < p.Neighbors:
			s, err = s.prefix(ctx, budget/count, count)
		default:
			// Fewer rows have fewer neighbours within the same distance.
			s, err = s.prefix(ctx, int(0.95*math.Sqrt(float64(budget)*float64(n)/float64(count))), s.lists.K)
		}
		if err != nil {
			return nil, err
		}
	}
	return s, enoughRows(f.K, s.nodes(), "representatives")
}

// crowding estimates, from a few rows, the most neighbours that any has within reach.
func (s *space) crowding(p Parameters) (most int) {
	kernel := p.kernel(s.copies)
	for i := 0; i < s.nodes() && p.Method != KNN; i += 1 + s.nodes()/32 {
		reach, count := kernel.Reach(s.lists, i), 0
		for j := range s.nodes() {
			if s.index.Between(int(s.order[i]), j) <= reach {
				count++
			}
		}
		most = max(most, count+count/4)
	}
	return most
}

func (f *fit) kernelProblem(ctx context.Context, s *space, p Parameters) (*cut.Problem, error) {
	g, err := p.kernel(s.copies).Graph(ctx, s.lists, s.copies)
	if err != nil {
		return nil, err
	}
	problem := &cut.Problem{Graph: g, Rows: s.copies, Volume: g.Degrees(), Starts: 5, Seed: f.Seed, Progress: f.progress.reach}
	for i, copies := range s.copies {
		problem.Volume[i] += copies * (copies - 1)
	}
	f.pose(problem, p.Laplacian)
	return problem, nil
}

// searchRadius tries radii from half the distance between next neighbours up, and
// keeps the one whose clusters cost least on Auto's graphs, which also choose k.
func (f *fit) searchRadius(ctx context.Context, s *space, p Parameters) (radius float64, k int, scores []Candidate, err error) {
	if s.nodes() > 2*SampleSize(0, Options{Method: Gaussian, K: f.K, MaxK: f.MaxK}) {
		if s, err = s.prefix(ctx, max(searchSample, 10*f.K), s.lists.K); err != nil {
			return 0, 0, nil, err
		}
	}
	judges, err := f.newGraphs(ctx, s)
	if err == nil {
		err = judges.needFine(ctx)
	}
	if err != nil {
		return 0, 0, nil, err
	}
	o := f.Options
	if o.K, scores, err = f.count(ctx, judges); err != nil || s.nodes() == 1 {
		return 1, o.K, scores, err
	}
	if err := s.search(ctx, s.nodes()-1); err != nil {
		return 0, 0, nil, err
	}
	least, most := medianDistance(s.lists, 1)/2, medianDistance(s.lists, s.lists.K/2+1)
	least = min(least, most/4) // In many dimensions all distances are alike.
	best := math.Inf(1)
	for step := range radii {
		p.Radius = least * math.Pow(most/2/least, float64(step)/(radii-1))
		problem, err := f.kernelProblem(ctx, s, p)
		if err != nil {
			return 0, 0, nil, err
		}
		problem.Tolerance, problem.Starts = 1e-2, 0
		sol, err := o.divideAsGiven(ctx, problem, s.bridges)
		if err != nil {
			return 0, 0, nil, err
		}
		if c := judges.cost(sol.Division); c <= best { // Of equals, the widest has the fewest loose rows.
			best, radius = c, p.Radius
		}
	}
	return radius, o.K, scores, nil
}

// medianDistance is the usual distance from a row to its rank-th neighbour.
func medianDistance(lists neighbors.Lists, rank int) float64 {
	var distances []float64
	for at := rank - 1; at < len(lists.Distance); at += lists.K {
		distances = append(distances, lists.Distance[at])
	}
	slices.Sort(distances)
	return distances[len(distances)/2]
}
