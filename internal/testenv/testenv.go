// Package testenv gives tests real servers and the shared data sets.
//
// [Database] and [Redis] use the servers named by FIEDLER_TEST_DATABASE_URL and
// FIEDLER_TEST_REDIS_URL, and start their own when those are unset. A test that
// stops or flushes a server calls [StartPostgres] or [StartRedis] instead.
package testenv

import (
	"cmp"
	"net"
	"os"
	"path/filepath"
	"testing"
	"time"
)

// Root is the top folder of the repository.
func Root() string { return root }

// root is found before any test leaves its package's folder. The path of this
// file would not do, since -trimpath removes it.
var root = func() string {
	folder, _ := os.Getwd()
	for ; folder != filepath.Dir(folder); folder = filepath.Dir(folder) {
		if _, err := os.Stat(filepath.Join(folder, ".golangci.yml")); err == nil {
			break
		}
	}
	return folder
}()

// Shared returns the path of a file or folder under ../shared/data, or under
// FIEDLER_TEST_DATA if that is set. It skips the test when there is none.
func Shared(t testing.TB, name string) string {
	t.Helper()
	path := filepath.Join(cmp.Or(os.Getenv("FIEDLER_TEST_DATA"), filepath.Join(Root(), "..", "shared", "data")), name)
	if _, err := os.Stat(path); err != nil {
		t.Skipf("skipped: the data set %s is absent", path)
	}
	return path
}

// FreeAddress returns a loopback address that nothing listens on.
func FreeAddress(t testing.TB) string {
	t.Helper()
	address, err := freeAddress()
	must(t, err)
	return address
}

func freeAddress() (string, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	return listener.Addr().String(), listener.Close()
}

func portOf(address string) string {
	_, port, _ := net.SplitHostPort(address)
	return port
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func awaitListener(t testing.TB, address string) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); ; time.Sleep(5 * time.Millisecond) {
		conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", address)
		if err == nil {
			must(t, conn.Close())
			return
		}
		if time.Now().After(deadline) {
			t.Fatalf("the server did not start: %v", err)
		}
	}
}
