// Package topics finds the topics of free texts, and places any text among them.
//
// A text is a sparse TF-IDF vector of its words and their pieces. The search
// starts from many small topics, and alternates between merging the most alike
// and moving texts. The number of topics is the one with the most modularity on
// a graph of the texts' nearest neighbours. tuning.go has every number.
package topics

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/fiedlerdb/fiedler/internal/allowance"
	"github.com/fiedlerdb/fiedler/internal/parallel"
	"github.com/fiedlerdb/fiedler/internal/seq"
)

// Options tunes [Fit].
type Options struct {
	MinK, MaxK int // Equal if k is given.
	Seed       uint64
	Earlier    *Model // Whose topics a refit keeps unless others are clearly better. It may be nil.
	Resample   bool   // Fill in Result.Resampled.
}

// Result is fitted topics.
type Result struct {
	Model     *Model
	Continued bool // They are the earlier model's.
	// Merit has, for each k that was tried, the modularity of so many topics, with any bonus. It is nil if k was given.
	Merit map[int]float64
	// Resampled has, for each of a few fits on resamples, the topics of the first texts, or -1.
	Resampled [][]int32
}

// ErrTooFew reports that fewer texts have words than there must be topics.
var ErrTooFew = errors.New("too few texts have words")

// corpus is the texts of a fit that have any term.
type corpus struct {
	texts [][]entry
	rows  []int // The place of each among all the texts.
	terms int
	seed  uint64
}

// Need is the most memory that a fit of up to k topics takes, for texts of so many bytes.
func Need(textBytes int64, k int) int64 {
	const countBytes, entryBytes, textEntries = 64, 8, 20_000 * textTerms
	// A text has about as many terms as bytes, and a term that is kept occurs many times.
	terms := min(textBytes/16, maxTerms)
	tables := 2 * terms * int64(fine(k, math.MaxInt)) * 4 // Of two searches at once.
	return min(textBytes/2, countedTerms)*countBytes + min(textBytes, textEntries)*entryBytes + tables
}

// Fit finds the topics of distinct texts, in random order, that occur so many times each.
func Fit(ctx context.Context, texts [][]byte, copies []float64, o Options) (*Result, error) {
	var size int64
	for _, text := range texts {
		size += int64(len(text))
	}
	release, err := allowance.Hold(ctx, int(Need(size, o.MaxK)))
	if err != nil {
		return nil, err
	}
	defer release()
	v, read := learnVocabulary(texts, copies)
	c, err := newCorpus(ctx, &v, texts[:read])
	if err != nil {
		return nil, err
	} else if c.seed = o.Seed; len(c.texts) < o.MinK {
		return nil, ErrTooFew
	}
	r := &Result{}
	var g graph
	var found *partition
	head := *c
	head.texts = c.texts[:min(len(c.texts), max(searchTexts, searchPerTopic*o.MaxK))]
	if most := min(o.MaxK, len(c.texts)/leastTexts); most > o.MinK {
		if g, err = newGraph(ctx, c.texts, c.terms); err != nil {
			return nil, err
		}
		found, r.Merit = head.chooseK(ctx, g, o.MinK, most)
	} else {
		found = head.search(ctx, o.MinK, 0)
	}
	for start := 1; start < head.starts(found.k); start++ {
		if other := head.search(ctx, found.k, start); other.fit() > found.fit() {
			found = other
		}
	}
	if len(c.texts) > len(head.texts) {
		found.extend(ctx, c.texts, levelPasses)
	}
	if m := o.Earlier; m != nil && o.MinK <= m.K && m.K <= o.MaxK {
		if kept, moved := c.resume(ctx, m, texts, found, g); kept != nil {
			if found, r.Continued = kept, true; moved < keptMoves {
				r.Model = m
			}
		}
	}
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	if r.Model == nil {
		r.Model = newModel(v, found)
	}
	if k := found.k; o.Resample && k > 1 {
		r.Resampled, err = c.resample(ctx, k)
	}
	return r, err
}

func newCorpus(ctx context.Context, v *vocabulary, texts [][]byte) (*corpus, error) {
	vectors := make([][]entry, len(texts))
	err := parallel.ForEach(ctx, len(texts), 64, func() func(lo, hi int) {
		w := v.newWeigher()
		var vector []entry
		return func(lo, hi int) {
			for i := lo; i < hi; i++ {
				vector, _ = w.vector(vector, texts[i])
				vectors[i] = slices.Clone(vector)
			}
		}
	})
	rows := slices.DeleteFunc(seq.UpTo[int](len(texts)), func(i int) bool { return len(vectors[i]) == 0 })
	return &corpus{texts: seq.Pick(vectors, rows), rows: rows, terms: len(v.Terms)}, err
}

// fine is how many topics a search for k starts from.
func fine(k, texts int) int {
	if k == 1 {
		return 1
	}
	return min(texts, max(k+k/4, min(max(finePerTopic*k, leastFine), mostFine, texts/fineTexts)))
}

// starts is how many searches for k topics are worth their time.
func (c *corpus) starts(k int) int {
	entries := 0
	for _, text := range c.texts {
		entries += len(text)
	}
	return min(starts, startsWork/(entries*fine(k, len(c.texts))))
}

// search finds k topics. Each start has its own random numbers.
func (c *corpus) search(ctx context.Context, k, start int) *partition {
	p := c.sow(ctx, fine(k, len(c.texts)), start)
	c.coarsen(ctx, p, k, func([]merger) {})
	p.settle(ctx, lastPasses)
	return p
}

// sow grows k topics from as many random texts.
func (c *corpus) sow(ctx context.Context, k, start int) *partition {
	labels := slices.Repeat([]int32{-1}, len(c.texts))
	for topic, i := range rand.New(rand.NewPCG(c.seed, uint64(start))).Perm(len(labels))[:k] {
		labels[i] = int32(topic)
	}
	p := &partition{texts: c.texts, terms: c.terms}
	p.assign(labels, k)
	p.settle(ctx, 2*levelPasses)
	return p
}

// coarsen merges topics down to k. Before each round, visit is shown its mergers.
func (c *corpus) coarsen(ctx context.Context, p *partition, k int, visit func([]merger)) {
	for p.k > k && ctx.Err() == nil {
		order := p.mergers(max(k, int(coarsening*float64(p.k))))
		visit(order)
		p.assign(merged(p.labels, p.k, order), p.k-len(order))
		p.settle(ctx, levelPasses)
	}
	visit(nil)
}

// chooseK merges topics all the way, and goes back to where they had the most merit.
func (c *corpus) chooseK(ctx context.Context, g graph, least, most int) (*partition, map[int]float64) {
	p, merit := c.sow(ctx, fine(most, len(c.texts)), 0), map[int]float64{}
	labels, k := p.labels, p.k
	best := -1.0
	c.coarsen(ctx, p, least, func(order []merger) {
		for i, grade := range g.grades(p.labels, p.k, order) {
			if q := grade.merit(); p.k-i <= most {
				if merit[p.k-i] = max(merit[p.k-i], q); q > best {
					labels, k, best = merged(p.labels, p.k, order[:i]), p.k-i, q
				}
			}
		}
	})
	p.assign(labels, k)
	p.settle(ctx, lastPasses)
	if ctx.Err() == nil {
		p.dissolveSmall(ctx, least)
	}
	return p, merit
}

// resume lets today's texts settle in an earlier model's topics, and gives the share
// that moved or were strange to it. It gives nil if the fresh topics are clearly better.
func (c *corpus) resume(ctx context.Context, m *Model, texts [][]byte, fresh *partition, g graph) (kept *partition, moved float64) {
	reader, mix := m.NewReader(), make([]float32, m.K)
	before, strange := make([]int32, len(c.texts)), make([]bool, len(c.texts))
	known, usual := make([]float64, fresh.k), 0.0
	for i, row := range c.rows {
		reading := reader.Read(mix, texts[row])
		before[i], _ = best(mix)
		strange[i] = reading.Score < m.Least
		known[fresh.labels[i]] += reading.Known / float64(fresh.sizes[fresh.labels[i]])
		usual += reading.Known / float64(len(c.texts))
	}
	kept = &partition{texts: c.texts, terms: c.terms}
	if kept.assign(slices.Clone(before), m.K); slices.Min(kept.sizes) == 0 {
		return nil, 0
	}
	kept.settle(ctx, lastPasses)
	gain := fresh.fit()/kept.fit() - 1
	if g != nil {
		gain = g.merit(fresh) - g.merit(kept)
		for topic, share := range known {
			if share < newWords*usual && fresh.sizes[topic] >= 2*leastTexts && fresh.k > m.K {
				return nil, 0
			}
		}
	}
	if gain > clearGain {
		return nil, 0
	}
	for i, label := range kept.labels {
		if label != before[i] || strange[i] {
			moved += 1 / float64(len(before))
		}
	}
	return kept, moved
}

// resample fits k topics to parts of the first texts, and labels all of those.
func (c *corpus) resample(ctx context.Context, k int) ([][]int32, error) {
	n := min(len(c.texts), max(resampleTexts, resamplePerTopic*k))
	if int(resampleShare*float64(n)) < k {
		return nil, nil
	}
	trials := make([][]int32, resamples)
	return trials, parallel.Tasks(ctx, resamples, func(number int) error {
		order := rand.New(rand.NewPCG(c.seed, uint64(starts+number))).Perm(n)
		texts := seq.Pick(c.texts, order)
		part := corpus{texts: texts[:int(resampleShare*float64(n))], terms: c.terms, seed: c.seed}
		p := part.search(ctx, k, number)
		p.extend(ctx, texts, 1)
		trials[number] = slices.Repeat([]int32{-1}, c.rows[n-1]+1)
		for i, label := range p.labels {
			trials[number][c.rows[order[i]]] = label
		}
		return ctx.Err()
	})
}
