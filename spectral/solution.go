package spectral

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/fiedlerdb/fiedler/spectral/internal/auto"
	"github.com/fiedlerdb/fiedler/spectral/internal/cut"
)

const (
	weakContrast = 1.25
	plotColumns  = 8
)

// solution is a divided graph, before it is described to the caller.
type solution struct {
	cut.Solution
	linked     bool       // Copies of a row are linked to each other with weight 1.
	parameters Parameters // Those that only the method knows.
	notices    []string
	kind       Kind         // Empty means Clusters.
	auto       *auto.Result // Nil for another method.
}

// redivide replaces the clusters by others of the same nodes.
func (s *solution) redivide(ctx context.Context, labels []int32, k int) error {
	s.Division = cut.Division{K: k, Labels: labels, Loose: s.Loose, Vectors: k + s.Vectors - s.K}
	if err := s.Problem.Solve(ctx, k+1); err != nil {
		return err
	}
	s.Grade, s.parameters.Gaussian = s.Problem.Grade(s.Division), false
	return nil
}

// result describes the solution.
func (s *solution) result(ctx context.Context) (*Result, error) {
	p := s.Problem
	r := &Result{Embedded: make([]int, len(s.Labels))}
	r.Parameters, r.Notices, r.Candidates, r.Quality.Components = s.parameters, s.notices, s.candidates(), s.Components
	r.K, r.Eigenvalues = s.K, s.eigenvalues()
	r.Parameters.K, r.Parameters.Representatives, r.Parameters.Edges = s.K, len(s.Labels), s.edges()
	r.Quality.NormalizedCut = p.Groups(s.Labels, s.K).NormalizedCut()
	r.Quality.Residual = p.Pairs.Residual
	if s.K < len(r.Eigenvalues) {
		r.Quality.Eigengap = r.Eigenvalues[s.K] - r.Eigenvalues[s.K-1]
	}
	if s.K > 1 {
		r.Quality.Separation = s.Grade.Separation
		r.Quality.Weak = s.Grade.Contrast < weakContrast
	}
	if r.Quality.Kind = cmp.Or(s.kind, Clusters); r.Quality.Weak && r.Quality.Kind == Clusters {
		r.Notices = append(r.Notices, fmt.Sprintf("These %d clusters are weak: some boundary between them runs through "+
			"rows as dense as those around it. Try another k or other columns before you rely on them.", s.K))
	}

	// The first eigenvector of a connected graph is constant, and shows nothing.
	n, columns := p.Pairs.Vectors.Dims()
	first := 0
	if columns > 1 && p.Pairs.Values[1] > 0 {
		first = 1
	}
	r.Embedding = mat.DenseCopyOf(p.Pairs.Vectors.Slice(0, n, first, min(columns, first+plotColumns)))
	if p.Pairs.Groups != nil {
		r.Embedding = spread(r.Embedding, p.Pairs.Groups)
	}
	floats.Scale(math.Sqrt(floats.Sum(p.Mass())), r.Embedding.RawMatrix().Data)
	for i := range r.Embedded {
		r.Embedded[i] = i
	}
	return r, ctx.Err()
}

// eigenvalues are those of the graph in which every copy of a row is a node.
// To the solved ones it adds those of vectors that only tell copies apart.
func (s *solution) eigenvalues() []float64 {
	p, count := s.Problem, max(cut.LeastPairs, s.K+1, min(len(s.Ranking), 2*s.K+1))
	values := slices.Clone(p.Pairs.Values)
	complete := len(values) == len(p.Rows)
	if !complete {
		count = min(count, len(values))
	}
	last := values[len(values)-1]
	for i, copies := range p.Rows {
		degree := p.Volume[i] / copies
		if s.linked {
			degree++
		}
		value := degree
		if !p.Unnormalized && degree > 0 {
			value /= p.Volume[i] / copies
		}
		for range min(int(copies)-1, count) {
			if complete || value < last {
				values = append(values, value)
			}
		}
	}
	slices.Sort(values)
	return values[:min(count, len(values))]
}

func (s *solution) edges() int {
	p := s.Problem
	if !s.linked {
		return len(p.Graph.Target) / 2
	}
	var ends float64
	for i, copies := range p.Rows {
		ends += copies * (copies - 1)
		targets, _ := p.Graph.Row(i)
		for _, j := range targets {
			ends += copies * p.Rows[j]
		}
	}
	return int(ends / 2)
}

func (s *solution) candidates() []Candidate { return candidates(s.Ranking[min(1, len(s.Ranking)):], 1) }

// candidates lists the logarithms of the scores of least clusters and more, best first.
func candidates(scores []float64, least int) (list []Candidate) {
	for i, score := range scores {
		list = append(list, Candidate{K: least + i, Score: math.Exp(score)})
	}
	slices.SortStableFunc(list, func(a, b Candidate) int { return cmp.Compare(b.Score, a.Score) })
	return list
}
