// Package textbook holds the methods of the literature, whose graph is a plain
// function of distance, and divides any graph as they do.
package textbook

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/fiedlerdb/fiedler/spectral/internal/affinity"
	"github.com/fiedlerdb/fiedler/spectral/internal/auto"
	"github.com/fiedlerdb/fiedler/spectral/internal/cut"
	"github.com/fiedlerdb/fiedler/spectral/internal/space"
)

// ExactLinks is the most neighbours to hold, over all nodes, when no node may be dropped.
const ExactLinks = 50_000_000

const (
	usualLinks      = 6_000_000 // The most neighbours to hold, over all nodes.
	radii           = 8         // Tried in the search for a Gaussian's.
	searchTolerance = 1e-2      // Of eigenvectors that only serve to compare choices.
)

// ErrTooManyLinks reports an exact graph of over [ExactLinks].
var ErrTooManyLinks = errors.New("the graph would hold too many links")

// Method is knn if it has Neighbors, threshold if it has MinSimilarity, and otherwise gaussian.
type Method struct {
	Radius        float64
	Neighbors     int
	MinSimilarity float64
}

// Kernel is the method's similarity on a space.
func (m Method) Kernel(s *space.Space) affinity.Kernel {
	switch {
	case m.Neighbors > 0:
		return affinity.Nearest(m.Radius, m.Neighbors, s.Copies)
	case m.MinSimilarity > 0:
		return affinity.Threshold(m.Radius, m.MinSimilarity)
	}
	return affinity.Gaussian(m.Radius)
}

// Cover lengthens the lists until they hold every edge. While that would take
// too many it drops nodes, unless exact is set.
func (m Method) Cover(ctx context.Context, s *space.Space, exact bool) (_ *space.Space, err error) {
	for err == nil && !m.Kernel(s).Covered(s.Lists, s.Nodes()) {
		n := s.Nodes()
		count := min(n-1, max(2*s.Lists.K, m.Neighbors+m.Neighbors/4, m.crowding(s)))
		switch {
		case n*count <= usualLinks || exact && n*count <= ExactLinks:
			err = s.Search(ctx, count)
		case exact:
			err = ErrTooManyLinks
		case n*s.Lists.K <= usualLinks && s.Lists.K < m.Neighbors:
			s, err = s.Prefix(ctx, usualLinks/count, count)
		default:
			// Fewer rows have fewer neighbours within the same distance.
			s, err = s.Prefix(ctx, int(0.95*math.Sqrt(usualLinks*float64(n)/float64(count))), s.Lists.K)
		}
	}
	return s, err
}

// crowding estimates, from a few nodes, the most neighbours that any has within reach.
func (m Method) crowding(s *space.Space) (most int) {
	kernel := m.Kernel(s)
	for i := 0; i < s.Nodes() && m.Neighbors == 0; i += 1 + s.Nodes()/32 {
		reach, count := kernel.Reach(s.Lists, i), 0
		for j := range s.Nodes() {
			if s.Index.Between(int(s.Order[i]), j) <= reach {
				count++
			}
		}
		most = max(most, count+count/4)
	}
	return most
}

// Problem builds the graph on a space that covers it. Copies of a row are linked with weight 1.
func (m Method) Problem(ctx context.Context, s *space.Space, o cut.Options) (*cut.Problem, error) {
	g, err := m.Kernel(s).Graph(ctx, s.Lists, s.Copies)
	if err != nil {
		return nil, err
	}
	p := o.Pose(g, s.Copies, g.Degrees())
	p.Starts = Starts
	for i, copies := range s.Copies {
		p.Volume[i] += copies * (copies - 1)
	}
	return p, nil
}

// SearchRadius tries Gaussian radii from half the distance between next neighbours
// up, and keeps the one whose o.K clusters cost least on auto's graphs.
func SearchRadius(ctx context.Context, judges *auto.Graphs, o cut.Options) (radius float64, err error) {
	s := judges.Space
	if err := judges.NeedFine(ctx); err != nil || s.Nodes() == 1 {
		return 1, err
	}
	if err := s.Search(ctx, s.Nodes()-1); err != nil {
		return 0, err
	}
	least, most := MedianReach(s, 1)/2, MedianReach(s, s.Lists.K/2+1)
	least = min(least, most/4) // In many dimensions all distances are alike.
	best := math.Inf(1)
	for step := range radii {
		m := Method{Radius: least * math.Pow(most/2/least, float64(step)/(radii-1))}
		p, err := m.Problem(ctx, s, o)
		if err != nil {
			return 0, err
		}
		p.Tolerance, p.Starts = searchTolerance, 0
		sol, err := Divide(ctx, p, s.Bridges, o)
		if err != nil {
			return 0, err
		}
		if c := judges.Cost(sol.Division); c <= best { // Of equals, the widest has the fewest loose rows.
			best, radius = c, m.Radius
		}
	}
	return radius, nil
}

// MedianReach is the usual distance from a node to its neighbour of that rank.
func MedianReach(s *space.Space, rank int) float64 {
	reaches := make([]float64, s.Nodes())
	for node := range reaches {
		reaches[node] = s.Reach(node, rank)
	}
	slices.Sort(reaches)
	return reaches[len(reaches)/2]
}
