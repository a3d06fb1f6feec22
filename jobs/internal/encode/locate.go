package encode

import (
	"slices"

	"github.com/fiedlerdb/fiedler/internal/suggest"
	"github.com/fiedlerdb/fiedler/internal/table"
	"github.com/fiedlerdb/fiedler/jobs/spec"
)

// Sources lists the source columns that the plan reads, in its order.
func (p *Plan) Sources() []table.Column {
	sources := make([]table.Column, len(p.Columns))
	for i := range p.Columns {
		sources[i] = p.Columns[i].Source
	}
	return sources
}

// Locate finds all of the plan's columns among a source's, and refuses one that
// is missing or of another type.
func (p *Plan) Locate(columns []table.Column) ([]int, error) { return p.locate(columns, false) }

// LocateNeeded is [Plan.Locate] for rows to classify, which need no column of
// weight 0. The place of one that they lack is -1.
func (p *Plan) LocateNeeded(columns []table.Column) ([]int, error) { return p.locate(columns, true) }

func (p *Plan) locate(columns []table.Column, lenient bool) ([]int, error) {
	names := table.Names(columns)
	places := make([]int, len(p.Columns))
	for j, want := range p.Sources() {
		i := slices.Index(names, want.Name)
		switch places[j] = i; {
		case i >= 0 && serves(columns[i], want):
		case lenient && p.Columns[j].Weight == 0:
			places[j] = -1
		case i < 0:
			return nil, p.Missing(want.Name, names)
		default:
			return nil, spec.Refuse("column %q is %s, but it was %s when the model was fitted", want.Name, columns[i].Type, want.Type).
				Advise("cast it back, or fit the model again")
		}
	}
	return places, nil
}

// serves reports whether a column's values can stand for another's. A timestamp
// has a time of day, but a time of day has no date.
func serves(got, want table.Column) bool {
	return got.Kind == want.Kind && (!got.Clock() || want.Clock()) || got.Kind.Numeric() && want.Kind.Numeric()
}

// Missing is the refusal for rows that have these names but lack a column of the plan.
func (p *Plan) Missing(column string, names []string) error {
	needed := table.Names(p.Sources())
	others := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return slices.Contains(needed, name) })
	return spec.Refuse("the model needs column %q, which is missing%s", column, suggest.Hint(column, others)).
		Advise("add it, with NULL where it is not known, or fit the model without it")
}
