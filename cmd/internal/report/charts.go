package report

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/fiedlerdb/fiedler/cmd/internal/figures"
	"github.com/fiedlerdb/fiedler/cmd/internal/terminal"
	"github.com/fiedlerdb/fiedler/internal/seq"
	"github.com/fiedlerdb/fiedler/internal/table"
	"github.com/fiedlerdb/fiedler/jobs"
	"github.com/fiedlerdb/fiedler/spectral"
)

// charts is all that the page's scripts read.
type charts struct {
	Model    string     `json:"model"`
	Key      string     `json:"key"` // What the rows' keys are called.
	Clusters []*profile `json:"clusters"`
	Points   points     `json:"points"`
	Axes     []*axis    `json:"axes"`
	View     []int      `json:"view"` // The first x, y and z, as places in Axes.

	Eigenvalues       []float64            `json:"eigenvalues"`
	MatrixEigenvalues []float64            `json:"matrixEigenvalues"`
	Candidates        []spectral.Candidate `json:"candidates"` // By k.
	RunnerUp          int                  `json:"runnerUp"`   // Zero when k was given.

	Matrix  *figures.Matrix         `json:"matrix"`
	Cells   numbers                 `json:"cells"` // The matrix's values.
	Given   bool                    `json:"given"` // They are similarities, not distances.
	Network *figures.Network        `json:"network"`
	KMeans  *figures.KMeans         `json:"kmeans"`
	Moves   *moves                  `json:"moves"`
	Sizes   map[int]map[int32]int64 `json:"sizes"`  // By version and cluster.
	Former  []group                 `json:"former"` // The clusters in Sizes that this version lacks.
}

// points has an item for each row of the sample in each list.
type points struct {
	Keys       []string      `json:"keys"`
	Cluster    []int32       `json:"cluster"`
	Confidence numbers       `json:"confidence"`
	Outlier    []bool        `json:"outlier"`
	Copies     numbers       `json:"copies"`  // Equal rows are one point.
	Weights    numbers       `json:"weights"` // How many rows of the source each stands for.
	Odd        map[int][]int `json:"odd"`     // For the listed outliers, the axes that make them so, oddest first.
}

// moves are the rows that flow from the previous version's clusters to this one's.
type moves struct {
	Before []group     `json:"before"`
	After  []group     `json:"after"`
	Flows  []jobs.Move `json:"flows"`
}

func newCharts(v Version, f *figures.Figures, clusters []*profile) *charts {
	o, s := v.Outcome, &v.Outcome.Model.Sample
	c := &charts{
		Model:    v.Name,
		Key:      strings.Join(o.Key, ", "),
		Clusters: clusters,
		Points: points{Keys: shortened(s.Keys), Cluster: s.Cluster, Confidence: confidences(s), Outlier: s.Outlier, Copies: numbers{s.Copies, 6},
			Weights: numbers{s.Weighted(), 3}, Odd: map[int][]int{}},

		Eigenvalues:       o.Eigenvalues,
		MatrixEigenvalues: o.MatrixEigenvalues,
		Candidates:        slices.SortedFunc(slices.Values(o.Candidates), func(a, b spectral.Candidate) int { return a.K - b.K }),
		RunnerUp:          terminal.RunnerUp(o.Summary),

		Matrix:  f.Matrix,
		Cells:   numbers{f.Matrix.Values, 4},
		Given:   o.Model.Features == nil,
		Network: f.Network,
		KMeans:  f.KMeans,
		Sizes:   v.Sizes,
		Former:  formerClusters(v),
	}
	if c.Key == table.RowNumber || c.Key == "" {
		c.Key = "row"
	}
	c.Axes, c.View = allAxes(o.Model, f.Components, clusters)
	if o.History != nil && len(o.History.Moves) > 0 {
		c.Moves = newMoves(o.History.Moves, clusters)
	}
	return c
}

func formerClusters(v Version) []group {
	var ids []int32
	for _, sizes := range v.Sizes {
		ids = slices.AppendSeq(ids, maps.Keys(sizes))
	}
	ids = slices.DeleteFunc(ids, func(id int32) bool { return v.Sizes[v.Number][id] > 0 })
	slices.Sort(ids)
	return seq.Map(slices.Compact(ids), func(id int32) group { return newGroup(id, "") })
}

func newMoves(all []jobs.Move, clusters []*profile) *moves {
	const mostFlows, unusable = 2000, -1
	var flows []jobs.Move
	for _, m := range all {
		flows = append(flows, jobs.Move{From: m.From, To: m.To, Rows: m.Rows - m.Unusable}, jobs.Move{From: m.From, To: unusable, Rows: m.Unusable})
	}
	flows = slices.DeleteFunc(flows, func(m jobs.Move) bool { return m.Rows == 0 || m.From == 0 && m.To <= 0 })
	slices.SortStableFunc(flows, func(a, b jobs.Move) int { return cmp.Compare(b.Rows, a.Rows) })
	flows = flows[:min(len(flows), mostFlows)]
	side := func(end func(jobs.Move) int32, absent string) []group {
		groups := map[int32]group{}
		for _, flow := range flows {
			groups[end(flow)] = newGroup(end(flow), "")
		}
		for _, c := range clusters {
			if _, present := groups[c.ID]; present {
				groups[c.ID] = c.group
			}
		}
		for id, label := range map[int32]string{0: absent, unusable: "Unusable now"} {
			if g, present := groups[id]; present {
				g.Label = label
				groups[id] = g
			}
		}
		// As unsigned, an id below 1 is the largest: rows without a cluster come last.
		return slices.SortedFunc(maps.Values(groups), func(a, b group) int { return cmp.Compare(uint32(a.ID-1), uint32(b.ID-1)) })
	}
	return &moves{
		Before: side(func(m jobs.Move) int32 { return m.From }, "New rows"),
		After:  side(func(m jobs.Move) int32 { return m.To }, "Gone"),
		Flows:  flows,
	}
}
