package figures

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/spatial/r2"

	"github.com/fiedlerdb/fiedler/spectral"
)

// linksPerNode bounds what is drawn of a graph on all pairs.
const linksPerNode = 6

// Network is a graph laid out in the plane.
type Network struct {
	Rows  []int     `json:"rows"` // Each node's place in the sample.
	X     []float32 `json:"x"`
	Y     []float32 `json:"y"`
	Links [][2]int  `json:"links"` // Pairs of nodes.
}

// newNetwork lays out rows, between whose places the edges run, from start.
func newNetwork(ctx context.Context, rows []int, edges []spectral.Edge, start []r2.Vec) (*Network, error) {
	n := &Network{Rows: rows, Links: strongest(len(rows), edges)}
	if err := settle(ctx, start, n.Links); err != nil {
		return nil, err
	}
	for _, p := range start {
		n.X, n.Y = append(n.X, float32(p.X)), append(n.Y, float32(p.Y))
	}
	return n, nil
}

// strongest keeps an edge while either end has few stronger ones.
func strongest(nodes int, edges []spectral.Edge) [][2]int {
	edges = slices.Clone(edges)
	slices.SortStableFunc(edges, func(a, b spectral.Edge) int { return cmp.Compare(b.Weight, a.Weight) })
	links, degree := [][2]int{}, make([]int, nodes)
	for _, e := range edges {
		if e.From != e.To && min(degree[e.From], degree[e.To]) < linksPerNode {
			links = append(links, [2]int{e.From, e.To})
			degree[e.From]++
			degree[e.To]++
		}
	}
	return links
}

// settle moves points until linked ones are near and all keep their distance
// (Fruchterman and Reingold, 1991). A pull to the middle holds separate parts
// in one picture. The cost is O(points²) a step.
func settle(ctx context.Context, points []r2.Vec, links [][2]int) error {
	const steps, gravity = 200, 0.6
	radius := math.Sqrt(float64(len(points)) / gravity) // Where gravity balances repulsion.
	spread(points, radius)
	force := make([]r2.Vec, len(points))
	for step := range steps {
		if err := ctx.Err(); err != nil {
			return err
		}
		for i, p := range points {
			force[i] = r2.Scale(-gravity, p)
			for j, q := range points[:i] {
				d := r2.Sub(p, q)
				push := r2.Scale(1/(r2.Norm2(d)+1e-9), d)
				force[i], force[j] = r2.Add(force[i], push), r2.Sub(force[j], push)
			}
		}
		for _, l := range links {
			d := r2.Sub(points[l[0]], points[l[1]])
			pull := r2.Scale(r2.Norm(d)/linksPerNode, d)
			force[l[0]], force[l[1]] = r2.Sub(force[l[0]], pull), r2.Add(force[l[1]], pull)
		}
		cooling := 1 - float64(step)/steps
		limit := radius / 20 * cooling * cooling
		for i, f := range force {
			points[i] = r2.Add(points[i], r2.Scale(min(0.2, limit/(r2.Norm(f)+1e-9)), f))
		}
	}
	return nil
}

// spread scales points to about a radius, and parts those that coincide.
func spread(points []r2.Vec, radius float64) {
	var mean r2.Vec
	for _, p := range points {
		mean = r2.Add(mean, r2.Scale(1/float64(len(points)), p))
	}
	var size float64
	for _, p := range points {
		size += r2.Norm(r2.Sub(p, mean)) / float64(len(points))
	}
	random := rand.New(rand.NewPCG(1, 1))
	for i, p := range points {
		noise := r2.Vec{X: random.NormFloat64(), Y: random.NormFloat64()}
		p = r2.Scale(0.7*radius/cmp.Or(size, 1), r2.Sub(p, mean))
		p = r2.Scale(min(1, 2*radius/r2.Norm(p)), p) // A remote row would not get back in time.
		points[i] = r2.Add(p, r2.Scale(0.2, noise))
	}
}
