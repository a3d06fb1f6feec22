package localpg

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/jackc/pgx/v5"
	"golang.org/x/sync/errgroup"
)

const holdVariable = "LOCALPG_TEST_HOLD"

// TestMain doubles as a command that uses the server until it is killed.
func TestMain(m *testing.M) {
	if dir := os.Getenv(holdVariable); dir != "" {
		server, err := Start(context.Background(), dir, "fsync=off")
		fmt.Println(err)
		_, _ = os.Stdin.Read(make([]byte, 1))
		_ = server.Close()
		return
	}
	m.Run()
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func start(t *testing.T, dir string) *Server {
	t.Helper()
	server, err := Start(t.Context(), dir, "fsync=off")
	must(t, err)
	return server
}

func execute(ctx context.Context, server *Server, statement string) error {
	conn, err := pgx.Connect(ctx, server.URL())
	if err != nil {
		return err
	}
	_, err = conn.Exec(ctx, statement)
	return errors.Join(err, conn.Close(ctx))
}

func wantStopped(t *testing.T, server *Server) {
	t.Helper()
	if _, err := os.Stat(server.home.path(dataDir, pidFile)); err == nil || answers(t.Context(), server.state) {
		t.Error("the server runs on with no user")
	}
}

func TestConcurrentUsersShareOneServer(t *testing.T) {
	t.Parallel()
	dir := filepath.Join(t.TempDir(), "a b")
	var group errgroup.Group
	servers := make([]*Server, 6)
	for i := range servers {
		group.Go(func() (err error) {
			servers[i], err = Start(t.Context(), dir, "fsync=off")
			return err
		})
	}
	must(t, group.Wait())
	for _, server := range servers {
		if server.PID() != servers[0].PID() {
			t.Errorf("got servers %d and %d, want one", server.PID(), servers[0].PID())
		}
		must(t, execute(t.Context(), server, "SELECT")) // Though the earlier users have left.
		must(t, server.Close())
	}
	wantStopped(t, servers[0])
}

func TestSurvivesKills(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	command := exec.CommandContext(t.Context(), os.Args[0])
	command.Env = append(os.Environ(), holdVariable+"="+dir)
	_, err := command.StdinPipe()
	must(t, err)
	output, err := command.StdoutPipe()
	must(t, err)
	must(t, command.Start())
	if line, _ := bufio.NewReader(output).ReadString('\n'); line != "<nil>\n" {
		t.Fatalf("the command could not start the server: %s", line)
	}
	must(t, command.Process.Kill())
	_ = command.Wait()

	server := start(t, dir)
	must(t, execute(t.Context(), server, "CREATE TABLE kept ()"))
	must(t, server.Close())
	wantStopped(t, server)

	// The server is killed too, and a live process has been given its id, as after a reboot.
	server = start(t, dir)
	must(t, syscall.Kill(server.PID(), syscall.SIGKILL))
	must(t, server.Close())
	user, err := serverAccount(filepath.Join(dir, dataDir))
	must(t, err)
	heir := exec.CommandContext(t.Context(), "sleep", "600")
	heir.Dir, heir.SysProcAttr = "/", &syscall.SysProcAttr{Credential: user.Credential}
	must(t, heir.Start())
	for _, path := range []string{server.home.path(dataDir, pidFile), server.home.path(serverLock)} {
		text, err := os.ReadFile(path)
		must(t, err)
		reused := strings.Replace(string(text), strconv.Itoa(server.PID()), strconv.Itoa(heir.Process.Pid), 1)
		must(t, os.WriteFile(path, []byte(reused), 0o600))
	}
	server = start(t, dir)
	must(t, execute(t.Context(), server, "TABLE kept"))
	must(t, server.Close())
	must(t, heir.Process.Kill())
	_ = heir.Wait()
}

func TestLongHomeIsClosedToOthers(t *testing.T) {
	t.Parallel()
	server := start(t, filepath.Join(t.TempDir(), strings.Repeat("long, é ", 25)))
	must(t, execute(t.Context(), server, `DO $$ BEGIN ASSERT current_setting('listen_addresses') = ''; END $$`))
	for _, dir := range []string{server.state.socketDir, server.home.path(dataDir)} {
		if info, err := os.Stat(dir); err != nil || info.Mode().Perm() != 0o700 {
			t.Errorf("%s: got %v, %v, want mode 0700", dir, info, err)
		}
	}
	must(t, server.Close())
	if _, err := os.Stat(server.state.socketDir); err == nil {
		t.Error("the socket's folder was left behind")
	}
}

func TestOtherVersionIsLeftAlone(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	version := filepath.Join(dir, dataDir, "PG_VERSION")
	must(t, os.Mkdir(filepath.Dir(version), 0o700))
	must(t, os.WriteFile(version, []byte("99\n"), 0o600))
	if _, err := Start(t.Context(), dir); err == nil || !strings.Contains(err.Error(), "install Postgres 99") {
		t.Errorf("got %v, want advice to install Postgres 99", err)
	}
	if text, err := os.ReadFile(version); string(text) != "99\n" {
		t.Errorf("the data changed: %q, %v", text, err)
	}
}

func TestFailedStartSaysWhy(t *testing.T) {
	t.Parallel()
	if _, err := Start(t.Context(), t.TempDir(), "fsync=off", "work_mem=lots"); err == nil || !strings.Contains(err.Error(), "work_mem") {
		t.Errorf("got %v, want the server's complaint about work_mem", err)
	}
}

func TestALineBreakInHomeIsRefused(t *testing.T) {
	t.Parallel()
	if _, err := Start(t.Context(), filepath.Join(t.TempDir(), "a\nb")); err == nil || !strings.Contains(err.Error(), "line break") {
		t.Errorf("got %v, want a refusal", err)
	}
}
