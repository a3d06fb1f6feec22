package storage

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/fiedlerdb/fiedler/internal/testenv"
	"github.com/fiedlerdb/fiedler/migrations"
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
	h := openHarness(t, startPgBouncer(t, testenv.StartPostgres(t)))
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

// startPgBouncer returns the URL of a pooler in transaction mode that hands
// out its connections in turn, so that any state left in a session is missed.
func startPgBouncer(t *testing.T, server *testenv.Postgres) string {
	program, err := exec.LookPath("pgbouncer")
	if err != nil {
		t.Skip("skipped: pgbouncer is not installed")
	}
	address := testenv.FreeAddress(t)
	_, port, _ := net.SplitHostPort(address)
	_, serverPort, _ := net.SplitHostPort(server.Address)
	config := filepath.Join(t.TempDir(), "pgbouncer.ini")
	settings := fmt.Sprintf("[databases]\npostgres = host=127.0.0.1 port=%s user=postgres\n[pgbouncer]\n"+
		"listen_addr = 127.0.0.1\nlisten_port = %s\nunix_socket_dir =\nauth_type = any\npool_mode = transaction\n"+
		"server_round_robin = 1\nmin_pool_size = 4\n", serverPort, port)
	if os.Getuid() == 0 {
		settings += "user = nobody\n"
	}
	if err := os.WriteFile(config, []byte(settings), 0o600); err != nil {
		t.Fatal(err)
	}
	pooler := exec.CommandContext(t.Context(), program, config)
	if err := pooler.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = pooler.Wait() })
	for range 500 {
		if conn, err := net.Dial("tcp", address); err == nil {
			conn.Close()
			break
		}
		time.Sleep(10 * time.Millisecond)
	}
	return "postgres://postgres@" + address + "/postgres?sslmode=disable"
}
