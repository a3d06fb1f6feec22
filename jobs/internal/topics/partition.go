package topics

import (
	"context"
	"math"
	"slices"

	"github.com/tphakala/simd/f32"

	"github.com/fiedlerdb/fiedler/internal/seq"
)

// partition divides texts into topics. With m the sum of a topic's vectors, a
// text x scores x·√m / ‖m‖^½ in it, where ‖m‖ is the 3/2-norm, and moving texts
// to their best topic raises Σ‖m‖. Spherical k-means is the same with m for √m
// and the 2-norm. The root lets a topic's many rarer words count beside its few commonest.
type partition struct {
	texts  [][]entry
	terms  int
	labels []int32
	k      int

	sizes []int
	root  []float32 // √m, for each term and then topic.
	power []float64 // Σ m^(3/2), for each topic.

	// From the last pass, in which each text was left out of its own topic:
	affinity      []float64 // For each two topics, the sum of the scores of the first's texts in the second.
	tops, margins []float32 // Each text's best score, and its lead over the next.
}

// assign sets the labels, which are below k, and sums up the topics.
func (p *partition) assign(labels []int32, k int) {
	p.labels, p.k, p.sizes, p.power = labels, k, make([]int, k), make([]float64, k)
	p.root = slices.Grow(p.root[:0], p.terms*k)[:p.terms*k]
	clear(p.root)
	for i, text := range p.texts {
		if labels[i] >= 0 {
			p.add(text, labels[i], 1)
		}
	}
}

// add puts a text in a topic, or with a sign of -1 takes it out.
func (p *partition) add(text []entry, topic int32, sign float32) {
	var change float32
	for _, e := range text {
		root := &p.root[int(e.at)*p.k+int(topic)]
		before := *root * *root
		m := before + sign*e.weight
		if m < roundingError {
			m = 0
		}
		change -= before * *root
		*root = sqrt(m)
		change += m * *root
	}
	p.power[topic] += float64(change)
	p.sizes[topic] += int(sign)
}

// roundingError is the most that adding and removing a text leaves behind.
const roundingError = 1e-4

// scale is what turns a topic's x·√m into a score.
func (p *partition) scale(topic int32) float32 {
	return float32(1 / math.Cbrt(max(p.power[topic], roundingError)))
}

// settle moves texts to their best topics for so many passes, or until few move.
// A text is taken out of its topic first, or its own rare words would hold it there.
// One with no topic yet has a label below 0.
func (p *partition) settle(ctx context.Context, passes int) {
	scores, scales := make([]float32, p.k), make([]float32, p.k)
	for topic := range scales {
		scales[topic] = p.scale(int32(topic))
	}
	p.affinity, p.tops, p.margins = make([]float64, p.k*p.k), make([]float32, len(p.texts)), make([]float32, len(p.texts))
	for moved := len(p.texts); passes > 0 && float64(moved) > settled*float64(len(p.texts)); passes-- {
		moved = 0
		clear(p.affinity)
		for i, text := range p.texts {
			if i%256 == 0 && ctx.Err() != nil {
				return
			}
			from := p.labels[i]
			alone := from >= 0 && p.sizes[from] == 1 // It stays, so that no topic is emptied.
			if from >= 0 && !alone {
				p.add(text, from, -1)
				scales[from] = p.scale(from)
			}
			clear(scores)
			for _, e := range text {
				f32.AddScaled(scores, e.weight, p.root[int(e.at)*p.k:][:p.k])
			}
			f32.Mul(scores, scores, scales)
			to, margin := best(scores)
			if alone || from >= 0 && scores[to] <= scores[from] {
				to = from
			}
			if !alone {
				p.add(text, to, 1)
				scales[to] = p.scale(to)
			}
			if p.labels[i], p.tops[i], p.margins[i] = to, scores[to], margin; to != from {
				moved++
			}
			for topic, score := range scores {
				p.affinity[int(to)*p.k+topic] += float64(score)
			}
		}
	}
}

// dissolveSmall hands the texts of topics with under leastTexts to the others, while over least topics
// remain. Such a topic has too few links to change the modularity, so the choice of k cannot tell.
func (p *partition) dissolveSmall(ctx context.Context, least int) {
	renamed, k := make([]int32, p.k), 0
	for topic, size := range p.sizes {
		if renamed[topic] = -1; size >= leastTexts || k+p.k-topic <= least {
			renamed[topic] = int32(k)
			k++
		}
	}
	if k < p.k {
		p.assign(seq.Map(p.labels, func(topic int32) int32 { return renamed[topic] }), k)
		p.settle(ctx, lastPasses)
	}
}

// extend lets texts settle that start with the partition's own.
func (p *partition) extend(ctx context.Context, texts [][]entry, passes int) {
	p.texts, p.labels = texts, append(p.labels, slices.Repeat([]int32{-1}, len(texts)-len(p.labels))...)
	p.settle(ctx, passes)
}

// best gives the place of the highest score, and its lead over the next.
func best(scores []float32) (at int32, margin float32) {
	var first, second float32
	for i, score := range scores {
		if score > first {
			at, first, second = int32(i), score, first
		} else if score > second {
			second = score
		}
	}
	return at, first - second
}

// fit is the sum of the texts' scores in their topics, each having been left out.
func (p *partition) fit() (sum float64) {
	for topic := range p.k {
		sum += p.affinity[topic*p.k+topic]
	}
	return sum
}

// merger is two topics that become one.
type merger struct{ into, from int32 }

// mergers lists, cheapest first, those that leave so many topics. It treats each
// topic as a vector, of length s = its texts' scores in it and at the angles that
// its texts' scores elsewhere show. A merger then costs s + s′ − ‖s + s′‖.
func (p *partition) mergers(left int) (order []merger) {
	k := p.k
	dots, alive := make([]float64, k*k), make([]int, k)
	for a := range k {
		alive[a] = a
		for b := range k {
			dots[a*k+b] = math.Sqrt(p.affinity[a*k+a] * p.affinity[b*k+b] * p.affinity[a*k+b] * p.affinity[b*k+a])
		}
	}
	lengths := make([]float64, k)
	for len(alive) > left {
		into, from, least := 0, 0, math.Inf(1)
		for i, a := range alive {
			lengths[a] = math.Sqrt(dots[a*k+a])
			for _, b := range alive[:i] {
				if cost := lengths[a] + lengths[b] - math.Sqrt(dots[a*k+a]+dots[b*k+b]+2*dots[a*k+b]); cost < least {
					into, from, least = b, a, cost
				}
			}
		}
		mergeRows(dots, k, into, from)
		alive = slices.DeleteFunc(alive, func(a int) bool { return a == from })
		order = append(order, merger{int32(into), int32(from)})
	}
	return order
}

// mergeRows adds one row and column of a k × k matrix to another.
func mergeRows(matrix []float64, k, into, from int) {
	for c := range k {
		matrix[into*k+c] += matrix[from*k+c]
	}
	for r := range k {
		matrix[r*k+into] += matrix[r*k+from]
	}
}

// merged gives labels below k − len(order) for labels below k.
func merged(labels []int32, k int, order []merger) []int32 {
	renamed := make([]int32, k)
	for _, m := range order {
		renamed[m.from] = -1
	}
	next := int32(0)
	for topic := range renamed {
		if renamed[topic] == 0 {
			renamed[topic] = next
			next++
		}
	}
	for _, m := range slices.Backward(order) {
		renamed[m.from] = renamed[m.into]
	}
	out := make([]int32, len(labels))
	for i, label := range labels {
		out[i] = renamed[label]
	}
	return out
}
