package storage

import (
	"fmt"
	"strings"
	"testing"

	"github.com/fiedlerdb/fiedler/internal/testenv"
	"github.com/fiedlerdb/fiedler/jobs"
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
		a := worker.claim(alice.submit(jobs.KindCluster, "m", name, threeClusters))
		h.must(worker.Run(t.Context(), a, meanwhile(func() {
			for _, addition := range additions {
				alice.expectError("lock timeout", `SET LOCAL lock_timeout = 20; `+fmt.Sprintf(addition, name))
			}
			alice.exec(`UPDATE hers.points SET x = x`)
		})))
	}
	alice.expectGroups("m", 60)

	// A second job waits its turn in the queue, and loses no attempt.
	first := alice.submit(jobs.KindCluster, "m", "hers.points", threeClusters)
	second := alice.submit(jobs.KindCluster, "n", "hers.points", threeClusters)
	h.must(h.Run(t.Context(), h.claim(first), meanwhile(func() { h.work(second) })))
	h.expect("queued 0", `SELECT state, attempts FROM fiedler.jobs WHERE id = $1`, second)
}

func TestASourceThatCannotBeHeldIsCheckedAgainAfterAnError(t *testing.T) {
	t.Parallel()
	superuser := testenv.Database(t)
	h := openHarness(t, newDatabaseOwner(t, superuser))
	h.superuser = superuser
	alice := h.withOwnSources()
	h.succeed(alice.submit(jobs.KindCluster, "m", "hers.points", threeClusters))
	for _, addition := range additions {
		a := h.claim(alice.submit(jobs.KindCluster, "m", "hers.points", threeClusters))
		err := h.Run(t.Context(), a, meanwhile(func() { alice.exec(fmt.Sprintf(addition, "hers.points")) }))
		if !jobs.IsRefusal(err) || !strings.Contains(err.Error(), "calls hers.f") {
			t.Errorf("%s: got %v, want the source refused", addition, err)
		}
		alice.exec(`DROP STATISTICS IF EXISTS hers.s`)
	}
}
