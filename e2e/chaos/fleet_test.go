//go:build chaos

package chaos

import (
	"context"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/redis/go-redis/v9"

	"github.com/fiedlerdb/fiedler/internal/testenv"
)

// password is in every URL that a worker gets, and must be in no log.
const password = "never-in-a-log"

var binary string

func TestMain(m *testing.M) {
	var remove func()
	binary, remove = testenv.Binary()
	defer remove()
	m.Run()
}

// fleet is an installation with servers of its own.
type fleet struct {
	*testing.T
	postgres *testenv.Postgres
	redis    *testenv.RedisServer
	db       *pgxpool.Pool
	// Where new workers connect: the servers, or proxies in front of them.
	postgresAddress, redisAddress string
}

func newFleet(t *testing.T, settings ...string) *fleet {
	t.Helper()
	f := &fleet{T: t, postgres: testenv.StartPostgres(t, settings...), redis: testenv.StartRedis(t, "--requirepass", password)}
	f.postgresAddress, f.redisAddress = f.postgres.Address, f.redis.Address
	if out, err := f.command("migrate").CombinedOutput(); err != nil {
		t.Fatalf("migrate: %v: %s", err, out)
	}
	var err error
	f.db, err = pgxpool.New(t.Context(), f.postgres.URL)
	f.must(err)
	t.Cleanup(f.db.Close)
	return f
}

func (f *fleet) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f *fleet) command(args ...string) *exec.Cmd {
	database, err := url.Parse(f.postgres.URL)
	f.must(err)
	database.Host, database.User = f.postgresAddress, url.UserPassword(database.User.Username(), password)
	cmd := exec.CommandContext(context.WithoutCancel(f.Context()), binary, args...)
	cmd.Env = append(os.Environ(), "FIEDLER_DATABASE_URL="+database.String(), "FIEDLER_REDIS_URL=redis://:"+password+"@"+f.redisAddress)
	return cmd
}

func (f *fleet) redisClient() *redis.Client {
	client := redis.NewClient(&redis.Options{Addr: f.redis.Address, Password: password})
	f.Cleanup(func() { client.Close() })
	return client
}

func (f *fleet) exec(sql string, args ...any) {
	f.Helper()
	_, err := f.db.Exec(f.Context(), sql, args...)
	f.must(err)
}

func get[T any](f *fleet, sql string, args ...any) (value T) {
	f.Helper()
	f.must(f.db.QueryRow(f.Context(), sql, args...).Scan(&value))
	return value
}

// within reports whether a query gives true before the time is up.
func (f *fleet) within(limit time.Duration, sql string, args ...any) bool {
	f.Helper()
	for start := time.Now(); time.Since(start) < limit; time.Sleep(min(2*time.Millisecond+time.Since(start)/20, 100*time.Millisecond)) {
		if get[bool](f, "SELECT coalesce(("+sql+"), false)", args...) {
			return true
		}
	}
	return false
}

func (f *fleet) await(limit time.Duration, sql string, args ...any) {
	f.Helper()
	if !f.within(limit, sql, args...) {
		f.Fatalf("not true after %s: %s %v\n%s", limit, sql, args, f.unfinished())
	}
}

// unfinished describes the jobs that have not succeeded.
func (f *fleet) unfinished() string {
	return get[string](f, `SELECT coalesce(string_agg(concat_ws(' ', 'job', id, model, state, stage, 'attempts', attempts, error), E'\n'), '')
		FROM (SELECT * FROM fiedler.jobs WHERE state <> 'succeeded' ORDER BY id LIMIT 20) j`)
}

// drain waits for every job to end, and fails unless they all succeeded.
func (f *fleet) drain(limit time.Duration) {
	f.Helper()
	f.await(limit, `NOT EXISTS (SELECT FROM fiedler_private.job WHERE state = 'queued' OR state = 'running')`)
	if failed := f.unfinished(); failed != "" {
		f.Fatalf("not every job succeeded:\n%s", failed)
	}
}

// blobs makes a table of three round groups.
func (f *fleet) blobs(name string, rows, columns int) {
	f.Helper()
	values := make([]string, columns)
	for c := range values {
		values[c] = fmt.Sprintf("((id + %d) %% 3) * 6 + random() + random() + random() AS x%[1]d", c)
	}
	f.exec(fmt.Sprintf(`SELECT setseed(0.5); CREATE TABLE %s AS SELECT id, %s FROM generate_series(1, %d) id;
		ALTER TABLE %[1]s ADD PRIMARY KEY (id); ANALYZE %[1]s`, name, strings.Join(values, ", "), rows))
}

// slow makes a view that takes a while to read, without taking a core.
func (f *fleet) slow(name, table string, d time.Duration) {
	f.Helper()
	f.exec(fmt.Sprintf(`CREATE VIEW %s AS SELECT * FROM %s WHERE (SELECT pg_sleep(%f)) IS NOT NULL`, name, table, d.Seconds()))
}

func (f *fleet) cluster(model, source string) int64 {
	f.Helper()
	return get[int64](f, `SELECT fiedler.cluster($1, $2, '{"k": 3, "key": ["id"]}')`, model, source)
}

// differences counts the rows that are in only one of two results.
func (f *fleet) differences(a, b string) int {
	f.Helper()
	return get[int](f, fmt.Sprintf(`SELECT count(*) FROM fiedler_results.%s a FULL JOIN fiedler_results.%s b USING (id)
		WHERE a::text IS DISTINCT FROM b::text`, a, b))
}

// process is a fiedler worker.
type process struct {
	cmd     *exec.Cmd
	address string // Of its HTTP server.
	exited  chan struct{}
}

func (f *fleet) worker(flags ...string) *process {
	f.Helper()
	return f.start(f.command(append([]string{"worker"}, flags...)...))
}

// start starts a worker, which is killed when the test ends.
func (f *fleet) start(cmd *exec.Cmd) *process {
	f.Helper()
	log, err := os.CreateTemp(f.ArtifactDir(), "worker-*.log")
	f.must(err)
	defer log.Close()
	p := &process{cmd: cmd, address: testenv.FreeAddress(f), exited: make(chan struct{})}
	cmd.Args = append(cmd.Args, "--listen", p.address)
	cmd.Stdout, cmd.Stderr = log, log
	f.must(cmd.Start())
	go func() {
		_ = cmd.Wait() // Tests read ProcessState.
		close(p.exited)
	}()
	f.Cleanup(func() {
		p.kill()
		text, err := os.ReadFile(log.Name())
		if err != nil || strings.Contains(string(text), password) || strings.Contains(string(text), "panic") {
			f.Errorf("the log shows a password or a panic (%v):\n%s", err, text)
		} else if f.Failed() {
			f.Logf("the log of worker %d ends:\n%s", p.pid(), text[max(0, len(text)-1500):])
		}
	})
	return p
}

// workers starts n workers and waits until they are ready.
func (f *fleet) workers(n int, flags ...string) []*process {
	f.Helper()
	started := make([]*process, n)
	for i := range started {
		started[i] = f.worker(flags...)
	}
	f.ready(started...)
	return started
}

func (f *fleet) ready(workers ...*process) {
	f.Helper()
	for _, p := range workers {
		f.await(time.Minute, `SELECT state = 'ready' FROM fiedler.workers WHERE pid = $1`, p.pid())
	}
}

// runner waits until a job is running, and returns the worker that has it.
func (f *fleet) runner(job int64, workers []*process) *process {
	f.Helper()
	const pid = `SELECT w.pid FROM fiedler_private.job j JOIN fiedler.workers w USING (worker) WHERE j.id = $1 AND j.state = 'running'`
	f.await(2*time.Minute, "EXISTS ("+pid+")", job)
	want := get[int](f, pid, job)
	for _, p := range workers {
		if p.pid() == want {
			return p
		}
	}
	f.Fatalf("job %d runs in process %d, which is not one of the workers", job, want)
	return nil
}

func (p *process) pid() int { return p.cmd.Process.Pid }

// signal does nothing to a process that has exited.
func (p *process) signal(s syscall.Signal) { _ = p.cmd.Process.Signal(s) }

func (p *process) kill() {
	p.signal(syscall.SIGKILL)
	<-p.exited
}

func (p *process) alive() bool {
	select {
	case <-p.exited:
		return false
	default:
		return true
	}
}
