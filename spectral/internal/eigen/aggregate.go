package eigen

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/fiedlerdb/fiedler/internal/allowance"
	"github.com/fiedlerdb/fiedler/internal/parallel"
	"github.com/fiedlerdb/fiedler/spectral/internal/graph"
)

const (
	groupSize   = 16  // The most nodes that a root gathers, itself included.
	strongShare = 0.6 // An edge is strong for a node if it has this share of the node's heaviest.
)

// Marks for nodes that have no group yet.
const (
	free int32 = -1
	kept int32 = -2 // Others may join it, but it joins none.
)

// groups is a partition of the nodes of a level into connected sets.
type groups struct {
	of      []int32 // Each node's group.
	start   []int   // Group g is members[start[g]:start[g+1]].
	members []int32
}

func (g groups) count() int { return len(g.start) - 1 }

// coarsen returns the next level, whose nodes are groups of about size nodes at
// most. So many nodes of the lowest rates join no other.
func (l *level) coarsen(ctx context.Context, size, keep int) (next *level, err error) {
	if err := allowance.Ask(ctx, 32*l.Nodes()); err != nil {
		return nil, err
	}
	if l.groups, err = l.aggregate(ctx, min(groupSize, max(2, size)), keep); err != nil {
		return nil, err
	}
	return l.contract(ctx)
}

// aggregate groups the nodes. A node only ever joins a group by an edge that is
// strong for that node, so that no group spans a cheap cut.
func (l *level) aggregate(ctx context.Context, size, keep int) (groups, error) {
	n := l.Nodes()
	of := slices.Repeat([]int32{free}, n)
	// A node of low rate, such as a cluster that has shrunk to a point, is nearly an
	// eigenvector, and merging it would hide that from the levels below.
	for _, i := range lowest(l.rate, keep) {
		of[i] = kept
	}
	count, grain := int32(0), l.grain()
	gathered := make([]int32, size)
	for _, enough := range []int{(size + 1) / 2, 0} {
		for i := range n {
			if i%grain == 0 && ctx.Err() != nil {
				return groups{}, ctx.Err()
			}
			if of[i] != free {
				continue
			}
			followers := l.gather(i, of, gathered[:size-1])
			if enough > 0 && len(followers) < max(1, enough-1) {
				continue
			}
			if enough == 0 && len(followers) == 0 && l.strongest[i] > 0 {
				targets, weights := l.Row(i)
				best := targets[slices.Index(weights, l.strongest[i])]
				if of[best] >= 0 {
					of[i] = of[best]
					continue
				}
				followers = append(followers, best)
			}
			for _, j := range append(followers, int32(i)) {
				of[j] = count
			}
			count++
		}
	}
	return listGroups(of, int(count)), nil
}

// gather fills as much of room as it can with free neighbours that are strongly tied to i.
func (l *level) gather(i int, of, room []int32) []int32 {
	targets, weights := l.Row(i)
	found := 0
	for e, j := range targets {
		room[found] = j
		found += oneIf(of[j] == free) & oneIf(weights[e] >= strongShare*l.strongest[j])
		if found == len(room) {
			break
		}
	}
	return room[:found]
}

// oneIf compiles to no branch, which matters where the outcome is unpredictable.
func oneIf(condition bool) int {
	if condition {
		return 1
	}
	return 0
}

// lowest returns the indices of the count lowest values.
func lowest(values []float64, count int) []int {
	best := make([]int, 0, count+1)
	for i, v := range values {
		if len(best) == count && v >= values[best[count-1]] {
			continue
		}
		at := len(best)
		for at > 0 && values[best[at-1]] > v {
			at--
		}
		best = slices.Insert(best, at, i)
		best = best[:min(count, len(best))]
	}
	return best
}

// listGroups gives nodes without a group their own, and numbers the groups by
// their first node, so that neighbours in memory stay neighbours.
func listGroups(of []int32, count int) groups {
	number := slices.Repeat([]int32{free}, count)
	start := make([]int, 2, count+2)
	for i, g := range of {
		if g < 0 || number[g] == free {
			of[i] = int32(len(start) - 2)
			start = append(start, 0)
			if g >= 0 {
				number[g] = of[i]
			}
		} else {
			of[i] = number[g]
		}
		start[of[i]+2]++
	}
	for g := 2; g < len(start); g++ {
		start[g] += start[g-1]
	}
	members := make([]int32, len(of))
	for i, g := range of {
		members[start[g+1]] = int32(i)
		start[g+1]++
	}
	return groups{of, start[:len(start)-1], members}
}

// contract returns the level whose nodes are the groups of l. Masses add up, as
// do the edges between two groups.
func (l *level) contract(ctx context.Context) (*level, error) {
	n := l.groups.count()
	grain := 1 + l.grain()*n/l.Nodes()
	mass, start := make([]float64, n), make([]int, n+1)
	targets, weights := make([][]int32, (n+grain-1)/grain), make([][]float64, (n+grain-1)/grain)
	// How many edges remain shows only as they are summed, so each range asks for its own.
	granted, refuse := context.WithCancelCause(ctx)
	defer refuse(nil)
	err := parallel.ForEach(granted, n, grain, func() func(lo, hi int) {
		sums, seen := make([]float64, n), make([]int32, n+1)
		var target []int32
		var weight []float64
		return func(lo, hi int) {
			target, weight = target[:0], weight[:0]
			for g := lo; g < hi; g++ {
				sums[g] = 1 // Keeps the group off its own list.
				found := 0
				for _, i := range l.groups.members[l.groups.start[g]:l.groups.start[g+1]] {
					mass[g] += l.mass[i]
					found = l.addEdges(int(i), sums, seen, found)
				}
				target = append(target, seen[:found]...)
				for _, other := range seen[:found] {
					weight = append(weight, sums[other])
					sums[other] = 0
				}
				sums[g], start[g+1] = 0, found
			}
			if err := allowance.Ask(ctx, 12*len(target)); err != nil {
				refuse(err)
			}
			targets[lo/grain], weights[lo/grain] = slices.Clone(target), slices.Clone(weight)
		}
	})
	if err != nil {
		return nil, cmp.Or(ctx.Err(), context.Cause(granted), err)
	}
	for g := range n {
		start[g+1] += start[g]
	}
	if err := allowance.Ask(ctx, 12*start[n]); err != nil {
		return nil, err
	}
	return newLevel(ctx, &graph.Graph{Start: start, Target: slices.Concat(targets...), Weight: slices.Concat(weights...)}, mass)
}

// addEdges adds node i's edges to the sums of the groups that they lead to. It
// lists each group that is new at seen[found:] and returns the new length.
func (l *level) addEdges(i int, sums []float64, seen []int32, found int) int {
	targets, weights := l.Row(i)
	of, weights := l.groups.of, weights[:len(targets)]
	for e, j := range targets {
		g := of[j]
		seen[found] = g
		found += oneIf(math.Float64bits(sums[g]) == 0)
		sums[g] += weights[e]
	}
	return found
}
