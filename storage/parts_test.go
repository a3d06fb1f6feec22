package storage

import (
	"context"
	"errors"
	"slices"
	"testing"

	"github.com/fiedlerdb/fiedler/jobs"
	"github.com/fiedlerdb/fiedler/jobs/spec"
)

// helping splits any job, and lets help act on the parts before the attempt takes any.
type helping struct {
	session *Session
	help    func(parts []int64)
	offered bool
}

func (h *helping) Split(ctx context.Context, key []string, _ float64) (bool, error) {
	return h.session.Split(ctx, key, 8)
}

func (h *helping) Offer(ctx context.Context, task []byte) error {
	parts, err := h.session.Offer(ctx, task)
	if h.offered = err == nil; h.offered {
		slices.Reverse(parts)
		h.help(parts)
	}
	return err
}

func (h *harness) helped(job int64, help func(parts []int64)) {
	h.t.Helper()
	s, err := h.claim(job).Open(h.t.Context())
	h.must(err)
	helpers := &helping{session: s, help: help}
	h.must(complete(h.t.Context(), s, helpers))
	if !helpers.offered {
		h.t.Fatal("the job was not split")
	}
}

// beginPart claims a part and starts to write it.
func (h *harness) beginPart(id int64) (*Help, []byte, jobs.Part) {
	h.t.Helper()
	help, err := h.Queues.ClaimPart(h.t.Context(), id, "helper")
	h.must(err)
	_, err = help.Open(h.t.Context())
	h.must(err)
	task, part, err := help.Begin(h.t.Context())
	h.must(err)
	return help, task, part
}

func TestPartsGiveTheWholeResult(t *testing.T) {
	t.Parallel()
	h, ctx := newHarness(t), t.Context()
	helper := h.with(RightWork)
	h.createBlobs("points", 300)
	h.createBlobs("signups", 6000)
	h.exec(`GRANT SELECT ON signups TO ` + helper.role)
	h.fit("m", "points")
	expectAsWhole := func(change string) {
		t.Helper()
		h.succeed(h.submit(spec.KindClassify, "m", "signups", `{"into": "whole"}`))
		h.helped(h.submit(spec.KindClassify, "m", "signups", `{}`), func(parts []int64) {
			h.exec(change) // The parts read the attempt's snapshot.
			for i, id := range parts[:3] {
				help, task, part := helper.beginPart(id)
				if i == 1 {
					part.Close() // It is left to the attempt.
				} else {
					h.must(jobs.LabelPart(ctx, task, part))
				}
				help.Close(ctx)
			}
			if _, err := helper.Queues.ClaimPart(ctx, parts[0], "helper"); !errors.Is(err, ErrClaimed) {
				t.Errorf("a part that is done: got %v, want %v", err, ErrClaimed)
			}
		})
		h.expect("0", `SELECT count(*) FROM fiedler_results.whole a FULL JOIN fiedler_results.m_signups b USING (id) WHERE a IS DISTINCT FROM b`)
		h.expect("1", `SELECT count(DISTINCT (outcome -> 'rows', outcome -> 'scored', outcome -> 'clusters'))
			FROM (SELECT * FROM fiedler.jobs ORDER BY id DESC LIMIT 2) j`)
	}
	expectAsWhole(`DELETE FROM signups WHERE id % 100 = 0; UPDATE signups SET x = x + 0.01 WHERE id % 100 = 1`)
	h.expectGroups("m_signups", 6000)
	expectAsWhole(`DELETE FROM signups WHERE id % 100 = 2`)
	h.expectGroups("m_signups", 5940)

	// A helper freezes with its rows copied and not committed.
	h.fit("m", "points")
	var help *Help
	h.helped(h.submit(spec.KindClassify, "m", "signups", `{}`), func(parts []int64) {
		help, _, _ = h.beginPart(parts[0])
		p := help.part
		h.must(p.finish())
		_, err := p.tx.Exec(ctx, `INSERT INTO `+labelTable(p.run.labels).Sanitize()+` (run, k1) VALUES ($1, 5999)`, p.run.id)
		h.must(err)
		h.exec(`UPDATE fiedler_private.part SET lease_until = now() WHERE id = $1`, p.id)
	})
	if help.part.tx.Commit(ctx) == nil {
		t.Error("a helper finished a part that it had lost")
	}
	help.Close(ctx)
	h.expectGroups("m_signups", 5880)
	h.expect("0", `SELECT count(*) FROM fiedler_private.part`)
	h.expectTidy()
}
