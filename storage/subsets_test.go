package storage

import (
	"slices"
	"testing"

	"github.com/fiedlerdb/fiedler/jobs/spec"
)

func TestAProducerFiltersItsOwnTable(t *testing.T) {
	t.Parallel()
	for _, h := range []*harness{newHarness(t), withoutLock(t)} {
		alice, worker := h.withOwnSources(), h.with(RightWork)
		worker.succeed(alice.submit(spec.KindCluster, "m", "hers.points", `{"k": 3, "where": "id > 15"}`))
		alice.expectGroups("m", 45)

		// Rows that no longer meet the condition leave the classification.
		const near = `{"where": "x < 30"}`
		worker.succeed(alice.submit(spec.KindClassify, "m", "hers.points", near))
		alice.exec(`UPDATE hers.points SET x = 40 WHERE id = 1`)
		worker.succeed(alice.submit(spec.KindClassify, "m", "hers.points", near))
		alice.expect("39 3", `SELECT count(*), min(id) FROM fiedler_results.m_points`)

		worker.expectFailure("no row of the source meets", alice.submit(spec.KindCluster, "n", "hers.points", `{"where": "id < 0"}`))
		worker.expectFailure("not allowed", alice.submit(spec.KindCluster, "n", "hers.points", `{"where": "hers.f() = 1"}`))
	}
}

func TestDrillingDown(t *testing.T) {
	t.Parallel()
	h := newHarness(t)
	alice, bob, worker := h.with(RightSubmit), h.with(RightSubmit), h.with(RightWork)
	h.exec(`CREATE TABLE points AS SELECT 'p' || id AS code, id % 3 * 100 + sin(id) AS x, id % 2 * 9 + cos(id * 7.7) AS y FROM generate_series(1, 300) id;
		GRANT SELECT ON points TO PUBLIC`)
	worker.succeed(alice.submit(spec.KindCluster, "a:b", "points", `{"k": 3, "key": "code", "columns": "x"}`))
	alice.exec(`SELECT fiedler.name_cluster('a:b', 2, 'the: two')`)

	worker.succeed(alice.submit(spec.KindCluster, "", "", `{"within": "a:b:the: two", "k": 2, "columns": "y"}`))
	alice.expect("100 2 2 2", `SELECT count(*), min(p.cluster), max(p.cluster), count(DISTINCT (c.cluster, y > 4))
		FROM fiedler_results."a:b_2" c JOIN fiedler_results."a:b" p USING (code) JOIN points USING (code)`)
	h.exec(`DELETE FROM fiedler_private.job`) // The source outlives its job.
	worker.succeed(alice.submit(spec.KindCluster, "leaf", "", `{"within": "a:b_2:1", "k": 1, "columns": "y", "where": "code <> ''"}`))
	alice.expect("a:b_2 1 1 50", `SELECT parent_model, parent_version, parent_cluster, row_count FROM fiedler.models WHERE model = 'leaf'`)
	want := []Branch{{"a:b_2", "a:b", 2, "the: two", 2, 100, 1}, {"leaf", "a:b_2", 1, "", 1, 50, 2}}
	for _, name := range []string{"a:b", "a:b_2", "leaf"} {
		if record, err := alice.Models.Get(t.Context(), name, 0); err != nil || !slices.Equal(record.Tree, want) {
			t.Errorf("the tree of %s: got %v and %v, want %v", name, record.Tree, err, want)
		}
	}

	const drill = `SELECT fiedler.cluster($1, 'points', jsonb_build_object('within', $2::text))`
	alice.expectError("a part of itself", drill, "a:b", "leaf:1")
	alice.expectError("give one of 1, 2 (the: two), 3", drill, "n", "a:b:9")
	alice.expectError("as in segments:2", drill, "n", "leaf")
	alice.expectError("no model", drill, "n", "absent:1")
	bob.expectError("permission denied", drill, "n", "a:b:1")
	h.createBlobs("others", 30)
	h.expectFailure(`is keyed by "code"`, h.submit(spec.KindCluster, "n", "others", `{"within": "leaf:1"}`))

	// A schedule does not follow the parent's name to another role's model.
	h.exec(`SELECT fiedler.schedule('s', '@daily', 'cluster', 'n', 'points', '{"within": "leaf:1"}'), fiedler.delete_model('leaf')`)
	worker.succeed(bob.submit(spec.KindCluster, "leaf", "points", `{"key": "code"}`))
	job, err := h.Schedules.Run(t.Context(), "s")
	h.must(err)
	worker.expectFailure("now belongs to", job)
}
