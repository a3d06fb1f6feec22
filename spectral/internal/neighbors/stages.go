package neighbors

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/fiedlerdb/fiedler/internal/parallel"
	"github.com/fiedlerdb/fiedler/internal/seq"
)

const (
	medoidProbes = 16  // The rows of a group that stand for it when its middle is looked for.
	descentCost  = 100 // About how many rows a walk measures before it may stop.
	leastRun     = 4   // The fewest nearest rows that must agree for it to stop.

	heldStrangers = 5e-4 // One such row would otherwise close a core that spares most searches.
)

// networkCores are the cores of a network, which a query meets in stages. Its rows have no means, so
// the anchors of the first stage are the groups' medoids. Each later stage follows the first steps of a
// walk on one layer: the anchor is the nearest row so far, and the margin is how many in a row are sure to be of its group.
type networkCores struct {
	*network
	groups  []int32  // Of the rows that are sure, from 1; 0 for the others.
	medoids []core   // May be none.
	layered [][]core // By layer, then by group.

	anchors []int32 // Of the medoids.
}

func (g *network) newCores(groups []int32, medoids []core, layered [][]core) *networkCores {
	return &networkCores{g, groups, medoids, layered, seq.Map(medoids, func(c core) int32 { return c.witnesses[0] })}
}

// findCores calibrates each stage on the rows that no earlier one holds.
func (g *network) findCores(ctx context.Context, members []Member, limits []float64) (Cores, error) {
	rest, groups, sizes := seq.UpTo[int32](g.rows), make([]int32, g.rows), make([]float64, len(limits))
	for id, m := range members {
		if sizes[m.Group]++; m.Confidence == 1 && !m.Far {
			groups[id] = m.Group + 1
		}
	}
	medoids, err := g.findMedoids(ctx, byGroup(rest, groups, len(limits)+1)[1:], limits)
	if err != nil {
		return nil, err
	}
	unheld := func(list []core, measure func(w *walker, id int32) depth) ([]int32, error) {
		depths := make([]depth, len(rest))
		if err := g.fromEach(ctx, rest, func(i int, w *walker) { depths[i] = measure(w, rest[i]) }); err != nil {
			return nil, err
		}
		setMargins(list, depths, seq.Pick(members, rest), sizes)
		return seq.Pick(rest, seq.Filter(seq.UpTo[int](len(rest)), func(i int) bool { return !within(list, depths[i]) })), nil
	}
	c := g.newCores(groups, medoids, nil)
	if len(medoids) > 0 {
		left, err := unheld(medoids, func(w *walker, _ int32) depth { return c.amongMedoids(w) })
		if err != nil {
			return nil, err
		}
		if len(medoids)*g.rows < descentCost*(g.rows-len(left)) {
			rest = left
		} else {
			c = g.newCores(groups, nil, nil)
		}
	}
	for layer := range g.layers {
		list := make([]core, len(limits))
		for group := range list {
			list[group] = core{group: int32(group), first: group, end: group + 1, radius: limits[group]}
		}
		if rest, err = unheld(list, func(w *walker, id int32) depth {
			w.start(queryWidth(leastRun))
			w.seen[id] = w.stamp // A new row would not find itself.
			for l := range layer + 1 {
				w.approach(l)
			}
			return c.amongNearest(w)
		}); err != nil {
			return nil, err
		}
		c.layered = append(c.layered, list)
	}
	return c, nil
}

// findMedoids anchors a core at the medoid of each group, unless they are too many to pay.
func (g *network) findMedoids(ctx context.Context, groups [][]int32, limits []float64) (list []core, err error) {
	for group, ids := range groups {
		if len(ids) == 0 || len(groups) >= descentCost {
			continue
		}
		probes, sums := seq.Pick(ids, spaced(len(ids), medoidProbes)), make([]float64, len(ids))
		if err := g.fromEach(ctx, ids, func(i int, w *walker) { sums[i] = floats.Sum(w.toAll(probes)) }); err != nil {
			return nil, err
		}
		medoid := ids[floats.MinIdx(sums)]
		list = append(list, core{group: int32(group), first: len(list), end: len(list) + 1, radius: limits[group], witnesses: []int32{medoid}})
	}
	return list, nil
}

// fromEach makes each of some rows the query of a walker.
func (g *network) fromEach(ctx context.Context, ids []int32, visit func(i int, w *walker)) error {
	return parallel.ForEach(ctx, len(ids), g.grain(), func() func(lo, hi int) {
		w := g.newWalker()
		return func(lo, hi int) {
			for i := lo; i < hi; i++ {
				w.ruler.fromItem(ids[i])
				visit(i, w)
			}
		}
	})
}

func (c *networkCores) amongMedoids(w *walker) depth {
	distances := w.toAll(c.anchors)
	nearest, other := floats.MinIdx(distances), math.MaxFloat32
	for i, distance := range distances {
		if distance < other && i != nearest {
			other = distance
		}
	}
	distance := min(distances[nearest], math.MaxFloat32)
	return depth{nearest, distance, other - distance}
}

func (c *networkCores) amongNearest(w *walker) depth {
	group := c.groups[w.best[0].id]
	run := slices.IndexFunc(w.best, func(other candidate) bool { return c.groups[other.id] != group })
	if run < 0 || run > queryWidth(leastRun) {
		run = min(len(w.best), queryWidth(leastRun))
	}
	if group == 0 || run < leastRun {
		return depth{} // With no margin it is in no core.
	}
	return depth{int(group - 1), min(w.best[0].distance, math.MaxFloat32), float64(run)}
}

func within(list []core, d depth) bool { return list[d.core].holds(d) }

// setMargins lets each core hold doubtful rows up to heldRows of its group's size, and rows that are clearly of another
// group up to heldStrangers. Sets and words are so noisy that a few of either lie as deep as any.
func setMargins(list []core, depths []depth, members []Member, sizes []float64) {
	keepOut := func(held float64, unwanted func(m Member, group int32) bool) {
		margins := make([][]float64, len(list))
		for i, d := range depths {
			if core := &list[d.core]; d.distance <= core.radius && unwanted(members[i], core.group) {
				margins[d.core] = append(margins[d.core], d.margin)
			}
		}
		for i, margins := range margins {
			slices.Sort(margins)
			if kept := len(margins) - int(held*sizes[list[i].group]); kept > 0 {
				list[i].margin = max(list[i].margin, margins[kept-1])
			}
		}
	}
	keepOut(heldRows, func(m Member, group int32) bool { return m.Group != group || m.Confidence < 1 || m.Far })
	keepOut(heldStrangers, func(m Member, group int32) bool { return m.Group != group && m.Confidence >= slightDoubt })
}

// Among lists none, since a network finds an indexed row by its hash before it looks at the cores.
func (*networkCores) Among([]int32) []int32 { return nil }

func (c *networkCores) searcher(k int) func(Rows, int, int, Lists) {
	w := c.newWalker()
	walk := func() []candidate {
		w.start(queryWidth(k))
		for layer, list := range c.layered {
			if w.approach(layer); within(list, c.amongNearest(w)) {
				return w.best[:1]
			}
		}
		if w.walk(c.layers[len(c.layers)-1], w.width); len(w.best) < k {
			w.measureAll(k)
		}
		return w.best[:k]
	}
	return w.answering(func(hash uint64) []candidate {
		if len(c.anchors) > 0 {
			if d := c.amongMedoids(w); within(c.medoids, d) {
				return append(w.best[:0], candidate{id: c.anchors[d.core], distance: d.distance})
			}
		}
		return w.recall(question{hash, k, c}, walk)
	})
}
