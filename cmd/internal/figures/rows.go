package figures

import (
	"slices"

	"github.com/fiedlerdb/fiedler/internal/seq"
	"github.com/fiedlerdb/fiedler/spectral"
)

// clusterRows is how many rows a cluster needs in a chart. With fewer, its rows' neighbours would lie in other clusters.
const clusterRows = 16

// some picks up to limit rows of a sample in random order: a few of each
// cluster in turn, so that small ones show, and then the leading ones.
func some(clusters []int, limit int) []int {
	turn, seen := make([]int, len(clusters)), map[int]int{}
	for row, id := range clusters {
		turn[row] = min(seen[id], clusterRows)
		seen[id]++
	}
	rows := seq.UpTo[int](len(clusters))
	slices.SortStableFunc(rows, func(a, b int) int { return turn[a] - turn[b] })
	return rows[:min(limit, len(rows))]
}

// patches picks up to limit nodes by growing outwards from one in each cluster.
// Nodes picked at random from a large graph would have no edges between them.
func patches(clusters []int, edges []spectral.Edge, limit int) []int {
	neighbors := make([][]int, len(clusters))
	for _, e := range edges {
		neighbors[e.From] = append(neighbors[e.From], e.To)
		neighbors[e.To] = append(neighbors[e.To], e.From)
	}
	var picked []int
	taken := make([]bool, len(clusters))
	take := func(nodes []int) {
		for _, node := range nodes {
			if !taken[node] && len(picked) < limit {
				picked, taken[node] = append(picked, node), true
			}
		}
	}
	seeds, k := some(clusters, len(clusters)), len(groups(clusters))
	take(seeds[:k])
	for next := 0; len(picked) < min(limit, len(clusters)); {
		if next < len(picked) {
			take(neighbors[picked[next]])
			next++
		} else {
			take(seeds[k : k+1])
			k++
		}
	}
	return picked
}

// among returns the edges among the nodes of a list, by their places in it.
func among(nodes []int, edges []spectral.Edge) []spectral.Edge {
	place := make(map[int]int, len(nodes))
	for i, node := range nodes {
		place[node] = i
	}
	var kept []spectral.Edge
	for _, e := range edges {
		from, hasFrom := place[e.From]
		to, hasTo := place[e.To]
		if hasFrom && hasTo && e.Weight > 0 {
			kept = append(kept, spectral.Edge{From: from, To: to, Weight: e.Weight})
		}
	}
	return kept
}

// groups lists the places of each label.
func groups(labels []int) map[int][]int {
	places := map[int][]int{}
	for i, label := range labels {
		places[label] = append(places[label], i)
	}
	return places
}

// pickedRows is [seq.Pick] for rows.
type pickedRows struct {
	spectral.Rows
	places []int
}

func (p pickedRows) Dims() (rows, columns int) {
	_, columns = p.Rows.Dims()
	return len(p.places), columns
}

func (p pickedRows) Row(i int, buf []float64) []float64 { return p.Rows.Row(p.places[i], buf) }
