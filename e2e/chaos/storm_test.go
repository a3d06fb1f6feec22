//go:build chaos

package chaos

import (
	"flag"
	"fmt"
	"testing"
	"time"

	"github.com/fiedlerdb/fiedler/internal/testenv"
)

var seed = flag.Uint64("seed", 1, "seed for the order and timing of the faults")

// sources are what the storm's jobs read: tables, and views slow enough to be
// caught in the middle.
var sources = []string{"tiny", "small", "medium", "slow_tiny", "slow_small"}

func TestChaosEveryJobEndsOnceWithAWholeResult(t *testing.T) {
	t.Parallel()
	t.Run("direct", func(t *testing.T) {
		t.Parallel()
		weather(t, newFleet(t))
	})
	t.Run("through a small pool", func(t *testing.T) {
		t.Parallel()
		f := newFleet(t)
		const poolSize = 7 // Three jobs, where the workers have at least nine slots.
		f.postgresAddress = testenv.StartPgBouncer(t, f.postgresAddress, "postgres", poolSize)
		weather(t, f)
	})
}

func weather(t *testing.T, f *fleet) {
	total, outage := 500, time.Minute
	if testing.Short() {
		total, outage = 60, 10*time.Second
	}
	s := newStorm(f, *seed, outage)
	s.quietRun()

	var plan []fault
	for _, kind := range faults {
		times := kind.full
		if testing.Short() {
			times = kind.short
		}
		for range times {
			plan = append(plan, kind)
		}
	}
	s.random.Shuffle(len(plan), func(i, j int) { plan[i], plan[j] = plan[j], plan[i] })

	want := map[string]string{} // The quiet result that each one must equal.
	for i, next := range plan {
		first := get[int64](s.fleet, `SELECT max(id) + 1 FROM fiedler.jobs`)
		for len(want) < total*(i+1)/len(plan) {
			result, quiet := s.submit(len(want))
			want[result] = quiet
		}
		s.await(2*time.Minute, `EXISTS (SELECT FROM fiedler.jobs WHERE id >= $1 AND state <> 'queued')`, first)
		time.Sleep(time.Duration(s.random.IntN(200)) * time.Millisecond)
		t.Logf("fault %d of %d: %s", i+1, len(plan), next.name)
		next.cause(s)
	}
	s.drain(10 * time.Minute)

	// A worker that wakes after its jobs were done elsewhere must change nothing.
	for len(s.awake()) < len(s.running) {
		time.Sleep(time.Second)
	}
	s.ready(s.running...)
	s.await(3*time.Minute, `NOT EXISTS (SELECT FROM fiedler_private.loose_run)`)
	s.check(want)
}

// quietRun makes the sources and the results to compare with, and starts a
// record of every change of state.
func (s *storm) quietRun() {
	s.blobs("tiny", 150, 2)
	s.blobs("small", 600, 4)
	s.blobs("medium", 4000, 3)
	s.slow("slow_tiny", "tiny", 300*time.Millisecond)
	s.slow("slow_small", "small", time.Second)
	s.blobs("arrivals", 20000, 4)
	s.exec(`CREATE TABLE changes (job bigint, before text, after text);
		CREATE FUNCTION record() RETURNS trigger LANGUAGE plpgsql AS $$
			BEGIN INSERT INTO public.changes VALUES (NEW.id, OLD.state, NEW.state); RETURN NULL; END $$;
		CREATE TRIGGER record AFTER UPDATE OF state ON fiedler_private.job FOR EACH ROW EXECUTE FUNCTION record()`)
	for _, source := range sources {
		s.cluster("quiet_"+source, source)
	}
	s.drain(5 * time.Minute)
	s.exec(`SELECT fiedler.classify('quiet_small', 'arrivals')`)
	s.drain(5 * time.Minute)
}

// submit adds one job and returns its result's name and the quiet twin's.
func (s *storm) submit(n int) (result, quiet string) {
	result = fmt.Sprint("storm_", n)
	pick := s.random.IntN(len(sources) + 1)
	if pick == len(sources) {
		s.exec(`SELECT fiedler.classify('quiet_small', 'arrivals', jsonb_build_object('into', $1::text))`, result)
		return result, "quiet_small_arrivals"
	}
	s.cluster(result, sources[pick])
	return result, "quiet_" + sources[pick]
}

func (s *storm) check(want map[string]string) {
	for result, quiet := range want {
		if n := s.differences(result, quiet); n != 0 {
			s.Errorf("%s differs from %s in %d rows", result, quiet, n)
		}
	}
	for problem, sql := range map[string]string{
		"jobs that did not succeed exactly once": `SELECT count(*) FROM fiedler.jobs j
			WHERE (SELECT array_agg(after) FROM changes WHERE job = j.id AND after NOT IN ('queued', 'running')) IS DISTINCT FROM '{succeeded}'`,
		"changes of state after an end": `SELECT count(*) FROM changes WHERE before NOT IN ('queued', 'running')`,
		"cluster jobs without exactly one version": `SELECT count(*) FROM fiedler.jobs j WHERE kind = 'cluster'
			AND (SELECT array_agg(version) FROM fiedler.models m WHERE m.model = j.model) IS DISTINCT FROM '{1}'`,
		"sources whose models differ in their eigenvalues": `SELECT count(*) FROM (
			SELECT FROM fiedler.eigenvalues JOIN fiedler.jobs j USING (model) WHERE j.kind = 'cluster'
			GROUP BY j.source, rank HAVING min(value) <> max(value)) e`,
		"tables of labels that no result uses": `SELECT count(*) FROM pg_tables WHERE schemaname = 'fiedler_private'
			AND tablename ~ '^labels_' AND tablename NOT IN (SELECT 'labels_' || labels FROM fiedler_private.result)`,
	} {
		if n := get[int](s.fleet, sql); n != 0 {
			s.Errorf("%s: %d", problem, n)
		}
	}
	for _, p := range s.running {
		if !p.alive() {
			s.Errorf("worker %d has ended by itself: %s", p.pid(), p.cmd.ProcessState)
		}
	}
	hit := get[int](s.fleet, `SELECT count(*) FROM fiedler.jobs WHERE attempts > 1`)
	if hit == 0 {
		s.Error("no fault met a running job, so the run proves nothing")
	}
	s.Logf("%d results checked; %d jobs took more than one attempt, and the most was %d",
		len(want), hit, get[int](s.fleet, `SELECT max(attempts) FROM fiedler.jobs`))
}
