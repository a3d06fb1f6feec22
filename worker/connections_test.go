package worker

import (
	"context"
	"fmt"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/fiedlerdb/fiedler/internal/testenv"
	"github.com/fiedlerdb/fiedler/storage"
)

// workerRole creates a role with only the right to work, and returns its name and the server's address.
func (r *rig) workerRole(options string) (role, server string) {
	direct := r.DB.Config()
	role = "worker_" + direct.Database
	r.Exec(fmt.Sprintf(`CREATE ROLE %s LOGIN %s; SELECT fiedler.grant('%[1]s', 'work'); GRANT SELECT ON points, gated TO %[1]s`, role, options))
	r.Cleanup(func() {
		_, err := r.DB.Exec(context.WithoutCancel(r.Context()), fmt.Sprintf(`DROP OWNED BY %s; DROP ROLE %[1]s`, role))
		r.Must(err)
	})
	return role, net.JoinHostPort(direct.Host, fmt.Sprint(direct.Port))
}

// openAt opens the store that the next worker starts with.
func (r *rig) openAt(address, role, settings string) *storage.Store {
	r.Store = r.Open("postgres://" + role + "@" + address + "/" + r.DB.Config().Database + "?sslmode=disable" + settings)
	return r.Store
}

func TestWorkerThroughPgBouncerWithOnlyTheRightToWork(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	role, server := r.workerRole("")
	r.openAt(testenv.StartPgBouncer(t, server, role, 20), role, "")
	r.start(Config{})
	r.Exec(`SELECT fiedler.schedule('nightly', '@yearly', 'cluster', 'm', 'points', '{"k": 2}');
		UPDATE fiedler_private.schedule SET next_run_at = now()`)
	r.await(`SELECT last_state = 'succeeded' FROM fiedler.schedules`)
	r.ends(get[int64](r, `SELECT fiedler.classify('m', 'points')`), "succeeded 1")
	if strings.Contains(r.log.String(), "level=WARN") {
		t.Error("the worker has logged a warning")
	}
}

func TestWorkersMakeProgressWithFewConnections(t *testing.T) {
	t.Parallel()
	for name, tc := range map[string]struct {
		workers, poolSize int
		role, settings    string
	}{
		"a pooler":       {workers: 2, poolSize: 3},
		"a role's limit": {workers: 2, role: "CONNECTION LIMIT 3"},
		"pool_max_conns": {workers: 1, role: "CONNECTION LIMIT 4", settings: "&pool_max_conns=3"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t)
			role, address := r.workerRole(tc.role)
			if tc.poolSize > 0 {
				address = testenv.StartPgBouncer(t, address, role, tc.poolSize)
			}
			var stores []*storage.Store
			for range tc.workers {
				stores = append(stores, r.openAt(address, role, tc.settings))
			}
			for _, r.Store = range stores {
				r.start(Config{Concurrency: 4})
			}
			var submitted []int64
			for range 8 {
				submitted = append(submitted, r.submit("points", ""))
			}
			for _, job := range submitted {
				r.ends(job, "succeeded 1")
			}
			if tc.settings != "" {
				contains(t, r.log.String(), "concurrency=1")
			}
		})
	}
}

func TestAJobKeepsItsLeaseWhileOthersWaitForConnections(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	role, server := r.workerRole("")
	r.openAt(testenv.StartPgBouncer(t, server, role, 4), role, "")
	r.start(Config{Concurrency: 3})
	r.closeGate()
	long := r.submit("gated", "")
	r.awaitAtGate(1)
	waiting := r.submit("points", "")
	r.await(`SELECT state = 'queued' AND stage LIKE 'waiting for 3 free connections%' FROM fiedler.jobs WHERE id = $1`, waiting)
	const lease = `FROM fiedler_private.job WHERE id = $1`
	r.await(`SELECT lease_until > $2 `+lease, long, get[time.Time](r, `SELECT lease_until `+lease, long))
	r.openGate()
	r.ends(long, "succeeded 1")
	r.ends(waiting, "succeeded 1")
}

func TestTooLowAPoolMaxConnsIsRefused(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	contains(t, fmt.Sprint(Run(t.Context(), r.Open(r.URL+"?pool_max_conns=2"), Config{})), "pool_max_conns", "at least 3")
}

func TestJobsOnALockedSourceHoldUpNoOther(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.Exec(`CREATE TABLE loading AS TABLE points`)
	loader, err := pgx.Connect(t.Context(), r.URL)
	r.Must(err)
	defer loader.Close(t.Context())
	_, err = loader.Exec(t.Context(), `BEGIN; LOCK loading`)
	r.Must(err)
	r.start(Config{Concurrency: 2})
	contains(t, r.ends(r.submit("loading", `, "timeout": "500ms"`), "failed 1"), "timed out")

	r.Exec(`SELECT fiedler.cluster('m' || i, 'loading', '{"k": 2}') FROM generate_series(1, 300) i`)
	r.ends(r.submit("points", ""), "succeeded 1")
	r.await(`SELECT count(*) >= 290 FROM fiedler.jobs WHERE stage = 'waiting for a lock on the source'`)
	r.Exec(`SELECT fiedler.cancel(id) FROM fiedler.jobs WHERE source = 'public.loading' AND model <> 'm1'`)
	r.Must(loader.Close(t.Context()))
	r.ends(get[int64](r, `SELECT id FROM fiedler.jobs WHERE model = 'm1'`), "succeeded 1")
}
