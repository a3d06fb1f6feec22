package storage

import "testing"

func TestAScheduleRefitsOnlyOnDrift(t *testing.T) {
	t.Parallel()
	h, ctx := newHarness(t), t.Context()
	alice, worker := h.with(RightSubmit), h.with(RightWork)
	h.createBlobs("points", 400)
	h.exec(`GRANT SELECT ON points TO PUBLIC`)
	const add = `SELECT fiedler.schedule('s', '@daily', $1, 'm', 'points', $2)`
	alice.expectError("is for a cluster schedule", add, "classify", `{"refit_on_drift": true}`)
	alice.expectError("true or false", add, "cluster", `{"refit_on_drift": "yes"}`)
	for range 2 {
		alice.exec(add, "cluster", `{"max_k": 6, "where": "id > 100", "into": "tonight", "refit_on_drift": true}`)
	}
	night := func(want string) {
		t.Helper()
		first, err := alice.Schedules.Run(ctx, "s")
		h.must(err)
		for job := first; job != 0; {
			worker.succeed(job)
			job, err = queryValue[int64](ctx, h.pool, `SELECT coalesce(min(id), 0) FROM fiedler.jobs WHERE state = 'queued'`)
			h.must(err)
		}
		alice.expect(want, `SELECT kind, version FROM fiedler.jobs WHERE id >= $1 ORDER BY id`, first)
		alice.expect("succeeded NULL", `SELECT last_state, last_error FROM fiedler.schedules`)
	}
	night("cluster 1")
	h.exec(`INSERT INTO points ` + blobs(401, 430))
	night("classify 1")
	alice.expectGroups("tonight", 330)

	h.exec(`INSERT INTO points SELECT id, x - 30, y + 30 FROM (` + blobs(431, 730) + `) b WHERE id % 3 = 0`)
	night("classify 1; cluster 2; classify 2")
	alice.expect("430 4", `SELECT count(*), count(DISTINCT cluster) FROM fiedler_results.tonight`)
	night("classify 2")
}
