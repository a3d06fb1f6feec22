package worker

import (
	"context"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/fiedlerdb/fiedler/internal/testenv"
	"github.com/fiedlerdb/fiedler/storage"
)

func TestLosingRedisLosesNoJob(t *testing.T) {
	t.Parallel()
	r, redis, address := newRig(t), testenv.StartRedis(t), testenv.FreeAddress(t)
	r.start(Config{RedisURL: redis.URL, Listen: address})
	r.closeGate()
	running := r.submit("gated", "")
	r.awaitAtGate(1)

	redis.Stop()
	r.await(`SELECT state = 'no redis' FROM fiedler.workers`)
	contains(t, r.fetch(address, "/readyz"), "503", "Redis")
	contains(t, r.fetch(address, "/healthz"), "200")
	r.openGate()
	r.ends(running, "succeeded 1")

	// This job's task goes down with Redis.
	lost := r.submit("points", "")
	dispatched, err := r.store.Queues.Dispatch(t.Context(), storage.Worker{Queues: []string{defaultQueue}}, 1, 0, testPace.dispatch)
	if err != nil || len(dispatched) != 1 {
		t.Fatalf("dispatched %v with the error %v", dispatched, err)
	}
	redis.Start()
	r.ends(lost, "succeeded 1")
}

func TestInstallationsShareARedis(t *testing.T) {
	t.Parallel()
	// A task that went to the wrong installation would never be made again.
	once := testPace
	once.dispatch = time.Hour
	rigs := []*rig{newRig(t), newRig(t)}
	for _, r := range rigs {
		r.start(Config{RedisURL: testenv.Redis(t), pace: once})
	}
	for range 3 {
		for _, r := range rigs {
			r.ends(r.submit("points", ""), "succeeded 1")
		}
	}
}

// certificate writes a certificate for loopback, which nothing trusts, with its key.
func certificate(r *rig) string {
	server := httptest.NewTLSServer(nil)
	server.Close()
	pair := server.TLS.Certificates[0]
	key, err := x509.MarshalPKCS8PrivateKey(pair.PrivateKey)
	r.must(err)
	path := filepath.Join(r.TempDir(), "redis.pem")
	r.must(os.WriteFile(path, append(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: pair.Certificate[0]}),
		pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})...), 0o600))
	return path
}

func TestRedisWithTLSAndACL(t *testing.T) {
	t.Parallel()
	r, address := newRig(t), testenv.FreeAddress(t)
	_, port, _ := net.SplitHostPort(address)
	file := certificate(r)
	testenv.StartRedis(t, "--tls-port", port, "--tls-cert-file", file, "--tls-key-file", file, "--tls-auth-clients", "no",
		"--requirepass", "other", "--user", "fiedler", "on", ">se/cret@", "~asynq:*", "&asynq:*", "+@all", "-@dangerous")

	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	for url, want := range map[string]string{
		"rediss://fiedler:se%2Fcret%40@" + address:               "certificate",
		"rediss://fiedler:cret@" + address + "?skip_verify=true": "WRONGPASS",
		"rediss://fiedler:se/cret@@" + address:                   "percent-encode",
		"rediss://fiedler:12?cret@" + address:                    "percent-encode",
		"rediss://fiedler:se%cret@" + address:                    "percent-encode",
	} {
		message := fmt.Sprint(Run(ctx, r.store, r.config(Config{RedisURL: url})))
		if !strings.Contains(message, want) || strings.Contains(message, "cret") {
			t.Errorf("%s: got %q, want %q and no password", url, message, want)
		}
	}
	stop := r.start(Config{RedisURL: "rediss://fiedler:se%2Fcret%40@" + address + "/3?skip_verify=true"})
	r.ends(r.submit("points", ""), "succeeded 1")
	stop()
	if log := r.log.String(); strings.Contains(log, "cret") || strings.Contains(log, "NOPERM") {
		t.Error("the log shows the password, or a command that the ACL forbids")
	}
}

func TestWorkerThroughPgBouncerWithOnlyTheRightToWork(t *testing.T) {
	t.Parallel()
	if _, err := exec.LookPath("pgbouncer"); err != nil {
		t.Skip("pgbouncer is not installed")
	}
	r, address := newRig(t), testenv.FreeAddress(t)
	direct := r.db.Config()
	role := "worker_" + direct.Database
	r.exec(fmt.Sprintf(`CREATE ROLE %s LOGIN; SELECT fiedler.grant('%[1]s', 'work'); GRANT SELECT ON points TO %[1]s`, role))
	defer r.exec(fmt.Sprintf(`DROP OWNED BY %s; DROP ROLE %[1]s`, role))

	_, port, _ := net.SplitHostPort(address)
	ini := filepath.Join(t.TempDir(), "pgbouncer.ini")
	r.must(os.WriteFile(ini, fmt.Appendf(nil, "[databases]\napp = host=%s port=%d dbname=%s user=%s\n[pgbouncer]\n"+
		"listen_addr = 127.0.0.1\nlisten_port = %s\nunix_socket_dir =\nauth_type = any\npool_mode = transaction\n",
		direct.Host, direct.Port, direct.Database, role, port), 0o600))
	bouncer := exec.CommandContext(t.Context(), "pgbouncer", ini)
	if os.Geteuid() == 0 {
		bouncer.Args = append(bouncer.Args, "--user", "nobody")
	}
	r.must(bouncer.Start())
	t.Cleanup(func() { _ = bouncer.Wait() })
	for start := time.Now(); time.Since(start) < patience; time.Sleep(20 * time.Millisecond) {
		if conn, err := net.Dial("tcp", address); err == nil {
			conn.Close()
			break
		}
	}

	r.store = r.open("postgres://" + role + "@" + address + "/app?sslmode=disable")
	stop := r.start(Config{})
	defer stop()
	r.exec(`SELECT fiedler.schedule('nightly', '@yearly', 'cluster', 'm', 'points', '{"k": 2}');
		UPDATE fiedler_private.schedule SET next_run_at = now()`)
	r.await(`SELECT last_state = 'succeeded' FROM fiedler.schedules`)
	r.ends(get[int64](r, `SELECT fiedler.classify('m', 'points')`), "succeeded 1")
	if strings.Contains(r.log.String(), "level=WARN") {
		t.Error("the worker has logged a warning")
	}
}
