package auto

import (
	"github.com/fiedlerdb/fiedler/internal/ablation"
	"github.com/fiedlerdb/fiedler/spectral/internal/affinity"
	"github.com/fiedlerdb/fiedler/spectral/internal/eigen"
)

// The optional steps.
var (
	countByMixture = ablation.New("auto: a mixture weighs in on k")
	countByPeaks   = ablation.New("auto: peaks of density count as clusters")
	countStrands   = ablation.New("auto: strands count as clusters")
	keepingLevel   = ablation.New("auto: the level that chose k may stand")
	denseChallenge = ablation.New("auto: the dense graph challenges")
	fineChallenge  = ablation.New("auto: the fine graph challenges")
	mergePieces    = ablation.New("auto: pieces are merged by continuity")
	regrouping     = ablation.New("auto: pieces are regrouped by their means")
	redrawing      = ablation.New("auto: a mixture redraws boundaries")
	restarting     = ablation.New("auto: a mixture starts from sphered rows too")
)

// No one graph suits all data.
var (
	wideRecipe  = affinity.Recipe{Neighbors: 30, Falloff: 4}              // Steady in noise.
	denseRecipe = affinity.Recipe{Neighbors: 15, Falloff: 2, Cores: true} // Hardly crosses a bridge of noise.
	fineRecipe  = affinity.Recipe{Neighbors: fineNeighbors, Falloff: 8}   // Follows a curve of few rows.
)

// The graphs.
const (
	fineNeighbors = 8
	hugeGraph     = eigen.HugeGraph // Nodes. A boundary then has so many links across it
	hugeNeighbors = 12              // that these few are as steady.
	tinyGraph     = 500             // Nodes, which cost nothing to solve well.
	resolved      = 100             // The rows that a cluster needs for the wide graph not to blur it.
	sparse        = 250             // With more rows to a cluster, the fine graph only adds chance gaps.
	loneReach     = 20              // In outlier limits: how far from any other a row must be to be a cluster by itself.
	topicColumns  = 100             // Rows this wide are taken for embeddings, under any distance.
	spareShare    = 50              // One spare eigenvector for so many clusters saves a second solve when some are fragments.
)

// Choosing k. Margins and separations are those of cut.Grade.
const (
	chanceRows       = 60  // n rows fall apart by chance, so a certain level has a margin of cut.Sharp + chanceRows/n.
	mostRivals       = 3   // The levels above the graph's own that get a mixture.
	evenJumps        = 12  // An even body's eigenvalues jump too, but only up to this k.
	criterionMargin  = 10  // The margin that a gain of 1 in Schwarz's criterion, per row, is worth, up to cut.Sharp.
	peakMargin       = -1  // Down to which a level's clusters may be peaks,
	peakHeight       = 1.3 // if each is this many times as dense as its boundary.
	leastSheet       = 1.6 // Dimensions. Along a line, every chance gap has a peak on each side.
	manyPeaks        = 5   // From which more eigenvectors are searched for further ones.
	strandSeparation = 400 // What strands have on the fine graph: almost no link between them.
)

// Challenging the cut.
const (
	challengeCharge = 0.15 // By how much a proposal must cost less, and on the wide graph alone too if the cut clears the bar.
	balanceWeight   = 0.8  // Of the mean logarithm of the clusters' sizes, in that cost. From 0.6 to 1.4 does as well.
	sparePieces     = 4    // Beyond two for each cluster.
	mostPieces      = 27   // More would take a far longer solve.
	pieceNodes      = 3    // The fewest in an average piece.
	meanWeight      = 3    // Of the cosine between two pieces' means, beside the logarithm of their contact.
	sampleNodes     = 4096 // Enough for a dozen means.
	regroupGain     = 1.04 // How many times the cut's variance regrouped pieces must explain.
)

// Mixtures. A misfit is how far the log-likelihood, per row, is below the best that any density could have.
const (
	addingMisfit   = 0.05  // With which a mixture may add clusters,
	secondedMisfit = 0.125 // add ones that the graph nearly chose too,
	boundaryMisfit = 0.1   // redraw boundaries,
	removingMisfit = 0.3   // and take clusters away.

	leastMixtureRows = 10   // Beyond the number of columns.
	farReach         = 2    // In outlier limits: a node beyond it would draw a Gaussian away.
	chanceExcess     = 100  // The likelihood of n rows beats the best by 1 + chanceExcess/n only by collapsing on a repeated value.
	touchingCut      = 1e-4 // The normalised cut below which there is no boundary to redraw.
	doubtfulMargin   = 1    // Below it, the graph's cut binds no mixture.
	dearerCut        = 4    // Otherwise a mixture's cut may be this many times the graph's.
	restartGain      = 0.15 // In the criterion, by which a start from sphered rows must win.
	restartNodes     = 2000 // With more, the graph sees the gaps between thin clusters.
	restarts         = 4    // Of k-means.
)

// Telling gaps from the thin places of a sample.
const (
	peakNodes  = 300 // Of a cluster, which show its height closely enough.
	modeHeight = 1.6 // How many times as dense as its boundary a cluster is that has a peak of its own.
)

// sureMixture is the mean probability of a row's own component from which a mixture
// has found groups, though they overlap. Slices of a skewed continuum have 0.7 to 0.91.
const sureMixture = 0.92
