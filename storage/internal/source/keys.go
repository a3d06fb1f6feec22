package source

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/fiedlerdb/fiedler/internal/table"
	"github.com/fiedlerdb/fiedler/jobs/spec"
)

// KeyFields splits a key into the binary values of its columns.
func KeyFields(key []byte) [][]byte {
	var fields [][]byte
	for field, rest, ok := cutField(key); ok; field, rest, ok = cutField(rest) {
		fields = append(fields, field)
	}
	return fields
}

func appendKey(keys *table.Blobs, key []*column, fields [][]byte) error {
	for i, c := range key {
		if fields[i] == nil {
			return nullKey(c)
		}
		keys.Data = AppendField(keys.Data, fields[i])
	}
	keys.Ends = append(keys.Ends, len(keys.Data))
	return nil
}

func nullKey(c *column) error {
	return spec.Refuse("the key %q is NULL in some row", c.Name).Advise("fill it in, or name another with --key")
}

// findKey finds columns that can be a key. Users' arrays, ranges and composite
// types cannot: taking such a value back runs the checks of any domain inside it.
func (r *relation) findKey(names []string) ([]*column, error) {
	key, err := r.find(names)
	for _, c := range key {
		switch {
		case c.cell > 0:
			return nil, spec.Refuse("column %q of this wide file cannot be the key unless it is named with --key", c.Name)
		case !c.base.builtIn() && !c.Enum && !c.base.extension():
			return nil, spec.Refuse("column %q has the type %s, which cannot be a key", c.Name, c.Type).Advise("name another with --key")
		}
	}
	return key, err
}

// CheckKey refuses a key with a duplicate or a NULL, naming the value. It
// costs nothing when an index already proves the key.
func (s *Source) CheckKey(ctx context.Context, names []string) error {
	key, err := s.findKey(names)
	if err != nil {
		return err
	}
	for _, proven := range s.proven {
		if !slices.ContainsFunc(proven, func(name string) bool { return !slices.Contains(names, name) }) &&
			!slices.ContainsFunc(key, func(c *column) bool { return !c.notNull }) {
			return nil
		}
	}
	columns := list(key, ", ", sourceColumn)
	q := query{sql: fmt.Sprintf(`SELECT count(*), %s, %s %s GROUP BY %[2]s HAVING count(*) > 1 OR num_nulls(%[2]s) > 0 LIMIT 1`,
		keyText(columns, len(key)), columns, s.from(""))}
	err = q.each(ctx, s.conn(), func(fields [][]byte) error {
		if i := slices.IndexFunc(fields[2:], func(field []byte) bool { return field == nil }); i >= 0 {
			return nullKey(key[i])
		}
		return spec.Refuse("the key %s is not unique: %d rows have the value %.200q; remove the duplicates, or name another with --key",
			strings.Join(names, ", "), int64Of(fields[0]), fields[1])
	})
	if err == nil {
		s.proven = append(s.proven, names)
	}
	return s.explain(err)
}

// keyText spells a key with its types' output functions, which no user can replace.
func keyText(values string, count int) string {
	if count > 1 {
		values = "ROW(" + values + ")"
	}
	return "pg_catalog.format('%s', " + values + ")"
}

// KeyTexts spells keys as fiedler.labels.row_key does.
func (s *Source) KeyTexts(ctx context.Context, names []string, keys table.Blobs) ([]string, error) {
	key, err := s.findKey(slices.DeleteFunc(slices.Clone(names), func(name string) bool { return name == "" }))
	if err != nil || len(keys.Ends) == 0 {
		return nil, err
	}
	for i, name := range names {
		if name == "" {
			key = slices.Insert(key, i, textField)
		}
	}
	texts := make([]string, 0, len(keys.Ends))
	if spell := speller(key); spell != nil {
		for i := range keys.Ends {
			texts = append(texts, spell(keys.At(i)[4:]))
		}
		return texts, nil
	}
	const parameters = 4096
	for len(texts) < len(keys.Ends) {
		var q query
		var rows []string
		for i := len(texts); i < len(keys.Ends) && len(q.params) < parameters; i++ {
			fields := KeyFields(keys.At(i))
			values := list(key, ", ", func(j int, c *column) string { return q.param(fields[j], c.base.OID) })
			rows = append(rows, "("+keyText(values, len(key))+")")
		}
		q.sql = "VALUES " + strings.Join(rows, ", ")
		err := q.each(ctx, s.conn(), func(fields [][]byte) error {
			texts = append(texts, string(fields[0]))
			return nil
		})
		if err != nil {
			return nil, s.explain(err)
		}
	}
	return texts, nil
}

// speller spells the usual keys without asking Postgres. It is nil for others.
func speller(key []*column) func(field []byte) string {
	if len(key) != 1 {
		return nil
	}
	switch key[0].base.OID {
	case pgtype.Int4OID:
		return func(field []byte) string { return strconv.Itoa(int32At(field, 0)) }
	case pgtype.Int8OID:
		return func(field []byte) string { return strconv.FormatInt(int64Of(field), 10) }
	case pgtype.TextOID, pgtype.VarcharOID:
		return func(field []byte) string { return string(field) }
	case pgtype.UUIDOID:
		return func(field []byte) string { return string(appendUUID(nil, field)) }
	}
	return nil
}
