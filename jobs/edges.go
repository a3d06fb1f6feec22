package jobs

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/fiedlerdb/fiedler/internal/feature"
	"github.com/fiedlerdb/fiedler/internal/seq"
	"github.com/fiedlerdb/fiedler/internal/table"
	"github.com/fiedlerdb/fiedler/jobs/spec"
	"github.com/fiedlerdb/fiedler/spectral"
)

// The usual names of the columns of a list of edges.
var (
	sourceNames = strings.Fields("source from src source_id from_id src_id")
	targetNames = strings.Fields("target to dst dest destination target_id to_id dst_id")
	ownIDNames  = strings.Fields("id edge_id row_id")
	weightNames = strings.Fields("weight similarity w score strength value count rating quantity qty")
)

// edgeList holds edges in a third of the memory of spectral's, in runs that are never copied to grow.
type edgeList []edgeRun

type edgeRun struct {
	ends    [][2]int32
	weights []float64 // Nil if all are 1.
}

func (l edgeList) all(yield func(spectral.Edge) bool) {
	for _, run := range l {
		for i, ends := range run.ends {
			e := spectral.Edge{From: int(ends[0]), To: int(ends[1]), Weight: 1}
			if run.weights != nil {
				e.Weight = run.weights[i]
			}
			if !yield(e) {
				return
			}
		}
	}
}

func (c *clustering) readEdges(ctx context.Context, columns []table.Column) (g *givenGraph, err error) {
	if len(c.Options.Columns) == 0 {
		if columns, err = EdgeColumns(c.Source.Schema(), columns); err != nil {
			return nil, err
		}
	}
	from, to, weight := columns[0], columns[1], ""
	g = &givenGraph{spelled: []string{from.Name}, roles: map[string]string{from.Name: "where an edge starts", to.Name: "where it ends"}}
	if len(columns) == 3 {
		if weight = columns[2].Name; !columns[2].Kind.Numeric() && columns[2].Kind != table.Boolean {
			return nil, spec.Refuse("column %q is %s, so it cannot be the edges' weight", weight, columns[2].Type).
				Advise("name the source, the target and a numeric weight in the option columns")
		}
		g.roles[weight] = "its similarity"
	}
	bipartite := c.Options.Input == spec.InputBipartite
	asText := bipartite && from.Type != to.Type
	k := key{columns: []table.Column{{Name: "node", Kind: from.Kind, Type: from.Type, Enum: from.Enum}}}
	if asText {
		k.columns[0], g.spelled[0] = table.Column{Name: "node", Kind: table.Text, Type: "text"}, ""
	}
	if bipartite {
		k.columns, g.spelled = []table.Column{{Name: "side", Kind: table.Text, Type: "text"}, k.columns[0]}, []string{"", g.spelled[0]}
		g.roles[from.Name], g.roles[to.Name] = "one side's nodes", "the other side's"
	}
	if err := c.setKey(k); err != nil {
		return nil, err
	}
	var edges edgeList
	if edges, g.keys, err = c.scanEdges(ctx, from.Name, to.Name, weight, asText); err != nil {
		return nil, err
	}
	if bipartite {
		g.keys = edges.partSides(g.keys, from.Name, to.Name)
	} else if edges.seemTwoSided(len(g.keys.Ends), from.Name, to.Name) {
		c.notices = append(c.notices, fmt.Sprintf("%s and %s seem to be two kinds of thing, but as edges an id in both is one node. "+
			"If they are, use the input bipartite.", from.Name, to.Name))
	}
	if g.Nodes, g.More = len(g.keys.Ends), edges.all; g.Nodes == 0 {
		return nil, errNoRows
	}
	return g, nil
}

func (c *clustering) scanEdges(ctx context.Context, from, to, weight string, asText bool) (edges edgeList, nodes table.Blobs, err error) {
	var loose, unweighed int64
	nodes, err = c.Source.Nodes(ctx, from, to, weight, asText, func(b *table.Batch) error {
		run := edgeRun{ends: make([][2]int32, 0, b.Rows)}
		if weight != "" {
			run.weights = make([]float64, 0, b.Rows)
		}
		for i := range b.Rows {
			if b.Columns[0].IsNull(i) || b.Columns[1].IsNull(i) {
				loose++
				continue
			}
			run.ends = append(run.ends, [2]int32{int32(b.Columns[0].Numbers[i]), int32(b.Columns[1].Numbers[i])})
			if weight != "" {
				w := b.Columns[2].Numbers[i]
				if b.Columns[2].IsNull(i) || math.IsNaN(w-w) {
					w = 0
					unweighed++
				}
				run.weights = append(run.weights, w)
			}
		}
		edges = append(edges, run)
		return ctx.Err()
	})
	c.noteCount(loose, "Edges with a NULL end are left out: %s.")
	c.noteCount(unweighed, "Edges whose weight is NULL, NaN or Infinity are no link: %s.")
	return edges, nodes, err
}

// EdgeColumns finds the source, the target and the weight: by their names, or else in that order.
func EdgeColumns(schema table.Schema, columns []table.Column) ([]table.Column, error) {
	named := func(names []string) int {
		return slices.IndexFunc(columns, func(c table.Column) bool { return slices.Contains(names, strings.ToLower(c.Name)) })
	}
	// The edges may have an id of their own, and a time.
	if rest := slices.DeleteFunc(slices.Clone(columns), func(c table.Column) bool {
		return slices.Contains(ownIDNames, strings.ToLower(c.Name)) || slices.Equal(schema.PrimaryKey, []string{c.Name}) || c.Kind == table.Time
	}); len(rest) >= 2 {
		columns = rest
	}
	from, to, weight := named(sourceNames), named(targetNames), named(weightNames)
	if from < 0 || to < 0 {
		ends := slices.DeleteFunc(seq.UpTo[int](len(columns)), func(i int) bool { return i == weight })
		if len(columns) > 3 || len(ends) < 2 {
			return nil, spec.Refuse("it is not clear which columns hold the edges").
				Advise("name the source, the target and, if there is one, the weight in the option columns")
		}
		from, to = ends[0], ends[1]
	}
	chosen := []table.Column{columns[from], columns[to]}
	if weight >= 0 {
		return append(chosen, columns[weight]), nil
	}
	others := slices.DeleteFunc(columns, func(c table.Column) bool { return slices.Contains(chosen, c) || !c.Kind.Numeric() || feature.IsID(c) })
	if len(others) > 1 {
		return nil, spec.Refuse("%q or %q could be the edges' weight", others[0].Name, others[1].Name).
			Advise("name the source, the target and, if there is one, the weight in the option columns")
	}
	return append(chosen, others...), nil
}
