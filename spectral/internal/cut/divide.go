package cut

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"
)

// Division puts every node in one of K clusters.
type Division struct {
	K      int
	Labels []int32
	// Loose marks the nodes of fragments, which have joined their nearest cluster. It may be nil.
	Loose []bool
	// Vectors is how many eigenvectors the division drew on: K, and one for each fragment.
	Vectors int
}

// Solution is a divided graph.
type Solution struct {
	Division
	Problem    *Problem // On all the nodes, and solved.
	Grade      Grade
	Ranking    Ranking // Nil when k was given.
	Components int     // Of the graph, before any were joined.
}

// Divide finds k clusters. A fragment takes a whole eigenvector, and so would
// force two real clusters together: fragments give way whenever the rest of the
// graph has k clusters of its own.
func (p *Problem) Divide(ctx context.Context, k int) (Division, error) {
	labels, err := p.split(ctx, k, iterations)
	if err != nil {
		return Division{}, err
	}
	best := Division{K: k, Labels: labels, Vectors: k}
	groups := p.Groups(labels, k)
	fragments := groups.below(p.FragmentRows(k))
	if len(fragments) == 0 || !fragmentsYield.On() {
		return best, nil
	}
	bar := p.fragmentBar(groups, labels, fragments)
	for count, round := k, 0; k+len(fragments) > count && k+len(fragments) < p.Graph.Nodes() && round < fragmentRounds; round++ {
		count = k + len(fragments)
		if err := p.reserve(ctx, count+1, len(fragments)); err != nil {
			return Division{}, err
		}
		if labels, err = p.split(ctx, count, iterations); err != nil {
			return Division{}, err
		}
		groups = p.Groups(labels, count)
		if fragments = groups.below(p.FragmentRows(k)); len(fragments) < count-k {
			break
		}
		d := groups.dissolve(labels, fragments[:count-k])
		if p.Grade(d).Margin < bar {
			break
		}
		best = d
	}
	return best, nil
}

// reserve makes sure of count pairs. If it must solve, it finds spare ones
// too, since more eigenvectors tend to bring more fragments.
func (p *Problem) reserve(ctx context.Context, count, spare int) error {
	if len(p.Pairs.Values) >= count {
		return nil
	}
	return p.Solve(ctx, count+spare+2)
}

// fragmentBar is the margin that the clusters must have which take the fragments' places.
func (p *Problem) fragmentBar(g *Groups, labels []int32, fragments []int) float64 {
	largest := g.Rows[fragments[len(fragments)-1]]
	rest := g.dissolve(labels, fragments)
	if rest.K > 1 {
		if grade := p.Grade(rest); grade.Apart() {
			if largest <= handful {
				return 0
			}
			return p.bar(grade.Margin) // The rest is clearly that many clusters, and hardly more.
		}
		return math.Inf(-1)
	}
	if largest < LeastGroup {
		return math.Inf(-1)
	}
	return 0
}

// FragmentRows is the size below which one of k clusters is a fragment.
func (p *Problem) FragmentRows(k int) float64 { return floats.Sum(p.Rows) / float64(k) / fragmentRatio }

// HasFragment reports whether a fragment is one of the clusters.
func (p *Problem) HasFragment(d Division) bool {
	return len(p.Groups(d.Labels, d.K).below(p.FragmentRows(d.K))) > 0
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

// dissolve merges the fragments away.
func (g *Groups) dissolve(labels []int32, fragments []int) Division {
	isFragment := make([]bool, len(g.Rows))
	for _, c := range fragments {
		isFragment[c] = true
		g.absorb(c)
	}
	loose := make([]bool, len(labels))
	for i, c := range labels {
		loose[i] = isFragment[c]
	}
	return Division{K: len(g.Rows) - len(fragments), Labels: relabel(labels, g.into), Loose: loose, Vectors: len(g.Rows)}
}
