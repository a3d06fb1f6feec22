package storage

import (
	"fmt"
	"testing"

	"github.com/fiedlerdb/fiedler/jobs/spec"
)

const byXY = `{"k": 3, "columns": ["x", "y"]}`

func (h *harness) serverVersion() (version int) {
	h.must(h.pool.QueryRow(h.t.Context(), `SELECT current_setting('server_version_num')::integer / 10000`).Scan(&version))
	return version
}

func TestAnExtensionsKeyIsComparedByItsOwnEquality(t *testing.T) {
	t.Parallel()
	for _, extension := range []string{"citext", "ltree"} {
		h := newHarness(t)
		h.exec(`CREATE SCHEMA off_path; CREATE EXTENSION ` + extension + ` SCHEMA off_path;
			CREATE TABLE points AS SELECT ('Key' || id)::off_path.` + extension + ` AS code, b.* FROM (` + blobs(1, 90) + `) b;
			ALTER TABLE points ADD PRIMARY KEY (code)`)
		h.succeed(h.submit(spec.KindCluster, "m", "points", byXY))
		h.classify("m", "points")
		same := `SELECT count(*), count(p.id), count(DISTINCT (cluster, id % 3)) FROM fiedler_results.m_points r FULL JOIN points p ON p.code::text = r.code::text`
		h.exec(`DELETE FROM points WHERE id <= 6; UPDATE points SET x = x + 0.01 WHERE id = 7`) // A few changes are merged.
		h.classify("m", "points")
		h.expect("84 84 3", same)
		h.exec(`DELETE FROM points WHERE id <= 9; UPDATE points SET x = x + 0.01 WHERE id > 20`) // Many are completed.
		h.classify("m", "points")
		h.expect("81 81 3", same)

		if extension == "citext" {
			h.exec(`UPDATE points SET code = upper(code::text)`)
		}
		h.succeed(h.submit(spec.KindCluster, "m", "points", byXY))
		h.expect("81 9 f", `SELECT sum(row_count) FILTER (WHERE from_cluster = to_cluster), sum(row_count) FILTER (WHERE to_cluster IS NULL),
			bool_or(estimated) FROM fiedler.moves`)
		h.expect("9", `SELECT count(*) FROM fiedler.moved_rows('m', 1, 2)`)
	}
}

func TestAKeyCanBeWidened(t *testing.T) {
	t.Parallel()
	h := newHarness(t)
	reader, guest := h.with(RightRead), h.with(RightSubmit)
	h.createBlobs("points", 60)
	h.fit("m", "points")
	h.classify("m", "points")
	h.exec(`GRANT SELECT ON fiedler_results.m_points TO ` + guest.role + `; CREATE VIEW mine AS TABLE fiedler_results.m;
		SELECT fiedler.name_cluster('m', 1, 'first'); ALTER TABLE points ALTER id TYPE bigint`)
	const types = `SELECT pg_typeof(a.id), pg_typeof(b.id) FROM fiedler_results.m a, fiedler_results.m_points b LIMIT 1`

	h.succeed(h.fit("m", "points").ID + 1)
	h.expect("integer bigint", types)
	h.expect("60 20", `SELECT count(*), count(cluster_name) FROM mine WHERE version = 2`)
	h.expect("1 1 20; 2 2 20; 3 3 20", `SELECT * FROM fiedler.compare('m', 1, 2)`)
	guest.expectGroups("m_points", 60)

	h.exec(`UPDATE points SET id = id + 3e9 WHERE id = 1`)
	h.expectFailure("public.mine cannot follow", h.submit(spec.KindCluster, "m", "points", threeClusters))
	h.exec(`DROP VIEW mine`)
	h.succeed(h.fit("m", "points").ID + 1)
	reader.expect("bigint bigint", types)
	reader.expectGroups("m", 60)
	h.expectTidy()

	h.exec(`DELETE FROM points WHERE id > 60; ALTER TABLE points ALTER id TYPE integer`)
	h.expectFailure("keep the key's names and types", h.submit(spec.KindCluster, "m", "points", threeClusters))
}

func TestARunThatIsHeldBackLeavesTheKeyUsable(t *testing.T) {
	t.Parallel()
	h := newHarness(t)
	h.createBlobs("points", 60)
	h.fit("m", "points")
	h.exec(`CREATE TABLE few AS SELECT id::bigint, x, y FROM points WHERE id <= 30`)
	h.fit("m", "few")
	h.fit("m", "points")
	h.expect("1 f f; 2 f t; 3 t f", `SELECT version, is_current, held_back IS NOT NULL FROM fiedler.models ORDER BY 1`)
	h.expect("60 f", `SELECT sum(row_count), bool_or(estimated) FROM fiedler.moves WHERE version = 3 AND from_cluster = to_cluster`)
	h.expect("integer", `SELECT pg_typeof(id) FROM fiedler_results.m LIMIT 1`)

	h.exec(`CREATE TABLE named AS SELECT id::text, x, y FROM points; CREATE TYPE some_ids AS ENUM ('1', '2', '3', '4', '5', '6');
		CREATE TABLE listed AS SELECT id::text::some_ids, x, y FROM points WHERE id <= 6`)
	h.fit("n", "named")
	h.expectFailure("keep the key's names and types", h.submit(spec.KindCluster, "n", "listed", threeClusters))
	h.expect("60", `SELECT count(*) FROM fiedler_results.n`)
}

func TestAModelOutlivesItsKeysEnum(t *testing.T) {
	t.Parallel()
	h := newHarness(t)
	h.createBlobs("other", 60)
	h.fit("other", "other")
	build := `CREATE TYPE side AS ENUM ('left', 'right');
		CREATE TABLE points AS SELECT 'left'::side AS side, b.* FROM (` + blobs(1, 60) + `) b; ALTER TABLE points ADD PRIMARY KEY (side, id)`
	refit := func(version int) {
		t.Helper()
		h.succeed(h.succeed(h.submit(spec.KindCluster, "m", "points", byXY)).ID + 1)
		h.expect(fmt.Sprint(version, " 60 20"), `SELECT max(m.version), count(*), count(m.cluster_name)
			FROM points JOIN fiedler_results.m USING (side, id) JOIN fiedler_results.m_points USING (side, id, cluster)`)
	}
	h.exec(build)
	h.succeed(h.submit(spec.KindCluster, "m", "points", byXY))
	h.classify("m", "points")
	h.exec(`SELECT fiedler.name_cluster('m', 1, 'first')`)

	// Replacing an enum, as migration tools do to remove a value, loses nothing.
	h.exec(`ALTER TYPE side RENAME TO old; CREATE TYPE side AS ENUM ('left'); ALTER TABLE points ALTER side TYPE side USING side::text::side`)
	refit(2)
	h.expectTidy()
	h.exec(`DROP TYPE old`)
	h.expect("1 1 20; 2 2 20; 3 3 20", `SELECT * FROM fiedler.compare('m', 1, 2)`)

	h.exec(`DROP TABLE points; DROP TYPE side CASCADE`)
	h.expect("m 120 0; other 60 60", `SELECT model, count(*), count(row_key) FROM fiedler.labels GROUP BY 1 ORDER BY 1`)
	h.expectError("lost their key", `SELECT fiedler.compare('m', 1, 2)`)
	h.exec(build)
	refit(3)
	h.expect("continued 3", `SELECT event, count(*) FROM fiedler.history WHERE version = 3 GROUP BY 1`)
}

func TestANotNullThatWasNeverValidatedProvesNoKey(t *testing.T) {
	t.Parallel()
	h := newHarness(t)
	if h.serverVersion() < 18 {
		t.Skip("skipped: NOT NULL ... NOT VALID needs Postgres 18")
	}
	h.exec(`CREATE TABLE points AS SELECT nullif(id, 7) AS code, x, y FROM (` + blobs(1, 60) + `) b;
		ALTER TABLE points ADD UNIQUE (code), ADD NOT NULL code NOT VALID`)
	h.expectFailure("no primary key", h.submit(spec.KindCluster, "m", "points", byXY))
	h.expectFailure("is NULL in some row", h.submit(spec.KindCluster, "m", "points", `{"key": "code"}`))
}

func TestAViewsColumnsMayHaveSystemColumnsNames(t *testing.T) {
	t.Parallel()
	h := newHarness(t)
	h.exec(`CREATE VIEW boxes (ctid, xmin, tableoid) AS ` + blobs(1, 60))
	h.succeed(h.submit(spec.KindCluster, "m", "boxes", `{"k": 3, "key": "ctid"}`))
	h.classify("m", "boxes")
	h.classify("m", "boxes")
	h.expect("60 3", `SELECT count(*), count(DISTINCT (cluster, ctid % 3)) FROM fiedler_results.m_boxes`)
}
