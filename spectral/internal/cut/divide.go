package cut

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"
)

// LeastGroup is the fewest rows that are a group, and not just outliers, among very many others.
const LeastGroup = 20

const (
	handful         = 8 // Rows that give way to any boundary which is not chance.
	speckRounds     = 3
	iterations      = 50 // Of k-means.
	roughIterations = 5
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
	groups := p.Groups(labels, k)
	specks := groups.below(p.SpeckRows(k))
	if len(specks) == 0 {
		return best, nil
	}
	bar := p.speckBar(groups, labels, specks)
	for count, round := k, 0; k+len(specks) > count && k+len(specks) < p.Graph.Nodes() && round < speckRounds; round++ {
		count = k + len(specks)
		if err := p.reserve(ctx, count+1, len(specks)); err != nil {
			return Division{}, err
		}
		if labels, err = p.split(ctx, count, iterations); err != nil {
			return Division{}, err
		}
		groups = p.Groups(labels, count)
		if specks = groups.below(p.SpeckRows(k)); len(specks) < count-k {
			break
		}
		d := groups.dissolve(labels, specks[:count-k])
		if p.Grade(d).Margin < bar {
			break
		}
		best = d
	}
	return best, nil
}

// reserve makes sure of count pairs. If it must solve, it finds spare ones
// too, since more eigenvectors tend to bring more specks.
func (p *Problem) reserve(ctx context.Context, count, spare int) error {
	if len(p.Pairs.Values) >= count {
		return nil
	}
	return p.Solve(ctx, count+spare+2)
}

// speckBar is the margin that the clusters must have which take the specks' places.
func (p *Problem) speckBar(g *Groups, labels []int32, specks []int) float64 {
	largest := g.Rows[specks[len(specks)-1]]
	rest := g.dissolve(labels, specks)
	if rest.K > 1 {
		if margin := p.Grade(rest).Margin; margin >= Sharp {
			if largest <= handful {
				return 0
			}
			return p.Bar(margin) // The rest is clearly that many clusters, and hardly more.
		}
		return math.Inf(-1)
	}
	if largest < LeastGroup {
		return math.Inf(-1)
	}
	return 0
}

// SpeckRows is the size below which one of k clusters is a speck: a tenth of their average.
func (p *Problem) SpeckRows(k int) float64 { return floats.Sum(p.Rows) / float64(k) / 10 }

// HasSpeck reports whether a speck is one of the clusters.
func (p *Problem) HasSpeck(d Division) bool {
	return len(p.Groups(d.Labels, d.K).below(p.SpeckRows(d.K))) > 0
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
	return Division{K: len(g.Rows) - len(specks), Labels: relabel(labels, g.into), Loose: loose, Vectors: len(g.Rows)}
}

// Merge finds as many clusters as d has in another way: it cuts the graph into
// as many pieces as it has eigenvectors for, then merges the leakiest piece away
// until enough are gone. That keeps a long cluster whole beside small ones that
// touch. If specks gave way in d, they do here too.
func (p *Problem) Merge(ctx context.Context, d Division) (Division, error) {
	pieces, labels, err := p.pieces(ctx)
	if err != nil || pieces <= d.K {
		return d, err
	}
	groups := p.Groups(labels, pieces)
	for ; pieces > d.K; pieces-- {
		leakiest, _ := groups.worst(func(c int) float64 {
			if d.Loose != nil && groups.Rows[c] < p.SpeckRows(d.K) {
				return 1
			}
			return groups.Leak(c)
		})
		groups.absorb(leakiest)
	}
	d.Labels = relabel(labels, groups.into)
	return d, nil
}

// pieces splits the graph roughly, as finely as the pairs at hand allow.
func (p *Problem) pieces(ctx context.Context) (count int, labels []int32, err error) {
	count = len(p.Pairs.Values)
	if count < p.Graph.Nodes() {
		count--
	}
	labels, err = p.split(ctx, count, roughIterations)
	return count, labels, err
}
