package worker

import (
	"testing"

	"github.com/fiedlerdb/fiedler/storage"
)

const createLarge = `CREATE TABLE large AS SELECT id, sin(id) AS x FROM generate_series(1, 12000) id;`

// Not parallel: a worker's memory limit is the whole process's.
func TestJobTooLargeIsRefusedOrLeftToALargerWorker(t *testing.T) {
	const costly = `, "exact": true, "method": "knn", "neighbors": 5000`
	r := newRig(t)
	r.Exec(createLarge)
	r.start(Config{Memory: 512 << 20})
	contains(t, r.ends(r.submit("large", costly), "failed 1"), "needs about", "424 MiB", "exact", "run a worker with at least")
	r.ends(r.submit("points", ""), "succeeded 1")

	larger := storage.Worker{ID: "larger", Queues: []string{defaultQueue}, Memory: 1 << 50, State: storage.WorkerReady}
	r.Must(r.Store.Workers.Report(t.Context(), larger))
	job := r.submit("large", costly)
	r.await(`SELECT stage LIKE 'waiting for a worker with room%' FROM fiedler.jobs WHERE id = $1`, job)
	r.is(job, "queued 0")
	r.Must(r.Store.Workers.Remove(t.Context(), larger.ID))
	r.ends(job, "failed 1")
}

func TestSmallJobsPassLargeOnes(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	// Large jobs meet the gate when they begin to write, which is after they are admitted.
	r.Exec(createLarge + `
		CREATE FUNCTION gate() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
			PERFORM pg_advisory_xact_lock_shared(1) FROM fiedler.jobs WHERE id = NEW.job_id AND source = 'public.large';
			RETURN NEW;
		END $$;
		CREATE TRIGGER gate BEFORE INSERT ON fiedler_private.loose_run FOR EACH ROW EXECUTE FUNCTION gate()`)
	r.closeGate()
	unhurried := testPace
	unhurried.renew = patience // However slowly a job opens its source, it keeps its place.
	r.start(Config{Concurrency: 2, pace: unhurried})
	const quick = `, "method": "kmeans"`
	first := r.submit("large", quick)
	r.awaitAtGate(1)
	second, third := r.submit("large", quick), r.submit("large", quick)
	r.ends(r.submit("points", ""), "succeeded 1")
	r.await(`SELECT count(*) = 2 FROM fiedler.jobs WHERE stage LIKE 'waiting%'`)
	r.is(second, "queued 0")

	r.openGate()
	for _, job := range []int64{first, second, third} {
		r.ends(job, "succeeded 1")
	}
	if passed := get[int](r, `SELECT count(*) FROM fiedler.jobs a JOIN fiedler.jobs b USING (source)
		WHERE a.id < b.id AND a.finished_at > b.finished_at`); passed != 0 {
		t.Errorf("%d large jobs passed an earlier one", passed)
	}
}

func TestBudget(t *testing.T) {
	r := newBudget(100, 3)
	large := func(bytes int64) need { return need{bytes: bytes, large: true} }
	for i, step := range []struct {
		release  *need
		need     need
		admitted bool
		free     int64
	}{
		{nil, need{bytes: 10}, true, 100},
		{nil, large(95), true, 0},        // The first large job does not wait for small ones.
		{nil, need{bytes: 10}, false, 0}, // Only one small job may go over.
		{&need{bytes: 10}, large(10), false, 5},
		{nil, large(1), true, 0}, // The last slot is for small jobs.
		{new(large(95)), large(50), true, 0},
		{nil, large(1), false, 0},
		{nil, need{bytes: 10}, true, 0},
	} {
		if step.release != nil {
			r.release(*step.release)
		}
		if got := r.admit(step.need); got != step.admitted || r.free() != step.free {
			t.Fatalf("step %d: admitted %v with %d free, want %v with %d", i, got, r.free(), step.admitted, step.free)
		}
	}
	for _, bytes := range []int64{1, 1 << 30, 1 << 40} {
		if budgetOf(limitFor(bytes)) < bytes {
			t.Errorf("the limit that a refusal advises for %d bytes is too low", bytes)
		}
	}
}

func TestAJobGrowsWaitsYieldsOrIsTooLarge(t *testing.T) {
	b := newBudget(100, 4)
	first, second := &grant{need: need{20, true}}, &grant{need: need{20, true}}
	b.admit(first.need)
	b.admit(second.need)
	want := func(g *grant, heap, bytes int64, want verdict, free int64) {
		t.Helper()
		if got := b.grow(g, heap, bytes); got != want || b.free() != free {
			t.Fatalf("%d more beside %d: verdict %d with %d free, want %d with %d", bytes, heap, got, b.free(), want, free)
		}
	}
	want(first, 30, 40, granted, 30)
	want(second, 30, 40, mustWait, 0) // The first has yet to take its own.
	b.taken(40)
	want(first, 70, 40, mustYield, 0)
	b.release(first.need)
	want(second, 20, 40, granted, 0)
	b.taken(40)
	b.stopWaiting(second)
	want(second, 60, 41, tooLarge, 40)
}

// Not parallel, for the same reason. The estimate cannot know that each edge brings a node.
func TestJobThatOutgrowsItsWorkerIsRefused(t *testing.T) {
	r := newRig(t)
	r.Exec(`CREATE TABLE chain AS SELECT i AS source, i + 1 AS target FROM generate_series(1, 100000) i`)
	r.start(Config{Memory: 256 << 20})
	job := get[int64](r, `SELECT fiedler.cluster('m', 'chain', '{"input": "edges", "laplacian": "symmetric", "k": 100}')`)
	contains(t, r.ends(job, "failed 1"), "needs about", "fewer clusters")
}

func TestAJobThatFitsAloneWaitsForSmallOnes(t *testing.T) {
	b, g, small := newBudget(100, 4), &grant{need: need{bytes: 50, large: true}}, need{bytes: 20}
	if !b.admit(g.need) || !b.admit(small) {
		t.Fatal("the jobs were not admitted")
	}
	if got := b.grow(g, 70, 40); got != mustWait || b.admit(small) {
		t.Errorf("beside a small job: got the verdict %d, want it to wait while no other starts", got)
	}
	b.release(small)
	if got := b.grow(g, 50, 60); got != tooLarge {
		t.Errorf("alone, and beyond the budget: got the verdict %d", got)
	}
	if got := b.grow(g, 50, 40); got != granted {
		t.Errorf("alone: got the verdict %d, want it granted", got)
	}
}
