package storage

import (
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/fiedlerdb/fiedler/jobs/spec"
)

// importBlobs copies blobs as an import from the given origin would.
func (h *harness) importBlobs(origin string, rows int) string {
	h.t.Helper()
	ctx, relation := h.t.Context(), newImport()
	h.must(pgx.BeginFunc(ctx, h.pool, func(tx pgx.Tx) error {
		_, err := tx.Exec(ctx, `CREATE TABLE `+relation.Sanitize()+` AS `+blobs(1, rows))
		h.must(err)
		return registerImport(ctx, tx, relation, "blobs", origin)
	}))
	return relation.Sanitize()
}

func TestRetentionSparesWhatIsInUse(t *testing.T) {
	t.Parallel()
	h, ctx := newHarness(t), t.Context()
	h.createBlobs("points", 60)
	h.fit("m", "points")
	h.exec(`UPDATE fiedler.retention SET versions = 1`)
	versions := func(want string) {
		t.Helper()
		h.must(h.Retain(ctx))
		h.expect(want, `SELECT version FROM fiedler.models WHERE model = 'm' ORDER BY 1`)
	}
	running := h.claim(h.submit(spec.KindClassify, "m", "points", `{}`))
	h.must(h.Run(ctx, running, meanwhile(func() {
		h.fit("m", "points")
		h.fit("m", "points")
		versions("1; 3")
	})))
	h.exec(`SELECT fiedler.promote('m', 1)`)
	versions("1; 3")
	h.fit("m", "points")
	versions("4")

	done, waiting, builtOn := h.importBlobs("file a", 60), h.importBlobs("file b", 60), h.importBlobs("file a", 60)
	h.fit("", done)
	h.fit("", builtOn)
	job := h.submit(spec.KindCluster, "", waiting, threeClusters)
	h.exec(`CREATE VIEW mine AS TABLE ` + builtOn)
	imports := `SELECT to_regclass($1) IS NOT NULL, to_regclass($2) IS NOT NULL, to_regclass($3) IS NOT NULL`
	h.must(h.Retain(ctx))
	h.expect("t t t", imports, done, waiting, builtOn)
	h.exec(`UPDATE fiedler.retention SET imports = '0', jobs = '0'`)
	h.must(h.Retain(ctx))
	h.expect("f t t", imports, done, waiting, builtOn)
	h.expect("queued", `SELECT DISTINCT state FROM fiedler.jobs`)
	h.succeed(job)
	h.expect("blobs 2 file a; blobs_2 1 file b", `SELECT model, version, source FROM fiedler.results WHERE model <> 'm' ORDER BY 1`)
	h.expectTidy()
}

func TestRetentionReusesSpace(t *testing.T) {
	t.Parallel()
	h := newHarness(t)
	h.createBlobs("points", 1500)
	h.exec(`UPDATE fiedler.retention SET versions = 1`)
	for range 6 {
		h.succeed(h.submit(spec.KindCluster, "m", "points", `{"k": 3, "method": "kmeans"}`))
		h.must(h.Retain(t.Context()))
	}
	// A version takes 52 bytes a row, and two exist at once.
	h.expect("t", `SELECT pg_relation_size('fiedler_private.labels_1') < 3.5 * 52 * 1500`)
}

func TestLoweringRetentionGivesTheDiskItsRoomBack(t *testing.T) {
	t.Parallel()
	h := newHarness(t)
	worker := h.with(RightWork) // Before Postgres 17 it may not even vacuum.
	h.createBlobs("points", 60)
	h.fit("m", "points")
	h.fit("m", "points")
	// Version 1 stands for many large ones.
	h.exec(`INSERT INTO fiedler_private.labels_1 (run, cluster, k1, reason) SELECT 1, 1, i, repeat('x', 400) FROM generate_series(100, 15000) i`)
	h.exec(`SELECT fiedler.set_retention('m', 1)`)

	reader, err := h.pool.BeginTx(t.Context(), pgx.TxOptions{BeginQuery: `BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT`})
	h.must(err)
	h.must(worker.Retain(t.Context()))
	var seen int
	h.must(reader.QueryRow(t.Context(), `SELECT count(*) FROM fiedler.labels WHERE version = 1`).Scan(&seen))
	h.must(reader.Rollback(t.Context()))
	if seen != 60+14901 {
		t.Errorf("an older snapshot saw %d rows of version 1", seen)
	}
	compact := func() {
		for h.text(`SELECT swept IS NULL FROM fiedler_private.result`) == "f" { // Any older transaction on the server puts it off.
			time.Sleep(50 * time.Millisecond)
			h.must(worker.Retain(t.Context()))
		}
		h.expect("t t", `SELECT pg_total_relation_size('fiedler_private.labels_1') < 1e6, to_regclass('fiedler_private.labels_1_pkey') IS NOT NULL`)
		h.expectGroups("m", 60)
	}
	compact()
	// As a worker leaves it that dies while it makes room on a full disk.
	h.exec(`ALTER TABLE fiedler_private.labels_1 DROP CONSTRAINT labels_1_pkey; UPDATE fiedler_private.result SET swept = pg_current_xact_id()::xid`)
	compact()
}

func TestRetentionKeepsMonthsAndGoodVersions(t *testing.T) {
	t.Parallel()
	h := newHarness(t)
	h.createBlobs("points", 60)
	h.exec(`CREATE TABLE few AS SELECT * FROM points WHERE id <= 15`)
	kept := func(want string) {
		t.Helper()
		h.expectTidy()
		h.expect(want, `SELECT string_agg(version::text, ' ' ORDER BY version) FROM fiedler.models WHERE model = 'm'`)
	}
	for version, monthsAgo := range []int{13, 12, 2, 2, 0, 0, 0} {
		h.fit("m", "points")
		h.exec(`UPDATE fiedler_private.version SET created_at = date_trunc('month', now(), 'UTC') + interval '1 s' * version
			- make_interval(months => $2) + CASE WHEN $2 > 0 THEN interval '9 days' ELSE '0' END WHERE version = $1`, version+1, monthsAgo)
	}
	kept("1 2 3 4 5 6 7")
	h.exec(`UPDATE fiedler.retention SET versions = 2`)
	kept("2 4 6 7")
	h.expect("4 2", `SELECT fiedler.version_at('m', now() - interval '1 month'), fiedler.version_at('m', now() - interval '5 months')`)
	h.expect("2", `SELECT fiedler.version_at('m', date_trunc('month', now(), 'UTC') - interval '12 months')`) // Version 1 has expired.
	h.expectError("its earliest is from", `SELECT fiedler.version_at('m', now() - interval '2 years')`)

	for range 3 {
		h.fit("m", "few") // Held back.
	}
	kept("2 4 6 7 9 10")
	h.expect("7", `SELECT fiedler.version_at('m', 'infinity')`)
	h.exec(`SELECT fiedler.promote('m', 9); SELECT fiedler.set_retention('m', months => 0)`)
	kept("7 9 10")
	h.expect("9 2 0", `SELECT fiedler.version_at('m', 'infinity'), versions, months FROM fiedler.model_retention`)

	// Sizes and history stay, but no value of a row.
	h.expect("30 465 9", `SELECT count(*), sum(size), count(typical_rows) FROM fiedler.clusters WHERE profile IS NOT NULL`)
	h.expect("3 60", `SELECT (SELECT count(*) FROM fiedler.history WHERE version = 2), sum(row_count) FROM fiedler.moves WHERE version = 2`)
	h.expectError("has no version 2", `SELECT fiedler.compare('m', 2, 7)`)
	h.with(RightSubmit).expect("0", `SELECT count(*) FROM fiedler.clusters`)
}
