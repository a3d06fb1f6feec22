package storage

import (
	"testing"

	"github.com/fiedlerdb/fiedler/internal/testenv"
	"github.com/fiedlerdb/fiedler/jobs/spec"
)

// Each of these once broke a part of a night's work.
func TestANightUnderUnusualServerSettings(t *testing.T) {
	t.Parallel()
	for name, setup := range map[string]string{
		"backslashes": `DO $$ BEGIN EXECUTE format('ALTER DATABASE %I SET standard_conforming_strings = off', current_database()); END $$`,
		"publication": `CREATE PUBLICATION everything FOR ALL TABLES`,
	} {
		t.Run(name, func(t *testing.T) {
			url := testenv.Database(t)
			execAt(t, url, setup)
			h := openHarness(t, url)
			worker := h.with(RightWork)
			h.createBlobs("points", 60)
			h.exec(`GRANT SELECT ON points TO PUBLIC; UPDATE fiedler.retention SET versions = 1, imports = '0', jobs = '0';
				SELECT fiedler.schedule('sxs', '0 2 * * sun', 'cluster', 'm', 'points', '{"k": 3}')`)
			worker.succeed(h.runSchedule("sxs"))
			worker.succeed(h.runSchedule("sxs"))
			worker.succeed(h.submit(spec.KindClassify, "m", h.importBlobs("file", 60), `{}`))
			h.expectGroups("m", 60)
			h.expectTidy()
			h.exec(`UPDATE fiedler_private.installation SET functions = ''`)
			publications, err := openHarness(t, url).Publications(t.Context())
			if err != nil || len(publications) == 1 != (name == "publication") {
				t.Errorf("got the publications %q and %v", publications, err)
			}
			h.expect("", `SELECT oid::regclass FROM pg_class WHERE relnamespace::regnamespace::text LIKE 'fiedler%' AND relkind = 'r'
				AND relreplident <> 'f' AND oid NOT IN (SELECT indrelid FROM pg_index WHERE indisprimary)`)
		})
	}
}

func TestAWorkerThatMayNotReadIsNamed(t *testing.T) {
	t.Parallel()
	h := newHarness(t)
	worker := h.with(RightWork)
	h.createBlobs("points", 60)
	worker.expectFailure("to role "+worker.role, h.submit(spec.KindCluster, "m", "points", threeClusters))
}
