package neighbors

import (
	"math"
	"slices"
)

// walker searches a network on one goroutine, for the query that its ruler holds.
type walker struct {
	*network
	ruler ruler
	width int
	best  []candidate // The nearest rows so far, in order; at most width.
	next  int         // No candidate before this one is unvisited.
	seen  []uint16    // Holds stamp for the rows that this search has measured.
	stamp uint16

	groups []int32 // If set, rows of group own are passed over.
	own    int32

	ids         []int32
	distances   []float64
	kept, spare []candidate
}

func (g *network) newWalker() *walker {
	return &walker{network: g, ruler: g.items.newRuler(), seen: make([]uint16, g.rows)}
}

func (w *walker) start(width int) {
	w.width, w.best = width, w.best[:0]
	if w.stamp++; w.stamp == 0 {
		clear(w.seen)
		w.stamp++
	}
}

// measure returns the distances to w.ids.
func (w *walker) measure() []float64 { return w.toAll(w.ids) }

// toAll returns the distances to some rows, which are valid until the next call.
func (w *walker) toAll(ids []int32) []float64 {
	w.distances = resized(w.distances, len(ids))
	w.ruler.measure(w.distances, ids)
	return w.distances
}

func (w *walker) to(id int32) float64 {
	w.ids = append(w.ids[:0], id)
	return w.measure()[0]
}

// consider measures the rows that are new to this search and keeps the best.
func (w *walker) consider(ids []int32) {
	fresh, n := resized(w.ids, len(ids)), 0
	for _, id := range ids {
		fresh[n] = id
		n += int((uint32(w.seen[id]^w.stamp) + 0xffff) >> 16) // 1 if unseen, with no branch to mispredict.
		w.seen[id] = w.stamp
	}
	if w.ids = fresh[:n]; w.groups != nil {
		w.ids = slices.DeleteFunc(w.ids, func(id int32) bool { return w.groups[id] == w.own })
	}
	best, worst := w.best, math.Inf(1)
	if len(best) == w.width {
		worst = best[len(best)-1].distance
	}
	for i, d := range w.measure() {
		if d > worst { // As most are.
			continue
		}
		c := candidate{distance: d, id: w.ids[i]}
		if len(best) < w.width {
			best = append(best, c)
		} else if !c.before(best[len(best)-1]) {
			continue
		}
		at := len(best) - 1
		for ; at > 0 && c.before(best[at-1]); at-- {
			best[at] = best[at-1]
		}
		best[at], w.next = c, min(w.next, at)
	}
	w.best = best
}

// walk follows links until the first few candidates have all been visited.
func (w *walker) walk(layer []links, few int) {
	for i := range w.best {
		w.best[i].visited = false
	}
	for w.next = 0; w.next < min(few, len(w.best)); {
		c := &w.best[w.next]
		if w.next++; !c.visited {
			c.visited = true
			w.consider(layer[w.rank[c.id]].list())
		}
	}
}

// descend walks the layers, smallest first. The last also starts from the hints.
func (w *walker) descend(width int, hints ...int32) {
	w.start(width)
	last := len(w.layers) - 1
	for layer := range last {
		w.approach(layer)
	}
	if last == 0 {
		w.enter()
	}
	w.consider(hints)
	w.walk(w.layers[last], width)
}

func (w *walker) enter() { w.consider(w.added[:min(entries, len(w.layers[0]))]) }

// approach takes the few steps on one layer that lead to the query's region.
func (w *walker) approach(layer int) {
	if layer == 0 {
		w.enter()
	}
	w.walk(w.layers[layer], 2)
}

// search leaves at least k rows in w.best. Hints are rows that may be near.
func (w *walker) search(k, width int, hints ...int32) {
	if len(w.layers) > 0 && 4*width < w.rows {
		if w.descend(width, hints...); len(w.best) >= k {
			return
		}
	}
	w.measureAll(k)
}

// measureAll leaves the k nearest of all rows in w.best.
func (w *walker) measureAll(k int) {
	w.best, w.ids = w.best[:0], append(w.ids[:0], w.added...)
	full := false
	for i, d := range w.measure() {
		c := candidate{distance: d, id: w.ids[i]}
		if full && !c.before(w.best[k-1]) {
			continue
		}
		if w.best = append(w.best, c); len(w.best) == 2*k {
			sortCandidates(w.best)
			w.best, full = w.best[:k], true
		}
	}
	sortCandidates(w.best)
	w.best = w.best[:k]
}

// diverse picks up to count of a row's sorted candidates, which it overwrites.
// It prefers those that no nearer pick already leads to, so that links point in
// all directions and not only into the densest group.
func (w *walker) diverse(candidates []candidate, count int) []candidate {
	w.kept, w.spare = w.kept[:0], w.spare[:0]
	for len(candidates) > 0 {
		pick, rest := candidates[0], candidates[1:]
		if w.kept = append(w.kept, pick); len(w.kept) == count {
			return w.kept
		}
		w.ids = w.ids[:0]
		for _, c := range rest {
			w.ids = append(w.ids, c.id)
		}
		w.ruler.fromItem(pick.id)
		candidates = rest[:0]
		for i, d := range w.measure() {
			if d < rest[i].distance || d == 0 {
				w.spare = append(w.spare, rest[i])
			} else {
				candidates = append(candidates, rest[i])
			}
		}
	}
	sortCandidates(w.spare)
	return append(w.kept, w.spare[:min(len(w.spare), max(0, newLinks-len(w.kept)))]...)
}
