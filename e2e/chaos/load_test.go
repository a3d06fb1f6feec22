//go:build chaos

package chaos

import (
	"fmt"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
)

// These tests print times and do not judge them, since that depends on the
// machine. Run them on a quiet one.

func (f *fleet) fetch(response *http.Response, err error) string {
	f.Helper()
	f.must(err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode != http.StatusOK {
		f.Fatalf("%s: %s (%v)", response.Status, body, err)
	}
	return string(body)
}

// metrics reads a worker's metrics, and returns a look-up that gives 0 for one that is absent.
func (f *fleet) metrics(p *process) func(name string) float64 {
	f.Helper()
	text := f.fetch(http.Get("http://" + p.address + "/metrics"))
	return func(name string) (value float64) {
		if match := regexp.MustCompile(`(?m)^` + regexp.QuoteMeta(name) + ` (\S+)$`).FindStringSubmatch(text); match != nil {
			value, _ = strconv.ParseFloat(match[1], 64)
		}
		return value
	}
}

// measure calls once n times and describes how long the calls took.
func measure(n int, once func(i int) time.Duration) string {
	times := make([]time.Duration, n)
	for i := range times {
		times[i] = once(i).Round(time.Microsecond)
	}
	slices.Sort(times)
	return fmt.Sprintf("median %s, 95th percentile %s, of %d", times[n/2], times[n*95/100], n)
}

func TestLoadOfManySmallJobs(t *testing.T) {
	total := 2000
	if testing.Short() {
		total = 400
	}
	f := newFleet(t, "fsync=on")
	f.blobs("points", 150, 4)
	p := f.workers(1)[0]
	start := time.Now()
	f.exec(`SELECT fiedler.cluster('m' || i, 'points', '{"k": 3}') FROM generate_series(1, $1::int) i`, total)

	// The peak of each gauge in the first and in the second half of the run.
	peaks := map[string]*[2]float64{"go_memstats_heap_inuse_bytes": {}, "process_resident_memory_bytes": {}, "go_goroutines": {}, "process_open_fds": {}}
	for left := total; left > 0 && time.Since(start) < 20*time.Minute; time.Sleep(200 * time.Millisecond) {
		metric := f.metrics(p)
		for name, peak := range peaks {
			half := min(1, 2*(total-left)/total)
			peak[half] = max(peak[half], metric(name))
		}
		left = get[int](f, `SELECT count(*) FROM fiedler_private.job WHERE state = 'queued' OR state = 'running'`)
	}
	f.drain(time.Second)
	elapsed := get[time.Time](f, `SELECT max(finished_at) FROM fiedler.jobs`).Sub(start)
	t.Logf("%d jobs of 150 rows: %.1f a second, and %.1f ms of the worker's CPU each",
		total, float64(total)/elapsed.Seconds(), 1000*f.metrics(p)("process_cpu_seconds_total")/float64(total))
	for name, peak := range peaks {
		t.Logf("%s: peak %.0f in the first half and %.0f in the second", name, peak[0], peak[1])
		if peak[1] > 1.5*peak[0] {
			t.Errorf("%s is not flat", name)
		}
	}
}

func TestLoadLatencyOfAnIdleWorker(t *testing.T) {
	f := newFleet(t, "fsync=on")
	f.blobs("points", 150, 4)
	p := f.workers(1)[0]
	listener, err := pgx.Connect(t.Context(), f.postgres.URL)
	f.must(err)
	defer listener.Close(t.Context())
	_, err = listener.Exec(t.Context(), "LISTEN fiedler_jobs")
	f.must(err)

	t.Log("150 rows, from commit to result:", measure(40, func(i int) time.Duration {
		time.Sleep(time.Duration(100+7*i) * time.Millisecond) // Out of step with the worker's loops.
		f.cluster(fmt.Sprint("m", i), "points")
		start := time.Now()
		_, err := listener.WaitForNotification(t.Context())
		f.must(err)
		return time.Since(start)
	}))
	f.drain(time.Second)

	f.blobs("wide", 100_000, 8)
	f.cluster("wide", "wide")
	f.drain(5 * time.Minute)
	rows := get[[]string](f, `SELECT array_agg(json_build_array(w)::text) FROM wide w WHERE id <= 2000`)
	t.Log("one row of 8 columns over HTTP:", measure(len(rows), func(i int) time.Duration {
		start := time.Now()
		f.fetch(http.Post("http://"+p.address+"/v1/models/wide/classify", "application/json", strings.NewReader(rows[i])))
		return time.Since(start)
	}))

}

func TestLoadOfAnIdleWorker(t *testing.T) {
	f := newFleet(t)
	workers := map[string]*process{"a Redis server": f.worker()}
	embedded := f.command("worker")
	embedded.Env = append(embedded.Env, "FIEDLER_REDIS_URL=")
	workers["its own Redis"] = f.start(embedded)
	for redis, p := range workers {
		f.ready(p)
		before := f.metrics(p)("process_cpu_seconds_total")
		time.Sleep(5 * time.Second)
		t.Logf("with %s: %.1f%% of a core", redis, 20*(f.metrics(p)("process_cpu_seconds_total")-before))
	}
}

func TestLoadLatencyOfCancelling(t *testing.T) {
	f := newFleet(t)
	f.blobs("points", 300_000, 16)
	p := f.workers(1)[0]
	slowest := map[string]time.Duration{}
	for _, options := range []string{`{}`, `{"exact": true}`, `{"method": "gaussian"}`} {
		for delay := 100 * time.Millisecond; delay < 10*time.Second; delay = delay * 3 / 2 {
			job := get[int64](f, `SELECT fiedler.cluster('m' || gen_random_uuid(), 'points', $1)`, options)
			time.Sleep(delay)
			stage := get[string](f, `SELECT coalesce(stage, 'starting') FROM fiedler.jobs WHERE id = $1`, job)
			if !get[bool](f, `SELECT fiedler.cancel($1)`, job) {
				break
			}
			start := time.Now()
			for f.metrics(p)("fiedler_worker_jobs") > 0 {
				time.Sleep(20 * time.Millisecond)
			}
			slowest[stage] = max(slowest[stage], time.Since(start).Round(time.Millisecond))
		}
	}
	t.Log("the longest from cancel to a free worker, by stage:", slowest)
}

func TestLoadLatencyWithNoWorker(t *testing.T) {
	f := newFleet(t, "fsync=on")
	f.blobs("points", 300, 2)
	t.Log("fiedler cluster on 300 rows, from start to exit:", measure(20, func(i int) time.Duration {
		start := time.Now()
		if out, err := f.command("cluster", "--table", "points", "-k", "3", "--name", fmt.Sprint("m", i)).CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, out)
		}
		return time.Since(start)
	}))
}
