package storage

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype/zeronull"

	"github.com/fiedlerdb/fiedler/internal/suggest"
	"github.com/fiedlerdb/fiedler/jobs/spec"
)

// ErrBadSchedule is what the refusal of a wrong cron expression, time zone or other argument wraps.
var ErrBadSchedule = errors.New("the schedule is not valid")

// ScheduleSpec says what a schedule runs, and when.
type ScheduleSpec struct {
	Name     string          `json:"name"`
	Cron     string          `json:"cron"`
	TimeZone string          `json:"time_zone"` // Empty means UTC.
	Kind     spec.Kind       `json:"kind"`
	Model    string          `json:"model"`   // For a cluster job, empty means the source's name.
	Source   string          `json:"source"`  // A table or a view.
	Options  json.RawMessage `json:"options"` // Those of the kind of job, which validates them.
	Queue    string          `json:"queue"`   // Empty means "default".
	Timeout  time.Duration   `json:"-"`       // Zero means none.
}

// Schedule is a row of fiedler.schedules.
type Schedule struct {
	ScheduleSpec
	Owner         string     `json:"owner"`
	Paused        bool       `json:"paused"`
	NextRunAt     *time.Time `json:"next_run_at"` // Nil while it is paused.
	LastRunAt     *time.Time `json:"last_run_at"`
	LastJob       int64      `json:"last_job,omitempty"`
	LastState     spec.State `json:"last_state,omitempty"`
	LastError     string     `json:"last_error,omitempty"` // Also why a version was held back.
	LastSuccessAt *time.Time `json:"last_success_at"`
}

// Add adds a schedule. Adding the same one again changes nothing; another of that name is refused.
func (s Schedules) Add(ctx context.Context, add ScheduleSpec) error {
	_, err := s.pool.Exec(ctx, `
		SELECT fiedler.schedule($1, $2, $3, nullif($4, ''), $5, $6::jsonb, nullif($7, ''), nullif($8, ''), nullif($9::interval, '0'))`,
		add.Name, add.Cron, string(add.Kind), add.Model, add.Source, add.Options, add.TimeZone, add.Queue, add.Timeout)
	if e, ok := errors.AsType[*pgconn.PgError](err); ok && e.Code == codeBadArgument {
		return kindError{explain(err), ErrBadSchedule}
	}
	return explain(err)
}

// List lists, by name, the schedules that the connection's role may see.
func (s Schedules) List(ctx context.Context) ([]Schedule, error) {
	return queryStructs[Schedule](ctx, s.pool, `
		SELECT name, cron, time_zone, kind, model, source, options, queue, coalesce(timeout, '0'), owner, paused,
			next_run_at, last_run_at, coalesce(last_job, 0), coalesce(last_state, ''), coalesce(last_error, ''), last_success_at
		FROM fiedler.schedules ORDER BY name`)
}

// Pause stops a schedule's ticks. A job that it has made goes on.
func (s Schedules) Pause(ctx context.Context, name string) error {
	_, err := s.pool.Exec(ctx, `SELECT fiedler.pause_schedule($1)`, name)
	return s.explainSchedule(ctx, name, err)
}

// Resume has a paused schedule run again from its next tick.
func (s Schedules) Resume(ctx context.Context, name string) error {
	_, err := s.pool.Exec(ctx, `SELECT fiedler.resume_schedule($1)`, name)
	return s.explainSchedule(ctx, name, err)
}

// Remove removes a schedule, and leaves its jobs and models.
func (s Schedules) Remove(ctx context.Context, name string) error {
	_, err := s.pool.Exec(ctx, `SELECT fiedler.remove_schedule($1)`, name)
	return s.explainSchedule(ctx, name, err)
}

// Run runs a schedule now and returns the job, which is that of its
// last run if that is still queued. It is refused while one is running.
func (s Schedules) Run(ctx context.Context, name string) (job int64, err error) {
	err = s.pool.QueryRow(ctx, `SELECT fiedler.run_schedule($1)`, name).Scan(&job)
	return job, s.explainSchedule(ctx, name, err)
}

// ScheduleRun is a job that a schedule has made.
type ScheduleRun struct {
	Schedule string
	Job      int64
}

// Fire makes a job for each schedule that is due at a time, once
// however many callers there are. The zero time means the database's clock.
func (s Schedules) Fire(ctx context.Context, now time.Time) ([]ScheduleRun, error) {
	return queryStructs[ScheduleRun](ctx, s.pool, `SELECT * FROM fiedler_private.fire_schedules(coalesce($1, now()))`, zeronull.Timestamptz(now))
}

// explainSchedule is explain, with the nearest name for a schedule that does not exist.
func (s Schedules) explainSchedule(ctx context.Context, name string, err error) error {
	e, ok := errors.AsType[*pgconn.PgError](err)
	if !ok || e.TableName != "schedule" {
		return explain(err)
	}
	names, _ := queryValues[string](ctx, s.pool, `SELECT name FROM fiedler.schedules`) // Only for a hint.
	return spec.NotFound.Refuse("%s%s", e.Message, suggest.Hint(name, names)).Advise("fiedler schedules lists them")
}
