package worker

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/fiedlerdb/fiedler/storage"
)

// probeTimeout is short, so that an outage of Redis does not hold back a heartbeat.
const probeTimeout = 2 * time.Second

// register adds the worker to fiedler.workers. A Redis that is away may come
// back, but one that turns the worker down will not change its mind.
func (w *worker) register(ctx context.Context) error {
	err := w.checkRedis(ctx, callTimeout)
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	if redis.IsAuthError(err) || redis.IsPermissionError(err) || untrusted {
		return fmt.Errorf("%w: check the Redis URL", err)
	}
	return w.report(ctx)
}

func (w *worker) unregister() {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(w.accepting), w.handBackTime()/4)
	defer cancel()
	_ = w.store.Workers.Remove(ctx, w.self.ID) // Or else the row goes stale.
}

// beat is one heartbeat.
func (w *worker) beat(ctx context.Context) error {
	return errors.Join(w.checkRedis(ctx, probeTimeout), w.report(ctx))
}

func (w *worker) report(ctx context.Context) error {
	self := w.self
	switch {
	case w.accepting.Err() != nil:
		self.State = storage.WorkerStopping
	case !w.redisUp.Load():
		self.State = storage.WorkerNoRedis
	default:
		self.State = storage.WorkerReady
	}
	return w.store.Workers.Report(ctx, self)
}

func (w *worker) checkRedis(ctx context.Context, timeout time.Duration) error {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	err := w.broker.probe(ctx)
	w.redisUp.Store(err == nil)
	if err != nil {
		return fmt.Errorf("use Redis at %s: %w", w.broker.address, err)
	}
	return nil
}

// ready says why the worker cannot take jobs. Anybody may ask, so it names no host.
func (w *worker) ready(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	switch {
	case w.accepting.Err() != nil:
		return errors.New("the worker is stopping")
	case w.store.Ping(ctx) != nil:
		return errors.New("the worker cannot reach Postgres")
	case w.broker.probe(ctx) != nil:
		return errors.New("the worker cannot reach Redis")
	}
	return nil
}

// others lists the other workers that take jobs from a queue.
func (w *worker) others(ctx context.Context, queue string) ([]storage.Worker, error) {
	all, err := w.store.Workers.List(ctx)
	return slices.DeleteFunc(all, func(other storage.Worker) bool {
		return other.ID == w.self.ID || other.State != storage.WorkerReady || !slices.Contains(other.Queues, queue)
	}), err
}
