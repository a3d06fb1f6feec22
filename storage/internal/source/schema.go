package source

import (
	"cmp"
	"context"
	"regexp"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/fiedlerdb/fiedler/internal/suggest"
	"github.com/fiedlerdb/fiedler/internal/table"
	"github.com/fiedlerdb/fiedler/jobs/spec"
)

// column is a column with what it takes to read it.
type column struct {
	table.Column
	base     *pgType // With domains resolved.
	spoolAs  uint32  // A type with the same binary form and no domain in it; 0 if there is none.
	domain   bool
	notNull  bool
	collated bool // Has a collation other than the database's.
	decoder  decoder
	renamed  string // Its name in a spool that a query has filled.
	cell     int    // Its place in the packed column, from 1; 0 for a column of its own.
}

// sql names the column in the relation t.
func (c *column) sql() string {
	name := "t." + pgx.Identifier{cmp.Or(c.renamed, c.Name)}.Sanitize()
	if c.domain && (c.Enum || c.base.extension()) {
		// Their operators need the base type. CASE gives it without a cast to
		// its name, which the type's owner could pass to a domain with a check.
		return "(CASE WHEN true THEN " + name + " END)"
	}
	return name
}

// index is a valid index on whole columns of all rows.
type index struct {
	Columns         []string
	Unique, Primary bool
	Sorted          bool // Gives the rows in the order of ORDER BY on its columns.
}

var automatic = regexp.MustCompile(`(?i)\b(nextval|now|\w+_timestamp|localtimestamp|current_date|\w*uuid\w*)\b(\(|$|\)| )`)

// describe reads the columns and indexes from the catalog.
func (r *relation) describe(ctx context.Context) error {
	type attribute struct {
		Name, Type                              string
		OID                                     uint32
		NotNull, Collated, Identity, References bool
		Default, Comment                        string
	}
	rows, _ := r.tx.Query(ctx, `
		SELECT attname, format_type(atttypid, atttypmod), atttypid,
			attnotnull AND NOT EXISTS (SELECT FROM pg_constraint WHERE conrelid = $1 AND contype = 'n' AND attnum = ANY (conkey) AND NOT convalidated),
			attcollation NOT IN (0, 100),
			attidentity <> '',
			EXISTS (SELECT FROM pg_constraint WHERE conrelid = $1 AND contype = 'f' AND attnum = ANY (conkey)),
			CASE WHEN atthasdef AND attgenerated = '' THEN
				(SELECT pg_get_expr(adbin, adrelid) FROM pg_attrdef WHERE adrelid = $1 AND adnum = attnum) ELSE '' END,
			CASE WHEN attname = $2 THEN coalesce(col_description($1, attnum), '') ELSE '' END
		FROM pg_attribute WHERE attrelid = $1::oid AND attnum > 0 AND NOT attisdropped ORDER BY attnum`,
		pgx.QueryExecModeExec, r.oid, PackedColumn)
	attributes, err := pgx.CollectRows(rows, pgx.RowToStructByPos[attribute])
	if err != nil {
		return err
	}
	types, err := r.loadTypes(ctx)
	if err != nil {
		return err
	}
	var columns []*column
	var packed Packing
	for _, a := range attributes {
		c := types.column(a.Name, a.Type, a.OID)
		r.attributes = append(r.attributes, c)
		if a.Name == PackedColumn && packed.parse(a.Comment, a.OID) {
			continue
		}
		c.notNull, c.collated, c.References = a.NotNull, a.Collated, a.References
		c.Automatic = a.Identity || automatic.MatchString(a.Default)
		columns = append(columns, c)
	}
	if columns, err = packed.spread(columns); err != nil {
		return err
	}
	r.columns = make(map[string]*column, len(columns))
	for _, c := range columns {
		r.columns[c.Name] = c
		r.schema.Columns = append(r.schema.Columns, c.Column)
	}
	return r.describeIndexes(ctx)
}

func (r *relation) describeIndexes(ctx context.Context) (err error) {
	// An index of a table that others inherit from says nothing of their rows.
	rows, _ := r.tx.Query(ctx, `
		SELECT array_agg(attname::text ORDER BY n), indisunique, indisprimary,
			bool_and(opcmethod = 403 AND opcdefault AND indoption[n] = 0 AND indcollation[n] = attcollation)
		FROM pg_index, generate_series(0, indnkeyatts - 1) n, pg_attribute, pg_opclass o
		WHERE indrelid = $1::oid AND indisvalid AND indpred IS NULL AND indexprs IS NULL
			AND attrelid = $1 AND attnum = indkey[n] AND o.oid = indclass[n]
			AND ($2 OR (SELECT relkind = 'p' FROM pg_class WHERE oid = $1))
		GROUP BY indexrelid, indisunique, indisprimary ORDER BY indexrelid`,
		pgx.QueryExecModeExec, r.oid, len(r.members) == 1)
	if r.indexes, err = pgx.CollectRows(rows, pgx.RowToStructByPos[index]); err != nil {
		return err
	}
	for _, ix := range r.indexes {
		nullable := slices.ContainsFunc(ix.Columns, func(name string) bool {
			return r.columns[name] == nil || !r.columns[name].notNull
		})
		if !ix.Unique || nullable {
			continue
		}
		r.proven = append(r.proven, ix.Columns)
		switch {
		case slices.Contains(ix.Columns, table.RowNumber):
		case ix.Primary:
			r.schema.PrimaryKey = ix.Columns
		default:
			r.schema.Unique = append(r.schema.Unique, ix.Columns)
		}
	}
	return nil
}

// sorted reports whether an index gives the rows in the order of key.
func (r *relation) sorted(key []string) bool {
	return slices.ContainsFunc(r.indexes, func(ix index) bool {
		return ix.Sorted && len(ix.Columns) >= len(key) && slices.Equal(ix.Columns[:len(key)], key)
	})
}

func (r *relation) find(names []string) ([]*column, error) {
	columns := make([]*column, len(names))
	for i, name := range names {
		if columns[i] = r.columns[name]; columns[i] == nil {
			return nil, spec.Refuse("%s has no column %q%s", r.label, name, suggest.Hint(name, table.Names(r.schema.Columns)))
		}
	}
	return columns, nil
}
