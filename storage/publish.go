package storage

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/fiedlerdb/fiedler/jobs"
)

// PublishVersion stores a new version and ends the job. It may return [ErrOvertaken].
func (s *Session) PublishVersion(ctx context.Context, outcome *jobs.ClusterOutcome) error {
	if err := s.finishWriting(&outcome.Seconds); err != nil {
		return err
	}
	outcome.Parent = s.parent
	var keys []string
	var embedding []float32
	for i, coordinates := range outcome.Model.Sample.Embedding {
		if len(coordinates) > 0 {
			keys = append(keys, outcome.Model.Sample.Keys[i])
			embedding = append(embedding, coordinates...)
		}
	}
	var nextCluster, previous *int32
	if current := s.base.current; current != nil {
		nextCluster, previous = &current.NextCluster, &current.Version
	}
	return s.publish(ctx, `publish_version($1, $2, $3, $4, $5, $6, $7, $8, $9, $10)`, outcome,
		nextCluster, previous, keys, embedding, outcome.Encoded)
}

// PublishClassification shows the rows that were written and ends the job. It may return [ErrOvertaken].
func (s *Session) PublishClassification(ctx context.Context, outcome *jobs.ClassifyOutcome) error {
	if err := s.finishWriting(&outcome.Seconds); err != nil {
		return err
	}
	var writtenBy *int64
	if s.base.result != nil {
		writtenBy = &s.base.result.Job
	}
	return s.publish(ctx, `publish_classification($1, $2, $3, $4, $5, $6, $7, $8, $9, $10)`, outcome,
		writtenBy, s.base.current.Model, s.base.current.Version, s.incremental, outcome.Batches)
}

// finishWriting lets go of the source, and counts the wait for the index as writing.
func (s *Session) finishWriting(seconds *jobs.Seconds) error {
	s.reader.Release()
	start := time.Now()
	err := s.awaitIndex()
	seconds.Write += time.Since(start).Seconds()
	return err
}

// publish calls a publishing function with the five arguments that both start with, and then more.
func (s *Session) publish(ctx context.Context, call string, outcome any, more ...any) error {
	encoded, err := json.Marshal(outcome)
	if err != nil {
		return fmt.Errorf("encode the outcome: %w", err)
	}
	args := append([]any{s.attempt.Job, s.attempt.claim, s.run.id, s.key, encoded}, more...)
	batch := longStatement(`SELECT fiedler_private.`+call, args...)
	batch.Queue(`
		SELECT coalesce(held_back, ''), CASE event WHEN 'drift' THEN outcome #>> '{drift,verdict}' ELSE '' END
		FROM fiedler_private.job LEFT JOIN fiedler_private.alert ON job_id = id WHERE id = $1`, s.attempt.Job,
	).QueryRow(func(row pgx.Row) error { return row.Scan(&s.attempt.HeldBack, &s.attempt.Drift) })
	if err := s.pool.SendLast(ctx, batch); err != nil {
		return explainResult(err)
	}
	s.run = nil
	return nil
}
