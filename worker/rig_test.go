package worker

import (
	"bytes"
	"context"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/fiedlerdb/fiedler/internal/testenv/teststore"
)

// patience only bounds a test that has gone wrong.
const patience = time.Minute

var testPace = pace{
	lease: patience, renew: 50 * time.Millisecond, poll: 50 * time.Millisecond, check: 20 * time.Millisecond,
	dispatch: 500 * time.Millisecond, backoff: 20 * time.Millisecond, heartbeat: 200 * time.Millisecond,
	upkeep: 100 * time.Millisecond, retention: time.Hour, split: time.Hour,
}

// rig is an installation with a table "points" of two groups, and a view
// "gated" of it that cannot be read while the gate is closed.
type rig struct {
	*teststore.Installation
	log logBuffer
}

func newRig(t *testing.T) *rig {
	t.Helper()
	r := &rig{Installation: teststore.New(t)}
	t.Cleanup(func() {
		if t.Failed() {
			t.Log(r.log.String())
		}
	})
	r.Exec(`CREATE TABLE points AS SELECT id, id % 2 * 10 + sin(id) AS x, id % 2 * 10 + cos(id * 7) AS y FROM generate_series(1, 60) id;
		ALTER TABLE points ADD PRIMARY KEY (id);
		CREATE VIEW gated AS SELECT * FROM points WHERE (SELECT pg_advisory_xact_lock_shared(1)) IS NOT NULL`)
	return r
}

func get[T any](r *rig, sql string, args ...any) (value T) {
	r.Helper()
	r.Must(r.DB.QueryRow(r.Context(), sql, args...).Scan(&value))
	return value
}

// await waits until a query gives true.
func (r *rig) await(sql string, args ...any) {
	r.Helper()
	for start := time.Now(); !get[bool](r, "SELECT coalesce(("+sql+"), false)", args...); time.Sleep(20 * time.Millisecond) {
		if time.Since(start) > patience {
			r.Fatalf("never true: %s %v", sql, args)
		}
	}
}

func (r *rig) closeGate() { r.Exec(`SELECT pg_advisory_lock(1)`) }
func (r *rig) openGate()  { r.Exec(`SELECT pg_advisory_unlock(1)`) }

// atGate selects the backends that wait at the gate.
const atGate = `SELECT pid FROM pg_locks WHERE locktype = 'advisory' AND objid = 1 AND NOT granted
	AND database = (SELECT oid FROM pg_database WHERE datname = current_database())`

func (r *rig) awaitAtGate(n int) {
	r.Helper()
	r.await(`SELECT count(*) = $1 FROM (`+atGate+`) g`, n)
}

// submit clusters a source into a new model. options go on the end of a JSON object.
func (r *rig) submit(source, options string) int64 {
	r.Helper()
	return get[int64](r, `SELECT fiedler.cluster('m' || gen_random_uuid(), $1, $2)`, source, `{"k": 2, "key": ["id"]`+options+`}`)
}

// is checks a job's state and attempts, as in "queued 0".
func (r *rig) is(job int64, want string) (message string) {
	r.Helper()
	var got string
	r.Must(r.DB.QueryRow(r.Context(), `SELECT state || ' ' || attempts, coalesce(error, '') FROM fiedler.jobs WHERE id = $1`, job).Scan(&got, &message))
	if got != want {
		r.Fatalf("job %d is %s with the error %q, want %s", job, got, message, want)
	}
	return message
}

// ends is [rig.is] once the job has ended.
func (r *rig) ends(job int64, want string) (message string) {
	r.Helper()
	r.await(`SELECT finished_at IS NOT NULL FROM fiedler.jobs WHERE id = $1`, job)
	return r.is(job, want)
}

func (r *rig) config(c Config) Config {
	c.Logger = slog.New(slog.NewTextHandler(&r.log, &slog.HandlerOptions{Level: slog.LevelDebug}))
	if c.pace == (pace{}) {
		c.pace = testPace
	}
	if c.Grace == 0 {
		c.Grace = 4 * time.Second
	}
	return c
}

// start runs a worker until the test ends or stop is called, which waits for it.
func (r *rig) start(c Config) (stop func()) {
	r.Helper()
	c.Version = fmt.Sprintf("%p", &c) // To find its row by.
	ctx, cancel := context.WithCancel(r.Context())
	var running sync.WaitGroup
	store := r.Store
	running.Go(func() {
		if err := Run(ctx, store, r.config(c)); err != nil {
			r.Error(err)
		}
	})
	stop = func() {
		cancel()
		running.Wait()
	}
	r.Cleanup(stop)
	r.await(`EXISTS (SELECT FROM fiedler.workers WHERE version = $1)`, c.Version)
	return stop
}

type logBuffer struct {
	mu     sync.Mutex
	buffer bytes.Buffer
}

func (b *logBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buffer.Write(p)
}

func (b *logBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buffer.String()
}

func contains(t testing.TB, text string, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if !strings.Contains(text, want) {
			t.Errorf("%q is not in: %s", want, text)
		}
	}
}
