package worker

import (
	"fmt"
	"io"
	"net/http"
	"testing"
	"time"

	"github.com/fiedlerdb/fiedler/internal/testenv"
)

func TestWorkersRunEachCommittedJobOfTheirQueuesOnce(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	notifyOnly := testPace
	notifyOnly.poll = time.Second
	for range 2 {
		r.start(Config{RedisURL: testenv.Redis(t), Queues: []string{"default", "nightly"}, pace: notifyOnly})
	}
	r.Exec(`BEGIN; SELECT fiedler.cluster('undone', 'points', '{"k": 2}'); ROLLBACK`)
	elsewhere := r.submit("points", `, "queue": "other"`)
	var submitted []int64
	for range 6 {
		submitted = append(submitted, r.submit("points", ""), r.submit("points", `, "queue": "nightly"`))
	}
	for _, job := range submitted {
		r.ends(job, "succeeded 1")
	}
	r.is(elsewhere, "queued 0")
	if models := get[int](r, `SELECT count(*) FROM fiedler.models WHERE k = 2 AND row_count = 60`); models != len(submitted) {
		t.Errorf("got %d versions, want %d", models, len(submitted))
	}
	contains(t, r.log.String(), fmt.Sprintf("job=%d kind=cluster", submitted[0]))
}

func TestRefusalsAreNotRetried(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.start(Config{})
	contains(t, r.ends(r.submit("absent", ""), "failed 1"), "absent")
	contains(t, r.ends(r.submit("points", `, "neighbours": 3`), "failed 1"), "neighbours")
}

func TestAJobThatWaitsForItsModelIsNotReportedLost(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.Exec(`SELECT fiedler.cluster('m', 'points', queue => 'unserved'), fiedler.classify('m', 'points')`)
	stop := r.start(Config{})
	r.await(`SELECT count(*) = 1 FROM fiedler.jobs WHERE state = 'queued' AND stage LIKE 'waiting for the model%'`)
	stop()
	contains(t, r.log.String(), "outcome=handed_back")
}

func TestPassingFaultIsRetried(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.start(Config{})
	r.closeGate()
	job := r.submit("gated", "")
	r.awaitAtGate(1)
	r.Exec(`SELECT pg_terminate_backend(pid) FROM (` + atGate + `) g`)
	r.await(`SELECT attempts = 2 FROM fiedler.jobs WHERE id = $1`, job)
	r.openGate()
	if message := r.ends(job, "succeeded 2"); message != "" {
		t.Errorf("the job keeps the error %q", message)
	}
}

func TestCancelAndTimeoutFreeTheWorker(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.start(Config{Concurrency: 1})
	r.closeGate()
	cancelled, late, next := r.submit("gated", ""), r.submit("gated", `, "timeout": "200ms"`), r.submit("points", "")
	r.awaitAtGate(1)
	r.Exec(`SELECT fiedler.cancel($1)`, cancelled)
	r.ends(next, "succeeded 1")
	r.is(cancelled, "cancelled 1")
	contains(t, r.is(late, "failed 1"), "timed out after 200ms")
	r.awaitAtGate(0) // Postgres has stopped working for them too.
}

func TestStopFinishesOrHandsBack(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.closeGate()
	job := r.submit("gated", "")
	stop := r.start(Config{Grace: 2 * time.Second})
	r.awaitAtGate(1)
	stop()
	r.is(job, "queued 0")
	r.awaitAtGate(0)

	stop = r.start(Config{Grace: patience})
	r.awaitAtGate(1)
	go stop()
	r.await(`SELECT state = 'stopping' FROM fiedler.workers`)
	untouched := r.submit("points", "")
	r.openGate()
	stop()
	r.is(job, "succeeded 1")
	r.is(untouched, "queued 0")
	r.await(`NOT EXISTS (SELECT FROM fiedler.workers)`)
}

func TestExpiredLeaseIsRescuedAndItsHolderPublishesNothing(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	frozen := testPace
	frozen.renew = time.Hour
	r.closeGate()
	job := r.submit("gated", "")
	stop := r.start(Config{Concurrency: 1, pace: frozen})
	r.awaitAtGate(1)
	r.start(Config{})
	r.Exec(`UPDATE fiedler_private.job SET lease_until = now()`)
	r.await(`SELECT attempts = 2 FROM fiedler.jobs`)
	r.openGate()
	r.ends(job, "succeeded 2")
	stop()
	contains(t, r.log.String(), "outcome=lost")
	if versions := get[int](r, `SELECT count(*) FROM fiedler.models`); versions != 1 {
		t.Errorf("got %d versions, want 1", versions)
	}
}

func TestWorkerFiresSchedules(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.Exec(`SELECT fiedler.schedule('nightly', '@yearly', 'cluster', 'm', 'points', '{"k": 2}');
		UPDATE fiedler_private.schedule SET next_run_at = now() - interval '3 years'`)
	r.start(Config{})
	r.await(`SELECT last_success_at IS NOT NULL AND next_run_at > now() FROM fiedler.schedules`)
	r.is(get[int64](r, `SELECT last_job FROM fiedler.schedules`), "succeeded 1")
}

func (r *rig) fetch(address, path string) string {
	r.Helper()
	response, err := http.Get("http://" + address + path)
	r.Must(err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	r.Must(err)
	return response.Status + " " + string(body)
}

func TestHealthAndMetrics(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	address := testenv.FreeAddress(t)
	r.start(Config{Listen: address, Concurrency: 1})
	r.Exec(`SELECT fiedler.schedule('nightly', '@yearly', 'cluster', 'm', 'points', '{"k": 2}')`)
	r.ends(get[int64](r, `SELECT fiedler.run_schedule('nightly')`), "succeeded 1")
	r.ends(r.submit("absent", ""), "failed 1")
	r.submit("points", `, "queue": "unserved"`)
	r.closeGate()
	defer r.openGate()
	r.submit("gated", "")
	r.awaitAtGate(1)

	contains(t, r.fetch(address, "/healthz"), "200 OK")
	contains(t, r.fetch(address, "/readyz"), "200 OK")
	contains(t, r.fetch(address, "/metrics"),
		`fiedler_attempts_total{kind="cluster",outcome="succeeded"} 1`, `fiedler_attempts_total{kind="cluster",outcome="failed"} 1`,
		`fiedler_queue_depth{queue="unserved"} 1`, `fiedler_queue_workers{queue="unserved"} 0`, `fiedler_queue_age_seconds{queue="unserved"}`,
		`fiedler_queue_depth{queue="default"} 0`, `fiedler_queue_running{queue="default"} 1`, `fiedler_queue_workers{queue="default"} 1`,
		`fiedler_stage_seconds_count{kind="cluster",stage="reading"} 1`, `fiedler_schedule_last_success_timestamp_seconds{schedule="nightly"} 1.`)
}

func TestValidateNamesTheSetting(t *testing.T) {
	for want, config := range map[string]Config{
		"--concurrency": {Concurrency: -1}, "--memory": {Memory: 512}, "--grace": {Grace: -1}, "--queues": {Queues: []string{"a", ""}},
		"--webhook": {Webhook: "hooks.example/x"}, "Redis URL": {RedisURL: "localhost:6379"}, "--listen": {Listen: "port"}, "token": {Listen: "0.0.0.0:8080"},
	} {
		contains(t, fmt.Sprint(config.Validate()), want)
	}
}

func TestAWorkerThatWasOutOfTouchLetsOthersRenewFirst(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	w, release, err := newWorker(t.Context(), r.Store, r.config(Config{}))
	r.Must(err)
	defer release()
	job := r.submit("points", "")
	_, err = r.Store.Queues.Claim(t.Context(), job, "other", -time.Second)
	r.Must(err)
	w.contact.last = time.Now().Add(-w.pace.lease)
	r.Must(w.rescue(t.Context()))
	r.is(job, "running 1")
	w.contact.settled = time.Now()
	r.Must(w.rescue(t.Context()))
	r.is(job, "queued 1")
}

func TestAnotherWorkerLabelsParts(t *testing.T) {
	t.Parallel()
	r, redis, eager := newRig(t), testenv.Redis(t), testPace
	eager.split = 0
	// The job's own worker stops at the gate as it ends its first part, and so leaves the rest.
	r.Exec(`CREATE TABLE many AS SELECT id, id % 2 * 10 + sin(id) AS x, id % 2 * 10 + cos(id * 7) AS y FROM generate_series(1, 6000) id;
		CREATE FUNCTION gate() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
			PERFORM pg_advisory_xact_lock_shared(1) FROM fiedler_private.job WHERE worker = NEW.worker AND state = 'running';
			RETURN NEW;
		END $$;
		CREATE TRIGGER gate BEFORE UPDATE OF done ON fiedler_private.part FOR EACH ROW EXECUTE FUNCTION gate()`)
	r.start(Config{RedisURL: redis, pace: eager})
	r.ends(get[int64](r, `SELECT fiedler.cluster('m', 'points', '{"k": 2}')`), "succeeded 1")
	r.start(Config{RedisURL: redis, pace: eager})
	r.closeGate()
	job := get[int64](r, `SELECT fiedler.classify('m', 'many')`)
	r.await(`SELECT bool_or(done) FROM fiedler_private.part`)
	r.openGate()
	r.ends(job, "succeeded 1")
	if groups := get[string](r, `SELECT count(*) || ' ' || count(DISTINCT (cluster, id % 2)) FROM fiedler_results.m_many`); groups != "6000 2" {
		t.Errorf("got rows and groups %s, want 6000 2", groups)
	}
}
