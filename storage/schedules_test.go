package storage_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
	_ "time/tzdata"

	"github.com/robfig/cron/v3"

	"github.com/fiedlerdb/fiedler/internal/testenv/teststore"
	"github.com/fiedlerdb/fiedler/jobs/spec"
	"github.com/fiedlerdb/fiedler/storage"
)

// scheduleRig is an installation with a table "points" and no worker: tests
// fire the schedules, at times of their choosing, and end the jobs.
type scheduleRig struct {
	*teststore.Installation
}

func newScheduleRig(t *testing.T) *scheduleRig {
	t.Helper()
	t.Parallel()
	r := &scheduleRig{Installation: teststore.New(t)}
	r.Exec(`CREATE TABLE points (id int PRIMARY KEY, x real)`)
	return r
}

func (r *scheduleRig) time(text string) time.Time {
	r.Helper()
	parsed, err := time.Parse("2006-01-02 15:04", text)
	r.Must(err)
	return parsed
}

func nightlySpec(expression, zone string) storage.ScheduleSpec {
	return storage.ScheduleSpec{Name: "nightly", Cron: expression, TimeZone: zone, Kind: spec.KindCluster, Source: "points"}
}

// add adds the schedule "nightly" as if at a time, which is in UTC like all the others.
func (r *scheduleRig) add(expression, zone, at string) {
	r.Helper()
	err := r.Store.Schedules.Add(r.Context(), nightlySpec(expression, zone))
	r.Must(err)
	r.Exec(`UPDATE fiedler_private.schedule SET next_run_at = fiedler.next_tick(cron, time_zone, $1)`, r.time(at))
}

func (r *scheduleRig) fire(at string, want int) {
	r.Helper()
	runs, err := r.Store.Schedules.Fire(r.Context(), r.time(at))
	if err != nil || len(runs) != want {
		r.Fatalf("at %s: got the runs %v and error %v, want %d", at, runs, err, want)
	}
}

func (r *scheduleRig) endJobs(state spec.State) {
	r.Helper()
	r.Exec(`UPDATE fiedler_private.job SET state = $1, finished_at = now() WHERE finished_at IS NULL`, string(state))
}

func (r *scheduleRig) only() storage.Schedule {
	r.Helper()
	all, err := r.Store.Schedules.List(r.Context())
	if err != nil || len(all) != 1 {
		r.Fatalf("got the schedules %v and error %v, want one", all, err)
	}
	return all[0]
}

func (r *scheduleRig) refused(err error, want string) {
	r.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		r.Errorf("got the error %v, want one with %q", err, want)
	}
}

func TestScheduleTicksAgreeWithAnotherCronParser(t *testing.T) {
	r := newScheduleRig(t)
	random := rand.New(rand.NewPCG(1, 2))
	field := func(low, high int, others ...string) string {
		a := low + random.IntN(high-low+1)
		b := a + random.IntN(high-a+1)
		others = append(others, "*", "*", fmt.Sprint(a), fmt.Sprintf("%d-%d", a, b), fmt.Sprintf("%d,%d", b, a), fmt.Sprintf("%d-%d/2", a, b))
		return others[random.IntN(len(others))]
	}
	expressions := []string{"@hourly", "@daily", "@weekly", "@monthly", "@yearly", "0 0 29 2 *", "0 0 31 * *"}
	for range 150 {
		expressions = append(expressions, strings.Join([]string{field(0, 59, "*/7", "5/20"), field(0, 23, "*/5"),
			field(1, 28, "?"), field(1, 12, "JAN-mar", "dec"), field(0, 6, "mon-fri", "Sun,sat")}, " "))
	}
	for _, expression := range expressions {
		zone := []string{"UTC", "Asia/Kathmandu", "Pacific/Honolulu"}[random.IntN(3)]
		reference, err := cron.ParseStandard("TZ=" + zone + " " + expression)
		r.Must(err)
		after := time.Unix(1_800_000_000+30*random.Int64N(3_000_000), 0)
		var got time.Time
		r.Must(r.DB.QueryRow(t.Context(), `SELECT fiedler.next_tick($1, $2, $3)`, expression, zone, after).Scan(&got))
		if want := reference.Next(after); !got.Equal(want) {
			t.Errorf("%q in %s after %s: got %s, want %s", expression, zone, after.UTC(), got.UTC(), want.UTC())
		}
	}
}

func TestScheduleTicksWhenClocksChange(t *testing.T) {
	r := newScheduleRig(t)
	// Paris goes from 02:00 to 03:00 at 01:00 UTC on 28 March 2027, and back at 01:00 UTC on 31 October.
	for _, tc := range []struct {
		cron, zone, from string
		hours            int
		want             string
	}{
		{"30 2 * * *", "Europe/Paris", "2027-03-27 00:00", 60, "27 01:30, 28 01:30, 29 00:30"},
		{"30 2 * * *", "europe/paris", "2027-10-30 00:00", 60, "30 00:30, 31 01:30, 01 01:30"},
		{"30 2,3 * * *", "Europe/Paris", "2027-03-27 22:00", 6, "28 01:30"},
		{"30 * * * *", "Europe/Paris", "2027-10-30 23:00", 4, "30 23:30, 31 00:30, 31 01:30, 31 02:30"},
		{"30 * * * *", "Europe/Paris", "2027-03-27 23:00", 3, "27 23:30, 28 00:30, 28 01:30"},
		{"0 0 * * *", "America/Havana", "2027-03-13 12:00", 44, "14 05:00, 15 04:00"}, // Midnight is skipped.
		{"0 12 * * 7", "EST5EDT", "2027-07-04 12:00", 6, "04 16:00"},
	} {
		r.add(tc.cron, tc.zone, tc.from)
		var got []string
		for now := r.time(tc.from); now.Sub(r.time(tc.from)).Hours() <= float64(tc.hours); now = now.Add(30 * time.Minute) {
			runs, err := r.Store.Schedules.Fire(t.Context(), now)
			r.Must(err)
			for range runs {
				got = append(got, now.Format("02 15:04"))
				r.endJobs(spec.Succeeded)
			}
		}
		if strings.Join(got, ", ") != tc.want {
			t.Errorf("%q in %s: ticks at %v, want %s", tc.cron, tc.zone, got, tc.want)
		}
		r.Must(r.Store.Schedules.Remove(t.Context(), "nightly"))
	}
}

func TestScheduleRefusesWhatCannotRun(t *testing.T) {
	r := newScheduleRig(t)
	for expression, want := range map[string]string{
		"": "five fields", "* * * *": "five fields", "0 0 2 * * *": "five fields", "TZ=UTC": "five fields", "@every 5m": "five fields",
		"60 * * * *": "minute", "*/0 * * * *": "minute", "1,,2 * * * *": "minute", "99999999999 * * * *": "minute", "0 5-2 * * *": "hour",
		"0 0 0 * *": "day of month", "0 0 L * *": "day of month", "0 0 * foo *": "month", "0 0 * * 8": "day of week", "0 0 30 2 *": "never ticks",
	} {
		err := r.Store.Schedules.Add(t.Context(), nightlySpec(expression, ""))
		r.refused(err, want)
		if !errors.Is(err, storage.ErrBadSchedule) {
			t.Errorf("%q: got %v, want ErrBadSchedule", expression, err)
		}
	}
	for want, change := range map[string]func(*storage.ScheduleSpec){
		`"FOO7" is unknown`: func(s *storage.ScheduleSpec) { s.TimeZone = "FOO7" },
		"name is empty":     func(s *storage.ScheduleSpec) { s.Name = " " },
		"kind of job":       func(s *storage.ScheduleSpec) { s.Kind = "segment" },
		"idempotency":       func(s *storage.ScheduleSpec) { s.Options = json.RawMessage(`{"idempotency_key": "a"}`) },
	} {
		spec := nightlySpec("@daily", "")
		change(&spec)
		err := r.Store.Schedules.Add(t.Context(), spec)
		r.refused(err, want)
	}

	r.add("@daily", "", "2027-01-01 12:00")
	r.add("@daily", "", "2027-01-01 12:00")
	err := r.Store.Schedules.Add(t.Context(), nightlySpec("@hourly", ""))
	r.refused(err, "other settings")
	r.refused(r.Store.Schedules.Pause(t.Context(), "nighty"), `did you mean "nightly"`)
	var made int
	r.Must(r.DB.QueryRow(t.Context(), `SELECT count(*) FROM fiedler.jobs`).Scan(&made))
	if s := r.only(); made != 0 || s.Model != "points" || s.Source != "public.points" || s.Cron != "@daily" {
		t.Errorf("adding made %d jobs and the schedule %+v", made, s)
	}
}

func TestScheduleMakesOneJobPerTick(t *testing.T) {
	r := newScheduleRig(t)
	r.add("* * * * *", "", "2027-01-01 00:00")
	for minute := 1; minute <= 10; minute++ {
		var workers sync.WaitGroup
		made := make([][]storage.ScheduleRun, 4)
		for i := range made {
			workers.Go(func() {
				var err error
				if made[i], err = r.Store.Schedules.Fire(t.Context(), time.Date(2027, 1, 1, 0, minute, i, 0, time.UTC)); err != nil {
					t.Error(err)
				}
			})
		}
		workers.Wait()
		if runs := slices.Concat(made...); len(runs) != 1 {
			t.Fatalf("minute %d: got the runs %v, want one", minute, runs)
		}
		r.endJobs(spec.Succeeded)
	}
}

func TestScheduleCatchesUpOnceAndNeverOverlaps(t *testing.T) {
	r := newScheduleRig(t)
	r.add("0 2 * * *", "", "2027-01-01 12:00")
	r.fire("2027-01-02 01:59", 0)
	r.fire("2027-01-09 12:00", 1) // After a week down.
	r.fire("2027-01-10 02:00", 0) // That job is still queued.
	r.fire("2027-01-11 02:00", 0)
	r.endJobs(spec.Failed)
	if s := r.only(); s.LastState != spec.Failed || s.LastSuccessAt != nil {
		t.Errorf("after a failure: %+v", s)
	}
	r.fire("2027-01-11 09:00", 1)
	r.endJobs(spec.Succeeded)
	r.fire("2027-01-11 09:00", 0)

	r.Exec(`DELETE FROM fiedler_private.job`) // As retention does.
	if s := r.only(); s.LastState != spec.Succeeded || s.LastSuccessAt == nil || !s.NextRunAt.Equal(r.time("2027-01-12 02:00")) {
		t.Errorf("after a success: %+v", s)
	}
	r.fire("2027-01-12 02:00", 1)
}

func TestSchedulePausesResumesAndRunsNow(t *testing.T) {
	r := newScheduleRig(t)
	ctx := t.Context()
	r.add("0 2 * * *", "", "2020-01-01 12:00")
	r.Must(r.Store.Schedules.Pause(ctx, "nightly"))
	r.fire("2020-02-01 02:00", 0)

	job, err := r.Store.Schedules.Run(ctx, "nightly")
	r.Must(err)
	if again, err := r.Store.Schedules.Run(ctx, "nightly"); err != nil || again != job {
		t.Errorf("a second run while job %d is queued: got job %d and error %v", job, again, err)
	}
	_, err = r.Store.Queues.Claim(ctx, job, "worker", time.Minute)
	r.Must(err)
	_, err = r.Store.Schedules.Run(ctx, "nightly")
	r.refused(err, "is running now")
	if s := r.only(); !s.Paused || s.LastJob != job || s.LastState != spec.Running {
		t.Errorf("while paused and running: %+v", s)
	}

	before := time.Now()
	r.Must(r.Store.Schedules.Resume(ctx, "nightly"))
	if s := r.only(); s.Paused || !s.NextRunAt.After(before) {
		t.Errorf("after resuming, the ticks of the pause are still due: %+v", s)
	}
	r.Must(r.Store.Schedules.Remove(ctx, "nightly"))
	r.endJobs(spec.Succeeded)
	r.fire("2099-01-01 00:00", 0)
}

func TestScheduleBelongsToItsOwner(t *testing.T) {
	r := newScheduleRig(t)
	alice, bob := fmt.Sprint("alice_", rand.Uint32()), fmt.Sprint("bob_", rand.Uint32())
	for _, role := range []string{alice, bob} {
		r.Exec(`CREATE ROLE ` + role)
		r.Exec(`SELECT fiedler.grant($1, 'submit')`, role)
		defer r.Exec(`RESET ROLE; DROP OWNED BY ` + role + `; DROP ROLE ` + role)
	}
	const add = `SELECT fiedler.schedule('nightly', '0 2 * * *', 'cluster', 'm', 'points')`
	as := func(role, sql string) (rows int64, err error) {
		r.Exec(`SET ROLE ` + role)
		defer r.Exec(`RESET ROLE`)
		tag, err := r.DB.Exec(t.Context(), sql)
		return tag.RowsAffected(), err
	}
	_, err := as(alice, add)
	r.refused(err, "may not select")
	r.Exec(`GRANT SELECT ON points TO ` + alice + `, ` + bob)
	_, err = as(alice, add)
	r.Must(err)

	for _, sql := range []string{add, `SELECT fiedler.pause_schedule('nightly')`, `SELECT fiedler.resume_schedule('nightly')`,
		`SELECT fiedler.run_schedule('nightly')`, `SELECT fiedler.remove_schedule('nightly')`, `SELECT fiedler_private.fire_schedules('2099-01-01')`} {
		_, err := as(bob, sql)
		r.refused(err, "permission denied")
	}
	for role, want := range map[string]int64{alice: 1, bob: 0} {
		if got, err := as(role, `SELECT * FROM fiedler.schedules`); err != nil || got != want {
			t.Errorf("%s sees %d schedules (error %v), want %d", role, got, err, want)
		}
	}

	// A right that is lost fails that night alone, where the owner sees it.
	r.Exec(`REVOKE SELECT ON points FROM ` + alice)
	r.fire("2099-01-01 02:00", 1)
	if got, err := as(alice, `SELECT FROM fiedler.jobs j JOIN fiedler.schedules s ON s.last_job = j.id
		WHERE j.state = 'failed' AND s.last_error LIKE '%may not select%'`); err != nil || got != 1 {
		t.Errorf("the owner sees %d failed runs (error %v), want 1", got, err)
	}
	r.Exec(`GRANT SELECT ON points TO ` + alice)
	r.fire("2099-01-02 02:00", 1)
	if s := r.only(); s.LastState != spec.Queued || s.LastError != "" || s.Owner != alice {
		t.Errorf("the night after: %+v", s)
	}
}
