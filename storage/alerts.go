package storage

import (
	"context"
	"time"

	"github.com/fiedlerdb/fiedler/jobs/spec"
)

// alertAge keeps a webhook that is new from being sent every old failure. It outlasts a weekend with no worker.
const alertAge = 3 * 24 * time.Hour

// Alert is a job that somebody should hear of.
type Alert struct {
	Event      string    `json:"event"` // failed, held_back or drift.
	Job        int64     `json:"job"`
	Kind       spec.Kind `json:"kind"`
	Model      string    `json:"model"`
	Source     string    `json:"source"`
	Reason     string    `json:"reason"`
	FinishedAt time.Time `json:"finished_at"`
	Tries      int       `json:"-"` // With this one.
}

// Take returns the alert that has been due longest, and keeps it from other callers for a time. It is nil if none is due.
func (s Alerts) Take(ctx context.Context, lease time.Duration) (*Alert, error) {
	taken, err := queryStructs[Alert](ctx, s.pool, `
		UPDATE fiedler_private.alert a SET due_at = now() + $1::interval, tries = tries + 1 FROM fiedler_private.job j
		WHERE j.id = job_id AND job_id = (
			SELECT job_id FROM fiedler_private.alert WHERE due_at <= now() AND (tries > 0 OR due_at > now() - $2::interval)
			ORDER BY due_at LIMIT 1 FOR UPDATE SKIP LOCKED)
		RETURNING event, id, kind, model, source, coalesce(error, held_back, outcome #>> '{drift,verdict}', ''), finished_at, tries`,
		lease, alertAge)
	if len(taken) == 0 || err != nil {
		return nil, err
	}
	return &taken[0], nil
}

// Delivered forgets an alert.
func (s Alerts) Delivered(ctx context.Context, a *Alert) error {
	return s.exec(ctx, `DELETE FROM fiedler_private.alert WHERE job_id = $1`, a.Job)
}

// Postpone makes an alert due again after a delay.
func (s Alerts) Postpone(ctx context.Context, a *Alert, delay time.Duration) error {
	return s.exec(ctx, `UPDATE fiedler_private.alert SET due_at = now() + $2::interval WHERE job_id = $1`, a.Job, delay)
}
