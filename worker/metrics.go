package worker

import (
	"context"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"

	"github.com/fiedlerdb/fiedler/jobs/spec"
	"github.com/fiedlerdb/fiedler/storage"
)

// metrics count what this process has done.
type metrics struct {
	attempts, parts, alerts *prometheus.CounterVec
	stages                  *prometheus.HistogramVec
	rescues, drifts         prometheus.Counter
}

func newMetrics() *metrics {
	m := &metrics{
		attempts: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "fiedler_attempts_total", Help: "Attempts at jobs that this worker has ended, by outcome.",
		}, []string{"kind", "outcome"}),
		parts: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "fiedler_parts_total", Help: "Parts of other workers' jobs that this worker has ended, by outcome.",
		}, []string{"outcome"}),
		stages: prometheus.NewHistogramVec(prometheus.HistogramOpts{
			Name: "fiedler_stage_seconds", Help: "Time that successful attempts spent in each stage.",
			Buckets: prometheus.ExponentialBuckets(0.004, 4, 11),
		}, []string{"kind", "stage"}),
		alerts: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "fiedler_webhook_posts_total", Help: "Alerts that this worker has posted to its webhook, by outcome.",
		}, []string{"outcome"}),
		drifts: prometheus.NewCounter(prometheus.CounterOpts{
			Name: "fiedler_drift_total", Help: "Classify jobs of this worker that found drift.",
		}),
		rescues: prometheus.NewCounter(prometheus.CounterOpts{
			Name: "fiedler_rescues_total", Help: "Jobs that this worker has found with an expired lease.",
		}),
	}
	// An alert on a rate misses the first event of a series that did not exist.
	for _, kind := range []spec.Kind{spec.KindCluster, spec.KindClassify} {
		for _, outcome := range []string{outcomeSucceeded, outcomeHeldBack, outcomeFailed, outcomeCancelled, outcomeRetried, outcomeHandedBack, outcomeLost} {
			m.attempts.WithLabelValues(string(kind), outcome)
		}
	}
	m.alerts.WithLabelValues(outcomeFailed)
	return m
}

func (w *worker) registry() *prometheus.Registry {
	gauge := func(name, help string, value func() float64) prometheus.Collector {
		return prometheus.NewGaugeFunc(prometheus.GaugeOpts{Name: name, Help: help}, value)
	}
	registry := prometheus.NewRegistry()
	registry.MustRegister(
		w.metrics.attempts, w.metrics.parts, w.metrics.stages, w.metrics.rescues, w.metrics.drifts, w.metrics.alerts,
		gauge("fiedler_worker_jobs", "Jobs that this worker is running.", func() float64 { return float64(len(w.slots)) }),
		gauge("fiedler_worker_free_memory_bytes", "The most memory that this worker could give a large job now.",
			func() float64 { return float64(w.budget.free()) }),
		installationMetrics{w.store, w.Queues},
		collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}),
	)
	return registry
}

var (
	queueDepth   = prometheus.NewDesc("fiedler_queue_depth", "Jobs that are queued.", []string{"queue"}, nil)
	queueRunning = prometheus.NewDesc("fiedler_queue_running", "Jobs that are running.", []string{"queue"}, nil)
	queueAge     = prometheus.NewDesc("fiedler_queue_age_seconds", "Time since the oldest queued job was submitted.", []string{"queue"}, nil)
	queueWorkers = prometheus.NewDesc("fiedler_queue_workers", "Workers that are ready to serve the queue.", []string{"queue"}, nil)

	scheduleSuccess = prometheus.NewDesc("fiedler_schedule_last_success_timestamp_seconds",
		"When a run last succeeded and was not held back; 0 if none has.", []string{"schedule"}, nil)
	scheduleNext = prometheus.NewDesc("fiedler_schedule_next_run_timestamp_seconds",
		"When the next run is due; 0 while the schedule is paused.", []string{"schedule"}, nil)
)

// installationMetrics are read from Postgres at each scrape, so every worker gives the same.
type installationMetrics struct {
	store  *storage.Store
	queues []string
}

func (installationMetrics) Describe(out chan<- *prometheus.Desc) {
	for _, desc := range []*prometheus.Desc{queueDepth, queueRunning, queueAge, queueWorkers, scheduleSuccess, scheduleNext} {
		out <- desc
	}
}

// Collect leaves out what it cannot read.
func (m installationMetrics) Collect(out chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(context.Background(), probeTimeout)
	defer cancel()
	gauge := func(desc *prometheus.Desc, label string, value float64) {
		out <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, value, label)
	}
	queues, _ := m.store.Queues.List(ctx, m.queues)
	for _, q := range queues {
		gauge(queueDepth, q.Name, float64(q.Queued))
		gauge(queueRunning, q.Name, float64(q.Running))
		gauge(queueAge, q.Name, q.OldestSeconds)
		gauge(queueWorkers, q.Name, float64(q.Workers))
	}
	schedules, _ := m.store.Schedules.List(ctx)
	for _, s := range schedules {
		gauge(scheduleSuccess, s.Name, timestamp(s.LastSuccessAt))
		gauge(scheduleNext, s.Name, timestamp(s.NextRunAt))
	}
}

func timestamp(t *time.Time) float64 {
	if t == nil {
		return 0
	}
	return float64(t.Unix())
}
