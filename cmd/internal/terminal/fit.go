package terminal

import (
	"fmt"
	"math"

	"github.com/dustin/go-humanize"

	"github.com/fiedlerdb/fiedler/spectral"
)

// Parameters lists the settings that a fit ended up with, but for those it did not use.
func Parameters(p spectral.Parameters) (facts Facts) {
	add := func(name string, value any) {
		if text := fmt.Sprint(value); text != "0" {
			facts.Add(name, text)
		}
	}
	add("method", p.Method)
	add("distance", p.Distance)
	add("laplacian", p.Laplacian)
	add("neighbors", p.Neighbors)
	add("falloff", p.Falloff)
	add("radius", fmt.Sprintf("%.6g", p.Radius))
	add("min similarity", p.MinSimilarity)
	add("representatives", humanize.Comma(int64(p.Representatives)))
	add("edges", humanize.Comma(int64(p.Edges)))
	add("seed", p.Seed)
	if p.Communities {
		add("boundaries", "communities")
	}
	if p.Gaussian {
		add("boundaries", "Gaussian")
	}
	return facts
}

// Quality lists how far a fit can be trusted. K-means has no such figures.
func Quality(s spectral.Summary) (facts Facts) {
	if len(s.Eigenvalues) == 0 {
		return nil
	}
	facts.Add("separation", Number(s.Quality.Separation))
	facts.Add("normalised cut", Number(s.Quality.NormalizedCut))
	facts.Add("eigengap", Eigenvalue(s.Quality.Eigengap))
	facts.Add("residual", fmt.Sprintf("%.1g", s.Quality.Residual))
	facts.Add("components", fmt.Sprint(s.Quality.Components))
	return facts
}

// The stabilities from which clusters are called firm, and fairly firm, after Hennig's advice for the mean Jaccard similarity.
const (
	firm       = 0.85
	fairlyFirm = 0.6
)

// Verdict says in plain words what kind of clusters a fit found, and how far they can be relied on.
func Verdict(s spectral.Summary) (facts Facts) {
	switch {
	case s.Quality.Kind == spectral.Segments:
		facts.Add("kind", "segments: boundaries were drawn to make compact groups, through rows with no gap between them")
	case s.Parameters.Communities && s.K > 1 && !s.Quality.Weak:
		facts.Add("kind", "communities: nodes link within them more than their degrees explain")
	case s.Quality.Kind == spectral.Clusters && s.K > 1 && !s.Quality.Weak:
		facts.Add("kind", "clusters: the rows thin out between them")
	}
	switch least := s.Quality.Stability; {
	case s.K == 1 || least == nil:
	case *least >= firm:
		facts.Add("stability", "firm: other samples of these rows give the same groups")
	case *least >= fairlyFirm:
		facts.Add("stability", "fairly firm: the groups are there, but other samples move some boundaries")
	default:
		facts.Add("stability", "loose: other samples give other groups, so take these as one way to divide the rows")
	}
	if s.Parameters.Continued {
		facts.Add("refit", "continues the version before, since a fresh fit is not clearly better")
	}
	return facts
}

// Eigenvalue writes rounding error as the zero that it stands for.
func Eigenvalue(value float64) string {
	if math.Abs(value) < 1e-13 {
		return "0"
	}
	return Number(value)
}

// RunnerUp is the best k that was not chosen, or 0 if no other was considered.
func RunnerUp(s spectral.Summary) int {
	for _, c := range s.Candidates {
		if c.K != s.K {
			return c.K
		}
	}
	return 0
}
