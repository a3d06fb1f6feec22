package spectral

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/fiedlerdb/fiedler/internal/parallel"
	"github.com/fiedlerdb/fiedler/spectral/internal/cut"
)

var (
	clear_ = 7.0 // The separation from which clusters count as found.
	habit  = 1.4 // How many times its separation the previous fit's k is credited with.
)

// searchSteps are the numbers of eigenvectors with which to look for k, in turn.
var searchSteps = []int{13, 28, 73, 163, MaxClusters + 1}

// count returns the number of clusters: the one asked for, or the one that Auto's graphs show.
func (f *fit) count(ctx context.Context, s *space, graphs []*candidate) (int, []Candidate, error) {
	if f.K > 0 {
		return f.K, nil, nil
	}
	if n := s.nodes(); n <= min(12, f.maxK()) && slices.Sorted(slices.Values(s.copies))[(n-1)/2] >= 3 {
		return n, []Candidate{{K: n, Score: 1}}, nil // A few rows, each repeated, are each a cluster.
	}
	f.progress.begin("choosing k", 0.6)
	problems := make([]*cut.Problem, len(graphs))
	for i, g := range graphs {
		problems[i] = g.Problem
	}
	return f.chooseK(ctx, problems)
}

func (o Options) maxK() int { return cmp.Or(o.MaxK, DefaultMaxK) }

var debugScores func([][]float64)

// chooseK finds the largest k at which all clusters are clearly separated.
func (o Options) chooseK(ctx context.Context, problems []*cut.Problem) (int, []Candidate, error) {
	most := min(o.maxK(), problems[0].Graph.Nodes())
	var scores []float64
	for _, step := range searchSteps {
		each := make([][]float64, len(problems))
		err := parallel.Tasks(ctx, len(problems), func(i int) (err error) {
			if err = problems[i].Solve(ctx, min(step, max(most+most/8+1, searchSteps[0]))); err == nil {
				each[i], err = problems[i].Separations(ctx)
			}
			return err
		})
		if err != nil {
			return 0, nil, err
		}
		if debugScores != nil {
			debugScores(each)
		}
		scores = make([]float64, min(len(each[0]), most+1))
		for k := 2; k < len(scores); k++ {
			scores[k] = 1
			for _, s := range each {
				scores[k] *= math.Pow(s[k], 1/float64(len(each)))
			}
		}
		if len(scores) > most || slices.Max(scores[len(scores)*2/3:]) < cut.Faint {
			break
		}
	}
	k := 1
	candidates := []Candidate{{K: 1}}
	for c := 2; c < len(scores); c++ {
		if scores[c] >= clear_ {
			k = c
		}
		candidates = append(candidates, Candidate{K: c, Score: scores[c]})
	}
	return k, candidates, nil
}
