package storage

import (
	"testing"

	"github.com/fiedlerdb/fiedler/jobs/spec"
)

func TestAnEarlierSourceNeverReplacesALaterOne(t *testing.T) {
	t.Parallel()
	h := newHarness(t)
	h.createBlobs("monday", 60)
	h.createBlobs("tuesday", 90)
	h.fit("m", "monday")
	classify := func(source string) int64 { return h.submit(spec.KindClassify, "m", source, `{"into": "today"}`) }
	h.succeed(classify("monday"))

	// A refit ends while Tuesday is being classified, and queues Monday to follow it.
	h.must(h.Run(t.Context(), h.claim(classify("tuesday")), meanwhile(func() { h.fit("m", "monday") })))
	var followers []int64
	h.must(h.pool.QueryRow(t.Context(), `SELECT ARRAY(SELECT id FROM fiedler.jobs WHERE state = 'queued' ORDER BY id DESC)`).Scan(&followers))
	for _, job := range followers {
		h.succeed(job)
	}
	h.expect("90 2", `SELECT count(*), min(version) FROM fiedler_results.today`)

	late := classify("tuesday")
	h.succeed(classify("monday"))
	if ended := h.succeed(late); ended.HeldBack == "" {
		t.Error("the job that ended late was not held back")
	}
	h.expectGroups("today", 60)
	h.expectTidy()
}
