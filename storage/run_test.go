package storage

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/fiedlerdb/fiedler/jobs"
	"github.com/fiedlerdb/fiedler/jobs/spec"
)

func TestAVersionShowsInEveryView(t *testing.T) {
	t.Parallel()
	h := newHarness(t)
	h.createBlobs("points", 300)
	h.exec(`INSERT INTO points VALUES (301, 'NaN', 1)`)
	h.fit("m", "points")
	h.expect("succeeded 1 1 1 NULL", `SELECT state, progress, attempts, version, error FROM fiedler.jobs`)
	h.expect(`m 1 t 3 301 {"k": 3} 3 t`,
		`SELECT model, version, is_current, k, row_count, options, parameters -> 'k', quality ? 'eigengap' FROM fiedler.models`)
	h.expect("1 100; 2 100; 3 100", `SELECT cluster, size FROM fiedler.clusters ORDER BY 1`)
	h.expect("1 t t", `SELECT min(rank), count(*) >= 10, abs(min(value)) < 1e-6 FROM fiedler.eigenvalues`)
	h.expect("301", `SELECT count(*) FROM fiedler.labels l JOIN fiedler_results.m r
		ON l.row_key = r.id::text AND (l.cluster, l.confidence, l.outlier) IS NOT DISTINCT FROM (r.cluster, r.confidence, r.outlier)`)
	h.expect("NULL NULL NULL t", `SELECT cluster, confidence, outlier, reason <> '' FROM fiedler_results.m WHERE id = 301`)
	h.expect("300 1", `SELECT count(*), count(DISTINCT cardinality(coordinates)) FROM fiedler.embedding`)

	m, err := h.Models.Inspect(t.Context(), "m", 0)
	h.must(err)
	sample := m.Sample
	h.expect("t", `SELECT coordinates = $2::real[] FROM fiedler.embedding WHERE row_key = $1`, sample.Keys[7], sample.Embedding[7])
	if _, err := h.Models.Load(t.Context(), "mm", 0); !errors.Is(err, ErrNoModel) || !spec.IsRefusal(err) || !strings.Contains(err.Error(), `mean "m"`) {
		t.Errorf("loading a mistyped model: got %v", err)
	}

	h.exec(`ALTER TABLE points ALTER id TYPE text`)
	h.expectFailure(`keyed by "id" (integer)`, h.submit(spec.KindCluster, "m", "points", threeClusters))
	h.exec(`CREATE TABLE wordy AS SELECT (SELECT string_agg(md5(id || ' ' || i), '') FROM generate_series(1, 120) i) AS id, x, y FROM points`)
	h.expectFailure("too long", h.submit(spec.KindCluster, "wordy", "wordy", `{"k": 3, "key": "id"}`))
	h.expectTidy()
}

func TestRefitsKeepIdsAndNames(t *testing.T) {
	t.Parallel()
	h, ctx := newHarness(t), t.Context()
	h.createBlobs("points", 300)
	h.fit("m", "points")
	h.exec(`SELECT fiedler.name_cluster('m', cluster, 'group ' || id % 3) FROM fiedler_results.m WHERE id <= 3`)
	h.exec(`CREATE VIEW report AS SELECT cluster_name, max(cluster) > 3 AS new, count(*) FROM fiedler_results.m GROUP BY 1 ORDER BY 1`)
	held, err := h.Models.Load(ctx, "m", 0)
	h.must(err)
	if same, err := h.Models.Refresh(ctx, held); err != nil || same != held {
		t.Errorf("refresh with no change: got %v, %v, want the model that was held", same, err)
	}

	h.exec(`DELETE FROM points WHERE id % 3 = 0; INSERT INTO points SELECT id, x - 40, y + 40 FROM (` + blobs(301, 600) + `) b WHERE id % 3 = 0`)
	h.fit("m", "points")
	h.expect("group 1 f 100; group 2 f 100; NULL t 100", `TABLE report`)
	h.expect("appeared 1; continued 2; vanished 1", `SELECT event, count(*) FROM fiedler.history GROUP BY 1 ORDER BY 1`)
	h.expect("NULL 4 100", `SELECT from_cluster, to_cluster, row_count FROM fiedler.moves WHERE from_cluster IS NULL`)
	if fresh, err := h.Models.Refresh(ctx, held); err != nil || fresh.Version != 2 {
		t.Errorf("refresh after a refit: got %v, %v, want version 2", fresh, err)
	}

	_, err = h.Models.Promote(ctx, "m", 1)
	h.must(err)
	h.expect("group 0 f 100; group 1 f 100; group 2 f 100", `TABLE report`)
	h.fit("m", "points")
	h.expect("5", `SELECT max(cluster) FROM fiedler_results.m`) // Version 2 has used 4.
	h.expectError("it has 1, 2, 3", `SELECT fiedler.promote('m', 9)`)
	h.expectError("has no cluster 9", `SELECT fiedler.name_cluster('m', 9, 'x')`)

	h.exec(`DELETE FROM points WHERE id > 30`)
	if job := h.fit("m", "points"); job.HeldBack == "" || job.Version != 4 {
		t.Errorf("a refit of a source that has shrunk: got %+v, want version 4 held back", job)
	}
	h.expect("3 300", `SELECT max(version), count(*) FROM fiedler_results.m`)

	h.expectError("view public.report depends", `SELECT fiedler.delete_model('m')`)
	h.exec(`DROP VIEW report; SELECT fiedler.delete_model('m')`)
	h.expect("0 NULL", `SELECT count(*), to_regclass('fiedler_results.m') FROM fiedler.models`)
	h.expectTidy()
}

func TestOnlyTheHolderPublishes(t *testing.T) {
	t.Parallel()
	h, ctx := newHarness(t), t.Context()
	h.createBlobs("points", 90)

	job := h.submit(spec.KindCluster, "m", "points", threeClusters)
	frozen := h.claim(job)
	err := h.Run(ctx, frozen, meanwhile(func() {
		h.must(frozen.Renew(ctx, -time.Second, "", 0))
		_, _, err := h.Queues.Rescue(ctx)
		h.must(err)
		h.succeed(job)
	}))
	if !errors.Is(err, ErrLeaseLost) {
		t.Errorf("an attempt that was rescued: got %v, want %v", err, ErrLeaseLost)
	}

	// A frozen attempt's lock on the source lasts only as long as its claim.
	const rebuild = `DO 'BEGIN LOCK points NOWAIT; END'`
	frozen = h.claim(h.submit(spec.KindCluster, "m", "points", threeClusters))
	err = h.Run(ctx, frozen, meanwhile(func() {
		h.must(h.Retain(ctx))
		h.expectError("could not obtain lock", rebuild)
		h.must(frozen.HandBack(ctx, WaitError{}))
		h.must(h.Retain(ctx))
		h.exec(rebuild)
	}))
	if err == nil {
		t.Error("an attempt went on after its session was ended")
	}

	job = h.submit(spec.KindCluster, "m", "points", threeClusters)
	if err := h.Run(ctx, h.claim(job), meanwhile(func() { h.exec(`SELECT fiedler.cancel($1)`, job) })); !errors.Is(err, ErrLeaseLost) {
		t.Errorf("a cancelled attempt: got %v, want %v", err, ErrLeaseLost)
	}
	h.expect("1", `SELECT count(*) FROM fiedler.models`)

	// Attempts that die with their rows written, in a published table and in a new one.
	for _, model := range []string{"m", "new"} {
		a := h.claim(h.submit(spec.KindCluster, model, "points", threeClusters))
		s, err := a.Open(ctx)
		h.must(err)
		job, err := s.ClusterJob(ctx)
		h.must(err)
		_, err = jobs.Cluster(ctx, job)
		h.must(errors.Join(err, s.awaitIndex()))
		s.reader.Release()
		h.must(h.Retain(ctx))
		h.expect("90", `SELECT count(*) FROM `+labelTable(s.run.labels).Sanitize()+` WHERE run = $1`, s.run.id)
		h.expectGroups("m", 90)
		h.must(a.HandBack(ctx, WaitError{}))
		h.expectTidy()
		s.release()
		s.reservation, err = h.reserve(ctx, mark{})
		h.must(err)
		defer s.release()
		if err := (&part{pool: s.pool, run: *s.run}).begin(ctx); !errors.Is(err, ErrLeaseLost) {
			t.Errorf("writing to a swept run: got %v, want %v", err, ErrLeaseLost)
		}
	}
}

func TestAnOlderJobNeverReplacesANewerVersion(t *testing.T) {
	t.Parallel()
	h := newHarness(t)
	h.createBlobs("points", 90)
	for _, want := range []string{"1 t f; 2 f t", "1 f f; 2 f t; 3 t f; 4 f t"} { // A first fit, then a refit.
		older := h.claim(h.submit(spec.KindCluster, "m", "points", threeClusters))
		h.must(h.Run(t.Context(), older, meanwhile(func() { h.fit("m", "points") })))
		h.expect(want, `SELECT version, is_current, held_back IS NOT NULL FROM fiedler.models ORDER BY 1`)
	}

	// A newer job that is overtaken matches its clusters to those that came first.
	older := h.submit(spec.KindCluster, "m", "points", `{"k": 4}`)
	newer := h.claim(h.submit(spec.KindCluster, "m", "points", `{"k": 5}`))
	h.must(h.Run(t.Context(), newer, meanwhile(func() { h.succeed(older) })))
	h.expect("6 5", `SELECT version, previous_version FROM fiedler.models WHERE is_current`)
	h.expectTidy()
}

func TestReadersSeeOneWholeVersion(t *testing.T) {
	t.Parallel()
	h := newHarness(t)
	h.createBlobs("points", 150)
	h.exec(`UPDATE fiedler.retention SET versions = 2`)
	h.fit("m", "points")
	h.classify("m", "points")

	// The first reader keeps its locks and its snapshot throughout.
	const whole = `SELECT min(version) FROM fiedler_results.m HAVING count(*) = 149 + min(version) AND count(DISTINCT version) = 1`
	ctx, stop := context.WithCancel(t.Context())
	long, err := h.pool.BeginTx(ctx, pgx.TxOptions{IsoLevel: pgx.RepeatableRead})
	h.must(err)
	defer long.Rollback(t.Context())
	_, err = long.Exec(ctx, whole+`; TABLE fiedler_results.m_points; TABLE fiedler.jobs; TABLE fiedler.labels`)
	h.must(err)
	looped := make(chan error)
	go func() {
		var err error
		for version := 0; err == nil && ctx.Err() == nil; time.Sleep(time.Millisecond) {
			err = h.pool.QueryRow(t.Context(), whole).Scan(&version)
		}
		looped <- err
	}()

	for version := 2; version <= 6; version++ {
		h.exec(`INSERT INTO points ` + blobs(149+version, 149+version))
		h.fit("m", "points")
		h.exec(`SELECT fiedler.promote('m', $1), fiedler.promote('m', $1 + 1)`, version-1)
		h.classify("m", "points")
		h.must(h.Retain(ctx))
	}
	h.with(RightRead).expectGroups("m", 155)
	var version int
	if err := long.QueryRow(ctx, whole).Scan(&version); err != nil || version != 1 {
		t.Errorf("the long reader: got version %d and %v, want the whole of version 1", version, err)
	}
	stop()
	if err := <-looped; err != nil {
		t.Errorf("the looping reader: %v", err)
	}
	h.expect("5; 6", `SELECT version FROM fiedler.models ORDER BY 1`)
	h.expectTidy()
}

func TestClassificationIsIncremental(t *testing.T) {
	t.Parallel()
	h, ctx := newHarness(t), t.Context()
	h.createBlobs("points", 300)
	h.createBlobs("signups", 600)

	// A classify job waits for the model that an earlier job is about to make.
	fit := h.submit(spec.KindCluster, "m", "points", threeClusters)
	early := h.submit(spec.KindClassify, "m", "signups", `{}`)
	if job := h.work(early); job.State != spec.Queued {
		t.Fatalf("classifying before the first version: got %+v, want it queued", job)
	}
	h.succeed(fit)
	h.exec(`UPDATE fiedler_private.job SET run_after = now()`)
	h.succeed(early)
	h.expectGroups("m_signups", 600)
	h.expect("f 600", `SELECT refit, row_count FROM fiedler.drift`)

	labels := h.text(`SELECT 'fiedler_private.labels_' || labels FROM fiedler_private.result WHERE name = 'm_signups'`)
	rewrites := func(change, want string) {
		t.Helper()
		h.exec(`DROP TABLE IF EXISTS before; CREATE TABLE before AS SELECT k1, xmin::text AS writer FROM ` + labels + `; ` + change)
		h.classify("m", "signups")
		h.expect(want, `SELECT string_agg(k1::text, ',' ORDER BY k1) FROM `+labels+` l FULL JOIN before USING (k1)
			WHERE l.xmin::text IS DISTINCT FROM writer`)
	}
	rewrites(`SELECT`, "NULL")
	rewrites(`UPDATE signups SET x = x + 0.01 WHERE id = 5; DELETE FROM signups WHERE id IN (6, 7); INSERT INTO signups `+blobs(601, 601), "5,6,7,601")
	h.expectGroups("m_signups", 599)
	rewrites(`UPDATE signups SET x = 'Infinity' WHERE id = 9`, "9")
	h.expect("NULL t", `SELECT cluster, reason <> '' FROM fiedler_results.m_signups WHERE id = 9`)
	rewrites(`DELETE FROM signups WHERE id = 9`, "9")

	// A job that another overtakes starts again from what that one published.
	overtaken := h.claim(h.submit(spec.KindClassify, "m", "signups", `{}`))
	h.must(h.Run(ctx, overtaken, meanwhile(func() {
		h.exec(`DELETE FROM signups WHERE id = 10`)
		h.classify("m", "signups")
	})))
	h.expect("597", `SELECT row_count FROM fiedler.results WHERE kind = 'classify'`)

	follow := func(followers []int64, err error) {
		t.Helper()
		if err != nil || len(followers) != 1 {
			t.Fatalf("followers: got %v and %v, want one", followers, err)
		}
		h.succeed(followers[0])
		h.expect("t", `SELECT (SELECT max(version) FROM fiedler_results.m) = max(version) FROM fiedler_results.m_signups`)
		h.expectGroups("m_signups", 597)
	}
	follow(h.Jobs.Followers(ctx, h.fit("m", "points").ID))
	follow(h.Models.Promote(ctx, "m", 1))
	late := h.claim(h.submit(spec.KindClassify, "m", "signups", `{}`))
	h.must(h.Run(ctx, late, meanwhile(func() { h.fit("m", "points") })))
	h.expect("1", `SELECT count(*) FROM fiedler.jobs WHERE state = 'queued'`)

	// When most rows change, or all do, or all keys are new.
	for _, change := range []string{
		`UPDATE signups SET x = x + 0.01 WHERE id > 100; DELETE FROM signups WHERE id % 50 = 0`,
		`UPDATE signups SET x = x + 0.01; DELETE FROM signups WHERE id % 50 = 1`,
		`UPDATE signups SET id = id + 3000`,
	} {
		h.classify("m", "signups")
		h.exec(change)
		h.classify("m", "signups")
		h.expect("0", `SELECT count(*) FROM signups s FULL JOIN fiedler_results.m_signups r USING (id) WHERE s.id IS NULL OR cluster IS NULL`)
		h.expectTidy()
	}

	h.exec(`TRUNCATE signups`)
	h.classify("m", "signups")
	h.expect("0", `SELECT count(*) FROM fiedler_results.m_signups`)
	h.exec(`SELECT fiedler.delete_classification('m_signups')`)
	h.expect("0", `SELECT count(*) FROM fiedler.jobs WHERE state = 'queued'`)
	h.expectTidy()
}
