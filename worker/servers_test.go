package worker

import (
	"context"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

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
	dispatched, err := r.Store.Queues.Dispatch(t.Context(), storage.Worker{Queues: []string{defaultQueue}}, 1, 0, testPace.dispatch)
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
	r.Must(err)
	path := filepath.Join(r.TempDir(), "redis.pem")
	r.Must(os.WriteFile(path, append(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: pair.Certificate[0]}),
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
		message := fmt.Sprint(Run(ctx, r.Store, r.config(Config{RedisURL: url})))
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

func TestRedisThroughSentinels(t *testing.T) {
	t.Parallel()
	r, master := newRig(t), testenv.StartRedis(t, "--requirepass", "se@cret")
	host, port, _ := net.SplitHostPort(master.Address)
	sentinel := testenv.StartRedis(t, "--sentinel", "--requirepass", "watch",
		"--sentinel", "monitor", "main", host, port, "1", "--sentinel", "auth-pass", "main", "se@cret")
	stop := r.start(Config{RedisURL: "redis-sentinel://:watch@" + testenv.FreeAddress(t) + "," + sentinel.Address + "/2?master=main&password=se%40cret"})
	r.ends(r.submit("points", ""), "succeeded 1")
	stop()
	if strings.Contains(r.log.String(), "cret") {
		t.Error("the log shows the password")
	}
	contains(t, fmt.Sprint(Config{RedisURL: "redis-sentinel://" + sentinel.Address}.Validate()), "master=NAME")
}

func TestAnIdleWorkerRunsNoScriptInItsOwnRedis(t *testing.T) {
	t.Parallel()
	b, err := openBroker("", "test", slog.New(slog.DiscardHandler))
	if err != nil {
		t.Fatal(err)
	}
	defer b.close(patience)
	var emptyPolls atomic.Int32
	b.redis.AddHook(processHook(func(ctx context.Context, cmd redis.Cmder, next redis.ProcessHook) error {
		err := next(ctx, cmd)
		if isScript(cmd) && errors.Is(err, redis.Nil) {
			emptyPolls.Add(1)
		}
		return err
	}))
	handled := make(chan int64)
	if err := b.serve(taskJob, []string{"a", "b"}, 1, time.Millisecond, func(id int64) { handled <- id }); err != nil {
		t.Fatal(err)
	}
	for _, queue := range []string{"a", "b"} {
		time.Sleep(200 * time.Millisecond)
		if err := b.send(t.Context(), taskJob, queue, 7); err != nil {
			t.Fatal(err)
		}
		<-handled
	}
	if n := emptyPolls.Load(); n > 30 {
		t.Errorf("%d polls of empty queues reached Redis", n)
	}
}
