// Package graph holds sparse, symmetric, weighted graphs.
package graph

// Graph is an adjacency matrix in compressed rows. Each edge appears in the
// rows of both of its ends with the same positive weight; there are no loops.
// A row's targets are distinct, in no particular order.
type Graph struct {
	Start  []int // Node i's edges are at Start[i]:Start[i+1].
	Target []int32
	Weight []float64
}

// Nodes is the number of nodes.
func (g *Graph) Nodes() int { return len(g.Start) - 1 }

// Row returns node i's neighbours and the weights of the edges to them.
func (g *Graph) Row(i int) ([]int32, []float64) {
	lo, hi := g.Start[i], g.Start[i+1]
	return g.Target[lo:hi], g.Weight[lo:hi]
}

// Degrees returns each node's sum of weights.
func (g *Graph) Degrees() []float64 {
	degrees := make([]float64, g.Nodes())
	for i := range degrees {
		_, weights := g.Row(i)
		for _, w := range weights {
			degrees[i] += w
		}
	}
	return degrees
}

// Components numbers the connected components in order of their first node.
func (g *Graph) Components() (component []int32, count int) {
	component = make([]int32, g.Nodes())
	for i := range component {
		component[i] = -1
	}
	var stack []int32
	for root := range component {
		if component[root] >= 0 {
			continue
		}
		component[root] = int32(count)
		stack = append(stack, int32(root))
		for len(stack) > 0 {
			targets, _ := g.Row(int(stack[len(stack)-1]))
			stack = stack[:len(stack)-1]
			for _, j := range targets {
				if component[j] < 0 {
					component[j] = int32(count)
					stack = append(stack, j)
				}
			}
		}
		count++
	}
	return component, count
}
