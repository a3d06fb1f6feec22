package spectral

import (
	"context"
	"errors"

	"github.com/fiedlerdb/fiedler/internal/seq"
	"github.com/fiedlerdb/fiedler/spectral/internal/cut"
	"github.com/fiedlerdb/fiedler/spectral/internal/segment"
)

// segment replaces the graph's boundaries by compact ones where the rows have no gaps.
// Directions are left to the graph, and other distances have no means.
func (f *fit) segment(ctx context.Context, c *clustering) error {
	if f.metric.Func != nil || f.Distance != "" && f.Distance != Euclidean && f.Distance != Haversine {
		return nil
	}
	natural, err := c.solution.auto.Natural(ctx)
	if err != nil {
		return err
	}
	b, err := f.newBodies(ctx, c.space, natural)
	if errors.Is(err, errTooLarge) {
		return nil
	} else if err != nil {
		return err
	}
	least, most := f.segmentBounds()
	undivided, err := b.undivided(ctx)
	if err != nil || most == 1 {
		return err
	}
	divide := natural.K < f.K || f.K == 0 && undivided && natural.K < most
	if b.discrete > 0 {
		if arbitrary, err := b.arbitrary(ctx, divide, undivided, f.forSegments(natural.K, natural.K)); err != nil {
			return err
		} else if arbitrary {
			return f.drawSegments(ctx, c, least, most)
		}
	}
	if !divide && natural.K < c.solution.K {
		c.candidates = []Candidate{}
		return c.solution.redivide(ctx, natural.Labels, natural.K)
	} else if !divide {
		return nil
	}
	if f.K > 0 {
		if follows, err := b.graphFollows(ctx, c.solution); follows || err != nil {
			if c.solution.auto.Modes(c.solution.Division) < f.K {
				c.solution.kind = Segments
			}
			return err
		}
	}
	if natural.K == 1 {
		return f.drawSegments(ctx, c, least, most)
	}
	return f.divideBodies(ctx, c, natural, max(least, natural.K+1), most)
}

// segmentBounds are the fewest and the most segments that a fit may give.
func (f *fit) segmentBounds() (least, most int) {
	least, most = f.bounds()
	return min(most, max(least, segment.Fewest)), min(most, max(least, segment.Most))
}

// divideBodies draws segments within the natural clusters, whose own boundaries stay the graph's.
func (f *fit) divideBodies(ctx context.Context, c *clustering, natural cut.Division, least, most int) error {
	f.progress.begin("segments", 0.8)
	s, nodes := c.space, *f.given
	nodes.row, nodes.copies = seq.Pick(s.Row, s.Node), seq.Pick(s.Copies, s.Node)
	p, err := nodes.points(ctx, f.metric)
	if err != nil {
		return err
	}
	o := f.forSegments(least, most)
	o.Bodies = seq.Pick(natural.Labels, s.Node)
	found, err := segment.Divide(ctx, p, o)
	if err != nil || found.K() < least {
		return err
	}
	if c.solution.kind = Segments; f.K == 0 {
		c.candidates = append([]Candidate{}, candidates(found.Scores, least)...)
	}
	return c.solution.redivide(ctx, seq.Pick(found.Labels, s.Order), found.K())
}
