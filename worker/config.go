package worker

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/fiedlerdb/fiedler/worker/internal/httpapi"
)

// DefaultGrace leaves a worker time to hand its jobs back before Kubernetes
// kills it, 30 s after SIGTERM.
const DefaultGrace = 20 * time.Second

const (
	defaultQueue   = "default"
	maxConcurrency = 256
	minMemory      = 64 << 20
)

// Config sets a worker up. The zero value is ready to use.
type Config struct {
	RedisURL    string        // redis://, rediss://, unix:// or redis-sentinel://. Empty means a Redis inside the process.
	Concurrency int           // Jobs at a time. Zero means two more than the cores, and at most 8.
	Queues      []string      // Queues to serve. Empty means "default".
	Memory      int64         // Bytes for the whole process. Zero means the cgroup's limit, or the machine's memory.
	Listen      string        // Address for classification, health and metrics. Empty means none.
	Token       string        // Bearer token that requests must carry; required off loopback.
	Webhook     string        // URL to post failed, held-back and drifted jobs to. Empty means none.
	Grace       time.Duration // How long running jobs may go on after a stop. Zero means [DefaultGrace].
	Version     string        // Of the program, for fiedler.workers.
	Logger      *slog.Logger  // Nil means no log.

	pace pace // Tests shorten it.
}

// pace holds the periods of a worker's loops.
type pace struct {
	lease     time.Duration // A job whose lease is not renewed for this long is rescued.
	renew     time.Duration // Each renewal also stores progress and learns of a cancellation.
	poll      time.Duration // Finds jobs when NOTIFY does not arrive, as through PgBouncer.
	check     time.Duration // asynq's pause when its queues are empty.
	dispatch  time.Duration // A dispatch that nobody claims is made again after this long.
	backoff   time.Duration // Before the second attempt; it doubles for each later one.
	heartbeat time.Duration // Of the worker's own row.
	upkeep    time.Duration // Between looks for expired leases and for schedules that are due.
	retention time.Duration
	split     time.Duration // Sharing a snapshot and a model costs more than it saves on shorter labelling.
}

var defaultPace = pace{
	lease:     30 * time.Second,
	renew:     500 * time.Millisecond,
	poll:      100 * time.Millisecond,
	check:     20 * time.Millisecond,
	dispatch:  5 * time.Second,
	backoff:   time.Second,
	heartbeat: 2 * time.Second,
	upkeep:    time.Second,
	retention: time.Minute,
	split:     3 * time.Second,
}

// Validate reports a setting that cannot work, without connecting to anything.
func (c Config) Validate() error {
	switch {
	case c.Concurrency < 0 || c.Concurrency > maxConcurrency:
		return fmt.Errorf("--concurrency is %d: give 1 to %d", c.Concurrency, maxConcurrency)
	case c.Memory != 0 && c.Memory < minMemory:
		return fmt.Errorf("--memory is %s: a worker needs at least %s (give a unit, as in 512MiB)", size(c.Memory), size(minMemory))
	case c.Grace < 0:
		return fmt.Errorf("--grace is %s: it cannot be negative", c.Grace)
	case slices.ContainsFunc(c.Queues, func(q string) bool { return strings.TrimSpace(q) == "" }):
		return errors.New("--queues has an empty name: give names between commas, as in default,nightly")
	}
	if c.RedisURL != "" {
		if _, err := parseRedisURL(c.RedisURL); err != nil {
			return err
		}
	}
	if c.Webhook != "" && !isWebURL(c.Webhook) {
		return errWebhookURL
	}
	if c.Listen != "" {
		_, err := httpapi.Resolve(c.Listen, c.Token)
		return err
	}
	return nil
}

func (c Config) withDefaults() Config {
	// Jobs share the cores through the Go scheduler; the spare slots keep the
	// cores busy while small jobs wait for Postgres.
	c.Concurrency = cmp.Or(c.Concurrency, min(runtime.GOMAXPROCS(0)+2, 8))
	c.Grace = cmp.Or(c.Grace, DefaultGrace)
	c.Logger = cmp.Or(c.Logger, slog.New(slog.DiscardHandler))
	c.pace = cmp.Or(c.pace, defaultPace)
	if len(c.Queues) == 0 {
		c.Queues = []string{defaultQueue}
	}
	return c
}

func size(bytes int64) string { return humanize.IBytes(uint64(max(bytes, 0))) }
