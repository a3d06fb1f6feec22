package storage

import "testing"

func TestCompareAnyTwoVersions(t *testing.T) {
	t.Parallel()
	h := newHarness(t)
	h.createBlobs("points", 90)
	h.fit("m", "points")
	h.exec(`CREATE TABLE before AS TABLE fiedler_results.m; UPDATE points SET (x, y) = (SELECT x, y FROM points WHERE id = 3) WHERE id IN (1, 4)`)
	h.fit("m", "points")
	h.exec(`DELETE FROM points WHERE id = 2; INSERT INTO points ` + blobs(91, 91))
	h.fit("m", "points")

	const both = `FROM before a FULL JOIN fiedler_results.m b USING (id)`
	reader := h.with(RightRead)
	reader.expect(h.text(`SELECT a.cluster, b.cluster, count(*) `+both+` GROUP BY 1, 2 ORDER BY 1, 2`), `SELECT * FROM fiedler.compare('m', 1, 3)`)
	reader.expect(h.text(`SELECT b.cluster, a.cluster, count(*) `+both+` GROUP BY 1, 2 ORDER BY 1, 2`), `SELECT * FROM fiedler.compare('m', 3, 1)`)
	reader.expect(h.text(`SELECT id, a.cluster, b.cluster `+both+` WHERE id IN (1, 2, 4, 91) ORDER BY 1`), `SELECT * FROM fiedler.moved_rows('m', 1)`)
	reader.expect("0", `SELECT count(*) FROM fiedler.moved_rows('m', 2, 2)`)
	reader.expectError("it has 1, 2, 3", `SELECT fiedler.compare('m', 1, 4)`)
	other := h.with(RightSubmit)
	for _, call := range []string{`compare('m', 1, 2)`, `moved_rows('m', 1, 2)`, `version_at('m', now())`, `set_retention('m', 1)`} {
		other.expectError("belongs to another role", `SELECT fiedler.`+call)
	}
}
