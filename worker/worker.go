// Package worker runs jobs: [Run] serves queues until it is stopped, and
// [Await] sees one job to its end.
//
// Postgres is the only truth. A dispatcher hands queued jobs to asynq, whose
// handler claims the job's row and works under a lease on it. Redis may lose or
// repeat any task, and a worker may die or freeze at any point: a dispatch that
// nobody claims is made again, an expired lease is rescued, and only the latest
// claim can publish.
package worker

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/fiedlerdb/fiedler/jobs/spec"
	"github.com/fiedlerdb/fiedler/storage"
	"github.com/fiedlerdb/fiedler/worker/internal/httpapi"
)

// worker is the state that one process's handlers and loops share.
type worker struct {
	Config
	self    storage.Worker
	store   *storage.Store
	broker  *broker
	metrics *metrics
	limit   int64 // Of the process's memory.
	budget  *budget

	// asynq frees a handler's slot when Redis goes away, while the handler runs
	// on. So the worker counts its own.
	slots, partSlot slots
	// accepting ends when the worker stops taking work, and working when the
	// jobs that it still has must be handed back.
	accepting, working context.Context

	dispatcher dispatcher
	sweep      signal // Wakes retention, since an attempt leaves rows behind, or makes a version surplus.
	contact    contact
	redisUp    atomic.Bool
}

// newWorker returns a worker that accepts work until ctx ends.
func newWorker(ctx context.Context, store *storage.Store, config Config) (w *worker, release func(), err error) {
	config = config.withDefaults()
	if config.Concurrency = min(config.Concurrency, store.MaxJobs()); config.Concurrency == 0 {
		return nil, nil, spec.OverLimit.Refuse("pool_max_conns in the database URL is too low to run a job").Advise("give at least 3")
	}
	installation, err := store.Installation(ctx)
	if err != nil {
		return nil, nil, err
	}
	limit := memoryLimit(config.Memory)
	host, _ := os.Hostname() // Only for display.
	self := storage.Worker{
		ID:   fmt.Sprintf("%s-%d-%s", cmp.Or(host, "worker"), os.Getpid(), strings.ToLower(rand.Text()[:6])),
		Host: host, PID: os.Getpid(), Version: config.Version, StartedAt: time.Now(),
		Queues: config.Queues, Concurrency: config.Concurrency, Memory: budgetOf(limit),
	}
	config.Logger = config.Logger.With("worker", self.ID)
	broker, err := openBroker(config.RedisURL, installation, config.Logger)
	if err != nil {
		return nil, nil, err
	}
	restoreHeap := limitHeap(limit)
	w = &worker{
		Config: config, self: self, store: store, broker: broker,
		metrics: newMetrics(), limit: limit, budget: newBudget(self.Memory, config.Concurrency),
		slots: make(slots, config.Concurrency), partSlot: make(slots, 1), accepting: ctx, working: ctx,
		dispatcher: dispatcher{wake: newSignal(), expected: make(slots, config.Concurrency)}, sweep: newSignal(),
		contact: contact{last: time.Now()},
	}
	return w, func() { broker.close(w.handBackTime() / 8); restoreHeap() }, nil
}

// Run serves the configured queues until ctx ends. Running jobs then have the
// grace time to finish, and the rest are handed back. It outlasts any outage of
// Postgres or Redis, and returns an error only if it cannot start.
func Run(ctx context.Context, store *storage.Store, config Config) error {
	if err := config.Validate(); err != nil {
		return err
	}
	ctx, stopAccepting := context.WithCancel(ctx)
	defer stopAccepting()
	w, release, err := newWorker(ctx, store, config)
	if err != nil {
		return err
	}
	defer release()
	var listener net.Listener
	if w.Listen != "" {
		if listener, err = httpapi.Listen(w.Listen, w.Token); err != nil {
			return err
		}
		defer listener.Close()
		w.Listen = listener.Addr().String()
	}
	if err := w.register(ctx); err != nil {
		return err
	}
	w.Logger.Info("worker started", "version", w.Version, "queues", w.Queues, "concurrency", w.Concurrency,
		"memory", size(w.limit), "redis", w.broker.address, "listen", w.Listen)
	defer w.Logger.Info("worker stopped")
	return w.serve(listener)
}

func (w *worker) serve(listener net.Listener) error {
	// What reports on the worker goes on until its last job has gone.
	reporting, stopReporting := context.WithCancel(context.WithoutCancel(w.accepting))
	working, handBack := context.WithCancel(reporting)
	w.working = working
	var background sync.WaitGroup
	defer w.unregister()
	defer background.Wait()
	defer stopReporting()
	defer handBack()

	if err := w.broker.serve(taskJob, w.Queues, w.Concurrency, w.pace.check, w.handleJob); err != nil {
		return err
	}
	if w.RedisURL != "" {
		// One part at a time uses every core. A part lasts a second, so a slower check will do.
		if err := w.broker.serve(taskPart, w.Queues, 1, 5*w.pace.check, w.handlePart); err != nil {
			return err
		}
	}
	for _, l := range w.loops() {
		background.Go(func() { l.run(w.accepting, w.Logger) })
	}
	heartbeat := loop{name: "heartbeat", period: w.pace.heartbeat, wake: newSignal(), step: w.beat}
	background.Go(func() { heartbeat.run(reporting, w.Logger) })
	if listener != nil {
		background.Go(func() { w.serveHTTP(reporting, listener) })
	}

	<-w.accepting.Done()
	heartbeat.wake.send()
	w.Logger.Info("worker is stopping", "running", len(w.slots), "grace", w.Grace.String())
	w.broker.stop()
	defer time.AfterFunc(w.Grace-w.handBackTime(), handBack).Stop()
	w.slots.takeAll()
	w.partSlot.takeAll()
	return nil
}

// handBackTime is the end of the grace time, which is kept for stopping the
// jobs and queueing them again.
func (w *worker) handBackTime() time.Duration { return min(3*time.Second, w.Grace/2) }

func (w *worker) loops() []loop {
	loops := []loop{
		{name: "listen", period: w.pace.upkeep, long: true, step: w.listen},
		{name: "dispatch", period: w.pace.poll, wake: w.dispatcher.wake, step: w.dispatch},
		{name: "rescue", period: w.pace.upkeep, step: w.rescue},
		{name: "schedule", period: w.pace.upkeep, step: w.fireSchedules},
		// Each job wakes it, and it looks at every model.
		{name: "retention", period: w.pace.retention, wake: w.sweep, rest: w.pace.upkeep, long: true, step: w.store.Retain},
	}
	if w.Webhook != "" {
		loops = append(loops, loop{name: "webhook", period: w.pace.upkeep, long: true, step: w.postAlerts})
	}
	return loops
}

func (w *worker) serveHTTP(ctx context.Context, listener net.Listener) {
	server := httpapi.Server{
		Store: w.store, Token: w.Token, Memory: w.limit / 16, Ready: w.ready, Registry: w.registry(), Logger: w.Logger,
	}
	if err := server.Serve(ctx, listener); err != nil && !errors.Is(err, net.ErrClosed) {
		w.Logger.Error("the HTTP server has stopped", "error", err)
	}
}
