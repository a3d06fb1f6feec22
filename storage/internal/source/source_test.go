package source

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/fiedlerdb/fiedler/internal/table"
	"github.com/fiedlerdb/fiedler/jobs"
	"github.com/fiedlerdb/fiedler/jobs/spec"
)

// awaitWaiter returns once some session waits for a lock.
func (db database) awaitWaiter() {
	db.Helper()
	for len(column1[int32](db, `SELECT pid FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'`)) == 0 {
		time.Sleep(2 * time.Millisecond)
	}
}

func TestReloadThatIsUnderWayIsReadWhole(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, `CREATE TABLE base AS SELECT 1 x`)
	const plain, matview = `CREATE TABLE t AS SELECT 1 x`, `CREATE MATERIALIZED VIEW t AS SELECT * FROM base`
	for i, c := range []struct{ create, reload string }{
		{plain, `TRUNCATE t; INSERT INTO t VALUES (2), (3)`},
		{plain, `DROP TABLE t; CREATE TABLE t AS SELECT generate_series(2, 3) x`},
		{plain, `CREATE TABLE new AS SELECT generate_series(2, 3) x; ALTER TABLE t RENAME TO old; ALTER TABLE new RENAME TO t`},
		{`CREATE TABLE u AS SELECT 1 x; CREATE VIEW t AS TABLE u`, `TRUNCATE u; INSERT INTO u VALUES (2), (3)`},
		{`CREATE TABLE t (x int) PARTITION BY LIST (x); CREATE TABLE p PARTITION OF t DEFAULT`, `TRUNCATE p; INSERT INTO p VALUES (2), (3)`},
		{matview, `DROP MATERIALIZED VIEW t; CREATE MATERIALIZED VIEW t AS SELECT generate_series(2, 3) x`},
		{matview, `DELETE FROM base; INSERT INTO base VALUES (2), (3); REFRESH MATERIALIZED VIEW t`},
	} {
		schema := fmt.Sprint("s", i)
		path := `SET LOCAL search_path = ` + schema + `, public;`
		db.exec(`CREATE SCHEMA ` + schema + `;` + path + c.create)
		tx, err := db.pool.Begin(t.Context())
		if err == nil {
			_, err = tx.Exec(t.Context(), path+c.reload)
		}
		if err != nil {
			t.Fatal(err)
		}
		committed := make(chan error)
		go func() {
			db.awaitWaiter()
			committed <- tx.Commit(t.Context())
		}()
		s := db.openWith(Config{Schema: schema, Name: "t"})
		if got, err := db.numbers(s, "x", "x"), <-committed; err != nil || !slices.Equal(got, []float64{2, 3}) {
			t.Errorf("%s: got %v, %v", c.reload, got, err)
		}
		s.Close()
	}
}

func TestLaterChangesAreNotSeen(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, `
		CREATE TABLE t (x int PRIMARY KEY) PARTITION BY LIST (x); CREATE TABLE one PARTITION OF t FOR VALUES IN (1, 3);
		CREATE TABLE two (x int PRIMARY KEY); INSERT INTO t VALUES (1); INSERT INTO two VALUES (2)`)
	s := db.open("t")
	db.exec(`UPDATE t SET x = 3; ALTER TABLE t ATTACH PARTITION two FOR VALUES IN (2)`)
	if got := db.numbers(s, "x"); !slices.Equal(got, []float64{1}) {
		t.Errorf("got %v", got)
	}
	if _, err := db.pool.Exec(t.Context(), `SET LOCAL lock_timeout = 20; TRUNCATE one`); code(err) != lockNotAvailable {
		t.Errorf("TRUNCATE during a job: got %v, want it to wait", err)
	}
}

func TestSwappedSchemaIsNeverReadInstead(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, `CREATE SCHEMA live; CREATE SCHEMA next; CREATE TABLE live.t AS SELECT 1 x; CREATE TABLE next.t AS SELECT 2 x`)
	s := db.openWith(Config{Schema: "live", Name: "t"})
	db.exec(`ALTER SCHEMA live RENAME TO old; ALTER SCHEMA next RENAME TO live`)
	err := s.Scan(t.Context(), jobs.Scan{Columns: []string{"x"}}, func(b *table.Batch) error {
		if b.Columns[0].Numbers[0] != 1 {
			t.Error("the other table was read")
		}
		return nil
	})
	if err != nil && (!errors.Is(err, errReplaced) || spec.IsRefusal(err)) {
		t.Errorf("got %v, want an error that is worth another attempt", err)
	}
}

func TestViewIsReadOnceAndCannotWrite(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, `
		CREATE TABLE base AS SELECT generate_series(1, 50) id;
		CREATE FUNCTION size() RETURNS bigint LANGUAGE sql AS 'SELECT count(*) FROM base';
		CREATE VIEW v AS SELECT id, random() + size() AS x FROM base;
		CREATE FUNCTION wipe() RETURNS int LANGUAGE sql AS 'DELETE FROM base RETURNING 1'; CREATE VIEW writes AS SELECT wipe()`)
	s := db.open("v")
	first, second := db.numbers(s, "x", "id"), db.numbers(s, "x", "id")
	if len(first) != 50 || !slices.Equal(first, second) || s.Schema().Rows != 50 {
		t.Errorf("got %v, then %v", first, second)
	}
	if ranges, err := s.Split(t.Context(), []string{"id"}, 2); ranges != nil || err != nil {
		t.Errorf("a view is split into %v, %v", ranges, err)
	}
	_, err := Open(t.Context(), db.pool, Config{Schema: "public", Name: "writes"})
	checkRefusal(t, err, "read-only")
}

func TestCheckComesBeforeAnyPlanning(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, `CREATE VIEW v AS SELECT 1 / 0 AS x`)
	denied := errors.New("denied")
	want := column1[uint32](db, `SELECT 'v'::regclass::oid`)[0]
	_, err := Open(t.Context(), db.pool, Config{Schema: "public", Name: "v", Check: func(_ context.Context, _ pgx.Tx, oid uint32) (Hazard, error) {
		if oid != want {
			t.Errorf("the check is of %d, not %d", oid, want)
		}
		return NoHazard, denied
	}})
	if !errors.Is(err, denied) {
		t.Errorf("got %v, want %v", err, denied)
	}
}

func TestWhatCannotBeReadIsRefused(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, `CREATE TABLE t (weight int PRIMARY KEY, doc json); CREATE SEQUENCE s; CREATE MATERIALIZED VIEW m AS SELECT 1 WITH NO DATA`)
	for name, want := range map[string]string{"tt": `not exist (did you mean "public.t"`, "t_pkey": "not a table", "s": "sequence", "m": "not been populated"} {
		_, err := Open(t.Context(), db.pool, Config{Schema: "public", Name: name})
		checkRefusal(t, err, want)
	}
	s := db.open("t")
	checkRefusal(t, s.Scan(t.Context(), jobs.Scan{Columns: []string{"wieght"}}, nil), `did you mean "weight"`)
	checkRefusal(t, s.Scan(t.Context(), jobs.Scan{Columns: []string{"doc"}}, nil), "json")
	if got := db.numbers(s, "weight"); got != nil || s.Schema().Rows != 0 {
		t.Errorf("an empty table gives %v", got)
	}
}
