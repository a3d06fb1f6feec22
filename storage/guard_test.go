package storage

import (
	"strings"
	"testing"

	"github.com/fiedlerdb/fiedler/jobs/spec"
)

func TestTheGuardHearsOfThresholdsAndOfUse(t *testing.T) {
	t.Parallel()
	h := newHarness(t)
	h.createBlobs("points", 300)
	heldBack := func(options string) string {
		return h.succeed(h.submit(spec.KindCluster, "m", "points", options)).HeldBack
	}
	heldBack(`{"k": 2}`)
	h.expect(`{"lost_rows": 0.05}`, `SELECT fiedler.set_guard('m', '{"lost_rows": 0.05, "nulls": null}')`)
	h.exec(`DELETE FROM points WHERE id > 270`)
	if got := heldBack(`{"k": 3}`); got != "the source shrank from 300 rows to 270" {
		t.Errorf("held back because %q", got)
	}
	h.exec(`SELECT fiedler.set_guard('m', '{"lost_rows": null}'), fiedler.schedule('nightly', '@daily', 'cluster', 'm', 'points', '{"k": 2}')`)
	h.expect("m {}", `TABLE fiedler.guards`)
	if got := heldBack(`{}`); !strings.Contains(got, "gave no k") {
		t.Errorf("held back because %q", got)
	}
	for thresholds, want := range map[string]string{
		`{"rows": 1}`: "is unknown", `{"nulls": 30}`: "at most 1", `{"nulls": "0.3"}`: "at most 1", `{"rescaled": 1}`: "above 1", `[]`: "not a JSON object",
	} {
		h.expectError(want, `SELECT fiedler.set_guard('m', $1)`, thresholds)
	}
}

func TestBatchesOutliveARefit(t *testing.T) {
	t.Parallel()
	h := newHarness(t)
	h.createBlobs("points", 300)
	h.exec(`CREATE TABLE signups AS SELECT * FROM points WHERE id % 3 = 0`)
	h.fit("m", "points")
	h.classify("m", "signups")
	h.fit("m", "points")
	h.exec(`TRUNCATE signups; INSERT INTO signups SELECT * FROM points WHERE id % 3 = 1`)
	h.classify("m", "signups")
	h.expect("1 f fitted rows; 2 t earlier batches", `SELECT version, refit, against FROM fiedler.drift ORDER BY job`)
}
