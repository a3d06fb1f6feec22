//go:build chaos

package chaos

import (
	"fmt"
	"testing"
	"time"
)

const partsDone = `fiedler_parts_total{outcome="succeeded"}`

// costlyFleet has a model "m" and a table "arrivals" that takes far longer to
// classify than to read: each row is compared by edit distance with thousands.
func costlyFleet(t *testing.T, rows int) (*fleet, *process) {
	t.Helper()
	f := newFleet(t)
	f.exec(fmt.Sprintf(`		CREATE TABLE arrivals AS SELECT id, repeat(chr(120 + id %% 3), 16) || md5(id::text) AS x FROM generate_series(1, %d) id;
		ALTER TABLE arrivals ADD PRIMARY KEY (id);
		CREATE TABLE training AS SELECT * FROM arrivals WHERE id <= 2000;
		ANALYZE`, rows))
	p := f.oneThreadWorker()
	f.exec(`SELECT fiedler.cluster('m', 'training', '{"k": 3, "key": ["id"], "columns": ["x"], "distance": "edit"}')`)
	f.drain(10 * time.Minute)
	return f, p
}

func (f *fleet) oneThreadWorker() *process {
	cmd := f.command("worker")
	cmd.Env = append(cmd.Env, "GOMAXPROCS=1")
	p := f.start(cmd)
	f.ready(p)
	return p
}

func (f *fleet) classifyInto(result string) int64 {
	return get[int64](f, `SELECT fiedler.classify('m', 'arrivals', jsonb_build_object('into', $1::text))`, result)
}

func (f *fleet) timeClassifyInto(result string) float64 {
	job := f.classifyInto(result)
	f.drain(20 * time.Minute)
	return get[float64](f, `SELECT extract(epoch FROM finished_at - created_at) FROM fiedler.jobs WHERE id = $1`, job)
}

func TestSpeedUpOfTwoWorkers(t *testing.T) {
	f, first := costlyFleet(t, 200_000)
	cpu := func(p *process) float64 { return f.metrics(p)("process_cpu_seconds_total") }
	fitting := cpu(first)
	one := f.timeClassifyInto("one")
	alone := cpu(first) - fitting
	second := f.oneThreadWorker()
	two := f.timeClassifyInto("two")
	t.Logf("200,000 strings: one one-thread worker %.1f s, two %.1f s: %.2f times as fast", one, two, one/two)
	t.Logf("CPU: %.1f s alone, against %.1f s and %.1f s", alone, cpu(first)-fitting-alone, cpu(second))
	if f.metrics(first)(partsDone)+f.metrics(second)(partsDone) == 0 {
		t.Error("neither worker did a part for the other")
	}
	if n := f.differences("one", "two"); n != 0 {
		t.Errorf("two workers differ from one in %d rows", n)
	}
}

func TestChaosPartsSurviveAKillAndAWrite(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	f, first := costlyFleet(t, 100_000)
	f.timeClassifyInto("alone")
	workers := []*process{first, f.oneThreadWorker()}

	// interrupt starts the job, waits until both workers are in a part, and returns them.
	interrupt := func(result string) (job int64, owner, helper *process) {
		job = f.classifyInto(result)
		owner = f.runner(job, workers)
		f.await(time.Minute, `SELECT count(DISTINCT worker) = 2 FROM fiedler_private.part p
			JOIN fiedler_private.loose_run USING (run) WHERE job_id = $1 AND NOT done`, job)
		if owner == workers[0] {
			return job, owner, workers[1]
		}
		return job, owner, workers[0]
	}
	_, owner, helper := interrupt("owner_killed")
	owner.kill()
	f.drain(10 * time.Minute)

	workers = []*process{helper, f.oneThreadWorker()}
	job, _, helper := interrupt("helper_killed")
	helper.kill()
	f.exec(`DELETE FROM arrivals WHERE id % 10 = 0; UPDATE arrivals SET x = reverse(x) WHERE id % 10 = 1`)
	f.drain(10 * time.Minute)
	if n := f.attempts(job); n != 1 {
		t.Errorf("losing a part took the job to attempt %d, want the part done again alone", n)
	}
	for _, result := range []string{"owner_killed", "helper_killed"} {
		if n := f.differences("alone", result); n != 0 {
			t.Errorf("%s differs from one worker's result in %d rows", result, n)
		}
	}
}
