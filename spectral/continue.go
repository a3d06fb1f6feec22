package spectral

import (
	"cmp"
	"context"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/fiedlerdb/fiedler/internal/seq"
	"github.com/fiedlerdb/fiedler/spectral/internal/cut"
	"github.com/fiedlerdb/fiedler/spectral/internal/neighbors"
	"github.com/fiedlerdb/fiedler/spectral/internal/overlap"
	"github.com/fiedlerdb/fiedler/spectral/internal/segment"
)

// What it takes for fresh clusters to be clearly better than the previous ones.
const (
	// clearShortfall is how much less compact than fresh segments the previous ones may be.
	clearShortfall = 0.02
	// Beyond lostShortfall little is left to hold on to. A fresh start then finds
	// again what earlier ones found, once rows that were wrong for a night are mended.
	lostShortfall = 0.1
	// A fresh cluster differs if its mismatch with the previous ones exceeds
	// clearMismatch, and noiseFactor times its worst with confirmations fits on resamples.
	clearMismatch = 0.05
	noiseFactor   = 2
	confirmations = 3

	// newGroup is the share of the rows from which strays are a new group, though they border on a segment.
	newGroup = 0.01
)

// continued keeps the clusters of the previous model, unless the fresh ones are clearly better.
func (f *fit) continued(ctx context.Context, fresh *clustering) (*clustering, error) {
	m := f.Previous
	previous := &view{rows: f.given.rows, scales: m.scales, representatives: f.given.representatives}
	if f.sample.Previous != nil {
		previous.rows, previous.preparation = f.sample.Previous, AsPrevious
	}
	if least, most := f.bounds(); m.K() < least || m.K() > most || m.parameters.Distance != Distance(f.metric.Name) ||
		!m.centers && fresh.space == nil || f.sample.Previous != nil && f.sample.Strays != nil {
		return fresh, nil
	}
	// Segments are judged by their variance alone, unless the fresh fit has found gaps
	// that they lack: gaps between discrete values come and go with the columns' weights.
	gaps := !fresh.model.centers && (f.discrete() == 0 || fresh.model.K() > m.K()) || f.method() == KMeans && fresh.model.K() != m.K()
	replaced := false
	if !m.centers || gaps {
		var err error
		if replaced, err = f.clearlyDiffers(ctx, fresh, previous); err != nil {
			return nil, err
		}
	}
	// Segments that replace as many clusters start from them.
	if least, most := f.segmentBounds(); replaced && (m.centers || !fresh.model.centers || m.K() < least || m.K() > most) {
		return fresh, nil
	}
	kept := *fresh
	if kept.continued = !replaced; m.K() != fresh.model.K() {
		kept.candidates = []Candidate{}
	}
	if m.centers || replaced {
		if ok, err := f.follow(ctx, &kept, previous); !ok || err != nil {
			return fresh, err
		}
		return &kept, nil
	}
	labels, err := m.labelsOf(ctx, previous.rows, fresh.space.Row)
	if err != nil {
		return nil, err
	}
	if len(segment.Used(segment.Members(orFirst(labels), m.K()))) < m.K() {
		return fresh, nil
	}
	kept.solution.kind = m.kind
	if overlap.Count(labels, m.K(), kept.solution.Labels, kept.solution.K, kept.space.Copies).Agreement() == 1 {
		return &kept, f.modelNodes(ctx, &kept)
	}
	if err := kept.solution.redivide(ctx, labels, m.K()); err != nil {
		return nil, err
	}
	return &kept, f.modelNodes(ctx, &kept)
}

// clearlyDiffers reports whether the fresh fit has something that the previous
// clusters lack, and that fits on resamples of the rows have too.
func (f *fit) clearlyDiffers(ctx context.Context, fresh *clustering, previous *view) (bool, error) {
	m, k, v := f.Previous, fresh.model.K(), fresh.view
	before, err := m.labelsOf(ctx, previous.rows, v.row)
	if err != nil {
		return false, err
	}
	now, err := fresh.model.labelsOf(ctx, v.rows, v.row)
	if err != nil {
		return false, err
	}
	change := overlap.Count(now, k, before, m.K(), v.copies)
	if change.Emptied() {
		return true, nil
	}
	if known, err := m.knows(ctx, neighbors.Choose(previous.rows, previous.row)); known || err != nil {
		return false, err
	}
	differs := func(noise []float64) bool {
		for c := range k {
			if change.Mismatch(c) > clearMismatch+noiseFactor*noise[c] {
				return true
			}
		}
		return false
	}
	// Which segments a fit draws is partly chance. What counts is that it draws segments, and tighter ones.
	tighter := fresh.model.centers && !m.centers
	noise := make([]float64, k)
	switch {
	case !differs(noise):
		return false, nil
	case tighter && m.K() >= min(k, segment.Fewest):
		if shortfall, err := f.shortfall(ctx, m.K()); err != nil || shortfall(orFirst(before)) <= clearShortfall {
			return false, err
		}
	case !fresh.model.centers && fresh.solution.Grade.Margin >= cut.Sharp && k > m.K():
		return true, nil
	case !fresh.model.centers && !m.centers && k == m.K():
		// With more natural clusters than k, many unions of them are as good, and chance picks one.
		labels, err := m.labelsOf(ctx, previous.rows, fresh.space.Row)
		if err != nil {
			return false, err
		}
		margin := fresh.solution.Problem.Grade(cut.Division{K: k, Labels: orFirst(labels), Vectors: k}).Margin
		if margin >= max(cut.Sharp/2, fresh.solution.Grade.Margin-cut.Sharp) {
			return false, nil
		}
	}
	for number := range confirmations {
		other, labels, err := f.refit(ctx, resampleShare, number, v.row)
		if other == nil || err != nil {
			return true, err
		}
		again := overlap.Count(now, k, labels, other.model.K(), v.copies)
		for c := range noise {
			noise[c] = max(noise[c], again.Mismatch(c))
		}
		if tighter && !other.model.centers || !tighter && !differs(noise) {
			return false, nil
		}
	}
	return true, nil
}

// knows reports whether the model was fitted on every one of the rows.
func (m *Model) knows(ctx context.Context, rows Rows) (bool, error) {
	if m.centers {
		return false, nil
	}
	nearest, err := m.index.Search(ctx, scaled(rows, m.scales), 1)
	return err == nil && slices.Max(nearest.Distance) == 0, err
}

// shortfall returns a measure of how much less compact than fresh segments k labels of the even view's representatives are.
func (f *fit) shortfall(ctx context.Context, k int) (func(labels []int32) float64, error) {
	even, err := f.even()
	if err != nil {
		return nil, err
	}
	p, err := even.points(ctx, f.metric)
	if err != nil {
		return nil, err
	}
	best, err := segment.Divide(ctx, p, f.forSegments(k, k))
	if err != nil {
		return nil, err
	}
	return p.Shortfall(best.Labels, k), nil
}

// follow makes c's model one of centers that start from the previous clusters, and move no
// further than it takes to be nearly as compact as fresh segments: in the previous
// preparation if that will do, and else in today's. It reports whether it could.
func (f *fit) follow(ctx context.Context, c *clustering, previous *view) (bool, error) {
	even, err := f.even()
	if err != nil {
		return false, err
	}
	previous.representatives = even.representatives
	held, err := f.Previous.labelsOf(ctx, previous.rows, even.row)
	if err != nil || slices.Contains(held, -1) { // The previous preparation cannot read these rows.
		return false, err
	}
	var p segment.Points
	var centers *mat.Dense
	k := f.Previous.K()
	if f.Previous.centers {
		if p, err = previous.points(ctx, f.metric); err == nil {
			centers, err = f.startingCenters(ctx, previous, p)
		}
		if err == nil {
			held, err = segment.Nearest(ctx, p, centers)
		}
		if err != nil {
			return false, err
		}
		k, _ = centers.Dims()
	}
	shortfall, err := f.shortfall(ctx, k)
	if err != nil || shortfall(held) > lostShortfall {
		return false, err
	}
	enough := func(labels []int32) bool { return shortfall(labels) <= clearShortfall }
	if centers != nil {
		if ok, err := segment.Approach(ctx, p, centers, enough); ok || err != nil {
			return true, cmp.Or(err, f.modelCenters(ctx, c, previous, p, centers))
		}
	}
	if p, err = even.points(ctx, f.metric); err != nil {
		return false, err
	}
	centers, _ = p.Means(held, k)
	if ok, err := segment.Approach(ctx, p, centers, enough); !ok || err != nil {
		return false, err
	}
	return true, f.modelCenters(ctx, c, even, p, centers)
}

// startingCenters are the previous model's. Where k is not given, they lose
// those that have no rows left, and gain one for each new group far from all.
func (f *fit) startingCenters(ctx context.Context, previous *view, p segment.Points) (*mat.Dense, error) {
	m, rows := f.Previous, neighbors.Choose(previous.rows, previous.row)
	a, err := m.ClassifyRows(ctx, rows)
	if err != nil {
		return nil, err
	}
	least, most := f.bounds()
	var centers [][]float64
	for center, label := range m.labels {
		if slices.Contains(a.Labels, int(label)+1) || len(centers)+m.K()-center <= least {
			centers = append(centers, m.index.Row(center))
		}
	}
	var strays Strays
	strays.Add(rows, a)
	groups, err := strays.groups(ctx, m, newGroup*float64(p.Len()))
	if err != nil {
		return nil, err
	}
	for _, group := range groups[:min(len(groups), most-len(centers))] {
		members := view{rows: group, scales: m.scales}
		members.row, members.copies = seq.UpTo[int](len(group)), slices.Repeat([]float64{1}, len(group))
		points, err := members.points(ctx, f.metric)
		if err != nil {
			return nil, err
		}
		mean, _ := points.Means(make([]int32, len(group)), 1)
		centers = append(centers, mean.RawRowView(0))
	}
	return mat.NewDense(len(centers), len(centers[0]), slices.Concat(centers...)), nil
}
