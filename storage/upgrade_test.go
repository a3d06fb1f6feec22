package storage

import (
	"bytes"
	"compress/gzip"
	"flag"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/fiedlerdb/fiedler/internal/testenv"
	"github.com/fiedlerdb/fiedler/jobs/spec"
	"github.com/fiedlerdb/fiedler/migrations"
)

var dumpRelease = flag.String("dump-release", "", "write testdata/release-NAME.sql.gz, with the pg_dump on PATH")

// TestEveryReleaseStillOpens restores a database that each release wrote. Add
// one when a release is made, with -dump-release, and never change it afterwards.
func TestEveryReleaseStillOpens(t *testing.T) {
	t.Parallel()
	if *dumpRelease != "" {
		writeDump(t, filepath.Join("testdata", "release-"+*dumpRelease+".sql.gz"))
	}
	dumps, _ := filepath.Glob(filepath.Join("testdata", "release-*.sql.gz"))
	if len(dumps) == 0 {
		t.Fatal("testdata holds no dump")
	}
	for _, dump := range dumps {
		t.Run(filepath.Base(dump), func(t *testing.T) {
			url := testenv.StartPostgres(t).URL // Its superuser is the role that the dump names.
			execAt(t, url, readDump(t, dump))
			execAt(t, url, grants+usersObjects+`;
				CREATE TABLE public.released AS SELECT schema_version, to_jsonb(i) ->> 'functions' AS functions FROM fiedler_private.installation i`)
			h := openHarness(t, url)
			// The first change to the functions after a release needs a new schema version, if only
			// an empty file. Otherwise that release would not refuse the database, but put its own back.
			h.expect("t", `SELECT i.schema_version > r.schema_version OR i.functions = r.functions FROM fiedler_private.installation i, released r`)
			h.expect("t t t t", `SELECT has_table_privilege('guest', 'mine.labels', 'SELECT'), has_table_privilege('guest', 'fiedler.jobs', 'SELECT'),
				has_function_privilege('guest', 'fiedler.cancel(bigint)', 'EXECUTE'), (SELECT count(*) > 180 FROM mine.labels)`)
			h.exec(`DROP SCHEMA mine CASCADE; DROP OWNED BY guest; ALTER DEFAULT PRIVILEGES REVOKE ALL ON TABLES FROM guest`)
			h.exec(`CREATE DATABASE fresh`)
			fresh := openHarness(t, strings.TrimSuffix(url, "postgres")+"fresh")
			fresh.exec(grantRights)
			h.expectCatalogOf(fresh)

			h.expectGroups("m", 90)
			h.expect("1 f; 2 t", `SELECT version, is_current FROM fiedler.models WHERE model = 'm' ORDER BY 1`)
			h.expect("nightly", `SELECT name FROM fiedler.schedules`)

			h.succeed(h.submit(spec.KindClassify, "m", "points", `{"into": "again"}`))
			h.expect("90 30", `SELECT count(*), count(a.cluster_name) FROM fiedler_results.again a JOIN fiedler_results.m USING (id, cluster)`)
			for model := range strings.FieldsSeq(h.text(`SELECT coalesce(string_agg(model, ' '), '') FROM fiedler.models WHERE source = 'public.shop'`)) {
				h.classify(model, "shop")
				h.expect("t", `SELECT bool_and(was.cluster = now.cluster AND was.outlier = now.outlier)
					FROM fiedler_results.`+model+` was JOIN fiedler_results.`+model+`_shop now USING (id)`)
			}
			h.exec(`DELETE FROM points WHERE id = 1`)
			h.classify("m", "points")
			h.expectGroups("m_points", 89)
			h.fit("m", "points")
			h.expect("continued 3", `SELECT event, count(*) FROM fiedler.history WHERE version = 3 GROUP BY 1`)
			h.succeed(h.submit(spec.KindCluster, "graph", "links", `{"k": 3, "input": "edges"}`))
			h.expectTidy()
		})
	}
}

// An upgrade locks tables and views in one order, and callers in others.
func TestAnUpgradeGivesWayToOpenTransactions(t *testing.T) {
	t.Parallel()
	for name, outdate := range map[string]string{
		"functions": `UPDATE fiedler_private.installation SET functions = ''`,
		"tables": `DROP SCHEMA fiedler, fiedler_private, fiedler_results, fiedler_imports CASCADE; DROP TABLE points;` +
			readDump(t, filepath.Join("testdata", "release-0.1.sql.gz")),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			ctx := t.Context()
			h := openHarness(t, testenv.StartPostgres(t).URL)
			h.createBlobs("points", 30)
			execAt(t, h.url, outdate)
			const submit = `SELECT fiedler.cluster(NULL, 'points')`
			tx, err := h.pool.Begin(ctx)
			h.must(err)
			defer tx.Rollback(ctx)
			_, err = tx.Exec(ctx, `SELECT FROM fiedler.schedules`)
			h.must(err)

			upgraded := make(chan error, 1)
			go func() {
				_, err := migrations.Apply(ctx, h.pool.Pool)
				upgraded <- err
			}()
			for len(upgraded) == 0 && h.text(`SELECT count(*) FROM pg_locks WHERE NOT granted`) == "0" {
				time.Sleep(10 * time.Millisecond)
			}
			// Postgres can see a cycle through one connection, but not through the several that a job has.
			_, err = tx.Exec(ctx, submit)
			h.must(err)
			h.exec(`SET LOCAL lock_timeout = '30s'; SELECT fiedler.cluster('other', 'points')`)
			h.must(tx.Commit(ctx))
			h.must(<-upgraded)
			h.expect("2", `SELECT count(*) FROM fiedler.jobs WHERE state = 'queued'`)
		})
	}
}

// A call that is under way knows its functions by their oids.
func TestAnUpgradeDropsFunctionsOnlyIfItMust(t *testing.T) {
	t.Parallel()
	h := newHarness(t)
	const oid = `SELECT 'fiedler_private.begin_run'::regproc::oid`
	before, want := h.text(oid), h.catalog()
	for i, earlier := range []string{
		``,
		`CREATE FUNCTION fiedler_private.expire(integer) RETURNS integer RETURN 1`,
		`DROP FUNCTION fiedler_private.expire; CREATE FUNCTION fiedler_private.expire() RETURNS integer RETURN 1`,
	} {
		h.exec(`UPDATE fiedler_private.installation SET functions = '';` + earlier)
		_, err := migrations.Apply(t.Context(), h.pool.Pool)
		h.must(err)
		if i == 0 {
			h.expect(before, oid)
		}
		if got := h.catalog(); !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want))) {
			t.Errorf("after %q the catalog differs from a fresh one", earlier)
		}
	}
}

const (
	grantRights = `SELECT fiedler.grant('may_' || r, r) FROM unnest('{read,submit,work,views}'::text[]) r;`
	grants      = `CREATE ROLE may_read; CREATE ROLE may_submit; CREATE ROLE may_work; CREATE ROLE may_views;` + grantRights

	// usersObjects builds on each of our relations, and grants some by hand.
	usersObjects = `
		CREATE SCHEMA mine; CREATE ROLE guest; ALTER DEFAULT PRIVILEGES GRANT SELECT ON TABLES TO guest;
		DO $$ DECLARE c pg_class; BEGIN
			FOR c IN SELECT * FROM pg_class WHERE relnamespace IN ('fiedler'::regnamespace, 'fiedler_results'::regnamespace) AND relkind IN ('r', 'v') LOOP
				EXECUTE format('CREATE VIEW mine.%I AS TABLE %s', c.relname, c.oid::regclass);
			END LOOP;
		END $$;
		CREATE VIEW mine.calls AS SELECT fiedler.cluster('m', 'points'), fiedler.classify('m', 'points'), fiedler.next_tick('@daily'),
			fiedler.schedule('s', '@daily', 'cluster', 'm', 'points');
		GRANT SELECT ON fiedler.jobs TO guest; GRANT EXECUTE ON FUNCTION fiedler.cancel TO guest`
)

// catalog describes, a line each, all that migrations make. It leaves out what jobs do.
const catalog = `
	WITH ours AS (SELECT oid FROM pg_namespace WHERE nspname IN ('fiedler', 'fiedler_private')),
	relation AS (SELECT * FROM pg_class WHERE relnamespace IN (TABLE ours) AND relname !~ '^labels_[0-9]'),
	described (line, acl) AS (
		SELECT nspname::text, nspacl FROM pg_namespace WHERE nspname LIKE 'fiedler%'
		UNION ALL SELECT pg_get_functiondef(oid), proacl FROM pg_proc WHERE pronamespace IN (TABLE ours)
		UNION ALL SELECT concat_ws(' ', oid::regclass, relkind, reloptions, relreplident, pg_get_viewdef(oid), pg_get_indexdef(oid)),
			coalesce(relacl, acldefault(CASE relkind WHEN 'S' THEN 's' ELSE 'r' END::"char", relowner)) FROM relation
		UNION ALL SELECT concat_ws(' ', attrelid::regclass, rank() OVER (PARTITION BY attrelid ORDER BY attnum), attname, atttypid::regtype,
				attnotnull, attstorage, pg_get_expr(adbin, adrelid)), attacl
			FROM pg_attribute LEFT JOIN pg_attrdef ON (adrelid, adnum) = (attrelid, attnum)
			WHERE attrelid IN (SELECT oid FROM relation) AND NOT attisdropped
		UNION ALL SELECT conname || pg_get_constraintdef(oid), NULL FROM pg_constraint WHERE conrelid IN (SELECT oid FROM relation)
		UNION ALL SELECT pg_get_triggerdef(oid), NULL FROM pg_trigger WHERE tgrelid IN (SELECT oid FROM relation) AND NOT tgisinternal
		UNION ALL SELECT concat("right", ' ', "grant"), NULL FROM fiedler_private.privilege
		UNION ALL SELECT r::text, NULL FROM fiedler.retention r)
	SELECT ARRAY(SELECT concat(line, ' ', ARRAY(SELECT unnest(acl)::text ORDER BY 1)) FROM described)`

func (h *harness) catalog() (lines []string) {
	h.t.Helper()
	h.must(h.pool.QueryRow(h.t.Context(), catalog).Scan(&lines))
	return lines
}

func (h *harness) expectCatalogOf(fresh *harness) {
	h.t.Helper()
	got, want := h.catalog(), fresh.catalog()
	for _, line := range slices.Concat(got, want) {
		if inGot := slices.Contains(got, line); inGot != slices.Contains(want, line) {
			h.t.Errorf("upgraded has it: %t, fresh has it: %t\n%s", inGot, !inGot, line)
		}
	}
}

func TestFunctionsThatAloneHaveChangedAreAppliedAgain(t *testing.T) {
	t.Parallel()
	h := newHarness(t)
	h.exec(`
		CREATE OR REPLACE VIEW fiedler.eigenvalues AS SELECT '' AS model, 0 AS version, 0 AS rank, 0::float8 AS value;
		DROP FUNCTION fiedler_private.sweep; CREATE FUNCTION fiedler_private.sweep(run integer) RETURNS text RETURN '';
		CREATE FUNCTION fiedler_private.retired() RETURNS integer RETURN 1; CREATE VIEW fiedler_private.gone AS SELECT fiedler_private.retired();
		INSERT INTO fiedler_private.privilege VALUES ('read', 'SELECT ON fiedler_private.gone');
		UPDATE fiedler_private.installation SET functions = 'earlier'`)
	openHarness(t, h.url).expectCatalogOf(newHarness(t))
}

func readDump(t *testing.T, path string) string {
	file, err := os.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	unpacked, err := gzip.NewReader(file)
	if err != nil {
		t.Fatal(err)
	}
	sql, err := io.ReadAll(unpacked)
	if err != nil {
		t.Fatal(err)
	}
	return string(sql)
}

func writeDump(t *testing.T, path string) {
	h := openHarness(t, testenv.StartPostgres(t).URL)
	h.createBlobs("points", 90)
	h.exec(`
		ALTER TABLE points ADD kind text, ADD day date, ADD paid boolean, ADD colour text, ADD counts real[];
		UPDATE points SET kind = 'kind ' || id % 3, day = date '2024-01-01' + id % 3 * 100 + id % 5, paid = id % 3 = 0,
			colour = ('{#ff0000,#00ff00,#0000ff}'::text[])[id % 3 + 1], counts = ARRAY[id % 3, id % 3 * 2 + sin(id) / 10];
		UPDATE points SET y = NULL WHERE id = 2;
		CREATE TABLE links AS SELECT a.id AS source, b.id AS target FROM points a, points b WHERE a.id < b.id AND b.id <= 15 AND a.id % 3 = b.id % 3;
		SELECT fiedler.schedule('nightly', '0 2 * * *', 'cluster', 'm', 'points')`)
	h.fit("m", "points")
	h.must(h.Models.NameCluster(t.Context(), "m", 1, "first"))
	h.fit("m", "points")
	h.classify("m", "points")
	h.succeed(h.submit(spec.KindCluster, "graph", "links", `{"k": 3, "input": "edges"}`))
	h.exec(`
		CREATE TABLE shop AS SELECT id, exp(5 + sin(id) + sin(3.7 * id)) AS spend, 40 + 20 * sin(7.3 * id) AS age,
			time '22:00' + id * 37 % 240 * interval '1 minute' AS seen, ARRAY['tag ' || id % 4, 'tag ' || 4 + id % 5] AS tags,
			('{my card was charged twice,the parcel has not arrived}'::text[])[id % 2 + 1] || ' for order w' || id AS note
		FROM generate_series(1, 150) id`)
	for _, model := range [][2]string{
		{"segments", `{"k": 3, "columns": ["spend", "age"]}`},
		{"drilled", `{"k": 2, "within": "segments:1", "columns": ["seen", "tags"]}`},
		{"topics", `{"k": 2, "columns": ["note"]}`},
	} {
		h.succeed(h.submit(spec.KindCluster, model[0], "shop", model[1]))
	}
	h.expect("segments", `SELECT quality ->> 'kind' FROM fiedler.models WHERE model = 'segments'`)
	h.exec(`SELECT fiedler.set_guard('segments', '{"nulls": 0.1}'), fiedler.set_retention('segments', 5, 6)`)

	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, err := io.WriteString(w, h.dump())
	h.must(err)
	h.must(w.Close())
	h.must(os.MkdirAll(filepath.Dir(path), 0o755))
	h.must(os.WriteFile(path, packed.Bytes(), 0o644))
}
