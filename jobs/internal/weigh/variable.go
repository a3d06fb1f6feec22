package weigh

import (
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/fiedlerdb/fiedler/internal/table"
	"github.com/fiedlerdb/fiedler/jobs/internal/encode"
)

// variable is what is weighed as one among the discrete columns: a column, or a
// category that is spread over columns of 0 and 1. Of those, level m is the rows
// that have a 1 in column m, and the last level is the rows that have none.
type variable struct {
	columns []*encode.Draft
	coded
}

// gather makes variables of the discrete columns.
func (w *weigher) gather(discrete []*encode.Draft) (variables []variable) {
	var groups []*indicators
	for _, c := range discrete {
		v := variable{[]*encode.Draft{c}, binned(c, w.sample)}
		if !w.free(c) || !gathering.On() || c.Source.Kind != table.Boolean && !slices.Equal(c.Steps, []float64{0, 1}) {
			variables = append(variables, v)
			continue
		}
		// A category's columns mostly stand side by side.
		i := len(groups) - 1
		for i >= 0 && groups[i].overlaps(v.coded) {
			i--
		}
		if i < 0 {
			i, groups = len(groups), append(groups, &indicators{taken: make([]bool, len(v.values))})
		}
		groups[i].add(v)
	}
	for _, g := range groups {
		if g.chance < leastOverlap {
			variables = append(variables, g.members...)
		} else {
			variables = append(variables, g.variable())
		}
	}
	slices.SortStableFunc(variables, func(a, b variable) int {
		return slices.Index(discrete, a.columns[0]) - slices.Index(discrete, b.columns[0])
	})
	return variables
}

// leastOverlap is how many rows chance must give two 1s for it to count that none has: e⁻⁷ is 0.001.
const leastOverlap = 7

// indicators is columns of 0 and 1 of which no row has more than one 1.
type indicators struct {
	members []variable
	taken   []bool  // The row has a 1.
	rows    float64 // How many have.
	chance  float64 // How many rows would have two if the columns were independent.
}

func (g *indicators) overlaps(c coded) bool {
	for i, x := range c.values {
		if x == 1 && g.taken[i] {
			return true
		}
	}
	return false
}

func (g *indicators) add(v variable) {
	before := g.rows
	for i, x := range v.values {
		if x == 1 {
			g.taken[i], g.rows = true, g.rows+1
		}
	}
	g.members, g.chance = append(g.members, v), g.chance+before*(g.rows-before)/float64(len(g.taken))
}

func (g *indicators) variable() variable {
	none := int16(len(g.members))
	v := variable{coded: coded{values: slices.Repeat([]int16{none}, len(g.taken)), levels: len(g.members) + 1}}
	for m, member := range g.members {
		v.columns = append(v.columns, member.columns[0])
		for i, x := range member.values {
			if x == 1 {
				v.values[i] = int16(m)
			} else if x < 0 && v.values[i] == none {
				v.values[i] = -1
			}
		}
	}
	return v
}

// byColumn spreads the variable's log likelihoods in k classes over its columns, so that
// they add up to the same: each 1 counts against the last level, which the first column carries.
func (v variable) byColumn(likelihood []float64, k int) (parts [][]float64) {
	if len(v.columns) == 1 {
		return [][]float64{likelihood}
	}
	none := likelihood[len(v.columns)*k:]
	for m := range v.columns {
		part := make([]float64, 2*k)
		floats.SubTo(part[k:], likelihood[m*k:][:k], none)
		parts = append(parts, part)
	}
	floats.Add(parts[0][:k], none)
	floats.Add(parts[0][k:], none)
	return parts
}
