package storage

import (
	"strings"
	"testing"
	"time"

	"github.com/fiedlerdb/fiedler/jobs/spec"
)

// serve registers a worker for the default queue that stays alive, and does nothing.
func (h *harness) serve() {
	h.must(h.Workers.Report(h.t.Context(), Worker{ID: "test", Queues: []string{"default"}, State: WorkerReady}))
	h.exec(`UPDATE fiedler_private.worker SET seen_at = now() + interval '1 hour'`)
}

// workWhile runs a statement as the caller, and does each job that is queued until that ends.
func (h *harness) workWhile(caller *harness, sql string) error {
	ended := make(chan error, 1)
	go func() {
		_, err := caller.pool.Exec(h.t.Context(), sql)
		ended <- err
	}()
	for {
		select {
		case err := <-ended:
			return err
		case <-time.After(20 * time.Millisecond):
		}
		var job int64
		if h.pool.QueryRow(h.t.Context(), `SELECT id FROM fiedler.jobs WHERE state = 'queued' ORDER BY id`).Scan(&job) == nil {
			h.work(job)
		}
	}
}

func TestACallEndsWithItsJob(t *testing.T) {
	t.Parallel()
	h := newHarness(t)
	h.createBlobs("points", 60)
	h.exec(`CREATE TABLE few AS SELECT * FROM points WHERE id <= 15; GRANT SELECT ON points, few TO PUBLIC;
		DO $$ BEGIN EXECUTE format('ALTER DATABASE %I SET default_transaction_isolation = serializable', current_database()); END $$`)
	alice := h.with(RightSubmit)
	const fit = `CALL fiedler.cluster_and_wait('m', 'points', '{"k": 3}')`
	alice.expectError(`no worker serves the queue "default"`, fit)
	h.serve()
	alice.expectError(`no worker serves the queue "large"`, `CALL fiedler.cluster_and_wait('m', 'points', queue => 'large')`)
	alice.expectError("inside a transaction block", `SELECT; `+fit)
	h.expect("0", `SELECT count(*) FROM fiedler.jobs`)

	h.must(h.workWhile(alice, fit))
	alice.expectGroups("m", 60)
	h.must(h.workWhile(alice, `CALL fiedler.classify_and_wait('m', 'points')`))
	h.must(h.workWhile(alice, `DO $$ BEGIN `+fit+`; END $$`))
	alice.expect("2 2", `SELECT max(a.version), max(b.version) FROM fiedler_results.m a, fiedler_results.m_points b`)

	for sql, want := range map[string]string{
		`CALL fiedler.cluster_and_wait('m', 'few', '{"k": 3}')`: "fiedler.promote('m', 3) (SQLSTATE FD012)",
		`CALL fiedler.classify_and_wait('m', 'missing')`:        "failed: public.missing does not exist",
	} {
		if err := h.workWhile(alice, sql); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", sql, err, want)
		}
	}
}

func TestWaitSaysAtOnceWhatItCannotWaitFor(t *testing.T) {
	t.Parallel()
	h := newHarness(t)
	h.createBlobs("points", 60)
	job := h.submit(spec.KindCluster, "m", "points", threeClusters)
	h.expectError("no worker serves", `SELECT fiedler.wait(1)`)
	h.serve()
	h.expectError("job 1 goes on", `CREATE TABLE written (); SELECT fiedler.wait(1, '30 ms')`)
	h.expectError("not committed", `SELECT fiedler.wait(fiedler.cluster('m', 'points'))`)
	h.expectError("not committed", `DO $$ DECLARE job bigint; BEGIN
		BEGIN job := fiedler.cluster('m', 'points'); EXCEPTION WHEN no_data_found THEN END; PERFORM fiedler.wait(job); END $$`)
	h.expectError("never see job 1 end", `SET TRANSACTION ISOLATION LEVEL REPEATABLE READ; SELECT fiedler.wait(1)`)
	h.with(RightSubmit).expectError("there is no job 1", `SELECT fiedler.wait(1)`)

	h.must(h.workWhile(h, `SELECT fiedler.wait(1)`))
	h.with(RightRead).expect("1", `SELECT fiedler.wait($1, '0')`, job)
	job = h.submit(spec.KindCluster, "m", "points", threeClusters)
	h.exec(`SELECT fiedler.cancel($1)`, job)
	h.expectError("was cancelled", `SELECT fiedler.wait($1)`, job)
}
