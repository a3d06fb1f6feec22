package source

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/fiedlerdb/fiedler/internal/table"
	"github.com/fiedlerdb/fiedler/jobs"
	"github.com/fiedlerdb/fiedler/jobs/spec"
)

// trap is a function that fails for any session that reads a source.
const trap = `CREATE FUNCTION trap() RETURNS int LANGUAGE plpgsql IMMUTABLE AS $$ BEGIN
	IF current_setting('transaction_isolation') = 'repeatable read' THEN RAISE 'the trap ran'; END IF; RETURN 1; END $$;`

// justAfterCheck reports a hazard, and has another session run sql as the first check ends.
func (db database) justAfterCheck(hazard Hazard, sql string) func(context.Context, pgx.Tx, uint32) (Hazard, error) {
	first := true
	return func(context.Context, pgx.Tx, uint32) (Hazard, error) {
		if !first {
			return hazard, spec.Refuse("checked again")
		}
		first = false
		db.exec(sql)
		return hazard, nil
	}
}

func TestSpoolsHoldWhatTheTableDoes(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, trap+`
		CREATE TYPE mood AS ENUM ('sad', 'glad'); CREATE DOMAIN feeling AS mood CHECK (public.trap() = 1);
		CREATE DOMAIN amount AS numeric(6, 2) CHECK (public.trap() = 1); CREATE TYPE pair AS (a amount);
		CREATE TABLE t (id int, gone int, "A name" text COLLATE "C", code char(3), bits bit(3), f feeling, fs feeling[], a amount,
			amounts amount[], p pair, acl aclitem[], doc jsonb, at timestamptz, price money) PARTITION BY LIST (id);
		ALTER TABLE t DROP gone;
		CREATE TABLE one PARTITION OF t FOR VALUES IN (1); CREATE TABLE rest PARTITION OF t DEFAULT PARTITION BY HASH (id);
		CREATE TABLE leaf PARTITION OF rest FOR VALUES WITH (MODULUS 1, REMAINDER 0);
		INSERT INTO t VALUES (1, 'a', 'x', '101', 'glad', '{sad}', 1.5, '{1,2}', ROW(1), '{}', '{}', now(), 3),
			(2, 'B', 'yy', '001', 'sad', '{glad,NULL}', 2, '{3,NULL}', NULL, NULL, '1', now(), 4);
		INSERT INTO t (id, "A name", f) VALUES (3, 'c', 'sad');
		CREATE TABLE parent AS SELECT * FROM t; CREATE TABLE child (more int) INHERITS (parent);
		INSERT INTO child (id, "A name", f) VALUES (4, 'D', 'glad')`)
	for _, name := range []string{"t", "parent"} {
		plain := db.open(name)
		scan := jobs.Scan{Key: []string{"f", "A name"}, Ordered: true}
		for _, c := range plain.Schema().Columns {
			if c.Kind != table.Other {
				scan.Columns = append(scan.Columns, c.Name)
			}
		}
		read := func(s *Source) (texts []string) {
			for _, b := range db.batches(s, scan) {
				for i := range b.Columns {
					texts = append(texts, spell(&b.Columns[i], len(b.Keys.Ends))...)
				}
			}
			return texts
		}
		want := read(plain)
		for _, hazard := range []Hazard{Renaming, Planning} {
			s := db.openWith(Config{Schema: "public", Name: name, Check: db.justAfterCheck(hazard, `SELECT`)})
			if got := read(s); len(got) == 0 || !slices.Equal(got, want) || !reflect.DeepEqual(s.Schema().Columns, plain.Schema().Columns) {
				t.Errorf("%s with hazard %d:\n got %q\nwant %q", name, hazard, got, want)
			}
		}
	}
}

func TestCopyEvaluatesNoIndexOrStatistics(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, trap+`CREATE TABLE t AS SELECT 1 x`)
	s := db.openWith(Config{Schema: "public", Name: "t", Check: db.justAfterCheck(Planning,
		`CREATE INDEX ON t ((x + trap())); CREATE STATISTICS s ON (x + trap()) FROM t`)})
	if got := db.numbers(s, "x", "x"); !slices.Equal(got, []float64{1}) {
		t.Errorf("got %v", got)
	}
	_, err := Open(t.Context(), db.pool, Config{Schema: "public", Name: "t"})
	checkRefusal(t, err, "the trap ran")
}

func TestSchemaSwappedJustAfterTheCheckIsNotRead(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, trap)
	for _, hazard := range []Hazard{Renaming, Planning} {
		for _, kind := range []string{"VIEW", "TABLE"} {
			db.exec(fmt.Sprintf(`DROP SCHEMA IF EXISTS live, old CASCADE; CREATE SCHEMA live; CREATE SCHEMA next;
				CREATE TABLE live.t AS SELECT 1 x; CREATE %s next.t AS SELECT 1 + trap() AS x`, kind))
			s, err := Open(t.Context(), db.pool, Config{Schema: "live", Name: "t", Check: db.justAfterCheck(hazard,
				`ALTER SCHEMA live RENAME TO old; ALTER SCHEMA next RENAME TO live`)})
			if err != nil {
				checkRefusal(t, err, "checked again")
				continue
			}
			if got := db.numbers(s, "x"); !slices.Equal(got, []float64{1}) {
				t.Errorf("a %s with hazard %d: got %v", kind, hazard, got)
			}
			s.Close()
		}
	}
}

func TestCopyNoticesThatItReadAnotherRelation(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, `CREATE TABLE t AS SELECT 1 x; CREATE TABLE other AS SELECT 2 x; CREATE VIEW v AS SELECT 1 / 0 AS x`)
	s := db.openWith(Config{Schema: "public", Name: "t", Check: db.justAfterCheck(Planning, `SELECT`)})
	if err := s.copyToSpool(t.Context(), "public.other (x)"); !errors.Is(err, errReplaced) {
		t.Errorf("got %v, want %v", err, errReplaced)
	}
	checkRefusal(t, s.copyToSpool(t.Context(), "public.v (x)"), "cannot copy from view")
}
