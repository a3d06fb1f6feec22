package testenv

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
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
	address, config := FreeAddress(t), filepath.Join(t.TempDir(), "redis.conf")
	must(t, os.WriteFile(config, nil, 0o600)) // A sentinel needs one to write to.
	r := &RedisServer{
		URL: "redis://" + address, Address: address, t: t,
		args: append([]string{config, "--bind", "127.0.0.1", "--port", portOf(address), "--save", "", "--dir", filepath.Dir(config)}, args...),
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
	awaitListener(r.t, r.Address)
}

// Stop kills the server.
func (r *RedisServer) Stop() {
	if r.process != nil {
		_ = r.process.Process.Kill()
		_ = r.process.Wait() // It reports the kill.
		r.process = nil
	}
}
