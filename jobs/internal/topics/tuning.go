package topics

// The vocabulary.
const (
	fitTerms     = 12_000_000 // A fit reads texts until it has seen so many terms: about two million words.
	countedTerms = 1 << 19    // Different terms that are counted at a time.
	maxTerms     = 1 << 15    // The commonest that are kept. Rarer words still count through their pieces.
	boilerplate  = 0.9        // A term that a larger share of the texts have is left out.
	leastRarity  = 0.5        // Added to each term's log(texts / texts that have it).
	// textTerms is how many of a text's weightiest terms count. With all
	// those of long texts, the largest topic has the most of them and swallows the rest.
	textTerms = 128
)

// A clause of stockWords or more is not read if stockShare of the first stockTexts
// have it, provided that they have ownWords other words on average.
const (
	stockWords = 3
	stockShare = 0.1
	stockTexts = 1000
	ownWords   = 4
)

// The search, which starts from many small topics and merges them.
const (
	finePerTopic = 3   // It starts from so many for each that is wanted,
	leastFine    = 128 // but within these bounds,
	mostFine     = 384
	fineTexts    = 8   // and with so many texts in each.
	coarsening   = 0.7 // The share of the topics that are left when texts next move.
	levelPasses  = 3   // Over the texts, after each round of mergers.
	lastPasses   = 12
	settled      = 0.005 // Passes stop once no larger share of the texts moves.
	// It uses so many texts, or so many for each topic if that is more. The others join at the end.
	searchTexts    = 8000
	searchPerTopic = 60
	// The search runs up to starts times, while its entries × first topics come to under startsWork.
	starts     = 3
	startsWork = 200_000_000
)

// The choice of k.
const (
	graphTexts     = 4000
	graphNeighbors = 20
	nearCopy       = 0.7 // The cosine from which texts are not linked: a few copies of one message would seem a topic.
	leastTexts     = 5   // For each topic.
	// Below this modularity there is one topic. Texts of random words stay under it.
	leastModularity = 0.25
	// Modularity is raised by the share sealedBonus if no link leaves its topic, and by less the more do, up to sealedLeak.
	sealedBonus = 0.4
	sealedLeak  = 0.25
)

// Refits keep the earlier topics unless fresh ones are clearly better.
const (
	clearGain = 0.02 // In modularity or, with k given, as a share of the fit.
	// A fresh topic is new if the earlier model knows under this part of the usual share of its words.
	newWords = 0.7
	// The earlier model stays as it is while a smaller share of the texts would move.
	keptMoves = 0.05
)

// Stability is measured by fits on resamples of the first texts.
const (
	resamples        = 3
	resampleShare    = 0.8
	resampleTexts    = 4000
	resamplePerTopic = 40
)

// Reading a text.
const (
	// sharpness is the log of how much more a text with the median margin leans to its best topic than to its next.
	sharpness = 2.5
	// A text is strange if its best score is under strangeShare of the strangeRank quantile of those that were fitted.
	strangeRank  = 0.01
	strangeShare = 0.5
)
