package source

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/fiedlerdb/fiedler/internal/filter"
)

const everyType = `
	CREATE EXTENSION citext; CREATE TYPE size AS ENUM ('small', 'medium', 'large'); CREATE DOMAIN amount AS numeric; CREATE DOMAIN sized AS size;
	CREATE TABLE t AS SELECT i AS id, nullif(i % 7, 6) - 2 AS n, (nullif(i % 5, 4) / 10.0)::real AS r, (i % 9 / 2.0)::amount AS "Sum",
		(ARRAY['a', 'B', 'it''s', E'back\\slash', '', '%s'])[i % 7]::varchar AS s, (ARRAY['a', 'B', 'b'])[i % 4]::citext AS ci,
		(enum_range(NULL::size))[i % 4]::sized AS e, nullif(i % 3, 2) = 1 AS b,
		current_date - nullif(i % 11, 10) * 40 AS d, now() - nullif(i % 13, 12) * interval '10 days' - interval '5 days' AS at
	FROM generate_series(1, 200) i;
	CREATE VIEW v AS TABLE t`

// conditions writes random conditions of the whole grammar, with few parentheses, so that precedence counts.
type conditions struct{ *rand.Rand }

func (g conditions) one(of ...string) string { return of[g.IntN(len(of))] }

func (g conditions) condition(depth int) string {
	if depth == 0 {
		return g.predicate()
	}
	switch g.IntN(5) {
	case 0:
		return "NOT " + g.condition(depth-1)
	case 1:
		return "(" + g.condition(depth-1) + ")"
	}
	return g.condition(depth-1) + g.one(" AND ", " or ") + g.condition(g.IntN(depth))
}

func (g conditions) predicate() string {
	numbers := []string{"0", "-1", "+2", "0.1", ".2", "3e-1", "1.5", "5000000000", "'1'", "NULL"}
	times := []string{
		"now() - interval '90 days'", "(current_timestamp - '30 days'::interval)", "current_date - 80", "localtimestamp + interval '-50 days'",
		"date '2020-01-01' + 30", "'2031-05-06'", "timestamptz '2026-11-01 10:00+02'", "NULL",
	}
	kinds := []struct{ columns, values []string }{
		{[]string{"n", "R", `"Sum"`, "(id)"}, numbers},
		{[]string{"d", "at"}, times},
		{[]string{"s"}, []string{"'a'", "'b'", "'it''s'", `'back\slash'`, `E'back\\slash'`, "''", "'%s'", "NULL"}},
		{[]string{"ci"}, []string{"'A'", "'b'", "'c'", "NULL"}},
		{[]string{"e"}, []string{"'small'", "'medium'", "'large'", "NULL"}},
		{[]string{"b"}, []string{"true", "FALSE", "'t'", "NULL"}},
	}
	kind := kinds[g.IntN(len(kinds))]
	column, value, not := g.one(kind.columns...), func() string { return g.one(kind.values...) }, g.one("", "", " NOT")
	operator := g.one(" = ", "<>", " != ", "<", " <= ", ">", ">=")
	switch g.IntN(8) {
	case 0:
		return column + " IS" + not + " NULL"
	case 1:
		return column + not + " IN (" + value() + g.one("", ", "+value(), ", "+value()+","+value()) + ")"
	case 2:
		return column + not + " BETWEEN " + value() + " AND " + value()
	case 3:
		return g.one("b", "b IS"+not+" TRUE", "b IS"+not+" FALSE", "n"+operator+"r", "d"+operator+"at")
	case 4:
		return value() + operator + column
	}
	return column + operator + value()
}

func (db database) openWhere(name, where string, hazard Hazard) (*Source, error) {
	db.Helper()
	condition, err := filter.Parse(where)
	if err != nil {
		db.Fatalf("%s: %v", where, err)
	}
	return Open(db.Context(), db.pool, Config{Schema: "public", Name: name, Where: condition,
		Check: func(context.Context, pgx.Tx, uint32) (Hazard, error) { return hazard, nil }})
}

func TestWhereAgreesWithPostgres(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, everyType)
	// Postgres cannot compare a domain over an enum, so it is asked about the enum.
	db.exec(`CREATE TABLE plain AS TABLE t; ALTER TABLE plain ALTER e TYPE size`)
	g, telling := conditions{rand.New(rand.NewPCG(1, 2))}, 0
	const cases = 150
	for i := range cases {
		where := g.condition(i % 4)
		want := column1[float64](db, `SELECT id::float8 FROM plain WHERE `+where+` ORDER BY id`)
		s, err := db.openWhere(g.one("t", "v"), where, []Hazard{NoHazard, Planning}[g.IntN(2)])
		if err != nil {
			t.Fatalf("%s: %v", where, err)
		}
		if got := db.numbers(s, "id", "id"); !slices.Equal(got, want) {
			t.Errorf("%s: got %d rows, and Postgres %d", where, len(got), len(want))
		}
		if s.Close(); len(want) > 0 && len(want) < 200 {
			telling++
		}
	}
	if telling < cases/2 {
		t.Errorf("only %d conditions told rows apart", telling)
	}
}

func TestWhereUsesAnIndex(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, `CREATE TABLE t AS SELECT i AS id, (i / 10)::varchar AS tenant FROM generate_series(1, 20000) i;
		CREATE INDEX ON t (tenant); ANALYZE t; CREATE VIEW v AS TABLE t`)
	for name, where := range map[string]string{"t": `tenant = '7' OR tenant = '8'`, "v": `tenant IN ('7', '8')`} {
		db.pool.Reset() // A session's counts include those that it has yet to report.
		s, err := db.openWhere(name, where, NoHazard)
		if err != nil {
			t.Fatal(err)
		}
		var read int
		err = s.tx.QueryRow(t.Context(), `SELECT seq_tup_read FROM pg_stat_xact_user_tables WHERE relname = 't'`).Scan(&read)
		if err != nil || read > 0 || s.Schema().Rows != 20 {
			t.Errorf("%s: %d rows were read in sequence for %d: %v", where, read, s.Schema().Rows, err)
		}
		s.Close()
	}
}

func TestWhereRunsNoOperatorOrCastOfAUsers(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, everyType+`;
		CREATE FUNCTION same(varchar, varchar) RETURNS boolean LANGUAGE plpgsql AS 'BEGIN RAISE ''called''; END';
		CREATE OPERATOR = (LEFTARG = varchar, RIGHTARG = varchar, FUNCTION = same);
		CREATE FUNCTION number(size) RETURNS integer LANGUAGE plpgsql AS 'BEGIN RAISE ''called''; END';
		CREATE CAST (size AS integer) WITH FUNCTION number AS IMPLICIT`)
	for where, want := range map[string]string{
		`s = 'a' OR s IN ('b', 'c')`: "<nil>",
		`e = 1`:                      "only with text",
		`e = n`:                      "only with text",
		`n IN (1, 2) AND e`:          "only with text",
		`s = "France"`:               "single quotes",
		`Summ > 1`:                   `did you mean "Sum"`,
		`Sum > 1`:                    "<nil>",
		`n = 'many'`:                 "does not fit public.v",
		`s > 1`:                      "does not fit public.v",
	} {
		s, err := db.openWhere("v", where, NoHazard)
		if !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: got %v, want %s", where, err, want)
		}
		if err == nil {
			s.Close()
		}
	}
}
