//go:build chaos

package chaos

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

const memoryTables = `SELECT setseed(0.5);
	CREATE TABLE tree AS SELECT i AS source, floor(random() * i)::int AS target FROM generate_series(1, 300000) i;
	CREATE TABLE pairs AS SELECT md5(i::text) AS source, md5((-i)::text) AS target FROM generate_series(1, 1000000) i;
	CREATE TABLE grid AS SELECT i AS source, i + step AS target FROM generate_series(1, 100000) i, (VALUES (1), (300)) s (step);
	CREATE TABLE similar_rows AS SELECT i AS id, ARRAY(SELECT (i % 4 = j % 4)::int + 0.1 FROM generate_series(1, 1500) j)::real[] FROM generate_series(1, 1500) i;
	CREATE TABLE blobs AS SELECT id, id % 10 * 9 + random() + random() AS x, id / 10 % 10 * 9 + random() + random() AS y FROM generate_series(1, 60000) id;
	CREATE TABLE packed AS SELECT id, array_fill(id::real, ARRAY[4000]) AS v FROM generate_series(1, 12000) id;
	ANALYZE`

// Each job takes far more than its source's size suggests, or might.
func TestChaosNoJobOutgrowsItsWorker(t *testing.T) {
	skipIfShort(t)
	const limit = 256 << 20
	f := slowFleet(t, 0)
	f.exec(memoryTables)
	for i, tc := range []struct {
		source, options string
		fits            bool // Otherwise it may be refused.
	}{
		{"tree", `"input": "edges"`, true},
		{"tree", `"input": "bipartite", "k": 100`, true},
		{"tree", `"input": "edges", "laplacian": "symmetric"`, false},
		{"tree", `"input": "edges", "exact": true`, false},
		{"pairs", `"input": "edges"`, false},
		{"grid", `"input": "edges", "k": 200`, false},
		{"similar_rows", `"input": "matrix"`, true},
		{"blobs", ``, true},
		{"blobs", `"exact": true`, false},
		{"blobs", `"method": "kmeans"`, true},
		{"blobs", `"method": "knn", "exact": true`, false},
		{"blobs", `"method": "threshold", "radius": 1`, false},
		{"blobs", `"method": "gaussian", "radius": 0.05, "exact": true, "k": 2`, false},
		{"blobs", `"method": "gaussian", "k": 4`, true},
		{"packed", `"exact": true, "k": 2`, false},
	} {
		p := f.workerWithin(limit)
		job := get[int64](f, `SELECT fiedler.cluster($1, $2, $3)`, fmt.Sprint("m", i), tc.source, "{"+tc.options+"}")
		for ended := false; !ended && p.alive(); {
			ended = f.within(time.Second, `SELECT finished_at IS NOT NULL FROM fiedler.jobs WHERE id = $1`, job)
		}
		peak, end := p.peak(f), get[string](f, `SELECT concat_ws(': ', state, error) FROM fiedler.jobs WHERE id = $1`, job)
		t.Logf("%s {%s}: %d MiB, %.70s", tc.source, tc.options, peak>>20, end)
		if peak > limit || end != "succeeded" && (tc.fits || !strings.Contains(end, "needs about")) {
			t.Errorf("%s {%s} took %d MiB, and %s", tc.source, tc.options, peak>>20, end)
		}
		f.exec(`DELETE FROM fiedler_private.job WHERE finished_at IS NULL`)
	}
}

// Each is admitted on its estimate, and only one at a time has room for what it finds.
func TestChaosJobsThatGrowTakeTurns(t *testing.T) {
	skipIfShort(t)
	const limit = 256 << 20
	f := slowFleet(t, 0)
	f.exec(`CREATE TABLE tree AS SELECT i AS source, (hashint4(i) & 2147483647) % i AS target FROM generate_series(1, 700000) i; ANALYZE tree`)
	p := f.workerWithin(limit)
	f.exec(`SELECT fiedler.cluster('m' || i, 'tree', '{"input": "edges"}') FROM generate_series(1, 3) i`)
	f.drain(10 * time.Minute)
	if peak := p.peak(f); peak > limit {
		t.Errorf("the worker took %d MiB", peak>>20)
	}
}

// workerWithin starts a worker in a new cgroup under the test's own or, where none can be made, with --memory.
func (f *fleet) workerWithin(limit int) *process {
	f.Helper()
	cmd := f.command("worker")
	if group := newCgroup(f.T, limit); group == "" {
		cmd.Args = append(cmd.Args, "--memory", fmt.Sprint(limit))
	} else {
		inside := exec.Command("sh", append([]string{"-c", `echo $$ > "$0/cgroup.procs" && exec "$@"`, group}, cmd.Args...)...)
		inside.Env, cmd = cmd.Env, inside
	}
	p := f.start(cmd)
	f.ready(p)
	return p
}

func newCgroup(t *testing.T, limit int) (group string) {
	own, _ := os.ReadFile("/proc/self/cgroup")
	for _, kind := range [][3]string{{":memory:", "/sys/fs/cgroup/memory", "memory.limit_in_bytes"}, {"0::", "/sys/fs/cgroup", "memory.max"}} {
		_, rest, found := strings.Cut(string(own), kind[0])
		path, _, _ := strings.Cut(rest, "\n")
		if _, err := os.Stat(filepath.Join(kind[1], path, kind[2])); !found || err != nil {
			continue
		}
		if group, err := os.MkdirTemp(filepath.Join(kind[1], path), "fiedler-test-"); err == nil { //nolint:usetesting // A cgroup is a folder under its parent.
			t.Cleanup(func() { _ = os.Remove(group) }) // After its worker has been killed.
			if os.WriteFile(filepath.Join(group, kind[2]), fmt.Append(nil, limit), 0) == nil {
				return group
			}
		}
	}
	t.Log("no cgroup could be made")
	return ""
}

// peak ends a worker, and returns the most resident memory that it had.
func (p *process) peak(f *fleet) (bytes int) {
	f.Helper()
	defer p.kill()
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.pid()))
	_, rest, _ := strings.Cut(string(status), "VmHWM:")
	if _, err := fmt.Sscan(rest, &bytes); err != nil && !p.alive() {
		f.Fatalf("the worker died: %s\n%s", p.cmd.ProcessState, f.unfinished())
	}
	return bytes << 10
}
