package spectral

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/fiedlerdb/fiedler/internal/suggest"
)

// Method names a preset of the pipeline: how the graph is built and cut.
type Method string

// The methods.
const (
	Auto      Method = "auto"      // Tries density-aware neighbour graphs and keeps the best cut.
	Gaussian  Method = "gaussian"  // exp(-d²/2r²) on all pairs.
	KNN       Method = "knn"       // exp(-d/r) to each row's nearest neighbours.
	Threshold Method = "threshold" // exp(-d/r) where it reaches MinSimilarity.
	KMeans    Method = "kmeans"    // No graph: k-means on the features.
)

// Distance names a way to compare two rows.
type Distance string

// The distances.
const (
	Euclidean   Distance = "euclidean"
	Manhattan   Distance = "manhattan"
	Chebyshev   Distance = "chebyshev"
	Cosine      Distance = "cosine"      // 1 - the cosine of the angle.
	Correlation Distance = "correlation" // 1 - Pearson's correlation.
	Hamming     Distance = "hamming"     // The share of columns that differ.
	Jaccard     Distance = "jaccard"     // On the sets of non-zero columns.
	Haversine   Distance = "haversine"   // Kilometres between (latitude, longitude) in degrees.
	Edit        Distance = "edit"        // Levenshtein's, on rows of code points: see [Strings].
)

// Laplacian names an eigenproblem on a graph with weights A and degrees D.
type Laplacian string

// The Laplacians.
const (
	Unnormalized Laplacian = "unnormalized" // D - A.
	Symmetric    Laplacian = "symmetric"    // I - D^-1/2 A D^-1/2, with rows normalised.
	RandomWalk   Laplacian = "random-walk"  // I - D^-1 A.
)

// Scale says how columns in different units are made comparable.
type Scale string

// The ways to scale.
const (
	ScaleAuto     Scale = "auto"     // Compress heavy tails; standardise when spreads differ widely.
	ScaleNone     Scale = "none"     // Use the values as they are.
	ScaleStandard Scale = "standard" // Give every column a standard deviation of 1.
)

// Limits on options.
const (
	MaxClusters  = 500  // The largest K and MaxK.
	MaxNeighbors = 5000 // The largest Neighbors.
	DefaultMaxK  = 128  // The most clusters that are looked for when MaxK is zero.
)

// Options tunes a fit. The zero value is ready to use.
type Options struct {
	K             int       `json:"k,omitempty"`              // Number of clusters. Zero chooses it.
	MinK          int       `json:"min_k,omitempty"`          // Lower bound when K is chosen.
	MaxK          int       `json:"max_k,omitempty"`          // Upper bound when K is chosen.
	Method        Method    `json:"method,omitempty"`         // Empty means Auto, or Gaussian with a Radius.
	Distance      Distance  `json:"distance,omitempty"`       // Empty means Euclidean.
	Laplacian     Laplacian `json:"laplacian,omitempty"`      // Empty means the method's own.
	Scale         Scale     `json:"scale,omitempty"`          // Empty means ScaleAuto.
	Neighbors     int       `json:"neighbors,omitempty"`      // Links per row, for Auto and KNN.
	Radius        float64   `json:"radius,omitempty"`         // Width of the similarity, in the data's units.
	MinSimilarity float64   `json:"min_similarity,omitempty"` // For Threshold. Zero means 0.5.
	Exact         bool      `json:"exact,omitempty"`          // Put every row in the graph.
	Seed          uint64    `json:"seed,omitempty"`           // Zero is a seed like any other.

	// Previous is the model of an earlier fit with the same columns and options.
	// Its clusters are kept unless the rows now have clearly better ones.
	Previous *Model `json:"-"`
	// Resample also fits resamples of the rows. That gives Summary.Stability, and
	// lowers the confidence of the rows that change cluster among those fits.
	Resample bool `json:"-"`
	// Progress, if set, is told the stage and the share of the whole call that
	// is done. Calls do not overlap.
	Progress func(stage string, done float64) `json:"-"`
}

// Validate reports an option that is out of range, unknown, or that the method
// would ignore. The error is an [*InputError].
func (o Options) Validate() error {
	if err := cmp.Or(
		oneOf("method", o.Method, Auto, Gaussian, KNN, Threshold, KMeans),
		oneOf("distance", o.Distance, Euclidean, Manhattan, Chebyshev, Cosine, Correlation, Hamming, Jaccard, Haversine, Edit),
		oneOf("laplacian", o.Laplacian, Unnormalized, Symmetric, RandomWalk),
		oneOf("scale", o.Scale, ScaleAuto, ScaleNone, ScaleStandard),
		o.validateRanges(),
	); err != nil {
		return err
	}
	return o.validatePairs()
}

func (o Options) validateRanges() error {
	switch {
	case o.K < 0 || o.K > MaxClusters:
		return inputErrorf("k is %d: give a number from 1 to %d, or leave it to be chosen", o.K, MaxClusters)
	case o.MinK < 0 || o.MinK > MaxClusters:
		return inputErrorf("min_k is %d: give a number from 1 to %d", o.MinK, MaxClusters)
	case o.MaxK < 0 || o.MaxK > MaxClusters:
		return inputErrorf("max_k is %d: give a number from 1 to %d", o.MaxK, MaxClusters)
	case o.Neighbors < 0 || o.Neighbors > MaxNeighbors:
		return inputErrorf("neighbors is %d: give a number from 1 to %d", o.Neighbors, MaxNeighbors)
	case !(o.Radius >= 0) || math.IsInf(o.Radius, 0):
		return inputErrorf("radius is %v: give a positive number", o.Radius)
	case !(o.MinSimilarity >= 0 && o.MinSimilarity <= 1):
		return inputErrorf("min_similarity is %v: give a number above 0 and at most 1", o.MinSimilarity)
	}
	return nil
}

func (o Options) validatePairs() error {
	m := o.method()
	switch {
	case o.K > 0 && o.MaxK > 0:
		return inputErrorf("k and max_k are both given: keep k for exactly that many clusters, or max_k for up to that many")
	case o.K > 0 && o.MinK > 0:
		return inputErrorf("k and min_k are both given: keep k for exactly that many clusters, or min_k for at least that many")
	case o.MaxK > 0 && o.MinK > o.MaxK:
		return inputErrorf("min_k is %d, which is more than max_k, %d: lower the one or raise the other", o.MinK, o.MaxK)
	case o.Neighbors > 0 && m != Auto && m != KNN:
		return inputErrorf("method %s does not use neighbors: remove the option, or use method knn or auto", m)
	case o.Radius > 0 && (m == Auto || m == KMeans):
		return inputErrorf("method %s does not use radius: remove the option, or use method gaussian, knn or threshold", m)
	case o.MinSimilarity > 0 && m != Threshold:
		return inputErrorf("method %s does not use min_similarity: remove the option, or use method threshold", m)
	case m == KMeans && o.Laplacian != "":
		return inputErrorf("method kmeans builds no graph and so has no laplacian: remove the option")
	case m == KMeans && !slices.Contains([]Distance{"", Euclidean, Cosine, Correlation, Haversine}, o.Distance):
		return inputErrorf("method kmeans needs means, which distance %s does not have: "+
			"use another method, or distance euclidean, cosine, correlation or haversine", o.Distance)
	case o.Scale == ScaleStandard && slices.Contains([]Distance{Hamming, Jaccard, Haversine, Edit}, o.Distance):
		return inputErrorf("distance %s reads the values as they are: remove scale standard", o.Distance)
	}
	return nil
}

// ValidateGraph is [Options.Validate] for [FitGraph], whose graph is given.
func (o Options) ValidateGraph() error {
	for _, option := range []struct {
		name  string
		given bool
	}{
		{"method", o.Method != "" && o.Method != Auto},
		{"distance", o.Distance != ""},
		{"scale", o.Scale != "" && o.Scale != ScaleAuto},
		{"neighbors", o.Neighbors != 0},
		{"radius", o.Radius != 0},
		{"min_similarity", o.MinSimilarity != 0},
	} {
		if option.given {
			return inputErrorf("a matrix or a list of edges is used as given, so %s has no effect: remove the option", option.name)
		}
	}
	return o.Validate()
}

// Scaling resolves Scale. ScaleAuto leaves the columns alone when a radius is
// in their units or the distance has its own way to read them.
func (o Options) Scaling() Scale {
	if o.Scale != "" && o.Scale != ScaleAuto {
		return o.Scale
	}
	if o.Radius > 0 || o.Method == KNN || o.Method == Threshold ||
		!slices.Contains([]Distance{"", Euclidean, Manhattan, Chebyshev}, o.Distance) {
		return ScaleNone
	}
	return ScaleAuto
}

// WithDefaults spells out each default that does not depend on the data, so two
// Options that ask for the same fit come out equal.
func (o Options) WithDefaults() Options {
	o.Scale = o.Scaling()
	o.Method, o.Distance = o.method(), cmp.Or(o.Distance, Euclidean)
	if o.K == 0 {
		o.MinK, o.MaxK = o.bounds()
	}
	switch p := o.preset(); o.Method {
	case KNN, Threshold:
		o.Laplacian, o.Radius, o.Neighbors, o.MinSimilarity = p.Laplacian, p.Radius, p.Neighbors, p.MinSimilarity
	case Auto, Gaussian:
		o.Laplacian = p.Laplacian
	}
	return o
}

// bounds are the fewest and the most clusters that a fit may give.
func (o Options) bounds() (least, most int) {
	return cmp.Or(o.K, o.MinK, 1), cmp.Or(o.K, o.MaxK, max(DefaultMaxK, o.MinK))
}

func (o Options) method() Method {
	if o.Method == "" && o.Radius > 0 {
		return Gaussian
	}
	return cmp.Or(o.Method, Auto)
}

func oneOf[T ~string](option string, value T, valid ...T) error {
	if value == "" || slices.Contains(valid, value) {
		return nil
	}
	names := make([]string, len(valid))
	for i, v := range valid {
		names[i] = string(v)
	}
	return inputErrorf("%s %q is unknown%s: use one of %s", option, value, suggest.Hint(string(value), names), strings.Join(names, ", "))
}
