package profile

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/fiedlerdb/fiedler/internal/seq"
	"github.com/fiedlerdb/fiedler/jobs/internal/encode"
	"github.com/fiedlerdb/fiedler/spectral"
)

const (
	// A cluster is stood for by this share of its rows, and at most so many: those
	// nearest to the row in question. The centre of a ring or a chain would say little.
	nearPart = 0.25
	nearRows = 50

	maxFactors  = 5
	leastFactor = 0.02 // A column with a smaller share is not listed.
)

// Factor is the Factor of package model, which says what its fields mean.
type Factor struct {
	Column                       string
	Share                        float64
	Value, InCluster, InRunnerUp string
}

// Explain finds the cluster that a row is nearest to after its own, and the
// columns that decide between them, strongest first. The row is a place in
// rows, which needs only Features and Columns. There is no runner-up, 0, in a model of one cluster.
//
// With o and r the centres of the near parts of the two, a column's say is its part of |x-r|² - |x-o|².
func (s *Sample) Explain(plan *encode.Plan, rows *Sample, row int, own int32) (runnerUp int32, factors []Factor) {
	x, members := rows.Features[row], s.members()
	centres := map[int32][]float64{}
	for _, id := range slices.Sorted(maps.Keys(members)) {
		centres[id] = s.nearCentre(x, members[id], plan.Distance)
		if id != own && (runnerUp == 0 || apart(x, centres[id], plan.Distance) < apart(x, centres[runnerUp], plan.Distance)) {
			runnerUp = id
		}
	}
	if runnerUp == 0 || centres[own] == nil {
		return runnerUp, nil
	}
	at := 0
	say := func(width int) float64 {
		lo := at
		at += width
		r, o := floats.Distance(x[lo:at], centres[runnerUp][lo:at], 2), floats.Distance(x[lo:at], centres[own][lo:at], 2)
		return max(0, r*r-o*o)
	}
	says := seq.Map(plan.Columns, func(c encode.Column) float64 { return say(c.Width) })
	if plan.Classes != nil {
		// The columns behind the classes share their say, by how much commoner the row's value is in its own cluster.
		leads, joint := make([]float64, len(says)), say(len(plan.Classes.Prior))
		for _, j := range plan.Classes.Columns {
			name := plan.Columns[j].Source.Name
			value := rows.text(name, row)
			leads[j] = max(0, s.share(name, value, members[own])-s.share(name, value, members[runnerUp]))
		}
		if sum := floats.Sum(leads); sum > 0 {
			floats.AddScaled(says, joint/sum, leads)
		}
	}
	for j, say := range says {
		if share := say / floats.Sum(says); share >= leastFactor {
			factors = append(factors, Factor{Column: plan.Columns[j].Source.Name, Share: significant(share, 3)})
		}
	}
	slices.SortStableFunc(factors, func(a, b Factor) int { return cmp.Compare(b.Share, a.Share) })
	factors = factors[:min(maxFactors, len(factors))]
	for _, e := range s.elements(plan) {
		if i := slices.IndexFunc(factors, func(f Factor) bool { return f.Column == e.Name }); i >= 0 {
			factors[i].Value, factors[i].InCluster, factors[i].InRunnerUp = rows.text(e.Name, row), s.usual(e, own), s.usual(e, runnerUp)
		}
	}
	return runnerUp, factors
}

// apart orders pairs of prepared rows about as their distance does.
func apart(x, y []float64, distance spectral.Distance) float64 {
	switch distance {
	case spectral.Cosine:
		return -floats.Dot(x, y) / (floats.Norm(y, 2) + math.SmallestNonzeroFloat64)
	case spectral.Correlation:
		return -stat.Correlation(x, y, nil)
	}
	return floats.Distance(x, y, 2)
}

func (s *Sample) nearCentre(x []float64, rows []int, distance spectral.Distance) []float64 {
	distances := seq.Map(rows, func(row int) float64 { return apart(x, s.Features[row], distance) })
	order := make([]int, len(rows))
	floats.ArgsortStable(distances, order)
	return s.centre(seq.Pick(rows, order[:min(nearRows, int(math.Ceil(nearPart*float64(len(rows)))))]))
}

// text is a row's value in a column, or empty if the sample does not show it.
func (s *Sample) text(column string, row int) string {
	if c := s.Column(column); c != nil {
		return c.Text(row)
	}
	return ""
}

// share is the part of some rows that have a value in a column.
func (s *Sample) share(column, value string, rows []int) float64 {
	weights := seq.Pick(s.Weighted(), rows)
	with := 0.0
	for i, row := range rows {
		if s.text(column, row) == value {
			with += weights[i]
		}
	}
	return with / floats.Sum(weights)
}

// usual is a cluster's median or commonest value.
func (s *Sample) usual(e element, id int32) string {
	if e.Numbers == nil {
		return cmp.Or(commonestFirst(s.Levels(e.Shown, func(row int) bool { return s.Cluster[row] == id }))...)
	}
	if d := s.Spread(e.Numbers).By(s.Cluster)[id]; d.Len() > 0 {
		return e.format(d.Quantile(0.5))
	}
	return ""
}
