package storage

import (
	"testing"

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
