package community

import (
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/fiedlerdb/fiedler/internal/allowance"
	"github.com/fiedlerdb/fiedler/spectral/internal/eigen"
	"github.com/fiedlerdb/fiedler/spectral/internal/graph"
	"github.com/fiedlerdb/fiedler/spectral/internal/kmeans"
)

// embed solves the normalised Laplacian of the core after raising each degree by a
// share of the mean. A dangling tree then leaks, and takes no eigenvector from the communities.
//
// See Qin and Rohe, "Regularized spectral clustering under the degree-corrected
// stochastic blockmodel", 2013. Here the raise is an edge to one more node, the last.
func (n *network) embed(count int, share float64) (*eigen.Pairs, error) {
	nodes, place := len(n.core), n.singles().labels
	raise, size := share*n.total/float64(nodes), len(n.graph.Target)+2*nodes
	if err := allowance.Ask(n.ctx, 12*size+16*nodes); err != nil {
		return nil, err
	}
	g := &graph.Graph{Start: make([]int, 1, nodes+2), Target: make([]int32, 0, size), Weight: make([]float64, 0, size)}
	for _, i := range n.core {
		targets, weights := n.graph.Row(int(i))
		for _, j := range targets {
			g.Target = append(g.Target, place[j])
		}
		g.Target, g.Weight = append(g.Target, int32(nodes)), append(append(g.Weight, weights...), raise)
		g.Start = append(g.Start, len(g.Target))
	}
	for i := range int32(nodes) {
		g.Target, g.Weight = append(g.Target, i), append(g.Weight, raise)
	}
	g.Start = append(g.Start, len(g.Target))
	return eigen.Smallest(n.ctx, g, g.Degrees(), min(count, nodes), eigen.Options{Tolerance: tolerance, Seed: n.seed})
}

// split is k-means on the directions of the rows of the first k eigenvectors.
func (n *network) split(pairs *eigen.Pairs, k int) (partition, error) {
	if err := allowance.Ask(n.ctx, 8*k*len(n.core)); err != nil {
		return partition{}, err
	}
	points := mat.DenseCopyOf(pairs.Vectors.Slice(0, len(n.core), 0, k))
	for i := range n.core {
		row := points.RawRowView(i)
		floats.Scale(1/floats.Norm(row, 2), row)
	}
	result, err := kmeans.Cluster(n.ctx, points, nil, k, kmeans.Options{Starts: 3, MaxIterations: 30, Seed: n.seed})
	if err != nil {
		return partition{}, err
	}
	p := partition{make([]int32, len(n.degree)), k}
	for c, i := range n.core {
		p.labels[i] = result.Labels[c]
	}
	n.compact(&p)
	return p, nil
}
