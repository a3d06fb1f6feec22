package storage

import (
	"errors"
	"net"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/fiedlerdb/fiedler/internal/table"
	"github.com/fiedlerdb/fiedler/internal/testenv"
	"github.com/fiedlerdb/fiedler/jobs/spec"
	"github.com/fiedlerdb/fiedler/migrations"
	"github.com/fiedlerdb/fiedler/storage/client"
)

func TestConcurrentOpensMigrateOnce(t *testing.T) {
	t.Parallel()
	url := testenv.Database(t)
	installed := make(chan bool, 4)
	var wg sync.WaitGroup
	for range cap(installed) {
		wg.Go(func() {
			s, err := Open(t.Context(), url)
			if err != nil {
				t.Error(err)
				return
			}
			defer s.Close()
			if found, _ := s.SchemaVersions(); found == 0 {
				installed <- true
			}
		})
	}
	wg.Wait()
	if len(installed) != 1 {
		t.Errorf("%d stores installed the schema, want 1", len(installed))
	}

	execAt(t, url, `UPDATE fiedler_private.installation SET schema_version = schema_version + 1`)
	_, err := Open(t.Context(), url)
	if newer, ok := errors.AsType[*migrations.NewerSchemaError](err); !ok || newer.Found != migrations.Latest()+1 {
		t.Errorf("opening a newer schema: got %v, want a refusal", err)
	}
}

func TestErrorsHideThePassword(t *testing.T) {
	t.Parallel()
	closed := testenv.FreeAddress(t)
	_, port, _ := net.SplitHostPort(closed)
	for _, url := range []string{
		"postgres://me:hunter2@" + closed + "/db",
		"postgres://me@" + closed + "/db?password=hunter2",
		"postgres://me:hunter2@" + closed + "/db?sslmode=odd",
		"postgres://me:hunter2@" + closed + "/db?sslmode=verify-ca&sslrootcert=absent.pem",
		"postgres://me:x%zzhunter2@" + closed + "/db",
		"postgres://me:hunter2@127.0.0.1:port/db",
		"postgres://127.0.0.1:" + port + "/hunter2@" + closed + "/db",
		"host=127.0.0.1 port=" + port + " password=hunter2",
		"host=127.0.0.1 port=" + port + " password='hunter2",
	} {
		if _, err := Open(t.Context(), url); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: got %v, want an error without the password", url, err)
		}
	}
}

func TestThroughPgBouncer(t *testing.T) {
	t.Parallel()
	h := openHarness(t, "postgres://postgres@"+testenv.StartPgBouncer(t, testenv.StartPostgres(t).Address, "postgres", 3)+"/postgres?sslmode=disable")
	h.createBlobs("points", 300)
	h.fit("m", "points")
	h.classify("m", "points")
	h.exec(`DELETE FROM points WHERE id = 1; CREATE VIEW v AS TABLE points; UPDATE fiedler.retention SET versions = 1`)
	h.classify("m", "points")
	h.succeed(h.submit("cluster", "m", "v", `{"k": 3, "key": "id"}`))
	h.expectGroups("m", 299)
	h.expectGroups("m_points", 299)
	h.expectTidy()
}

func TestARolesTimeoutsStopNoJobOrImport(t *testing.T) {
	t.Parallel()
	h, ctx := newHarness(t), t.Context()
	role := h.with(RightSubmit, RightWork)
	for _, timeout := range strings.Fields(h.text(`SELECT string_agg(name, ' ') FROM pg_settings
		WHERE name IN ('statement_timeout', 'idle_in_transaction_session_timeout', 'transaction_timeout')`)) {
		h.exec(`ALTER ROLE ` + role.role + ` SET ` + timeout + ` = '1500ms'`)
	}
	const longer = 1600 * time.Millisecond
	role = openHarness(t, role.url)
	relation, err := role.Sources.ImportRows(ctx, Import{Columns: []ImportColumn{{Name: "x", Type: TypeNumber}}, Write: func(*RowWriter) error {
		time.Sleep(longer)
		return nil
	}})
	h.must(err)
	role.expect("0", `SELECT count(*) FROM `+relation)

	s, err := role.claim(role.submit(spec.KindCluster, "m", role.importBlobs("file", 60), threeClusters)).Open(ctx)
	h.must(err)
	defer s.Close(ctx)
	h.must(s.Begin(ctx, []table.Column{{Name: "id", Type: "bigint"}}, false))
	whole, err := s.Next(ctx)
	h.must(err)
	defer whole.Close()
	time.Sleep(longer)
	h.must(whole.Commit(ctx, nil))
	h.must(complete(ctx, s, nil))
}

func TestAnExceededTempFileLimitIsFinal(t *testing.T) {
	t.Parallel()
	h := newHarness(t)
	h.createBlobs("points", 60)
	h.exec(`CREATE FUNCTION sorted() RETURNS bigint LANGUAGE sql SET work_mem = '64kB' SET temp_file_limit = '64kB'
		RETURN (SELECT count(*) FROM generate_series(1, 100000));
		CREATE VIEW v AS SELECT * FROM points WHERE (SELECT sorted()) > 0`)
	h.expectFailure("temp_file_limit", h.submit(spec.KindCluster, "m", "v", threeClusters))
}

func TestAReadOnlyServerIsNamed(t *testing.T) {
	t.Parallel()
	url := testenv.Database(t)
	readOnly := url + "?default_transaction_read_only=on"
	_, installing := Open(t.Context(), readOnly)
	openHarness(t, url)
	_, submitting := openHarness(t, readOnly).Jobs.Cluster(t.Context(), client.ClusterRequest{Source: "points"})
	for _, err := range []error{installing, submitting} {
		if err == nil || !strings.Contains(err.Error(), "at the primary") || strings.Contains(err.Error(), "SQLSTATE") {
			t.Errorf("got %v, want advice", err)
		}
	}
}
