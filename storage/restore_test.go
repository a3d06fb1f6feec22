package storage

import (
	neturl "net/url"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/fiedlerdb/fiedler/internal/testenv"
	"github.com/fiedlerdb/fiedler/jobs/spec"
	"github.com/fiedlerdb/fiedler/storage/internal/pool"
)

// dump returns the database as SQL.
func (h *harness) dump(flags ...string) string {
	h.t.Helper()
	if _, err := exec.LookPath("pg_dump"); err != nil {
		h.t.Skip("skipped: pg_dump is not installed")
	}
	sql, err := exec.CommandContext(h.t.Context(), "pg_dump", append(flags, "--rows-per-insert=100", h.url)...).Output()
	h.must(err)
	return regexp.MustCompile(`(?m)^\\(un)?restrict .*\n`).ReplaceAllString(string(sql), "") // Only psql reads these.
}

// sqlOnly connects as a role, if one is given, and runs no command of ours.
func sqlOnly(t testing.TB, url, role string) *harness {
	if role != "" {
		url += "?role=" + role
	}
	connections, err := pool.Open(t.Context(), url)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(connections.Close)
	return &harness{t: t, url: url, Store: &Store{database: &database{pool: connections}}}
}

func TestARestoreWithoutPrivilegesIsRepaired(t *testing.T) {
	t.Parallel()
	old := newHarness(t)
	alice, reader, worker := old.with(RightSubmit), old.with(RightRead), old.with(RightWork)
	old.createBlobs("points", 60)
	old.exec(`GRANT SELECT ON points TO PUBLIC`)
	old.succeed(alice.submit(spec.KindCluster, "m", "points", threeClusters))

	url := testenv.Database(t)
	execAt(t, url, `ALTER DEFAULT PRIVILEGES GRANT SELECT ON TABLES TO PUBLIC;`+old.dump("--no-acl")+
		`GRANT USAGE ON SCHEMA fiedler, fiedler_private TO PUBLIC`)
	h := sqlOnly(t, url, "")
	h.expectError("only the installation's owner", `SET LOCAL ROLE `+reader.role+`; SELECT fiedler.grant(current_user::text, 'work')`)
	h.expectError("only the installation's owner", `SET LOCAL ROLE `+reader.role+`;
		CREATE TEMPORARY TABLE t (schedule_id bigint);
		CREATE TRIGGER t AFTER INSERT ON t FOR EACH ROW EXECUTE FUNCTION fiedler_private.record_run(); INSERT INTO t VALUES (1)`)

	h = openHarness(t, url+"?role="+neturl.PathEscape(strings.Trim(reader.role, `"`))) // Anyone's command will do.
	h.expectGroups("m", 60)
	h = openHarness(t, url)
	h.exec(`ALTER DEFAULT PRIVILEGES REVOKE SELECT ON TABLES FROM PUBLIC`)
	h.expectCatalogOf(old)
	h.expect("t f t f", `SELECT has_table_privilege($1::text::regrole, 'fiedler_results.m', 'SELECT'), has_table_privilege('public', 'fiedler_results.m', 'SELECT'),
		has_table_privilege($2::text::regrole, 'fiedler_private.labels_1', 'INSERT'), has_table_privilege('public', 'fiedler_private.labels_1', 'SELECT')`,
		alice.role, worker.role)
}

func TestNoRoleInheritsFromADroppedOneInARestore(t *testing.T) {
	t.Parallel()
	first, second := testenv.StartPostgres(t).URL, testenv.StartPostgres(t).URL
	// Both servers go on from one oid, whatever autovacuum has taken, so heir gets that of gone, and stranger that of lost.
	const sameOids = `DO $$ DECLARE o oid; BEGIN LOOP o := lo_create(0); PERFORM lo_unlink(o); EXIT WHEN o >= 16500; END LOOP; END $$;`
	execAt(t, first, sameOids+`CREATE ROLE gone; CREATE ROLE lost; CREATE ROLE heir; CREATE ROLE stranger; CREATE ROLE before`)
	execAt(t, second, sameOids+`CREATE ROLE heir; CREATE ROLE stranger; CREATE ROLE after`)
	old := openHarness(t, first)
	old.createBlobs("points", 60)
	old.exec(`GRANT SELECT ON points TO PUBLIC;
		SELECT fiedler.grant(role, 'submit') FROM unnest('{gone,heir,before}'::text[]) role;
		SELECT fiedler.grant(role, r) FROM unnest('{gone,lost}'::text[]) role, unnest('{read,work,views}'::text[]) r`)
	for _, role := range []string{"gone", "heir", "before"} {
		as := sqlOnly(t, first, role)
		old.succeed(as.submit(spec.KindCluster, role, "points", `{"k": 3, "idempotency_key": "k"}`))
		as.exec(`SELECT fiedler.schedule($1, '@daily', 'cluster', $1, 'points')`, role)
	}
	oids := old.text(`SELECT 'gone'::regrole::oid, 'lost'::regrole::oid`)
	old.exec(`DROP OWNED BY gone, lost; DROP ROLE gone, lost; ALTER ROLE before RENAME TO after`)
	execAt(t, second, old.dump())

	heir, renamed := sqlOnly(t, second, "heir"), sqlOnly(t, second, "after")
	heir.expect(oids, `SELECT 'heir'::regrole::oid, 'stranger'::regrole::oid`)
	for range 2 { // Before any command has run, and after.
		for _, view := range []string{"jobs", "models", "results", "schedules", "labels"} {
			heir.expect("heir", `SELECT DISTINCT model FROM fiedler.`+view)
			renamed.expect("before", `SELECT DISTINCT model FROM fiedler.`+view)
		}
		heir.expect("0", `SELECT count(*) FROM fiedler_private.labels(1, 1)`)
		heir.expectError("another role", `SELECT fiedler_private.saved_model('gone', 1, 0)`)
		heir.expectError("another role", `SELECT fiedler.delete_model('gone')`)
		heir.expectError("another role", `SELECT fiedler.run_schedule('gone')`)
		sqlOnly(t, second, "").expect("after submit; heir submit", `SELECT * FROM fiedler.rights ORDER BY role::text`)
		openHarness(t, second)
	}
	h := openHarness(t, second)
	h.exec(`SELECT fiedler.run_schedule('gone')`)
	h.expect("t", `SELECT last_error LIKE '%has been dropped%' FROM fiedler.schedules WHERE name = 'gone'`)
	h.fit("gone", "points")
}

func TestAnUpgradeTakesBackWhatAnEarlierRestoreHandedOn(t *testing.T) {
	t.Parallel()
	url := testenv.StartPostgres(t).URL
	// The first release's rows, as they are once a dropped role's oid has become that of heir.
	execAt(t, url, readDump(t, "testdata/release-0.1.sql.gz")+`
		CREATE ROLE heir; CREATE ROLE rightful; SELECT fiedler.grant('heir', 'submit'), fiedler.grant('rightful', 'read');
		INSERT INTO fiedler_private.access SELECT 'heir', unnest('{read,work,views}'::text[]);
		UPDATE fiedler_private.result SET owner = CASE name WHEN 'graph' THEN 'rightful' ELSE 'heir' END::regrole;
		UPDATE fiedler_private.model m SET owner = r.owner FROM fiedler_private.result r WHERE r.name = m.name;
		UPDATE fiedler_private.job j SET owner = r.owner FROM fiedler_private.result r WHERE r.name = j.result;
		UPDATE fiedler_private.schedule SET owner = 'heir'`)
	h := openHarness(t, url)
	h.expect("heir submit; rightful read", `SELECT * FROM fiedler.rights ORDER BY role::text`)
	h.expect("graph rightful; m -; m_points -", `SELECT result, owner FROM fiedler.results ORDER BY 1`)
	sqlOnly(t, url, "heir").expect("", `SELECT model FROM fiedler.jobs UNION SELECT model FROM fiedler.models UNION SELECT model FROM fiedler.schedules`)
}
