package jobs

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/fiedlerdb/fiedler/internal/feature"
	"github.com/fiedlerdb/fiedler/internal/seq"
	"github.com/fiedlerdb/fiedler/internal/table"
	"github.com/fiedlerdb/fiedler/jobs/spec"
)

// key is the columns that name a source's rows in its result.
type key struct {
	columns []table.Column
	notices []string
}

func (k key) names() []string { return table.Names(k.columns) }

// positional reports whether the key is only the rows' order in a file.
func (k key) positional() bool { return k.columns[0].Name == table.RowNumber }

// checkedKey makes a key of the named columns, if they are one.
func checkedKey(ctx context.Context, source Source, names []string) (k key, err error) {
	k.columns = make([]table.Column, len(names))
	for i, name := range names {
		if k.columns[i], err = feature.Find(source.Schema(), "key", name); err != nil {
			return k, err
		}
	}
	if k.positional() {
		return k, nil
	}
	return k, source.CheckKey(ctx, names)
}

// chooseKey takes the key that was asked for or, failing that, the first of:
// the one used before, the primary key, a unique index, an id-like column, the
// row number of an import, and a code or a name that differs in every row.
func chooseKey(ctx context.Context, source Source, asked []string, before []table.Column) (key, error) {
	schema := source.Schema()
	lacks := func(c table.Column) bool { _, ok := schema.Column(c.Name); return !ok }
	switch {
	case len(asked) > 0:
		return checkedKey(ctx, source, asked)
	case len(before) > 0 && !slices.ContainsFunc(before, lacks):
		return checkedKey(ctx, source, table.Names(before))
	case len(schema.PrimaryKey) > 0:
		return checkedKey(ctx, source, schema.PrimaryKey)
	case len(schema.Unique) > 0:
		return checkedKey(ctx, source, slices.MinFunc(schema.Unique, func(a, b []string) int { return cmp.Compare(len(a), len(b)) }))
	}
	var first error
	for _, name := range idColumns(schema) {
		k, err := checkedKey(ctx, source, []string{name})
		if !spec.IsRefusal(err) {
			return k, err
		}
		first = cmp.Or(first, err)
	}
	if schema.Imported() {
		k, err := checkedKey(ctx, source, []string{table.RowNumber})
		if first != nil {
			cause, _, _ := strings.Cut(first.Error(), ": ")
			k.notices = append(k.notices, fmt.Sprintf("Rows are keyed by their number, %s, because %s.", table.RowNumber, cause))
		}
		return k, err
	}
	for _, c := range schema.Columns {
		if first == nil && feature.MayBeKey(c) {
			if k, err := checkedKey(ctx, source, []string{c.Name}); !spec.IsRefusal(err) {
				return k, err
			}
		}
	}
	return key{}, cmp.Or(first, spec.Refuse("the source has no primary key, unique index or id column to key the result by").
		Advise("name the columns that tell its rows apart in the option key, or cluster it as a query, which numbers the rows"))
}

// idColumns lists the likeliest few columns to be the source's own id. One that
// is called just that is the only candidate.
func idColumns(schema table.Schema) (names []string) {
	const most = 3
	for _, c := range schema.Columns {
		switch {
		case strings.EqualFold(c.Name, "id"):
			return []string{c.Name}
		case c.Name != table.RowNumber && c.Kind != table.Vector && c.Kind != table.Boolean && feature.IsID(c):
			names = append(names, c.Name)
		}
	}
	if len(names) > 1 && names[0] == "row_id" { // An index that was written out says less than any other id.
		names = append(names[1:], names[0])
	}
	return names[:min(most, len(names))]
}

// checkUnchanged refuses a refit whose key would change the result's columns.
func (k key) checkUnchanged(current *Version) error {
	if current == nil || slices.EqualFunc(k.columns, current.Model.Key, func(a, b table.Column) bool {
		return a.Name == b.Name && a.Kind == b.Kind
	}) {
		return nil
	}
	return spec.Refuse("the model's results are keyed by %s, and this source's key is %s", describeKey(current.Model.Key), describeKey(k.columns)).
		Advise("views on the results would break, so give the same key, or use another model name")
}

func describeKey(columns []table.Column) string {
	return strings.Join(seq.Map(columns, func(c table.Column) string { return fmt.Sprintf("%q (%s)", c.Name, c.Type) }), ", ")
}
