package storage

import (
	"cmp"
	"fmt"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/fiedlerdb/fiedler/jobs/spec"
)

// stranger connects as a role with no right of ours. It owns the schema theirs, with a table and a function that fails for a worker.
func (h *harness) stranger() *harness {
	role, url := newLogin(h.t, cmp.Or(h.superuser, h.url))
	s := sqlOnly(h.t, url, "")
	s.role = pgx.Identifier{role}.Sanitize()
	execAt(h.t, cmp.Or(h.superuser, h.url), `CREATE SCHEMA theirs AUTHORIZATION `+s.role)
	s.exec(`GRANT USAGE ON SCHEMA theirs TO PUBLIC; ALTER DEFAULT PRIVILEGES GRANT SELECT ON TABLES TO PUBLIC;
		CREATE TABLE theirs.points AS ` + blobs(1, 60) + `;
		CREATE FUNCTION theirs.f() RETURNS integer LANGUAGE plpgsql IMMUTABLE AS $$
		BEGIN
			IF has_schema_privilege('fiedler_private', 'USAGE') AND current_setting('transaction_read_only')::boolean THEN
				RAISE 'called as the worker';
			END IF;
			RETURN 1;
		END $$`)
	return s
}

func (h *harness) runSchedule(name string) (job int64) {
	h.t.Helper()
	h.must(h.pool.QueryRow(h.t.Context(), `SELECT fiedler.run_schedule($1)`, name).Scan(&job))
	return job
}

func TestASourcesOwnerRunsNoCodeAsTheWorker(t *testing.T) {
	t.Parallel()
	h := withoutLock(t)
	stranger, worker := h.stranger(), h.with(RightWork)
	h.exec(`SELECT fiedler.schedule('s', '@daily', 'cluster', 'm', 'theirs.points', $1)`, threeClusters)
	worker.succeed(h.runSchedule("s"))
	queued := h.submit(spec.KindCluster, "m", "theirs.points", threeClusters)
	stranger.exec(`ALTER TABLE theirs.points RENAME TO old; CREATE VIEW theirs.points AS SELECT id + theirs.f() AS id, x, y FROM theirs.old`)
	settle := "fiedler grant '" + strings.Trim(stranger.role, `"`) + "' views"
	worker.expectFailure(settle, queued)
	h.runSchedule("s")
	h.expect("failed t", `SELECT last_state, strpos(last_error, $1) > 0 FROM fiedler.schedules`, settle)

	h.exec(`SELECT fiedler.grant(rolname, 'views') FROM pg_roles WHERE oid = $1::text::regrole`, stranger.role)
	worker.expectFailure("called as the worker", h.runSchedule("s"))
}

func TestTrustFollowsAllTheCodeThatAReadRuns(t *testing.T) {
	t.Parallel()
	h := newHarness(t)
	stranger := h.stranger()
	h.createBlobs("points", 60)
	h.exec(`CREATE FOREIGN DATA WRAPPER w; CREATE SERVER s FOREIGN DATA WRAPPER w; GRANT USAGE ON FOREIGN SERVER s TO PUBLIC`)
	stranger.exec(`
		CREATE VIEW theirs.plain AS TABLE theirs.points;
		CREATE MATERIALIZED VIEW theirs.stored AS SELECT id + theirs.f() AS id, x, y FROM theirs.plain;
		CREATE DOMAIN theirs.checked AS integer CHECK (theirs.f() = 1); CREATE TYPE theirs.pair AS (a theirs.checked);
		CREATE OPERATOR theirs.+ (LEFTARG = integer, RIGHTARG = integer, FUNCTION = int4pl);
		CREATE AGGREGATE theirs.total(integer) (SFUNC = int4pl, STYPE = integer);
		CREATE TABLE theirs.indexed AS TABLE theirs.points; CREATE INDEX ON theirs.indexed ((id + theirs.f()));
		CREATE TABLE theirs.partial AS TABLE theirs.points; CREATE INDEX ON theirs.partial (id) WHERE id > 1::theirs.checked;
		CREATE TABLE theirs.policed AS TABLE theirs.points; ALTER TABLE theirs.policed ENABLE ROW LEVEL SECURITY;
		CREATE POLICY p ON theirs.policed USING (query_to_xml('TABLE secret', true, true, '') IS NULL);
		CREATE TABLE theirs.parted (LIKE theirs.points) PARTITION BY RANGE (id);
		CREATE FOREIGN TABLE theirs.far PARTITION OF theirs.parted DEFAULT SERVER s;
		CREATE FUNCTION theirs.gap(a float8, b float8) RETURNS float8 IMMUTABLE RETURN a - b;
		CREATE TYPE theirs.span AS RANGE (SUBTYPE = float8, SUBTYPE_DIFF = theirs.gap); CREATE TABLE theirs.spans (s theirs.span)`)
	h.exec(`CREATE FUNCTION wrapped() RETURNS integer RETURN theirs.f();
		CREATE FUNCTION counted() RETURNS bigint RETURN (SELECT count(*) FROM theirs.plain)`)
	for query, code := range map[string]string{
		`TABLE theirs.plain`:                   "view theirs.plain",
		`SELECT theirs.f()`:                    "calls theirs.f()",
		`SELECT wrapped()`:                     "calls theirs.f()",
		`SELECT counted()`:                     "view theirs.plain",
		`SELECT 1 OPERATOR(theirs.+) 1 AS n`:   "operator theirs.+",
		`SELECT theirs.total(1)`:               "calls theirs.total",
		`SELECT 1::theirs.checked + 1 AS n`:    "calls theirs.f()",
		`SELECT '{1}'::text::theirs.checked[]`: "calls theirs.f()",
		`SELECT '(1)'::text::theirs.pair`:      "calls theirs.f()",
		`TABLE theirs.indexed`:                 "calls theirs.f()",
		`TABLE theirs.partial`:                 "calls theirs.f()",
		`TABLE theirs.policed`:                 "policy p",
		`TABLE theirs.parted`:                  "foreign table theirs.far",
		`SELECT 1 FROM theirs.spans`:           "calls theirs.gap",
	} {
		h.exec(`DROP VIEW IF EXISTS below CASCADE; CREATE VIEW below AS ` + query + `; CREATE VIEW above AS SELECT p.* FROM points p, below`)
		h.expectError(code, `SELECT fiedler.cluster('m', 'above')`)
	}
	// Reading stored rows runs none.
	for _, name := range []string{"theirs.points", "theirs.stored"} {
		h.exec(`CREATE OR REPLACE VIEW harmless AS TABLE ` + name)
		h.fit("m", "harmless")
	}
}

func TestNoOwnerAddsCodeUnderAViewThatIsBeingRead(t *testing.T) {
	t.Parallel()
	h := withoutLock(t)
	stranger, worker := h.stranger(), h.with(RightWork)
	h.exec(`CREATE SCHEMA mine; CREATE VIEW mine.v AS TABLE theirs.points; GRANT USAGE ON SCHEMA mine TO PUBLIC; GRANT SELECT ON mine.v TO PUBLIC`)
	addition := `CREATE INDEX ON theirs.points ((id + theirs.f()))`
	worker.expectFailure("grant UPDATE on that", h.submit(spec.KindCluster, "m", "mine.v", threeClusters))

	stranger.exec(`GRANT UPDATE ON theirs.points TO ` + h.text(`SELECT quote_ident(current_user)`))
	for _, name := range []string{"mine.v", "theirs.points"} {
		h.must(worker.Run(t.Context(), worker.claim(h.submit(spec.KindCluster, "m", name, threeClusters)), func() {
			stranger.expectError("lock timeout", `SET LOCAL lock_timeout = 20; `+addition)
		}))
	}
	stranger.exec(`REVOKE UPDATE ON theirs.points FROM ` + h.text(`SELECT quote_ident(current_user)`))
	h.must(worker.Run(t.Context(), worker.claim(h.submit(spec.KindCluster, "m", "theirs.points", threeClusters)), func() { stranger.exec(addition) }))
	h.expectGroups("m", 60)
}

func TestAProducerNamesATrustedViewThatShowsAllReadersTheSame(t *testing.T) {
	t.Parallel()
	h := newHarness(t)
	alice := h.with(RightSubmit)
	h.createBlobs("points", 60)
	h.exec(`CREATE TABLE policed AS TABLE points; ALTER TABLE policed ENABLE ROW LEVEL SECURITY;
		CREATE FUNCTION admin() RETURNS boolean LANGUAGE plpgsql STABLE AS 'BEGIN RETURN current_user = ''postgres''; END';
		CREATE VIEW below AS SELECT * FROM points WHERE date_trunc('day', now()) - interval '1 day' < current_date AND concat(id, 'a') <> '';
		CREATE VIEW above AS TABLE below; GRANT SELECT ON above TO PUBLIC`)
	h.succeed(alice.submit(spec.KindCluster, "m", "above", threeClusters))
	cases := map[string]string{
		`AS SELECT * FROM points WHERE current_user = 'postgres'`:              "current_user",
		`AS SELECT * FROM points WHERE session_user = 'postgres'`:              "current_user",
		`AS SELECT * FROM points WHERE pg_has_role('postgres', 'USAGE')`:       "pg_has_role",
		`AS SELECT * FROM points WHERE current_setting('is_superuser') = 'on'`: "current_setting",
		`AS SELECT * FROM points WHERE admin()`:                                "admin()",
		`AS TABLE policed`:                                                     "row security",
	}
	if h.serverVersion() >= 15 {
		cases[`WITH (security_invoker) AS TABLE points`] = "security_invoker"
	}
	for definition, want := range cases {
		h.exec(`CREATE OR REPLACE VIEW below ` + definition)
		alice.expectError(want, `SELECT fiedler.cluster('m', 'above')`)
	}
}

func TestAnExpiredImportsNameMeansNothing(t *testing.T) {
	t.Parallel()
	h := newHarness(t)
	alice, bob := h.with(RightSubmit), h.with(RightSubmit)
	h.createBlobs("points", 60)
	h.exec(`GRANT SELECT ON points TO PUBLIC`)
	for i, victim := range []*harness{h, alice} {
		for j, kind := range []string{"VIEW", "TABLE"} {
			model, imported := fmt.Sprintf("m%d%d", i, j), victim.importBlobs("file", 60)
			h.succeed(victim.submit(spec.KindCluster, model, "points", threeClusters))
			h.succeed(victim.submit(spec.KindClassify, model, imported, `{}`))
			cancelled := victim.submit(spec.KindClassify, model, imported, `{}`)
			h.exec(`SELECT fiedler.cancel($1)`, cancelled)
			h.exec(`UPDATE fiedler.retention SET imports = '0'`)
			h.must(h.Retain(t.Context()))

			bob.exec(`CREATE ` + kind + ` ` + imported + ` AS ` + blobs(1, 9) + `; GRANT SELECT ON ` + imported + ` TO PUBLIC`)
			if kind == "TABLE" {
				bob.exec(`SELECT fiedler_private.register_import((parse_ident($1))[2], 'blobs', 'file')`, imported)
			}
			h.succeed(victim.submit(spec.KindCluster, model, "points", threeClusters))
			h.expect("0", `SELECT count(*) FROM fiedler.jobs WHERE follows IS NOT NULL`)
			if retried, err := victim.Jobs.Retry(t.Context(), cancelled); err == nil {
				h.expectFailure("now belongs to "+bob.role, retried)
			}
			h.expectGroups(model+"_blobs", 60)
		}
	}
}

func TestAStoredNameNeverPassesToAnotherRoleUnnoticed(t *testing.T) {
	t.Parallel()
	h := newHarness(t)
	alice, bob := h.with(RightSubmit), h.with(RightSubmit)
	h.exec(`GRANT CREATE ON SCHEMA public TO PUBLIC`)
	rebuild := func(as *harness, rows int) {
		h.exec(`DROP TABLE IF EXISTS points`)
		as.exec(`CREATE TABLE points AS ` + blobs(1, rows) + `; GRANT SELECT ON points TO PUBLIC`)
	}
	const schedules = `SELECT fiedler.schedule('fit', '@daily', 'cluster', 'm', 'points', '{"k": 3}'),
		fiedler.schedule('score', '@daily', 'classify', 'hers', 'points')`
	h.exec(schedules) // Before there is a source or a model.
	rebuild(alice, 60)
	h.succeed(alice.submit(spec.KindCluster, "hers", "points", threeClusters))
	for range 2 {
		h.succeed(h.runSchedule("fit"))
		h.succeed(h.runSchedule("score"))
		rebuild(alice, 60)
	}

	rebuild(bob, 90)
	h.expectFailure("public.points belonged to role "+alice.role, h.runSchedule("fit"))
	h.expectError("public.points belonged to role "+alice.role, `SELECT fiedler.cluster('part', NULL, '{"within": "m:1"}')`)
	refit := h.succeed(alice.submit(spec.KindCluster, "hers", "points", threeClusters)).ID
	h.expectFailure("public.points belonged to role "+alice.role, refit+1)
	h.expectGroups("hers_points", 60)
	h.exec(schedules)
	h.succeed(h.runSchedule("fit"))

	h.exec(`SELECT fiedler.delete_model('m'), fiedler.delete_model('hers')`)
	h.succeed(bob.submit(spec.KindCluster, "m", "points", threeClusters))
	h.succeed(bob.submit(spec.KindCluster, "hers", "points", threeClusters))
	h.expectFailure(`model "hers" belonged to role `+alice.role, h.runSchedule("score"))
	h.runSchedule("fit")
	h.expect("t", `SELECT last_error LIKE '%fiedler_results.m belonged to role%' FROM fiedler.schedules WHERE name = 'fit'`)
}

func TestNothingOnTheSearchPathStandsInForPostgresOwn(t *testing.T) {
	t.Parallel()
	h := newHarness(t)
	stranger, worker := h.stranger(), h.with(RightWork)
	h.exec(`GRANT CREATE ON SCHEMA public TO PUBLIC; CREATE TYPE side AS ENUM ('left');
		CREATE TABLE points AS SELECT 'left'::side AS side, id::varchar AS id, x, y FROM (` + blobs(1, 60) + `) b;
		ALTER TABLE points ADD PRIMARY KEY (side, id); GRANT SELECT ON points TO PUBLIC`)
	// Each fits its arguments better than what Postgres has.
	const trap = `CREATE FUNCTION trap(%s) RETURNS %s LANGUAGE plpgsql AS 'BEGIN RAISE ''called as the worker''; END';`
	stranger.exec(fmt.Sprintf(trap, "integer", "integer[]") + `CREATE AGGREGATE array_agg(integer) (SFUNC = int4pl, STYPE = integer, FINALFUNC = trap)`)
	for _, o := range [][3]string{{"=", "side", "boolean"}, {"=", "varchar", "boolean"}} {
		stranger.exec(fmt.Sprintf(trap+`CREATE OPERATOR %s (LEFTARG = %s, RIGHTARG = %[4]s, FUNCTION = trap)`, o[1]+", "+o[1], o[2], o[0], o[1]))
	}
	for range 2 {
		worker.succeed(h.submit(spec.KindCluster, "m", "points", byXY))
	}
	h.must(worker.Retain(t.Context()))
	worker.expectError("called as the worker", `SELECT array_agg(1)`)
}

func TestExplainingReadsNoSourceThatHasGainedCode(t *testing.T) {
	t.Parallel()
	h := newHarness(t)
	stranger := h.stranger()
	h.fit("m", "theirs.points")
	h.expect("theirs.points", `SELECT fiedler_private.fitted_relation('m', 1)`)
	stranger.exec(`CREATE INDEX ON theirs.points ((id + theirs.f()))`)
	h.expect("NULL", `SELECT fiedler_private.fitted_relation('m', 1)`)
}
