package testenv

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// StartPgBouncer starts a pooler in transaction mode, with so many connections
// for the user at the server's address, and returns its own address. It hands
// them out in turn, so that any state left in a session is missed.
func StartPgBouncer(t testing.TB, server, user string, poolSize int) string {
	t.Helper()
	program, err := exec.LookPath("pgbouncer")
	if err != nil {
		if program, err = exec.LookPath("/usr/sbin/pgbouncer"); err != nil {
			t.Skip("skipped: pgbouncer is not installed")
		}
	}
	address, config := FreeAddress(t), filepath.Join(t.TempDir(), "pgbouncer.ini")
	host, port, _ := net.SplitHostPort(server)
	settings := fmt.Sprintf("[databases]\n* = host=%s port=%s user=%s\n[pgbouncer]\n"+
		"listen_addr = 127.0.0.1\nlisten_port = %s\nunix_socket_dir =\nauth_type = any\npool_mode = transaction\n"+
		"server_round_robin = 1\nserver_login_retry = 1\nmax_client_conn = 500\ndefault_pool_size = %d\n", host, port, user, portOf(address), poolSize)
	if os.Geteuid() == 0 {
		settings += "user = nobody\n"
	}
	must(t, os.WriteFile(config, []byte(settings), 0o600))
	pooler := exec.CommandContext(context.WithoutCancel(t.Context()), program, config)
	must(t, pooler.Start())
	t.Cleanup(func() {
		_ = pooler.Process.Kill()
		_ = pooler.Wait() // It reports the kill.
	})
	awaitListener(t, address)
	return address
}
