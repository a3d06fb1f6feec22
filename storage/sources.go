package storage

import (
	"context"
	"regexp"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/fiedlerdb/fiedler/internal/suggest"
)

// Columns lists the columns of a source, named as a job would name it. One that is not there has none.
func (s Sources) Columns(ctx context.Context, source string) ([]string, error) {
	return queryValues[string](ctx, s.pool, `
		SELECT a.attname::text FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace JOIN pg_attribute a ON a.attrelid = c.oid
		WHERE ARRAY[n.nspname, c.relname] = (SELECT fiedler_private.resolve($1)) AND a.attnum > 0 AND NOT a.attisdropped
		ORDER BY a.attnum`, source)
}

var leadingName = regexp.MustCompile(`^("[^"]*"|[\pL\pN_$.])+`)

// withHint is an error's message and, if it is about a missing relation, the nearest name.
func (s Sources) withHint(ctx context.Context, sql string, failure *pgconn.PgError) string {
	const undefinedTable = "42P01"
	if text, at := []rune(sql), int(failure.Position)-1; failure.Code == undefinedTable && at >= 0 && at < len(text) {
		return failure.Message + s.Hint(ctx, strings.ReplaceAll(leadingName.FindString(string(text[at:])), `"`, ""))
	}
	return failure.Message
}

// Hint names the relation nearest to a mistyped one, as [suggest.Hint] does.
func (s Sources) Hint(ctx context.Context, typed string) string {
	// The message is of use without a hint.
	names, _ := queryValues[string](ctx, s.pool, `
		SELECT c.oid::regclass::text FROM pg_class c
		WHERE relkind IN ('r', 'p', 'v', 'm', 'f') AND has_table_privilege(c.oid, 'SELECT')
			AND relnamespace::regnamespace::text !~ '^(pg_|information_schema$|fiedler_private$|fiedler_imports$)'
		ORDER BY 1`)
	return suggest.Hint(typed, names)
}
