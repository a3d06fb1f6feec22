package spectral

import "gonum.org/v1/gonum/mat"

// Result is what a fit returns.
type Result struct {
	Summary
	Assignments        // One for each row given.
	Model       *Model // Nil after FitGraph: a graph has no features to classify by.

	// Preparation says which rows of a [Sample] the model reads.
	Preparation Preparation

	// Embedding holds the leading spectral coordinates (up to 8) of the rows
	// that were in the graph: its row i belongs to input row Embedded[i].
	Embedding *mat.Dense
	Embedded  []int
}

// Assignments says where each of a list of rows belongs.
type Assignments struct {
	// Labels are clusters from 1; in a first fit, larger clusters come first.
	// A row that cannot be used has 0.
	Labels     []int
	Confidence []float32 // From 0 to 1.
	Outlier    []bool    // The row fits no cluster; its label is the nearest one.
	// Remoteness is the row's distance from the model's rows, in units of the
	// outlier limit there: above 1 is an outlier. Deep within a cluster it is only an upper bound.
	Remoteness []float32
}

// Summary describes a fit.
type Summary struct {
	K           int       `json:"k"`
	Eigenvalues []float64 `json:"eigenvalues"` // Of the Laplacian, ascending. KMeans has none.
	// MatrixEigenvalues are the largest of the similarity matrix itself,
	// descending, when FitGraph is given a whole matrix.
	MatrixEigenvalues []float64   `json:"matrix_eigenvalues,omitempty"`
	Candidates        []Candidate `json:"candidates,omitempty"` // When k was chosen: best first.
	Parameters        Parameters  `json:"parameters"`
	Quality           Quality     `json:"quality"`
	// Stability, with Options.Resample, says from 0 to 1 how well fits on
	// resamples of the rows reproduce each cluster. Label l is at l-1.
	Stability []float64 `json:"-"`
	Notices   []string  `json:"notices,omitempty"` // Plain sentences for the user.
}

// Candidate is a number of clusters that was considered. The chosen one scores
// above 1. The nearer another is to 1, the less would have to change for it to win.
type Candidate struct {
	K     int     `json:"k"`
	Score float64 `json:"score"`
}

// Parameters are the settings that a fit ended up with.
type Parameters struct {
	K               int       `json:"k"`
	Method          Method    `json:"method,omitempty"`
	Distance        Distance  `json:"distance,omitempty"`
	Laplacian       Laplacian `json:"laplacian,omitempty"`
	Neighbors       int       `json:"neighbors,omitempty"`
	Falloff         float64   `json:"falloff,omitempty"`             // How fast Auto's links weaken with length: it tells its graphs apart.
	Gaussian        bool      `json:"gaussian_boundaries,omitempty"` // Auto redrew the boundaries with a mixture of Gaussians.
	Communities     bool      `json:"communities,omitempty"`         // A given graph was divided into communities, not at its necks.
	Radius          float64   `json:"radius,omitempty"`
	MinSimilarity   float64   `json:"min_similarity,omitempty"`
	Continued       bool      `json:"continued,omitempty"` // A refit kept the clusters of Options.Previous.
	Representatives int       `json:"representatives"`     // Nodes in the graph.
	Edges           int       `json:"edges"`
	Seed            uint64    `json:"seed"`
}

// Kind says what parts the clusters of a fit.
type Kind string

// The kinds.
const (
	Clusters Kind = "clusters" // The rows thin out between them.
	Segments Kind = "segments" // Some boundaries, or all, were drawn through rows with no gap.
)

// Quality says how far the clusters can be trusted.
type Quality struct {
	Kind Kind `json:"kind"`
	// Stability is the lowest decile of Summary.Stability, or nil if that was not measured.
	Stability     *float64 `json:"stability,omitempty"`
	NormalizedCut float64  `json:"normalized_cut"` // Sum over clusters of the share of their links that leave.
	Eigengap      float64  `json:"eigengap"`       // λ(k+1) - λ(k).
	Separation    float64  `json:"separation"`     // How many times less than expected the leakiest cluster leaks.
	Residual      float64  `json:"residual"`       // Largest error of an eigenpair.
	Components    int      `json:"components"`     // Connected parts of the graph, before any are joined.
	Weak          bool     `json:"weak"`           // The clusters are poorly separated, as segments mostly are.
}

// Edge links two nodes, numbered from 0.
type Edge struct {
	From, To int
	Weight   float64
}
