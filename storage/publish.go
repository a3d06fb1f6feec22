package storage

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/fiedlerdb/fiedler/jobs"
)

func (k *sink) publishVersion(ctx context.Context, outcome *jobs.ClusterOutcome) error {
	if err := k.finishWriting(&outcome.Seconds); err != nil {
		return err
	}
	var keys []string
	var embedding []float32
	for i, coordinates := range outcome.Model.Sample.Embedding {
		if len(coordinates) > 0 {
			keys = append(keys, outcome.Model.Sample.Keys[i])
			embedding = append(embedding, coordinates...)
		}
	}
	var nextCluster, previous *int32
	if current := k.base.current; current != nil {
		nextCluster, previous = &current.NextCluster, &current.Version
	}
	return k.publish(ctx, `publish_version($1, $2, $3, $4, $5, $6, $7, $8, $9, $10)`, outcome,
		nextCluster, previous, keys, embedding, outcome.Encoded)
}

func (k *sink) publishClassification(ctx context.Context, outcome *jobs.ClassifyOutcome) error {
	if err := k.finishWriting(&outcome.Seconds); err != nil {
		return err
	}
	var writtenBy *int64
	if k.base.result != nil {
		writtenBy = &k.base.result.Job
	}
	return k.publish(ctx, `publish_classification($1, $2, $3, $4, $5, $6, $7, $8, $9)`, outcome,
		writtenBy, k.base.current.Model, k.base.current.Version, k.incremental)
}

// finishWriting lets go of the source, and counts the wait for the index as writing.
func (k *sink) finishWriting(seconds *jobs.Seconds) error {
	k.source.Close()
	k.source = nil
	start := time.Now()
	err := k.awaitIndex()
	seconds.Write += time.Since(start).Seconds()
	return err
}

// publish calls a publishing function with the five arguments that both start with, and then more.
func (k *sink) publish(ctx context.Context, call string, outcome any, more ...any) error {
	encoded, err := json.Marshal(outcome)
	if err != nil {
		return fmt.Errorf("encode the outcome: %w", err)
	}
	args := append([]any{k.attempt.Job, k.attempt.claim, k.run.id, k.key, encoded}, more...)
	if err := k.store.execLong(ctx, `SELECT fiedler_private.`+call, args...); err != nil {
		return err
	}
	k.run = nil
	return nil
}
