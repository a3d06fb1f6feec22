package storage

import (
	"crypto/rand"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/fiedlerdb/fiedler/internal/testenv"
	"github.com/fiedlerdb/fiedler/jobs/spec"
)

func TestAnOrdinaryOwnerInstallsAndGrants(t *testing.T) {
	t.Parallel()
	superuser := testenv.Database(t)
	url := newDatabaseOwner(t, superuser)
	stranger, strangerURL := newLogin(t, superuser)
	shutOut := func() {
		t.Helper()
		if _, err := Open(t.Context(), strangerURL); err == nil || !strings.Contains(err.Error(), "fiedler grant") {
			t.Errorf("a role with no right: got %v, want to be told of fiedler grant", err)
		}
	}
	shutOut()
	h := openHarness(t, url)
	shutOut()

	h.createBlobs("points", 60)
	h.exec(`CREATE VIEW v AS TABLE points`)
	h.fit("m", "points")
	h.classify("m", "v")
	h.must(h.Rights.Grant(t.Context(), stranger, RightRead))
	openHarness(t, strangerURL).expectGroups("m_v", 60)
	h.must(h.Rights.Revoke(t.Context(), stranger, RightRead))
	shutOut()
	h.expectError("use read, submit, work or views", `SELECT fiedler.grant($1, 'all')`, stranger)
	h.expectError("does not exist", `SELECT fiedler.grant('no such role', 'read')`)

	h.expect("", `
		SELECT oid::regprocedure::text FROM pg_proc WHERE pronamespace::regnamespace::text LIKE 'fiedler%'
			AND (has_function_privilege('public', oid, 'EXECUTE')
				OR prosecdef AND NOT coalesce('search_path=pg_catalog, pg_temp' = ANY (proconfig), false))
		UNION ALL
		SELECT oid::regclass::text FROM pg_class WHERE relnamespace::regnamespace::text LIKE 'fiedler%' AND relkind IN ('r', 'v')
			AND has_table_privilege('public', oid, 'SELECT, INSERT, UPDATE, DELETE')`)
}

func TestRolesKeepToTheirOwn(t *testing.T) {
	t.Parallel()
	url := testenv.Database(t)
	execAt(t, url, `ALTER DEFAULT PRIVILEGES GRANT ALL ON TABLES TO PUBLIC; ALTER DEFAULT PRIVILEGES GRANT ALL ON SCHEMAS TO PUBLIC`)
	h, ctx := openHarness(t, url), t.Context()
	alice, bob, reader, worker := h.with(RightSubmit), h.with(RightSubmit), h.with(RightRead), h.with(RightWork)
	h.createBlobs("points", 60)
	h.createBlobs("secret", 60)
	h.exec(`REVOKE ALL ON points, secret FROM PUBLIC; GRANT SELECT ON points, secret TO ` + worker.role + `; GRANT SELECT ON points TO ` + alice.role + `, ` + bob.role)

	job := worker.succeed(alice.submit(spec.KindCluster, "m", "points", threeClusters)).ID
	worker.succeed(alice.submit(spec.KindCluster, "m", "points", threeClusters))
	worker.succeed(alice.submit(spec.KindClassify, "m", "points", `{}`))
	imported := alice.importBlobs("file a", 60)
	h.with(RightWork).succeed(alice.submit(spec.KindCluster, "", imported, threeClusters)) // A worker that came later.
	worker.succeed(alice.submit(spec.KindCluster, "", imported, threeClusters))
	for _, view := range strings.Fields("jobs results models clusters eigenvalues embedding labels history moves drift") {
		seen := `SELECT count(*) > 0 FROM fiedler.` + view
		alice.expect("t", seen)
		reader.expect("t", seen)
		bob.expect("f", seen)
		// An error raised on a hidden row would show its value.
		bob.expect("0", `SELECT count(*) FROM fiedler.`+view+` WHERE model::integer = 1`)
	}
	alice.expectGroups("m", 60)
	reader.expectGroups("m_points", 60)
	_, err := reader.Models.Load(ctx, "m", 0)
	h.must(err)

	queued := alice.submit(spec.KindCluster, "m", "points", threeClusters)
	for _, sql := range []string{
		`TABLE fiedler_results.m`, `TABLE ` + imported, `TABLE fiedler_private.job`, `TABLE fiedler_private.labels_1`,
		`SELECT fiedler.cluster('m', 'points')`, `SELECT fiedler.classify('m', 'points', '{"into": "x"}')`,
		`SELECT fiedler.cluster('m_points', 'points')`, `SELECT fiedler.cluster('x', '` + imported + `')`,
		`SELECT fiedler.promote('m', 1)`, `SELECT fiedler.name_cluster('m', 1, 'x')`, `SELECT fiedler.delete_model('m')`,
		`SELECT fiedler.delete_classification('m_points')`, `SELECT fiedler_private.saved_model('m', 1, 0)`,
		`SELECT fiedler.grant(current_user::text, 'read')`, `UPDATE fiedler.retention SET versions = 1`,
	} {
		bob.expectError("permission denied", sql)
	}
	bob.expectError("permission denied", `SELECT fiedler.cancel($1)`, queued)
	bob.expectError("permission denied", `SELECT fiedler.retry($1)`, job)
	bob.expect("0", `SELECT count(*) FROM fiedler_private.labels(1, 1)`)
	reader.expectError("permission denied", `SELECT fiedler.cluster('x', 'points')`)
	reader.expectError("permission denied", `SELECT fiedler.promote('m', 1)`)
	if _, err := alice.Queues.Claim(ctx, queued, "alice", 0); !spec.IsRefusal(err) {
		t.Errorf("a claim by a producer: got %v, want a refusal", err)
	}

	// Not even a superuser puts into alice's model what she may not read.
	h.expectError("may not select all", `SELECT fiedler.cluster('m', 'secret')`)
	h.expectError("belongs to another role", `SET LOCAL ROLE `+bob.role+`; SELECT fiedler.delete_model('m')`)

	// With the right to read, bob may classify with her model, and owns the result.
	h.exec(`SELECT fiedler.grant(rolname, 'read') FROM pg_roles WHERE oid = $1::text::regrole`, bob.role)
	worker.succeed(bob.submit(spec.KindClassify, "m", "points", `{"into": "bobs"}`))
	alice.expectError("permission denied", `TABLE fiedler_results.bobs`)
	alice.expectError("which must delete it", `SELECT fiedler.delete_model('m')`)
	later := bob.submit(spec.KindClassify, "m", "points", `{"into": "bobs"}`)
	h.exec(`SELECT fiedler.revoke(rolname, 'read') FROM pg_roles WHERE oid = $1::text::regrole`, bob.role)
	worker.expectFailure("permission denied", later)
	bob.expectGroups("bobs", 60)
	bob.expectError("permission denied", `TABLE fiedler_results.m`)

	h.exec(`UPDATE fiedler.retention SET versions = 1, imports = '0'`)
	h.must(worker.Retain(ctx))
	h.expect("NULL", `SELECT to_regclass($1)`, imported)
	h.expectTidy()
}

func TestAJobReadsOnlyWhatItsOwnerMay(t *testing.T) {
	t.Parallel()
	h := newHarness(t)
	alice := h.with(RightSubmit)
	h.createBlobs("secret", 60)
	h.exec(`
		CREATE SCHEMA hers AUTHORIZATION ` + alice.role + `;
		CREATE TABLE some_columns AS TABLE secret; GRANT SELECT (id, x) ON some_columns TO ` + alice.role + `;
		CREATE TABLE some_rows AS TABLE secret; ALTER TABLE some_rows ENABLE ROW LEVEL SECURITY;
		CREATE SCHEMA closed; CREATE TABLE closed.points AS TABLE secret;
		CREATE TABLE lent AS TABLE secret; GRANT SELECT ON some_rows, closed.points, lent TO ` + alice.role)
	alice.exec(`
		CREATE TABLE hers.points AS TABLE lent; CREATE VIEW hers.view AS TABLE lent; CREATE MATERIALIZED VIEW hers.stored AS TABLE lent;
		CREATE FUNCTION hers.f(integer) RETURNS integer LANGUAGE plpgsql IMMUTABLE AS 'BEGIN RETURN $1; END';
		CREATE TABLE hers.indexed AS TABLE lent; CREATE INDEX ON hers.indexed ((id + hers.f(1)));
		CREATE TABLE hers.parted (LIKE lent) PARTITION BY RANGE ((id + hers.f(1)));
		CREATE TABLE hers.counted AS TABLE lent; CREATE STATISTICS hers.s ON (id + hers.f(1)) FROM hers.counted`)
	for source, want := range map[string]string{
		"secret": "may not select all", "some_columns": "may not select all", "closed.points": "may not select all",
		"fiedler_private.job": "may not select all", "some_rows": "row security", "hers.view": `the right "views"`,
		"hers.indexed": "calls hers.f", "hers.parted": "calls hers.f", "hers.counted": "calls hers.f",
	} {
		alice.expectError(want, `SELECT fiedler.cluster('m', $1)`, source)
	}
	h.succeed(alice.submit(spec.KindCluster, "m", "hers.stored", threeClusters))

	// Each attempt checks again.
	revoked, swapped := alice.submit(spec.KindCluster, "m", "lent", threeClusters), alice.submit(spec.KindCluster, "m", "hers.points", threeClusters)
	alice.exec(`DROP TABLE hers.points; CREATE VIEW hers.points AS TABLE hers.indexed`)
	h.exec(`REVOKE SELECT ON lent FROM ` + alice.role)
	h.expectFailure("may not select all", revoked)
	h.expectFailure(`the right "views"`, swapped)
	dismissed := alice.submit(spec.KindCluster, "m", "hers.stored", threeClusters)
	h.exec(`SELECT fiedler.revoke(rolname, 'submit') FROM pg_roles WHERE oid = $1::text::regrole`, alice.role)
	h.expectFailure("no right to submit", dismissed)

	trusted := h.with(RightSubmit, RightViews)
	h.exec(`CREATE VIEW shown AS TABLE secret; GRANT SELECT ON shown TO ` + trusted.role)
	h.succeed(trusted.submit(spec.KindCluster, "t", "shown", threeClusters))
}

func TestAModelOutlivesItsRole(t *testing.T) {
	t.Parallel()
	h := newHarness(t)
	bob := h.with(RightSubmit)
	h.createBlobs("points", 60)
	gone := pgx.Identifier{"gone " + rand.Text()}.Sanitize()
	h.exec(`CREATE ROLE ` + gone + `; GRANT SELECT ON points TO PUBLIC`)
	h.must(h.Rights.Grant(t.Context(), strings.Trim(gone, `"`), RightSubmit))
	h.exec(`SET LOCAL ROLE ` + gone + `; SELECT fiedler.cluster('m', 'points', '{"k": 3}')`)
	h.succeed(1)
	h.exec(`DROP OWNED BY ` + gone + `; DROP ROLE ` + gone)

	bob.expectError("belongs to another role", `SELECT fiedler.cluster('m', 'points')`)
	h.fit("m", "points")
	h.expect("2 t", `SELECT version, owner = current_user::regrole FROM fiedler.models WHERE is_current`)
}
