package testenv

import (
	"context"
	"net"
	"os"
	"os/exec"
	"testing"
	"time"
)

// Redis returns the URL of a real Redis that other tests may share.
func Redis(t testing.TB) string {
	t.Helper()
	if url := os.Getenv("FIEDLER_TEST_REDIS_URL"); url != "" {
		return url
	}
	return StartRedis(t).URL
}

// RedisServer is a server on loopback that belongs to one test. It saves nothing.
type RedisServer struct {
	URL     string
	Address string // Host and port; the same after a restart.

	t       testing.TB
	args    []string
	process *exec.Cmd
}

// StartRedis starts redis-server with the given extra arguments, and stops it when the test ends.
func StartRedis(t testing.TB, args ...string) *RedisServer {
	t.Helper()
	address := FreeAddress(t)
	r := &RedisServer{
		URL: "redis://" + address, Address: address, t: t,
		args: append([]string{"--bind", "127.0.0.1", "--port", portOf(address), "--save", "", "--dir", t.TempDir()}, args...),
	}
	t.Cleanup(r.Stop)
	r.Start()
	return r
}

// Start starts the server again, empty, after Stop, and waits until it takes connections.
func (r *RedisServer) Start() {
	r.t.Helper()
	process := exec.CommandContext(context.WithoutCancel(r.t.Context()), "redis-server", r.args...)
	if err := process.Start(); err != nil {
		r.t.Fatalf("%v: `make test` installs Redis", err)
	}
	r.process = process
	for deadline := time.Now().Add(30 * time.Second); ; time.Sleep(5 * time.Millisecond) {
		conn, err := new(net.Dialer).DialContext(r.t.Context(), "tcp", r.Address)
		if err == nil {
			must(r.t, conn.Close())
			return
		}
		if time.Now().After(deadline) {
			r.t.Fatalf("redis-server %q did not start: %v", r.args, err)
		}
	}
}

// Stop kills the server.
func (r *RedisServer) Stop() {
	if r.process != nil {
		_ = r.process.Process.Kill()
		_ = r.process.Wait() // It reports the kill.
		r.process = nil
	}
}
