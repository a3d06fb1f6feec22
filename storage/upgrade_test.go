package storage

import (
	"bytes"
	"compress/gzip"
	"flag"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/fiedlerdb/fiedler/internal/testenv"
	"github.com/fiedlerdb/fiedler/jobs"
)

var dumpRelease = flag.String("dump-release", "", "write testdata/release-NAME.sql.gz, with the pg_dump on PATH")

// TestEveryReleaseStillOpens restores a database that each release wrote. Add
// one when a release is made, with -dump-release, and never change it afterwards.
func TestEveryReleaseStillOpens(t *testing.T) {
	t.Parallel()
	if *dumpRelease != "" {
		writeDump(t, filepath.Join("testdata", "release-"+*dumpRelease+".sql.gz"))
	}
	dumps, _ := filepath.Glob(filepath.Join("testdata", "release-*.sql.gz"))
	if len(dumps) == 0 {
		t.Fatal("testdata holds no dump")
	}
	for _, dump := range dumps {
		t.Run(filepath.Base(dump), func(t *testing.T) {
			url := testenv.StartPostgres(t).URL // Its superuser is the role that the dump names.
			execAt(t, url, readDump(t, dump))
			h := openHarness(t, url)
			h.expectGroups("m", 90)
			h.expect("1 f; 2 t", `SELECT version, is_current FROM fiedler.models WHERE model = 'm' ORDER BY 1`)
			h.expect("nightly", `SELECT name FROM fiedler.schedules`)

			h.succeed(h.submit(jobs.KindClassify, "m", "points", `{"into": "again"}`))
			h.expect("90 30", `SELECT count(*), count(a.cluster_name) FROM fiedler_results.again a JOIN fiedler_results.m USING (id, cluster)`)
			h.exec(`DELETE FROM points WHERE id = 1`)
			h.classify("m", "points")
			h.expectGroups("m_points", 89)
			h.fit("m", "points")
			h.expect("continued 3", `SELECT event, count(*) FROM fiedler.history WHERE version = 3 GROUP BY 1`)
			h.succeed(h.submit(jobs.KindCluster, "graph", "links", `{"k": 3, "input": "edges"}`))
			h.expectTidy()
		})
	}
}

func readDump(t *testing.T, path string) string {
	file, err := os.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	unpacked, err := gzip.NewReader(file)
	if err != nil {
		t.Fatal(err)
	}
	sql, err := io.ReadAll(unpacked)
	if err != nil {
		t.Fatal(err)
	}
	return string(sql)
}

func writeDump(t *testing.T, path string) {
	h := openHarness(t, testenv.StartPostgres(t).URL)
	h.createBlobs("points", 90)
	h.exec(`
		ALTER TABLE points ADD kind text, ADD day date, ADD paid boolean, ADD colour text, ADD counts real[];
		UPDATE points SET kind = 'kind ' || id % 3, day = date '2024-01-01' + id % 3 * 100 + id % 5, paid = id % 3 = 0,
			colour = ('{#ff0000,#00ff00,#0000ff}'::text[])[id % 3 + 1], counts = ARRAY[id % 3, id % 3 * 2 + sin(id) / 10];
		UPDATE points SET y = NULL WHERE id = 2;
		CREATE TABLE links AS SELECT a.id AS source, b.id AS target FROM points a, points b WHERE a.id < b.id AND b.id <= 15 AND a.id % 3 = b.id % 3;
		SELECT fiedler.schedule('nightly', '0 2 * * *', 'cluster', 'm', 'points')`)
	h.fit("m", "points")
	h.must(h.NameCluster(t.Context(), "m", 1, "first"))
	h.fit("m", "points")
	h.classify("m", "points")
	h.succeed(h.submit(jobs.KindCluster, "graph", "links", `{"k": 3, "input": "edges"}`))

	sql, err := exec.CommandContext(t.Context(), "pg_dump", "--rows-per-insert=100", h.url).Output()
	h.must(err)
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, err = w.Write(regexp.MustCompile(`(?m)^\\(un)?restrict .*\n`).ReplaceAll(sql, nil)) // Only psql reads these.
	h.must(err)
	h.must(w.Close())
	h.must(os.MkdirAll(filepath.Dir(path), 0o755))
	h.must(os.WriteFile(path, packed.Bytes(), 0o644))
}
