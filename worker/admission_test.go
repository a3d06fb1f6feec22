package worker

import (
	"testing"

	"github.com/fiedlerdb/fiedler/storage"
)

// Not parallel: a worker's memory limit is the whole process's.
func TestJobTooLargeIsRefusedUnreadOrLeftToALargerWorker(t *testing.T) {
	r := newRig(t)
	r.exec(`CREATE VIEW huge AS SELECT id, x, y FROM gated, generate_series(1, 200000)`)
	r.closeGate() // Reading a row would hang.
	r.start(Config{Memory: 512 << 20})
	contains(t, r.ends(r.submit("huge", `, "exact": true`), "failed 1"), "needs about", "432 MiB", "exact", "run a worker with at least")
	r.ends(r.submit("points", ""), "succeeded 1")

	larger := storage.Worker{ID: "larger", Queues: []string{defaultQueue}, Memory: 1 << 50, State: storage.WorkerReady}
	r.must(r.store.ReportWorker(t.Context(), larger))
	job := r.submit("huge", `, "exact": true`)
	r.await(`SELECT stage LIKE 'waiting for a worker with room%' FROM fiedler.jobs WHERE id = $1`, job)
	r.is(job, "queued 0")
	r.must(r.store.RemoveWorker(t.Context(), larger.ID))
	r.ends(job, "failed 1")
}

func TestSmallJobsPassLargeOnes(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.exec(`CREATE VIEW large AS SELECT id, x, y FROM gated, generate_series(1, 2000)`)
	r.closeGate()
	r.start(Config{Concurrency: 2})
	first := r.submit("large", "")
	r.awaitAtGate(1)
	second, third := r.submit("large", ""), r.submit("large", "")
	r.ends(r.submit("points", ""), "succeeded 1")
	r.await(`SELECT count(*) = 2 FROM fiedler.jobs WHERE stage LIKE 'waiting%'`)
	r.is(second, "queued 0")

	r.exec(`SELECT fiedler.cancel($1)`, first)
	r.await(`SELECT state = 'running' FROM fiedler.jobs WHERE id = $1`, second)
	r.is(third, "queued 0")
	r.exec(`SELECT fiedler.cancel(id) FROM fiedler.jobs ORDER BY id DESC`)
}

func TestRoom(t *testing.T) {
	r := newRoom(100, 3)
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
