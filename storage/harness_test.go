package storage

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/fiedlerdb/fiedler/internal/testenv"
	"github.com/fiedlerdb/fiedler/jobs"
	"github.com/fiedlerdb/fiedler/jobs/spec"
	"github.com/fiedlerdb/fiedler/storage/client"
)

// harness is a store, as one role, with the steps that tests share.
type harness struct {
	*Store
	t    testing.TB
	url  string
	role string

	superuser string // The URL to create roles with, if not url.
}

// newHarness installs Fiedler in a new database, as a superuser.
func newHarness(t testing.TB) *harness {
	t.Helper()
	return openHarness(t, testenv.Database(t))
}

func openHarness(t testing.TB, url string) *harness {
	t.Helper()
	s, err := Open(t.Context(), url)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(s.Close)
	return &harness{Store: s, t: t, url: url}
}

// newLogin creates a role for the length of the test, and returns its name and URL.
func newLogin(t testing.TB, superuserURL string) (role, address string) {
	t.Helper()
	role = "Role " + rand.Text()[:10] // Needs quoting, like any name may.
	quoted := pgx.Identifier{role}.Sanitize()
	execAt(t, superuserURL, `CREATE ROLE `+quoted+` LOGIN PASSWORD 'test'`)
	t.Cleanup(func() {
		execAt(t, superuserURL, `REASSIGN OWNED BY `+quoted+` TO CURRENT_USER; DROP OWNED BY `+quoted+` CASCADE; DROP ROLE `+quoted)
	})
	u, err := url.Parse(superuserURL)
	if err != nil {
		t.Fatal(err)
	}
	query := u.Query()
	query.Del("user")
	u.User, u.RawQuery = url.UserPassword(role, "test"), query.Encode()
	return role, u.String()
}

// newDatabaseOwner hands the database to a new role, and returns its URL.
func newDatabaseOwner(t testing.TB, superuserURL string) string {
	t.Helper()
	role, url := newLogin(t, superuserURL)
	execAt(t, superuserURL, `DO $$ BEGIN EXECUTE format('ALTER DATABASE %I OWNER TO `+pgx.Identifier{role}.Sanitize()+`', current_database()); END $$`)
	return url
}

func execAt(t testing.TB, url, sql string) {
	t.Helper()
	ctx := context.WithoutCancel(t.Context())
	conn, err := pgx.Connect(ctx, url)
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close(ctx)
	if _, err := conn.Exec(ctx, sql); err != nil {
		t.Fatalf("%s: %v", sql, err)
	}
}

// with connects as a new role that has the given rights.
func (h *harness) with(rights ...Right) *harness {
	h.t.Helper()
	role, url := newLogin(h.t, cmp.Or(h.superuser, h.url))
	for _, right := range rights {
		h.must(h.Rights.Grant(h.t.Context(), role, right))
	}
	other := openHarness(h.t, url)
	other.role = pgx.Identifier{role}.Sanitize()
	return other
}

func (h *harness) must(err error) {
	h.t.Helper()
	if err != nil {
		h.t.Fatal(err)
	}
}

func (h *harness) exec(sql string, args ...any) {
	h.t.Helper()
	if _, err := h.pool.Exec(h.t.Context(), sql, args...); err != nil {
		h.t.Fatalf("%s: %v", sql, err)
	}
}

// text returns a query's rows as "a b; c d".
func (h *harness) text(sql string, args ...any) string {
	h.t.Helper()
	rows, _ := h.pool.Query(h.t.Context(), sql, append([]any{pgx.QueryExecModeExec}, args...)...)
	lines, err := pgx.CollectRows(rows, func(row pgx.CollectableRow) (string, error) {
		var cells []string
		for _, cell := range row.RawValues() {
			if cell == nil {
				cell = []byte("NULL")
			}
			cells = append(cells, string(cell))
		}
		return strings.Join(cells, " "), nil
	})
	if err != nil {
		h.t.Fatalf("%s: %v", sql, err)
	}
	return strings.Join(lines, "; ")
}

func (h *harness) expect(want, sql string, args ...any) {
	h.t.Helper()
	if got := h.text(sql, args...); got != want {
		h.t.Errorf("%s\n got %s\nwant %s", sql, got, want)
	}
}

func (h *harness) expectError(want, sql string, args ...any) {
	h.t.Helper()
	if _, err := h.pool.Exec(h.t.Context(), sql, args...); err == nil || !strings.Contains(err.Error(), want) {
		h.t.Errorf("%s\n got %v\nwant an error with %q", sql, err, want)
	}
}

// blobs selects the rows with ids from lo to hi of three groups, far apart.
func blobs(lo, hi int) string {
	return fmt.Sprintf(`SELECT id, id %% 3 * 20 + sin(id) * cos(id * 7.7) AS x, (id %% 3) ^ 2 * 9 + cos(id) * cos(id * 7.7) AS y
		FROM generate_series(%d, %d) id`, lo, hi)
}

func (h *harness) createBlobs(name string, rows int) {
	h.t.Helper()
	h.exec(`CREATE TABLE ` + name + ` AS ` + blobs(1, rows) + `; ALTER TABLE ` + name + ` ADD PRIMARY KEY (id)`)
}

const threeClusters = `{"k": 3}`

// submit calls fiedler.cluster or fiedler.classify.
func (h *harness) submit(kind spec.Kind, model, source, options string) (id int64) {
	h.t.Helper()
	h.must(h.pool.QueryRow(h.t.Context(), `SELECT fiedler.`+string(kind)+`(nullif($1, ''), $2, $3)`, model, source, options).Scan(&id))
	return id
}

func (h *harness) claim(job int64) *Attempt {
	h.t.Helper()
	a, err := h.Queues.Claim(h.t.Context(), job, "test", time.Minute)
	h.must(err)
	return a
}

// work does a job as a worker would, and returns how it ended.
func (h *harness) work(job int64) client.Job {
	h.t.Helper()
	a := h.claim(job)
	if err := h.Run(h.t.Context(), a, nil); spec.IsRefusal(err) {
		h.must(a.Fail(h.t.Context(), err))
	} else if !errors.Is(err, ErrLeaseLost) {
		h.must(err)
	}
	ended, err := client.New(h.pool).Job(h.t.Context(), job)
	h.must(err)
	return ended
}

func (h *harness) succeed(job int64) client.Job {
	h.t.Helper()
	ended := h.work(job)
	if ended.State != spec.Succeeded {
		h.t.Fatalf("job %d is %s: %s", job, ended.State, ended.Error)
	}
	return ended
}

func (h *harness) expectFailure(want string, job int64) {
	h.t.Helper()
	if ended := h.work(job); ended.State != spec.Failed || !strings.Contains(ended.Error, want) {
		h.t.Errorf("job %d is %s with %q, want it failed with %q", job, ended.State, ended.Error, want)
	}
}

func (h *harness) fit(model, source string) client.Job {
	h.t.Helper()
	return h.succeed(h.submit(spec.KindCluster, model, source, threeClusters))
}

func (h *harness) classify(model, source string) client.Job {
	h.t.Helper()
	return h.succeed(h.submit(spec.KindClassify, model, source, `{}`))
}

// expectGroups checks that a result has the given rows, clustered as blobs made them.
func (h *harness) expectGroups(result string, rows int) {
	h.t.Helper()
	h.expect(fmt.Sprint(rows, " 3 3"), `SELECT count(*), count(DISTINCT cluster), count(DISTINCT (cluster, id % 3)) FROM fiedler_results.`+result)
}

// expectTidy checks, after retention, that label tables hold only what is published.
func (h *harness) expectTidy() {
	h.t.Helper()
	h.must(h.Retain(h.t.Context()))
	h.expect("0 t t", `
		SELECT (SELECT count(*) FROM fiedler_private.loose_run),
			count(*) = (SELECT count(*) FROM fiedler.results),
			coalesce(sum((xpath('//n/text()', query_to_xml('SELECT count(*) n FROM ' || oid::regclass, false, false, '')))[1]::text::int), 0)
				= (SELECT coalesce(sum(row_count), 0) FROM fiedler.models)
				+ (SELECT coalesce(sum(row_count), 0) FROM fiedler.results WHERE kind = 'classify')
		FROM pg_class WHERE relname ~ '^labels_[0-9]+$'`)
}

// meanwhile is called once, after an attempt has read its base and its snapshot and before it publishes.
type meanwhile func()

// Run makes the calls of a worker. A job that must wait is handed back.
func (h *harness) Run(ctx context.Context, a *Attempt, opened meanwhile) error {
	s, err := a.Open(ctx)
	if wait, ok := errors.AsType[*WaitError](err); ok {
		return a.HandBack(ctx, *wait)
	} else if err != nil {
		return err
	}
	if opened != nil {
		opened()
	}
	if err = complete(ctx, s, nil); errors.Is(err, ErrOvertaken) {
		return h.Run(ctx, a, nil)
	}
	return err
}

// complete computes and publishes a session's result, and closes it.
func complete(ctx context.Context, s *Session, helpers jobs.Helpers) error {
	defer s.Close(ctx)
	if s.attempt.Kind == spec.KindCluster {
		job, err := s.ClusterJob(ctx)
		if err != nil {
			return err
		}
		job.Helpers = helpers
		outcome, err := jobs.Cluster(ctx, job)
		if err != nil {
			return err
		}
		return s.PublishVersion(ctx, outcome)
	}
	job, err := s.ClassifyJob(ctx)
	if err != nil {
		return err
	}
	job.Helpers = helpers
	outcome, err := jobs.Classify(ctx, job)
	if err != nil {
		return err
	}
	return s.PublishClassification(ctx, outcome)
}
