package neighbors

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/fiedlerdb/fiedler/internal/parallel"
	"github.com/fiedlerdb/fiedler/internal/seq"
)

// Link joins two indexed rows.
type Link struct {
	From, To int32
	Distance float64
}

func byDistance(a, b Link) int { return cmp.Compare(a.Distance, b.Distance) }

// Bridges returns count-1 links, shortest first, that join the components,
// numbered from 0, into a tree. It is Borůvka's algorithm: in each round, every
// group but the largest links to its nearest. The pairs of rows are the closest
// or, between large groups, nearly so.
func (x *Index) Bridges(ctx context.Context, component []int32, count int) ([]Link, error) {
	var bridges []Link
	groups, order := slices.Clone(component), x.Order()
	for count > 1 {
		links, err := x.nearestGroups(ctx, groups, byGroup(order, groups, count))
		if err != nil {
			return nil, err
		}
		parent := seq.UpTo[int32](count)
		for _, l := range links {
			if a, b := root(parent, groups[l.From]), root(parent, groups[l.To]); a != b {
				parent[a], bridges = b, append(bridges, l)
			}
		}
		number := make([]int32, count) // From 1.
		count = 0
		for i, g := range groups {
			if g = root(parent, g); number[g] == 0 {
				count++
				number[g] = int32(count)
			}
			groups[i] = number[g] - 1
		}
	}
	slices.SortStableFunc(bridges, byDistance)
	return bridges, nil
}

func root(parent []int32, g int32) int32 {
	for parent[g] != g {
		parent[g] = parent[parent[g]]
		g = parent[g]
	}
	return g
}

// nearestGroups returns a link out of each group but the largest, shortest
// first. Rows from all over a group look for their nearest outsider. The best
// one found picks its nearest row in the group, which looks again, and so on.
func (x *Index) nearestGroups(ctx context.Context, groups []int32, members [][]int32) ([]Link, error) {
	largest, tries := 0, max(16, 2048/len(members))
	for g, ids := range members {
		if len(ids) > len(members[largest]) {
			largest = g
		}
	}
	members[largest] = nil
	var starts []int32
	for _, ids := range members {
		for _, i := range spaced(len(ids), tries) {
			starts = append(starts, ids[i])
		}
	}
	b := bridging{x, groups, slices.Repeat([]Link{{Distance: math.Inf(1)}}, len(members))}
	newOutsider := x.engine.outsiders(groups)
	for round := 0; round < 4 && len(starts) > 0; round++ {
		improved, err := b.try(ctx, starts, newOutsider)
		if err != nil {
			return nil, err
		}
		var rows []int32
		for _, g := range improved {
			if len(members[g]) > tries {
				rows = append(rows, members[g]...)
			}
		}
		if improved, err = b.try(ctx, rows, func() func(int32) int32 { return b.farEnd }); err != nil {
			return nil, err
		}
		starts = starts[:0]
		for _, g := range improved {
			starts = append(starts, b.best[g].From)
		}
	}
	links := slices.DeleteFunc(b.best, func(l Link) bool { return math.IsInf(l.Distance, 1) })
	slices.SortStableFunc(links, byDistance)
	return links, nil
}

// bridging holds the shortest link so far out of each group.
type bridging struct {
	*Index
	groups []int32
	best   []Link
}

func (b bridging) farEnd(from int32) int32 { return b.best[b.groups[from]].To }

// try links each of some rows, which come group by group, to a target, and
// returns the groups whose best link improved. Each goroutine calls newTarget once.
func (b bridging) try(ctx context.Context, rows []int32, newTarget func() func(from int32) int32) ([]int32, error) {
	links := make([]Link, len(rows))
	if err := parallel.ForEach(ctx, len(rows), min(b.Grain(len(rows)), 128), func() func(lo, hi int) {
		target := newTarget()
		return func(lo, hi int) {
			for i := lo; i < hi; i++ {
				to := target(rows[i])
				links[i] = Link{rows[i], to, b.engine.between(rows[i], to)}
			}
		}
	}); err != nil {
		return nil, err
	}
	var improved []int32
	for _, l := range links {
		if g := b.groups[l.From]; l.Distance < b.best[g].Distance {
			b.best[g], improved = l, append(improved, g)
		}
	}
	return slices.Compact(improved), nil
}
