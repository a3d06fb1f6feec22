// Package columns chooses a source's feature columns. [Select] goes by their
// names and types, and [Selection.Fit] by a sample of their values.
package columns

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/fiedlerdb/fiedler/internal/feature"
	"github.com/fiedlerdb/fiedler/internal/table"
	"github.com/fiedlerdb/fiedler/jobs/internal/encode"
	"github.com/fiedlerdb/fiedler/jobs/spec"
	"github.com/fiedlerdb/fiedler/spectral"
)

// Selection is the columns that may become features, before their values are seen.
type Selection struct {
	Sources []table.Column // The columns to read.

	request spec.ClusterOptions
	schema  table.Schema
	skipped map[string]string // Why, by name.
}

// Select chooses the columns to read from the schema and the request.
func Select(schema table.Schema, key []string, r spec.ClusterOptions) (*Selection, error) {
	if err := check(r, schema); err != nil {
		return nil, err
	}
	s := &Selection{request: r, schema: schema, skipped: map[string]string{}}
	columns := schema.Columns
	if len(r.Columns) > 0 {
		columns = make([]table.Column, len(r.Columns))
		for i, name := range r.Columns {
			columns[i], _ = schema.Column(name)
		}
	}
	for _, c := range columns {
		if why := s.skip(c, key); why != "" {
			s.skipped[c.Name] = why
		} else {
			s.Sources = append(s.Sources, c)
		}
	}
	// What stands beside a lone embedding is not even read.
	lone := only(s.Sources, func(c table.Column) bool {
		return askedType(r, c.Name) == feature.Embedding || askedType(r, c.Name) == "" && encode.IsEmbedding(c, r.Distance)
	})
	if lone >= 0 {
		s.Sources = slices.DeleteFunc(s.Sources, s.besides(s.Sources[lone], feature.Embedding))
	}
	if len(s.Sources) == 0 {
		return nil, s.nothingToUse()
	}
	return s, nil
}

// check refuses names that the source lacks and types that its columns cannot have.
func check(r spec.ClusterOptions, schema table.Schema) error {
	for _, option := range []struct {
		name    string
		columns []string
	}{{"columns", r.Columns}, {"exclude", r.Exclude}, {"types or weights", slices.Concat(slices.Sorted(maps.Keys(r.Types)), slices.Sorted(maps.Keys(r.Weights)))}} {
		for _, name := range option.columns {
			c, err := feature.Find(schema, option.name, name)
			if err != nil {
				return err
			}
			if c.Kind == table.Other && option.name != "exclude" {
				return spec.Refuse("column %q is %s, which cannot be a feature", name, c.Type).
					Advise("cast it to a number, text or an array in a view or a query")
			}
			if typed, ok := r.Types[name]; ok && !slices.Contains(encode.TypesOf(c.Kind), askedType(r, name)) {
				return spec.Refuse("column %q is %s, which cannot be read as %s", name, c.Type, typed).
					Advise("its type can be one of %v", encode.TypesOf(c.Kind))
			}
		}
	}
	return nil
}

func (s *Selection) skip(c table.Column, key []string) string {
	weight, weighed := s.request.Weights[c.Name]
	switch {
	case slices.Contains(s.request.Exclude, c.Name):
		return "excluded"
	case weighed && weight == 0:
		return "its weight is 0"
	case s.named(c):
		return ""
	}
	why := feature.UnsafeToUse(c, s.schema, key)
	if why == "" && c.Kind == table.Other {
		return c.Type + " cannot be a feature"
	}
	return why
}

// named reports whether the request asks for a column, which overrides the safe choices.
func (s *Selection) named(c table.Column) bool {
	_, typed := s.request.Types[c.Name]
	_, weighed := s.request.Weights[c.Name]
	return typed || weighed || slices.Contains(s.request.Columns, c.Name)
}

// open reports whether the options leave it to a column's values how they are read.
func (s *Selection) open(c *encode.Draft) bool {
	return s.request.Types[c.Source.Name] == "" && s.request.Scaling() == spectral.ScaleAuto
}

// besides returns a test that skips every column but lone and those that are named.
func (s *Selection) besides(lone table.Column, what feature.Type) func(table.Column) bool {
	return func(c table.Column) bool {
		if c.Name == lone.Name || s.named(c) {
			return false
		}
		s.skipped[c.Name] = fmt.Sprintf("the %s %s is used alone", what, lone.Name)
		return true
	}
}

// Choices reports on every column of the source.
func (s *Selection) Choices(p *encode.Plan) []feature.Choice {
	used := map[string]*encode.Column{}
	for i := range p.Columns {
		used[p.Columns[i].Source.Name] = &p.Columns[i]
	}
	var choices []feature.Choice
	for _, source := range s.schema.Columns {
		if c := used[source.Name]; c != nil {
			choices = append(choices, feature.Choice{Name: source.Name, Used: true, Type: c.Type, Weight: c.Weight, Why: c.Note})
		} else if source.Name != table.RowNumber {
			choices = append(choices, feature.Choice{Name: source.Name, Why: cmp.Or(s.skipped[source.Name], "not among the columns named")})
		}
	}
	return choices
}

func (s *Selection) nothingToUse() error {
	var reasons []string
	for _, c := range s.Choices(&encode.Plan{}) {
		reasons = append(reasons, fmt.Sprintf("%s (%s)", c.Name, c.Why))
	}
	return spec.Refuse("no column can be clustered: %s. Name the ones to use in the option columns; for names or codes, add distance edit", feature.List(reasons))
}

// only returns the place of the one item that matches, or -1 if none or several do.
func only[T any](items []T, match func(T) bool) int {
	i := slices.IndexFunc(items, match)
	if i < 0 || slices.ContainsFunc(items[i+1:], match) {
		return -1
	}
	return i
}

// askedType returns the type that the option types gives a column, if any.
func askedType(o spec.ClusterOptions, column string) feature.Type {
	t, _ := feature.TypeNamed(o.Types[column])
	return t
}
