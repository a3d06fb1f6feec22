//go:build chaos

package chaos

import (
	"strings"
	"syscall"
	"testing"
	"time"
)

// slowFleet has a table "points" and a view "slow" of it.
func slowFleet(t *testing.T, d time.Duration) *fleet {
	t.Helper()
	t.Parallel()
	f := newFleet(t)
	f.blobs("points", 150, 2)
	f.slow("slow", "points", d)
	return f
}

func skipIfShort(t *testing.T) {
	t.Helper()
	if testing.Short() {
		t.Skip("it waits for minutes")
	}
}

func (f *fleet) attempts(job int64) int {
	return get[int](f, `SELECT attempts FROM fiedler.jobs WHERE id = $1`, job)
}

func TestChaosKilledJobRunsElsewhereWithin40Seconds(t *testing.T) {
	f := slowFleet(t, 3*time.Second)
	workers := f.workers(2)
	job := f.cluster("m", "slow")
	f.runner(job, workers).kill()
	killed := time.Now()
	f.await(40*time.Second, `SELECT attempts = 2 FROM fiedler.jobs WHERE id = $1`, job)
	t.Logf("running again after %.1f s", time.Since(killed).Seconds())
	f.drain(time.Minute)
}

// asynq gives a task up after 30 s without Redis; the job outlasts that.
func TestChaosRedisOutageLeavesARunningJobAlone(t *testing.T) {
	f := slowFleet(t, 50*time.Second)
	job := f.cluster("m", "slow")
	f.runner(job, f.workers(1))
	f.redis.Stop()
	f.drain(2 * time.Minute)
	if n := f.attempts(job); n != 1 {
		t.Errorf("the job took %d attempts, want 1", n)
	}
	f.cluster("submitted_meanwhile", "points")
	f.redis.Start()
	f.drain(30 * time.Second)
}

func TestChaosSIGTERMHandsBackWithinTheGraceTime(t *testing.T) {
	f := slowFleet(t, 10*time.Second)
	workers := f.workers(2, "--grace", "4s")
	job := f.cluster("m", "slow")
	first := f.runner(job, workers)
	// Not even a Redis that hangs may hold the worker up.
	f.must(f.redisClient().Do(t.Context(), "CLIENT", "PAUSE", 7000).Err())
	first.signal(syscall.SIGTERM)
	select {
	case <-first.exited:
	case <-time.After(4 * time.Second):
		t.Fatal("the worker outlived its grace time")
	}
	f.drain(time.Minute)
	if n := f.attempts(job); n != 1 || !first.cmd.ProcessState.Success() {
		t.Errorf("the job took %d attempts and the worker ended with %s, want 1 and success", n, first.cmd.ProcessState)
	}
}

func TestChaosJobThatKeepsKillingItsWorkerFails(t *testing.T) {
	skipIfShort(t)
	f := slowFleet(t, 5*time.Second)
	job := f.cluster("m", "slow")
	for deaths := 0; ; deaths++ {
		p := f.worker()
		f.await(2*time.Minute, `SELECT state = 'failed' OR attempts > $2 FROM fiedler.jobs WHERE id = $1`, job, deaths)
		if f.attempts(job) == deaths {
			break
		}
		if p.kill(); deaths == 10 {
			t.Fatal("the job is still being tried")
		}
	}
	if message := get[string](f, `SELECT error FROM fiedler.jobs WHERE id = $1`, job); !strings.Contains(message, "worker") {
		t.Errorf("the error does not say that workers died: %s", message)
	}
}

func TestChaosScheduleTicksOnceAMinuteThroughAKill(t *testing.T) {
	skipIfShort(t)
	f := slowFleet(t, 3*time.Second)
	workers := f.workers(3)
	first := get[time.Time](f, `SELECT fiedler.schedule('often', '* * * * *', 'cluster', 'm', 'slow', '{"k": 3, "key": ["id"]}')`)
	f.await(3*time.Minute, `SELECT count(*) = 2 FROM fiedler.jobs`)
	f.runner(get[int64](f, `SELECT max(id) FROM fiedler.jobs`), workers).kill()
	time.Sleep(time.Until(first.Add(3*time.Minute + 20*time.Second)))
	f.drain(30 * time.Second)
	ticks := get[string](f, `SELECT string_agg((fire_time - $1)::text, ' ' ORDER BY id) FROM fiedler_private.job`, first)
	if want := "00:00:00 00:01:00 00:02:00 00:03:00"; ticks != want {
		t.Errorf("jobs were made for the ticks %s, want %s", ticks, want)
	}
	if versions := get[int](f, `SELECT count(*) FROM fiedler.models`); versions != 4 {
		t.Errorf("got %d versions, want 4", versions)
	}
}

func TestChaosWorkerStaysWithinItsMemory(t *testing.T) {
	skipIfShort(t)
	f := slowFleet(t, 0)
	f.blobs("large", 500_000, 8)
	p := f.workers(1, "--memory", "512MiB")[0]
	job := get[int64](f, `SELECT fiedler.cluster('huge', 'large', '{"k": 50, "exact": true}')`)
	f.await(10*time.Second, `SELECT state = 'failed' AND error LIKE '%needs about%' FROM fiedler.jobs WHERE id = $1`, job)
	f.exec(`DELETE FROM fiedler_private.job`)

	for _, model := range []string{"a", "b", "c", "d"} {
		f.cluster(model, "large")
	}
	peak := 0.0
	for !f.within(50*time.Millisecond, `SELECT bool_and(finished_at IS NOT NULL) FROM fiedler.jobs`) {
		peak = max(peak, f.metrics(p)("process_resident_memory_bytes")/(1<<20))
	}
	f.drain(time.Second)
	if t.Logf("the worker's peak was %.0f MiB", peak); peak > 512 {
		t.Error("that is over its limit")
	}
}
