package storage

import (
	"fmt"
	"strings"
	"testing"

	"github.com/fiedlerdb/fiedler/internal/testenv"
	"github.com/fiedlerdb/fiedler/jobs/spec"
)

// A reader's lock does not keep a table's owner from these, and the planner calls their function as the reader.
var additions = []string{`CREATE STATISTICS hers.s ON (id + hers.f()) FROM %s`, `CREATE INDEX ON %s ((id + hers.f()))`}

// withOwnSources connects as a producer who owns a table, a materialized view,
// and a function that fails for a worker.
func (h *harness) withOwnSources() *harness {
	alice := h.with(RightSubmit)
	h.exec(`GRANT CREATE ON DATABASE ` + h.text(`SELECT quote_ident(current_database())`) + ` TO ` + alice.role)
	alice.exec(`
		CREATE SCHEMA hers;
		CREATE TABLE hers.points AS ` + blobs(1, 60) + `; CREATE MATERIALIZED VIEW hers.stored AS TABLE hers.points;
		GRANT USAGE ON SCHEMA hers TO PUBLIC; GRANT SELECT ON hers.points, hers.stored TO PUBLIC;
		CREATE FUNCTION hers.f() RETURNS integer LANGUAGE plpgsql IMMUTABLE AS $$
		BEGIN
			IF has_table_privilege('fiedler_private.job', 'SELECT') THEN RAISE 'called as the worker'; END IF;
			RETURN 1;
		END $$`)
	return alice
}

func TestAProducerAddsNoCodeToASourceThatIsBeingRead(t *testing.T) {
	t.Parallel()
	h := newHarness(t)
	alice, worker := h.withOwnSources(), h.with(RightWork)
	for _, name := range []string{"hers.points", "hers.stored"} {
		a := worker.claim(alice.submit(spec.KindCluster, "m", name, threeClusters))
		h.must(worker.Run(t.Context(), a, meanwhile(func() {
			for _, addition := range additions {
				alice.expectError("lock timeout", `SET LOCAL lock_timeout = 20; `+fmt.Sprintf(addition, name))
			}
			alice.exec(`UPDATE hers.points SET x = x`)
		})))
	}
	alice.expectGroups("m", 60)

	// A second job waits its turn in the queue, and loses no attempt.
	first := alice.submit(spec.KindCluster, "m", "hers.points", threeClusters)
	second := alice.submit(spec.KindCluster, "n", "hers.points", threeClusters)
	h.must(h.Run(t.Context(), h.claim(first), meanwhile(func() { h.work(second) })))
	h.expect("queued 0", `SELECT state, attempts FROM fiedler.jobs WHERE id = $1`, second)
}

// withoutLock installs as an ordinary role, so that nobody may lock a producer's tables against them.
func withoutLock(t *testing.T) *harness {
	superuser := testenv.Database(t)
	h := openHarness(t, newDatabaseOwner(t, superuser))
	h.superuser = superuser
	return h
}

func TestCodeAddedToASourceThatCannotBeHeldNeverRuns(t *testing.T) {
	t.Parallel()
	h := withoutLock(t)
	alice, worker := h.withOwnSources(), h.with(RightWork)
	h.exec(`CREATE SCHEMA lent; GRANT ALL ON SCHEMA lent TO PUBLIC`)
	for i, addition := range additions {
		name := fmt.Sprint("lent.points", i)
		alice.exec(`CREATE TABLE ` + name + ` AS TABLE hers.points; GRANT SELECT ON ` + name + ` TO PUBLIC`)
		a := worker.claim(alice.submit(spec.KindCluster, "m", name, threeClusters))
		h.must(worker.Run(t.Context(), a, meanwhile(func() { alice.exec(fmt.Sprintf(addition, name)) })))
		alice.expectGroups("m", 60)
		worker.expectError("called as the worker", `SELECT id FROM `+name+` WHERE id = 1`)
	}

	// Classifying again joins the earlier labels, and looks for the rows that have gone.
	worker.succeed(alice.submit(spec.KindClassify, "m", "hers.points", `{}`))
	alice.exec(`DELETE FROM hers.points WHERE id = 1`)
	a := worker.claim(alice.submit(spec.KindClassify, "m", "hers.points", `{}`))
	h.must(worker.Run(t.Context(), a, meanwhile(func() { alice.exec(fmt.Sprintf(additions[1], "hers.points")) })))
	alice.expectGroups("m_points", 59)

	// An import can always be held, so it needs no temporary table.
	h.exec(`REVOKE TEMPORARY ON DATABASE ` + h.text(`SELECT quote_ident(current_database())`) + ` FROM PUBLIC`)
	imported := alice.importBlobs("file", 60)
	worker.succeed(alice.submit(spec.KindCluster, "", imported, threeClusters))
	alice.exec(`DROP TABLE ` + imported)
}

func TestWhatOnlyAQueryCanReadNeedsTheLock(t *testing.T) {
	t.Parallel()
	h := withoutLock(t)
	alice, worker := h.withOwnSources(), h.with(RightWork)
	alice.exec(`ALTER TABLE hers.points ADD z float8 GENERATED ALWAYS AS (x + y) STORED`)
	sources := []string{"hers.points"}
	if h.text(`SELECT current_setting('server_version_num')::integer < 180000`) == "t" {
		sources = append(sources, "hers.stored")
	}
	for _, name := range sources {
		worker.expectFailure("--query", alice.submit(spec.KindCluster, "m", name, threeClusters))
	}
	execAt(t, h.superuser, `GRANT `+alice.role+` TO `+h.text(`SELECT quote_ident(current_user)`))
	for _, name := range []string{"hers.points", "hers.stored"} {
		worker.succeed(alice.submit(spec.KindCluster, "", name, threeClusters))
	}
}

func TestARenamedSchemaChangesNothingThatAJobReads(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"held", "exposed", "trusted"} {
		t.Run(name, func(t *testing.T) {
			var h *harness
			if name == "exposed" {
				h = withoutLock(t)
			} else {
				h = newHarness(t)
			}
			alice, worker := h.withOwnSources(), h.with(RightWork)
			if name == "trusted" {
				h.exec(`ALTER TABLE hers.points OWNER TO CURRENT_USER`)
			}
			alice.exec(`CREATE SCHEMA next; CREATE VIEW next.points AS SELECT id + hers.f() AS id, x, y FROM hers.points;
				GRANT USAGE ON SCHEMA next TO PUBLIC; GRANT SELECT ON next.points TO PUBLIC`)
			a := worker.claim(alice.submit(spec.KindCluster, "m", "hers.points", threeClusters))
			h.must(worker.Run(t.Context(), a, meanwhile(func() {
				alice.exec(`ALTER SCHEMA hers RENAME TO old; ALTER SCHEMA next RENAME TO hers`)
			})))
			alice.expectGroups("m", 60)
			worker.expectError("called as the worker", `TABLE hers.points`)
		})
	}
}

func TestARenamedKeyTypeRunsNoCheck(t *testing.T) {
	t.Parallel()
	h := newHarness(t)
	alice, worker := h.withOwnSources(), h.with(RightWork)
	alice.exec(`CREATE TYPE hers.side AS ENUM ('left'); CREATE DOMAIN hers.part AS hers.side;
		ALTER TABLE hers.points ADD side hers.part DEFAULT 'left', ADD PRIMARY KEY (side, id)`)
	// By another worker: a session that has the name in its cache may go on to find the right type by it.
	h.with(RightWork).succeed(alice.submit(spec.KindCluster, "m", "hers.points", threeClusters))
	a := worker.claim(alice.submit(spec.KindCluster, "n", "hers.points", threeClusters))
	err := worker.Run(t.Context(), a, meanwhile(func() {
		alice.exec(`ALTER TYPE hers.side RENAME TO old; CREATE DOMAIN hers.side AS hers.old CHECK (hers.f() = 1)`)
	}))
	if err == nil || !strings.Contains(err.Error(), "type of the key was replaced") {
		t.Errorf("got %v, want the new type refused", err)
	}
}

func TestAnExtensionsKeyIsJoinedWithoutAProducersOperator(t *testing.T) {
	t.Parallel()
	h := newHarness(t)
	alice, worker := h.withOwnSources(), h.with(RightWork)
	h.exec(`CREATE EXTENSION citext; GRANT CREATE ON SCHEMA public TO ` + alice.role)
	alice.exec(`CREATE DOMAIN hers.code AS citext; ALTER TABLE hers.points ADD code hers.code;
		UPDATE hers.points SET code = id::text; ALTER TABLE hers.points ADD PRIMARY KEY (code);
		CREATE FUNCTION hers.same(hers.code, citext) RETURNS boolean LANGUAGE sql RETURN hers.f() = 1;
		CREATE OPERATOR public.= (LEFTARG = hers.code, RIGHTARG = citext, FUNCTION = hers.same)`)
	worker.succeed(alice.submit(spec.KindCluster, "m", "hers.points", `{"k": 3, "columns": ["x", "y"]}`))
	for id := range 2 {
		alice.exec(`DELETE FROM hers.points WHERE id = $1`, id)
		worker.succeed(alice.submit(spec.KindClassify, "m", "hers.points", `{}`))
		alice.expect(fmt.Sprint(60-id), `SELECT count(*) FROM fiedler_results.m_points`)
	}
}

func TestAnOwnersPolicyNeverRuns(t *testing.T) {
	t.Parallel()
	for _, h := range []*harness{newHarness(t), withoutLock(t)} {
		alice, worker := h.withOwnSources(), h.with(RightWork)
		alice.exec(`ALTER TABLE hers.points ENABLE ROW LEVEL SECURITY; CREATE POLICY p ON hers.points USING (hers.f() = 1)`)
		worker.expectFailure("row-level security", alice.submit(spec.KindCluster, "m", "hers.points", threeClusters))
	}
}
