package storage

import (
	"context"

	"github.com/fiedlerdb/fiedler/storage/client"
)

// Cluster submits a cluster job and returns its id.
func (s Jobs) Cluster(ctx context.Context, r client.ClusterRequest) (int64, error) {
	id, err := client.New(s.pool).Cluster(ctx, r)
	return id, explain(err)
}

// Classify submits a classify job and returns its id.
func (s Jobs) Classify(ctx context.Context, r client.ClassifyRequest) (int64, error) {
	id, err := client.New(s.pool).Classify(ctx, r)
	return id, explain(err)
}

// Cancel ends a job. It reports false if the job had already ended.
func (s Jobs) Cancel(ctx context.Context, job int64) (bool, error) {
	cancelled, err := client.New(s.pool).Cancel(ctx, job)
	return cancelled, explain(err)
}

// Retry submits a failed or cancelled job again, and returns the new job's id.
func (s Jobs) Retry(ctx context.Context, job int64) (int64, error) {
	return queryValue[int64](ctx, s.pool, `SELECT fiedler.retry($1)`, job)
}

// Followers lists the classify jobs that a job's new version has caused.
func (s Jobs) Followers(ctx context.Context, job int64) ([]int64, error) {
	return queryValue[[]int64](ctx, s.pool, `SELECT ARRAY(SELECT id FROM fiedler.jobs WHERE follows = $1 ORDER BY id)`, job)
}
