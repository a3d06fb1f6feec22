package spectral

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/fiedlerdb/fiedler/spectral/internal/cut"
	"github.com/fiedlerdb/fiedler/spectral/internal/neighbors"
	"github.com/fiedlerdb/fiedler/spectral/internal/segment"
	"github.com/fiedlerdb/fiedler/spectral/internal/space"
)

// leastWidth is the least width of the zone of doubt along a segment's
// boundaries, as a share of its rows' mean margin.
const leastWidth = 0.1

// drawSegments makes c's model one of least to most segments of all the rows.
func (f *fit) drawSegments(ctx context.Context, c *clustering, least, most int) error {
	f.progress.begin("segments", 0.8)
	v, err := f.even()
	if err != nil {
		return err
	}
	if err := enoughRows(f.K, len(v.row), "distinct rows"); err != nil {
		return err
	}
	p, err := v.points(ctx, f.metric)
	if err != nil {
		return err
	}
	s, err := segment.Divide(ctx, p, f.forSegments(least, most))
	if err != nil {
		return err
	}
	if s.Scores != nil {
		c.candidates = candidates(s.Scores, least)
	}
	if err := f.modelCenters(ctx, c, v, p, s.Centers); err != nil || c.model.K() >= f.K {
		return err
	}
	return inputErrorf("%d clusters were asked for but distance %s cannot tell that many rows apart: ask for fewer", f.K, f.metric.Name)
}

func (f *fit) forSegments(least, most int) segment.Options {
	return segment.Options{Least: least, Most: most, Tightest: f.method() == KMeans, Seed: f.Seed}
}

// modelCenters makes c's model one that gives the points of a view their nearest center.
// It drops a center that is nearest to none.
func (f *fit) modelCenters(ctx context.Context, c *clustering, v *view, p segment.Points, centers *mat.Dense) error {
	index, err := neighbors.Build(ctx, Matrix(centers), neighbors.Config{Precise: true})
	if err != nil {
		return err
	}
	m := &Model{index: index, voters: min(2, index.Len()), centers: true, kind: Segments}
	lists, err := index.Search(ctx, Matrix(p.Dense), m.voters)
	if err != nil {
		return err
	}
	k, labels := m.index.Len(), firsts(lists)
	members := segment.Members(labels, k)
	if used := segment.Used(members); len(used) < k {
		return f.modelCenters(ctx, c, v, p, segment.Points{Dense: centers, Weights: make([]float64, k)}.Subset(used).Dense)
	}
	m.labels, m.limits = cut.BySize(labels, p.Weights, k), make([]float64, k)
	m.confidence, m.remoteness, m.widths = make([]float32, k), make([]float32, k), make([]float64, k)
	for center, rows := range members {
		distances, margins := make([]float64, len(rows)), 0.0
		for i, row := range rows {
			distances[i] = lists.Distance[row*lists.K]
			margins += margin(lists.Distance[row*lists.K:][:lists.K]) / float64(len(rows))
		}
		rounding := 1e-12 * floats.Norm(centers.RawRowView(center), math.Inf(1)) // How far from equal rows their mean may come out.
		m.limits[m.labels[center]] = max(space.OutlierLimit(distances), rounding)
		m.confidence[center], m.widths[center] = 1, max(leastWidth*margins, math.SmallestNonzeroFloat64)
	}
	c.model = m
	f.adopt(c, v, k)
	return nil
}

// rival is another set of centers that a fit on like rows may settle on.
type rival struct {
	Centers storedIndex `json:"centers"`
	Labels  []int32     `json:"labels"` // The model's cluster that each center stands for, or -1.
	Share   float64     `json:"share"`  // Of such fits.
}

// discount lowers the confidence of rows lo to hi-1, whose assignments are at place(i), by the shares of the rivals that move them.
func (m *Model) discount(rivals []*neighbors.Searcher, rows Rows, lo, hi int, a Assignments, place func(int) int) {
	kept := slices.Repeat([]float64{1}, hi-lo)
	for r, searcher := range rivals {
		for i, center := range searcher.Search(rows, lo, hi).Index {
			if center >= 0 && int(m.rivals[r].Labels[center])+1 != a.Labels[place(lo+i)] {
				kept[i] -= m.rivals[r].Share
			}
		}
	}
	for i, share := range kept {
		a.Confidence[place(lo+i)] *= float32(max(0, share))
	}
}

// firsts lists each row's nearest neighbour.
func firsts(lists neighbors.Lists) []int32 {
	nearest := make([]int32, len(lists.Index)/lists.K)
	for i := range nearest {
		nearest[i] = lists.Index[i*lists.K]
	}
	return nearest
}

// margin is how much further a row is from the next center than from its own, or 0 if there is no other.
func margin(distances []float64) float64 { return distances[len(distances)-1] - distances[0] }

// clearance is ½ on a boundary, and nears 1 as a row's margin exceeds the width of the zone of doubt.
func clearance(distances []float64, width float64) float32 {
	if len(distances) == 1 || distances[0] == 0 {
		return 1
	}
	return float32(1 - math.Exp(-margin(distances)/width)/2)
}

// embeddedRows are rows in the space where their distance has means.
type embeddedRows struct {
	Rows
	metric neighbors.Metric
}

func (e embeddedRows) Dims() (rows, columns int) {
	rows, columns = e.Rows.Dims()
	return rows, e.metric.Columns(columns)
}

func (e embeddedRows) Row(i int, buf []float64) []float64 {
	row := e.Rows.Row(i, buf)
	if Distance(e.metric.Name) == Euclidean {
		return row
	}
	dst := make([]float64, e.metric.Columns(len(row)))
	if hashRow(row) == unusable {
		dst[0] = math.NaN()
		return dst
	}
	return e.metric.Embed(dst, row)
}
