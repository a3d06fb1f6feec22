package storage

import (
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
