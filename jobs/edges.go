package jobs

import (
	"context"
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
	weightNames = strings.Fields("weight similarity w score strength value count")
)

func (c *clustering) readEdges(ctx context.Context, columns []table.Column) (*givenGraph, error) {
	if len(c.Options.Columns) == 0 {
		var err error
		if columns, err = EdgeColumns(c.Source.Schema(), columns); err != nil {
			return nil, err
		}
	}
	from, to, weight := columns[0], columns[1], ""
	g := &givenGraph{spelled: []string{from.Name}, roles: map[string]string{from.Name: "where an edge starts", to.Name: "where it ends"}}
	if len(columns) == 3 {
		if weight = columns[2].Name; !columns[2].Kind.Numeric() && columns[2].Kind != table.Boolean {
			return nil, spec.Refuse("column %q is %s, so it cannot be the edges' weight", weight, columns[2].Type).
				Advise("name the source, the target and a numeric weight in the option columns")
		}
		g.roles[weight] = "its similarity"
	}
	if err := c.setKey(key{columns: []table.Column{{Name: "node", Kind: from.Kind, Type: from.Type, Enum: from.Enum}}}); err != nil {
		return nil, err
	}
	var loose, unweighed int64
	var err error
	g.keys, err = c.Source.Nodes(ctx, from.Name, to.Name, weight, func(b *table.Batch) error {
		for i := range b.Rows {
			e := spectral.Edge{From: int(b.Columns[0].Numbers[i]), To: int(b.Columns[1].Numbers[i]), Weight: 1}
			if weight != "" {
				e.Weight = b.Columns[2].Numbers[i]
			}
			switch {
			case b.Columns[0].IsNull(i) || b.Columns[1].IsNull(i):
				loose++
			case weight != "" && b.Columns[2].IsNull(i), math.IsNaN(e.Weight - e.Weight):
				unweighed++
			default:
				g.Edges = append(g.Edges, e)
			}
		}
		return ctx.Err()
	})
	if g.Nodes = len(g.keys.Ends); err == nil && g.Nodes == 0 {
		err = errNoRows
	}
	c.noteCount(loose, "Edges with a NULL end are left out: %s.")
	c.noteCount(unweighed, "Edges whose weight is NULL, NaN or Infinity are no link: %s.")
	return g, err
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
