package storage

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/fiedlerdb/fiedler/jobs/spec"
	"github.com/fiedlerdb/fiedler/storage/client"
)

func TestSubmit(t *testing.T) {
	t.Parallel()
	h, ctx := newHarness(t), t.Context()
	h.exec(`CREATE TABLE points (); CREATE SCHEMA other; CREATE TABLE other.points (); CREATE TABLE "My Table" (); CREATE TABLE other."A.b" ()`)

	tx, err := h.pool.Begin(ctx)
	h.must(err)
	_, err = client.New(tx).Cluster(ctx, client.ClusterRequest{Source: "points"})
	h.must(err)
	h.must(tx.Rollback(ctx))
	h.expect("0", `SELECT count(*) FROM fiedler.jobs`)

	for written, want := range map[string]string{
		`POINTS`: "public.points", `other.points`: "other.points", `"My Table"`: `public."My Table"`, `My Table`: `public."My Table"`,
		`other."A.b"`: `other."A.b"`, `other.A.b`: `other."A.b"`, `later`: "public.later", `x; DROP TABLE points`: `public."x; DROP TABLE points"`,
	} {
		h.expect(want, `SELECT source FROM fiedler.jobs WHERE id = $1`, h.submit(spec.KindCluster, "m", written, `{}`))
	}
	h.exec(`SET LOCAL search_path = other; SELECT fiedler.cluster('path', 'points')`)
	h.expect("other.points", `SELECT source FROM fiedler.jobs WHERE model = 'path'`)

	h.exec(`SELECT fiedler.cluster('q', 'points', '{"k": 2, "queue": "big", "timeout": "90s"}')`)
	h.expect(`big 00:01:30 {"k": 2}`, `SELECT queue, timeout, options FROM fiedler.jobs WHERE model = 'q'`)

	request := client.ClusterRequest{Model: "once", Source: "points", Delivery: client.Delivery{IdempotencyKey: "monday", Timeout: time.Hour}}
	first, err := h.Jobs.Cluster(ctx, request)
	h.must(err)
	if again, err := h.Jobs.Cluster(ctx, request); err != nil || again != first {
		t.Errorf("the same key again: got job %d and %v, want job %d", again, err, first)
	}
	h.expectError("asked for something else", `SELECT fiedler.cluster('twice', 'points', idempotency_key => 'monday')`)

	h.expectError("JSON object", `SELECT fiedler.cluster('m', 'points', '[]')`)
	h.expectError("model name is empty", `SELECT fiedler.cluster('', 'points')`)
	h.expectError("source is empty", `SELECT fiedler.cluster('m', NULL)`)
	h.expectError("has 64 bytes", `SELECT fiedler.cluster(repeat('é', 32), 'points')`)
	h.expectError(`with "into"`, `SELECT fiedler.classify(repeat('m', 60), 'points')`)
	h.expectError("positive time", `SELECT fiedler.cluster('m', 'points', timeout => '-1s')`)
	h.expectError("temporary", `CREATE TEMP TABLE scratch (); SELECT fiedler.cluster('m', 'scratch')`)

	h.expectFailure("does not exist", h.submit(spec.KindCluster, "absent", "absent", `{}`))
	h.expectFailure(`did you mean "max_k"`, h.submit(spec.KindCluster, "typo", "points", `{"maxk": 3}`))
	h.expectFailure(`there is no model "nothing"`, h.submit(spec.KindClassify, "nothing", "points", `{}`))
	h.expectTidy()
}

func TestAJobEndsOnce(t *testing.T) {
	t.Parallel()
	h, ctx := newHarness(t), t.Context()
	expect := func(step string, got, want error) {
		t.Helper()
		if !errors.Is(got, want) {
			t.Errorf("%s: got %v, want %v", step, got, want)
		}
	}
	state := func(job int64, want string) {
		t.Helper()
		h.expect(want, `SELECT state, attempts, finished_at IS NOT NULL FROM fiedler.jobs WHERE id = $1`, job)
	}
	skipWait := func() { h.exec(`UPDATE fiedler_private.job SET run_after = now()`) }

	job := h.submit(spec.KindCluster, "m", "points", `{}`)
	first := h.claim(job)
	_, err := h.Queues.Claim(ctx, job, "other", time.Minute)
	expect("second claim", err, ErrClaimed)
	h.must(first.HandBack(ctx, WaitError{For: "memory", Memory: 1 << 30}))
	state(job, "queued 0 f")
	second := h.claim(job)
	expect("renewing an attempt that was handed back", first.Renew(ctx, time.Minute, "", 0), ErrLeaseLost)
	h.must(second.Renew(ctx, time.Minute, "reading", 0.25))
	h.expect("reading 0.25", `SELECT stage, progress FROM fiedler.jobs`)

	h.must(second.TryAgain(ctx, time.Hour, "a passing fault\x00"))
	_, err = h.Queues.Claim(ctx, job, "other", time.Minute)
	expect("claim before the delay is over", err, ErrClaimed)
	for range MaxAttempts - 1 {
		skipWait()
		h.must(h.claim(job).TryAgain(ctx, time.Hour, "a passing fault"))
	}
	state(job, fmt.Sprint("failed ", MaxAttempts, " t"))

	job, err = h.Jobs.Retry(ctx, job)
	h.must(err)
	for loss := 1; loss <= maxLostLeases; loss++ {
		skipWait()
		a := h.claim(job)
		if queued, failed, err := h.Queues.Rescue(ctx); err != nil || len(queued)+len(failed) > 0 {
			t.Fatalf("rescue under a live lease: got %v, %v, %v", queued, failed, err)
		}
		h.must(a.Renew(ctx, -time.Second, "", 0))
		if _, failed, err := h.Queues.Rescue(ctx); err != nil || (len(failed) == 1) != (loss == maxLostLeases) {
			t.Fatalf("loss %d: failed %v, error %v", loss, failed, err)
		}
		expect("failing a rescued job", a.Fail(ctx, errors.New("late")), ErrLeaseLost)
	}
	h.expect("failed t", `SELECT state, error LIKE '%may be killing it%' FROM fiedler.jobs WHERE id = $1`, job)

	job, err = h.Jobs.Retry(ctx, job)
	h.must(err)
	a := h.claim(job)
	h.expectError("only a failed or cancelled", `SELECT fiedler.retry($1)`, job)
	h.expect("t f", `SELECT fiedler.cancel($1), fiedler.cancel($1)`, job)
	expect("renewing a cancelled job", a.Renew(ctx, time.Minute, "", 0), ErrCancelled)
	state(job, "cancelled 1 t")
	h.expectError("there is no job 99", `SELECT fiedler.cancel(99)`)
}

func TestNotifications(t *testing.T) {
	t.Parallel()
	h := newHarness(t)
	ctx, stop := context.WithTimeout(t.Context(), time.Minute)
	defer stop()
	heard := make(chan string, 4)
	go func() {
		defer close(heard)
		_ = h.Queues.Listen(ctx, func(queue string) { heard <- queue })
	}()
	for h.text(`SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND query LIKE 'LISTEN%' AND state = 'idle'`) == "0" {
		time.Sleep(5 * time.Millisecond)
	}
	user, err := h.pool.Acquire(ctx)
	h.must(err)
	defer user.Release()
	_, err = user.Exec(ctx, `LISTEN fiedler_jobs`)
	h.must(err)

	h.must(h.claim(h.submit(spec.KindCluster, "m", "points", `{"queue": "big"}`)).Fail(ctx, errors.New("no")))
	if got := <-heard; got != "big" {
		t.Errorf("heard of a job in queue %q, want big", got)
	}
	ended, err := user.Conn().WaitForNotification(ctx)
	h.must(err)
	if want := `{"id" : 1, "state" : "failed"}`; ended.Payload != want {
		t.Errorf("heard %s, want %s", ended.Payload, want)
	}
}

func TestDeliveryInsideOptionsIsChecked(t *testing.T) {
	t.Parallel()
	h := newHarness(t)
	h.expectError(`"queue" must be text`, `SELECT fiedler.cluster('m', 'points', '{"queue": ["a"]}')`)
	h.expectError(`the timeout "soon" is not a time`, `SELECT fiedler.cluster('m', 'points', '{"timeout": "soon"}')`)
}

func TestDefaultNamesReplaceNothing(t *testing.T) {
	t.Parallel()
	h := newHarness(t)
	h.exec(`CREATE SCHEMA other`)
	h.createBlobs("points", 60)
	h.createBlobs("other.points", 90)
	pending := h.submit(spec.KindCluster, "", "points", threeClusters)
	h.fit("", "other.points")
	h.succeed(pending)
	h.fit("", "points")
	h.expect("points 2 60; points_2 1 90", `SELECT model, version, row_count FROM fiedler.results ORDER BY 1`)

	h.classify("points", "points")
	h.expectError("holds the classification of public.points", `SELECT fiedler.classify('points', 'other.points')`)
	h.expectError("already holds another result", `SELECT fiedler.cluster('points_points', 'points')`)
	h.expectError("already holds another result", `SELECT fiedler.classify('points', 'points', '{"into": "points_2"}')`)
	h.expectError("is not a result", `CREATE VIEW fiedler_results.mine AS SELECT 1; SELECT fiedler.cluster('mine', 'points')`)
	h.succeed(h.submit(spec.KindClassify, "points", "other.points", `{"into": "points_points"}`))
	h.expectGroups("points_points", 90)
}

func TestOddNamesAndKeys(t *testing.T) {
	t.Parallel()
	h := newHarness(t)
	h.exec(`CREATE SCHEMA "S.1"; CREATE TYPE "S.1"."a'b" AS ENUM ('p', 'q'); CREATE DOMAIN positive AS bigint CHECK (VALUE > 0)`)
	const source, model = `"S.1"."t""; --%s 表"`, `M "x".%I'; DROP TABLE t; 模型 $view$`
	h.exec(`CREATE TABLE ` + source + ` AS SELECT id::positive AS version, 'p'::"S.1"."a'b" AS "Odd ""%s"" key", md5(id::text)::uuid AS cluster,
		timestamptz '2020-01-01 00:00Z' AS at, ('é' || id)::varchar(9) AS code, x, y FROM (` + blobs(1, 60) + `) b;
		ALTER TABLE ` + source + ` ADD PRIMARY KEY (version, "Odd ""%s"" key", cluster, at, code)`)
	longest := model + strings.Repeat("x", 63-len(model))
	for _, name := range []string{model, longest, model} {
		h.fit(name, source)
	}
	const clusterName = `Big "spenders"'); {,}\ 大`
	h.must(h.Models.NameCluster(t.Context(), model, 2, clusterName))
	view := pgx.Identifier{"fiedler_results", model}.Sanitize()
	h.expect("60 3 3 2 "+clusterName, `
		SELECT count(*), count(DISTINCT fiedler_cluster), count(DISTINCT (fiedler_cluster, version % 3)), max(fiedler_version), max(cluster_name)
		FROM `+source+` JOIN `+view+` USING (version, "Odd ""%s"" key", cluster, at, code)`)
	h.expect("bigint uuid", `SELECT pg_typeof(version), pg_typeof(cluster) FROM `+view+` LIMIT 1`)
	h.expect(`(1,p,c4ca4238-a0b9-2382-0dcc-509a6f75849b,"2020-01-01 00:00:00+00",é1)`,
		`SELECT DISTINCT row_key FROM fiedler.labels WHERE row_key LIKE '(1,%'`)
	h.expect("t 0", `SELECT count(*) > 0, count(*) - count(cluster) FROM fiedler.embedding LEFT JOIN fiedler.labels USING (model, version, row_key)`)
	h.expect("60 0", `SELECT sum(row_count), count(*) FILTER (WHERE from_cluster IS DISTINCT FROM to_cluster) FROM fiedler.moves`)

	h.exec(`DELETE FROM ` + source + ` WHERE version = 7`)
	for _, rows := range []string{"59", "58"} {
		h.succeed(h.submit(spec.KindClassify, model, source, `{"into": "a b"}`))
		h.expect(rows, `SELECT count(*) FROM fiedler_results."a b"`)
		h.exec(`DELETE FROM ` + source + ` WHERE version = 8`)
	}
	h.must(h.Models.Delete(t.Context(), model))
	h.expectTidy()
}
