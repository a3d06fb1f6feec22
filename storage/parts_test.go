package storage

import (
	"context"
	"errors"
	"sync"
	"testing"

	"github.com/fiedlerdb/fiedler/internal/table"
	"github.com/fiedlerdb/fiedler/jobs"
)

// helped does a job in parts, and lets help act on them before the attempt takes any.
func (h *harness) helped(job int64, help func(parts []int64)) {
	h.t.Helper()
	offered := false
	h.must(h.Run(h.t.Context(), h.claim(job), Hooks{
		Spare: func(context.Context) int { return 1 },
		Offer: func(_ context.Context, parts []int64) {
			offered = true
			help(parts)
		},
	}))
	if !offered {
		h.t.Fatal("the job was not split")
	}
}

func TestPartsGiveTheWholeResult(t *testing.T) {
	t.Parallel()
	h, ctx := newHarness(t), t.Context()
	h.splitSeconds = 0
	helper := h.with(RightWork)
	h.createBlobs("points", 300)
	h.createBlobs("signups", 6000)
	h.exec(`GRANT SELECT ON signups TO ` + helper.role)
	h.fit("m", "points")
	expectAsWhole := func(change string) {
		t.Helper()
		h.succeed(h.submit(jobs.KindClassify, "m", "signups", `{"into": "whole"}`))
		h.helped(h.submit(jobs.KindClassify, "m", "signups", `{}`), func(parts []int64) {
			h.exec(change) // The parts read the attempt's snapshot.
			h.must(helper.RunPart(ctx, parts[0], "helper", nil))
			if err := helper.RunPart(ctx, parts[0], "helper", nil); !errors.Is(err, ErrClaimed) {
				t.Errorf("a part that is done: got %v, want %v", err, ErrClaimed)
			}
			full := errors.New("no room")
			if err := helper.RunPart(ctx, parts[1], "helper", func(table.Schema, jobs.Need) error { return full }); !errors.Is(err, full) {
				t.Errorf("a part that is not admitted: got %v, want %v", err, full)
			}
			h.must(helper.RunPart(ctx, parts[2], "helper", nil))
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
	var frozen sync.WaitGroup
	copied, thaw := make(chan struct{}), make(chan struct{})
	h.helped(h.submit(jobs.KindClassify, "m", "signups", `{}`), func(parts []int64) {
		p, err := h.claimPart(ctx, "frozen", -1000, `id = $3`, parts[0])
		h.must(err)
		tx, err := h.pool.Begin(ctx)
		h.must(err)
		labels := h.text(`SELECT 'fiedler_private.labels_' || labels FROM fiedler_private.loose_run WHERE run = $1`, p.run)
		frozen.Go(func() {
			defer tx.Rollback(ctx)
			err := p.commitWith(ctx, tx, func() error {
				_, err := tx.Exec(ctx, `INSERT INTO `+labels+` (run, k1) VALUES ($1, 5999)`, p.run)
				close(copied)
				<-thaw
				return err
			})
			if err == nil {
				t.Error("a helper finished a part that it had lost")
			}
		})
		<-copied
	})
	close(thaw)
	frozen.Wait()
	h.expectGroups("m_signups", 5880)
	h.expect("0", `SELECT count(*) FROM fiedler_private.part`)
	h.expectTidy()
}
