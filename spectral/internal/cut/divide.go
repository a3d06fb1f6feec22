package cut

import (
	"context"

	"gonum.org/v1/gonum/floats"
)

const (
	speckShare  = 0.1 // Of the rows of an average cluster: a smaller one is a speck.
	speckRounds = 3
	iterations  = 50 // Of k-means.
	// Faint is the separation below which a boundary is as likely to be noise.
	Faint = 4.0
)

// Division puts every node in one of K clusters.
type Division struct {
	K      int
	Labels []int32
	// Loose marks the nodes of specks: groups that stand apart but are too small
	// to be worth a cluster. They have joined their nearest. It may be nil.
	Loose []bool
	// Vectors is how many eigenvectors the division drew on: K, and one for each speck.
	Vectors int
}

// Divide finds k clusters. A speck takes a whole eigenvector, and so would
// force two real clusters together: specks give way whenever the rest of the
// graph has k clusters of its own.
func (p *Problem) Divide(ctx context.Context, k int) (Division, error) {
	labels, err := p.split(ctx, k, iterations)
	if err != nil {
		return Division{}, err
	}
	best := Division{K: k, Labels: labels, Vectors: k}
	least := speckShare * floats.Sum(p.Rows) / float64(k)
	specks := len(p.Groups(labels, k).below(least))
	for count, round := k, 0; k+specks > count && k+specks < p.Graph.Nodes() && round < speckRounds; round++ {
		count = k + specks
		if labels, err = p.split(ctx, count, iterations); err != nil {
			return Division{}, err
		}
		groups := p.Groups(labels, count)
		small := groups.below(least)
		specks = len(small)
		if specks < count-k {
			break
		}
		if d := groups.dissolve(labels, small[:count-k]); p.Separation(d) >= Faint {
			best = d
		} else {
			break
		}
	}
	return best, nil
}

// below lists the groups with fewer rows than least, smallest first.
func (g *Groups) below(least float64) []int {
	rows := append([]float64(nil), g.Rows...)
	order := make([]int, len(rows))
	floats.ArgsortStable(rows, order)
	count := 0
	for count < len(rows) && rows[count] < least {
		count++
	}
	return order[:count]
}

// dissolve merges the specks away.
func (g *Groups) dissolve(labels []int32, specks []int) Division {
	isSpeck := make([]bool, len(g.Rows))
	for _, c := range specks {
		isSpeck[c] = true
		g.absorb(c)
	}
	loose := make([]bool, len(labels))
	for i, c := range labels {
		loose[i] = isSpeck[c]
	}
	return Division{K: len(g.Rows) - len(specks), Labels: g.relabel(labels), Loose: loose, Vectors: len(g.Rows)}
}

// Merge finds k clusters another way: it cuts the graph into as many pieces as
// it has eigenvectors for, then merges the leakiest piece away until k are
// left. That keeps a long cluster whole beside small ones that touch.
func (p *Problem) Merge(ctx context.Context, k int) (Division, error) {
	pieces, labels, err := p.pieces(ctx)
	if err != nil {
		return Division{}, err
	}
	groups := p.Groups(labels, pieces)
	for ; pieces > k; pieces-- {
		leakiest, _ := groups.leakiest()
		groups.absorb(leakiest)
	}
	return Division{K: k, Labels: groups.relabel(labels), Vectors: k}, nil
}

func (p *Problem) pieces(ctx context.Context) (count int, labels []int32, err error) {
	count = len(p.Pairs.Values)
	if count < p.Graph.Nodes() {
		count--
	}
	labels, err = p.split(ctx, count, 5)
	return count, labels, err
}

// Separation is how many times less the leakiest cluster leaks than it would
// if the clusters were cut from a body with no neck in it.
//
// Such a body cannot be cut much more cheaply than the root of its eigenvalue
// (Buser, "A note on the isoperimetric constant", 1982), whatever its size,
// shape and dimension, so it scores from 2 to 5. Clusters that do not touch
// score in the hundreds.
func (p *Problem) Separation(d Division) float64 {
	_, leak := p.Groups(d.Labels, d.K).leakiest()
	return separation(p.width(d.Vectors), leak)
}

func separation(width, leak float64) float64 {
	const most, least = 1000, 1e-9
	return width / (leak + width/most + least)
}

// Separations gives the separation of k clusters, at index k, for each k from 2
// up to what the eigenvectors at hand allow.
func (p *Problem) Separations(ctx context.Context) ([]float64, error) {
	pieces, labels, err := p.pieces(ctx)
	if err != nil {
		return nil, err
	}
	groups := p.Groups(labels, pieces)
	scores := make([]float64, pieces+1)
	for k := pieces; k > 1; k-- {
		leakiest, leak := groups.leakiest()
		scores[k] = separation(p.width(k), leak)
		groups.absorb(leakiest)
	}
	return scores, nil
}
