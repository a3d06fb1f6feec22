package storage

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/fiedlerdb/fiedler/internal/seq"
	"github.com/fiedlerdb/fiedler/internal/table"
	"github.com/fiedlerdb/fiedler/jobs"
	"github.com/fiedlerdb/fiedler/jobs/model"
	"github.com/fiedlerdb/fiedler/jobs/spec"
)

// Explain says why the row with a key is in its cluster. The row is that of
// source or, if that is empty, of the version's own sample or source.
func (s Models) Explain(ctx context.Context, name string, version int, source, key string) (*SavedModel, *model.Explanation, error) {
	saved, data, err := s.read(ctx, name, version, 0)
	if err == nil {
		err = saved.decode(data)
	}
	if err != nil {
		return nil, nil, err
	}
	if e, err := saved.Model.ExplainKey(ctx, key); err != nil || e != nil && source == "" {
		return saved, e, err
	}
	m, err := jobs.DecodeModel(data, nil)
	if err != nil {
		return nil, nil, err
	}
	var relation *string
	if source == "" {
		relation, err = queryValue[*string](ctx, s.pool, `SELECT fiedler_private.fitted_relation($1, $2)`, name, saved.Version)
	} else {
		relation, err = queryValue[*string](ctx, s.pool, `SELECT $1::text::regclass::text`, source)
	}
	if err != nil {
		return nil, nil, explain(err)
	}
	if relation == nil {
		return nil, nil, spec.NotFound.Refuse("the model's sample has no row with the key %q, and its source is gone or is another role's view", key).
			Advise("name a table that has the row, with --table")
	}
	record, err := s.record(ctx, *relation, m, key)
	if err != nil {
		return nil, nil, err
	}
	found, err := saved.Model.Explain(ctx, []model.Record{record})
	if err != nil {
		return nil, nil, err
	}
	return saved, &found[0], nil
}

// record reads a model's columns in one row. concat spells them by their types' output functions: a cast could be a user's.
func (s Models) record(ctx context.Context, relation string, m *jobs.Model, key string) (model.Record, error) {
	columns, keys := m.Features.Sources(), aliased("s", table.Names(m.Key))
	cells := seq.Map(columns, func(c table.Column) string {
		return fmt.Sprintf("CASE WHEN %s IS NOT NULL THEN concat(%[1]s) END", c.Expression())
	})
	match := keys[0] // By itself, so that an index serves.
	if len(keys) > 1 {
		match = "concat((" + strings.Join(keys, ", ") + "))"
	}
	values, err := queryValue[[]*string](ctx, s.pool, fmt.Sprintf(`SELECT ARRAY[%s] FROM %s s WHERE %s = $1 LIMIT 1`, strings.Join(cells, ", "), relation, match), key)
	if e, ok := errors.AsType[*pgconn.PgError](err); errors.Is(err, pgx.ErrNoRows) || ok && strings.HasPrefix(e.Code, classBadData) {
		return nil, spec.NotFound.Refuse("there is no row with the key %q in %s", key, relation).
			Advise("give its %s, or name another table with --table", strings.Join(table.Names(m.Key), " and "))
	}
	record := model.Record{}
	for i, value := range values {
		if record[columns[i].Name] = nil; value != nil {
			record[columns[i].Name] = *value
		}
	}
	return record, explain(err)
}
