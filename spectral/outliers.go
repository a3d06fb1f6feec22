package spectral

import (
	"context"
	"math"
	"slices"

	"github.com/fiedlerdb/fiedler/internal/seq"
	"github.com/fiedlerdb/fiedler/spectral/internal/cut"
	"github.com/fiedlerdb/fiedler/spectral/internal/graph"
	"github.com/fiedlerdb/fiedler/spectral/internal/space"
)

// An outlier is a row much further from its neighbours than the rows of its
// cluster are from theirs. Few neighbours find a lone row; many find a handful
// of rows that are only near each other.
const (
	fewNeighbors  = 8
	manyNeighbors = 30
)

// newModel makes a classifier of the labelled nodes of a space.
func newModel(ctx context.Context, s *space.Space, d cut.Division) (*Model, error) {
	_, columns := s.Rows.Dims()
	m := &Model{index: s.Index, labels: seq.Pick(d.Labels, s.Node)}
	m.voters = 8
	if columns > 0 && columns <= 3 && s.Config.Metric.Func == nil {
		m.voters = 5 // In few dimensions the nearest rows have nearly all the say.
	}
	members := make([][]int, d.K)
	confidence, remoteness := make([]float32, s.Nodes()), make([]float32, s.Nodes())
	for node, c := range d.Labels {
		members[c] = append(members[c], node)
		confidence[node] = ownSupport(s, d.Labels, node, m.voters)
	}
	for _, nodes := range members {
		measure(s, nodes, manyNeighbors, remoteness)
		m.limits = append(m.limits, measure(s, nodes, fewNeighbors, remoteness))
	}
	err := measureFragments(ctx, s, d, m.limits, remoteness)
	m.confidence, m.remoteness = seq.Pick(confidence, s.Node), seq.Pick(remoteness, s.Node)
	return m, err
}

// measureFragments makes outliers of the fragments that are far from the cluster they
// joined, however near their rows are to each other.
func measureFragments(ctx context.Context, s *space.Space, d cut.Division, limits []float64, remoteness []float32) error {
	anchor := slices.Index(d.Loose, false)
	if anchor < 0 || !slices.Contains(d.Loose, true) {
		return nil
	}
	var edges []graph.Edge
	for node, loose := range d.Loose {
		if !loose {
			edges = append(edges, graph.Edge{From: int32(node), To: int32(anchor), Weight: 1})
		}
		for at := node * s.Lists.K; loose && at < (node+1)*s.Lists.K && s.Lists.Distance[at] <= limits[d.Labels[node]]; at++ {
			edges = append(edges, graph.Edge{From: int32(node), To: s.Lists.Index[at], Weight: 1})
		}
	}
	part, count := graph.FromEdges(s.Nodes(), edges).Components()
	links, err := s.Bridges(ctx, part, count)
	if err != nil {
		return err
	}
	// A part is as remote as the longest link on its way to the clusters.
	gap := slices.Repeat([]float64{math.Inf(1)}, count)
	gap[part[anchor]] = 0
	for changed := true; changed; {
		changed = false
		for _, link := range links {
			if a, b := part[link.From], part[link.To]; math.IsInf(gap[a], 1) != math.IsInf(gap[b], 1) {
				far := max(min(gap[a], gap[b]), link.Distance)
				gap[a], gap[b], changed = min(gap[a], far), min(gap[b], far), true
			}
		}
	}
	for node, p := range part {
		remoteness[node] = max(remoteness[node], narrow(gap[p]/s.Length(limits[d.Labels[node]])))
	}
	return nil
}

// narrow keeps a remoteness finite in float32.
func narrow(x float64) float32 { return float32(min(x, math.MaxFloat32)) }

// ownSupport is the vote for a node's own label. Each of its copies votes as
// strongly as its nearest neighbour.
func ownSupport(s *space.Space, labels []int32, node, voters int) float32 {
	k := min(voters, s.Lists.K)
	if k == 0 {
		return 1
	}
	index, distance := s.Lists.Index[node*s.Lists.K:][:k], s.Lists.Distance[node*s.Lists.K:][:k]
	share := support(labels, index, distance, labels[node])
	if share == 1 {
		return 1
	}
	var others float64
	for _, d := range distance {
		others += distance[0] / d * (distance[0] / d)
	}
	return float32((share*others + s.Copies[node]) / (others + s.Copies[node]))
}

// measure finds the limit on the distance to the count-th neighbour in one
// cluster, and raises the remoteness of its nodes to match.
func measure(s *space.Space, nodes []int, count int, remoteness []float32) (limit float64) {
	lists := s.Lists
	if lists.K == 0 {
		return math.SmallestNonzeroFloat64 // All rows are equal, so any other is an outlier.
	}
	if len(nodes) == 1 {
		return max(s.Reach(nodes[0], 1)/2, math.SmallestNonzeroFloat64)
	}
	count = max(1, min(count, lists.K, len(nodes)/4))
	var reaches []float64
	for i := 0; i < len(nodes); i += 1 + len(nodes)/4096 {
		reaches = append(reaches, s.Reach(nodes[i], count))
	}
	limit = space.OutlierLimit(reaches)
	for _, node := range nodes {
		reach, rows := 0.0, s.Copies[node]-1
		for at := node * lists.K; rows < float64(count); at++ {
			reach, rows = lists.Distance[at], rows+s.Copies[lists.Index[at]]
		}
		remoteness[node] = max(remoteness[node], narrow(reach/limit))
	}
	return limit
}
