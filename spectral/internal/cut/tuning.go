package cut

import "github.com/fiedlerdb/fiedler/internal/ablation"

// The optional steps.
var (
	fragmentsYield = ablation.New("cut: fragments give way")
	raisingBar     = ablation.New("cut: a sharp level raises the bar")
	countingTopics = ablation.New("cut: topics are counted by information")
	splittingJumps = ablation.New("cut: fresh splits where eigenvalues jump")
)

// Solving.
const (
	RoughTolerance = 0.1   // Eigenvectors this accurate give the same clusters as exact ones.
	FineTolerance  = 0.003 // Eigenvalues are then right to about five digits.
	LeastPairs     = 10    // The eigenvalues that a summary shows.
	FirstPairs     = 13    // With the solver's guard vectors, they fill one block of 16.

	iterations, roughIterations = 50, 5 // Of k-means: for clusters, and for pieces that are merged again.
)

// searchPairs are the numbers of eigenvectors with which to look for k, in turn. Each fills whole blocks.
var searchPairs = []int{FirstPairs, 28, 73, 146, 501}

// Grades.
const (
	Sharp     = 2   // The margin from which boundaries are beyond doubt.
	Chance    = 0.7 // The margin up to which the best of many cuts may owe it to chance.
	Close     = 0.4 // How far below the bar a margin is a near miss.
	Plausible = 1.5 // The contrast at which other evidence may make a level win.
	Thin      = 3.5 // The most dimensions that curves and sheets seem to fill.

	mostSeparation      = 1000     // That of clusters which do not touch.
	evenBase, evenSlope = 1.8, 4.4 // An even body of d dimensions has a separation of up to evenBase + evenSlope/d.
	chanceGap           = 0.35     // With n neighbourhoods across a cluster, chance adds chanceGap/√n to its logarithm.
	barThin, barFull    = 0.3, 0.2 // The share of a sharper level's margin that a level needs, up to Thin and above.
	leakPrice           = 520      // Over the dimension: the nats that cutting all links costs. Halving an even body then gains none.
	fullDimension       = 30       // Beyond it, an even body leaks hardly more.
	promisingMargin     = -0.3     // At this, in the last third of the levels, the search for k goes on,
	crowdedSeparation   = 100      // as at this in the very last: outliers have taken every eigenvector.
	jumpRatio, jumps    = 1.2, 4   // A rise in the eigenvalues that is a jump, and how many rises get a fresh split.
)

// Boundaries. Weights and edges are in rows' worth: over what one row of the group has.
const (
	leakFloor, rowFloor     = 1e-4, 0.02 // A group of n rows costs as if it leaked leakFloor + rowFloor/n more.
	leastWeight, leastEdges = 1e-3, 0.03 // About one edge: the least that continuity reckons with.
	// The powers of a boundary's edges, and of its groups' rows, by which continuity divides its weight. Fitted on generated shapes.
	edgesPower, smallPower, largePower = 0.85, 0.25, 0.15
)

// Fragments: groups that stand apart but are too small to be worth a cluster.
const (
	LeastGroup     = 20 // The fewest rows that are a group, and not just outliers,
	groupsInAll    = 50 // unless one row in this many is fewer.
	fragmentRatio  = 10 // The average cluster has over this many times a fragment's rows.
	handful        = 8  // Rows that give way to any boundary which is not chance.
	fragmentRounds = 3  // Each round may bring further fragments to light.
)
