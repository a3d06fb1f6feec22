package topics

import (
	"cmp"
	"context"
	"slices"

	"github.com/fiedlerdb/fiedler/internal/parallel"
)

// graph links each of the first texts to those of them that are most like it, by the cosine.
type graph [][]entry

func newGraph(ctx context.Context, texts [][]entry, terms int) (graph, error) {
	texts = texts[:min(len(texts), graphTexts)]
	having := make([][]entry, terms)
	for i, text := range texts {
		for _, e := range text {
			having[e.at] = append(having[e.at], entry{int32(i), e.weight})
		}
	}
	g, neighbors := make(graph, len(texts)), min(graphNeighbors, 2+len(texts)/10)
	return g, parallel.For(ctx, len(texts), 64, func(lo, hi int) {
		cosines := make([]float32, len(texts))
		for i := lo; i < hi; i++ {
			clear(cosines)
			for _, e := range texts[i] {
				for _, other := range having[e.at] {
					cosines[other.at] += e.weight * other.weight
				}
			}
			cosines[i] = 0
			nearest, least := make([]entry, 0, neighbors+1), float32(0)
			for j, cosine := range cosines {
				if cosine > least && cosine < nearCopy {
					at, _ := slices.BinarySearchFunc(nearest, cosine, func(e entry, c float32) int { return cmp.Compare(c, e.weight) })
					if nearest = slices.Insert(nearest, at, entry{int32(j), cosine}); len(nearest) > neighbors {
						nearest = nearest[:neighbors]
						least = nearest[neighbors-1].weight
					}
				}
			}
			g[i] = nearest
		}
	})
}

// grade is how well topics divide a graph.
type grade struct {
	modularity float64 // The share of the links that stay in their topic, less the share that would by chance.
	leak       float64 // The share that do not stay.
}

// grades gives the grade of labels below k, and then that after each merger.
func (g graph) grades(labels []int32, k int, order []merger) (grades []grade) {
	links, volumes, total := make([]float64, k*k), make([]float64, k), 0.0
	for i, nearest := range g {
		for _, e := range nearest {
			a, b, weight := int(labels[i]), int(labels[e.at]), float64(e.weight)
			links[a*k+b] += weight
			links[b*k+a] += weight
			volumes[a] += weight
			volumes[b] += weight
			total += 2 * weight
		}
	}
	for done := 0; ; done++ {
		now := grade{leak: 1}
		for a, volume := range volumes {
			if volume > 0 {
				now.modularity += links[a*k+a]/total - volume/total*(volume/total)
				now.leak -= links[a*k+a] / total
			}
		}
		if k-done == 1 {
			now = grade{leastModularity, 1}
		}
		if grades = append(grades, now); done == len(order) {
			return grades
		}
		into, from := int(order[done].into), int(order[done].from)
		mergeRows(links, k, into, from)
		volumes[into], volumes[from] = volumes[into]+volumes[from], 0
	}
}

// merit is what k is chosen by. Modularity alone would cut a large topic
// along chance, so topics that hardly touch have a bonus.
func (g grade) merit() float64 {
	if g.modularity <= leastModularity {
		return g.modularity
	}
	return g.modularity * (1 + sealedBonus*max(0, 1-g.leak/sealedLeak))
}

func (g graph) merit(p *partition) float64 { return g.grades(p.labels, p.k, nil)[0].merit() }
