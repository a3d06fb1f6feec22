package testenv

import (
	"context"
	"crypto/rand"
	"errors"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/fiedlerdb/fiedler/internal/localpg"
)

// Database returns a superuser's URL for a new empty database, which is dropped when the test ends.
func Database(t testing.TB) string {
	t.Helper()
	server := os.Getenv("FIEDLER_TEST_DATABASE_URL")
	if server == "" {
		server = sharedPostgres(t)
	}
	return newDatabase(t, server)
}

// sharedPostgres joins a private server that runs while any test, of any package, needs it.
func sharedPostgres(t testing.TB) string {
	t.Helper()
	cache, err := os.UserCacheDir()
	must(t, err)
	server, url, err := SharedServer(t.Context(), filepath.Join(cache, "fiedler-test"))
	must(t, err)
	t.Cleanup(func() { must(t, server.Close()) })
	return url
}

// SharedServer starts or joins a Postgres on loopback, with its data under dir, for many tests at once.
func SharedServer(ctx context.Context, dir string) (server *localpg.Server, url string, err error) {
	address, err := freeAddress()
	if err == nil {
		server, err = localpg.Start(ctx, dir, append(onLoopback(address), "max_connections=400")...)
	}
	if err != nil {
		return nil, "", err
	}
	return server, superuserURL("127.0.0.1:" + server.Port()), nil
}

func onLoopback(address string) []string {
	return []string{"listen_addresses=127.0.0.1", "port=" + portOf(address), "fsync=off"}
}

func superuserURL(address string) string { return "postgres://postgres@" + address + "/postgres" }

func newDatabase(t testing.TB, server string) string {
	t.Helper()
	name := "fiedler_test_" + strings.ToLower(rand.Text()[:12])
	must(t, execute(server, "CREATE DATABASE "+name+" TEMPLATE template0 ENCODING 'UTF8'"))
	t.Cleanup(func() { must(t, execute(server, "DROP DATABASE "+name+" WITH (FORCE)")) })
	address, err := url.Parse(server)
	must(t, err)
	address.Path = "/" + name
	return address.String()
}

func execute(server, statement string) error {
	ctx := context.Background() // The test's own has ended by the time of its clean-up.
	conn, err := pgx.Connect(ctx, server)
	if err != nil {
		return err
	}
	_, err = conn.Exec(ctx, statement)
	return errors.Join(err, conn.Close(ctx))
}

// Postgres is a server on loopback that belongs to one test. It trusts every role.
type Postgres struct {
	URL     string // Of the superuser postgres, in the database postgres.
	Address string // Host and port; the same after a restart.

	t        testing.TB
	home     string
	settings []string
	server   *localpg.Server
}

// StartPostgres starts a server with the given settings, each "name=value",
// and stops it when the test ends. It is the version on PATH, or else the newest.
func StartPostgres(t testing.TB, settings ...string) *Postgres {
	t.Helper()
	address := FreeAddress(t)
	p := &Postgres{
		URL: superuserURL(address), Address: address, t: t, home: t.TempDir(),
		settings: append(onLoopback(address), settings...),
	}
	t.Cleanup(p.Stop)
	p.Start()
	return p
}

// Start starts the server again after Stop or Crash, and waits until it takes connections.
func (p *Postgres) Start() {
	p.t.Helper()
	server, err := localpg.Start(p.t.Context(), p.home, p.settings...)
	must(p.t, err)
	p.server = server
}

// Stop shuts the server down cleanly, ending its sessions.
func (p *Postgres) Stop() {
	p.t.Helper()
	if server := p.server; server != nil {
		p.server = nil
		must(p.t, server.Close())
	}
}

// Crash stops the server as pg_ctl's immediate mode does: the next Start has to recover.
func (p *Postgres) Crash() {
	p.t.Helper()
	must(p.t, syscall.Kill(p.server.PID(), syscall.SIGQUIT))
	p.Stop()
}
