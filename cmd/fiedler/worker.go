package main

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"math"
	"os"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/fiedlerdb/fiedler/worker"
)

func newWorkerCommand(a *app) *cobra.Command {
	var config worker.Config
	cmd := &cobra.Command{
		Use:   "worker",
		Short: "Run jobs and schedules until stopped",
		Long: `Run jobs and schedules until stopped. Any number of workers can share a database.

On SIGTERM or Ctrl-C a worker finishes its jobs or hands them back. It logs to
standard error, as JSON with --json.`,
		Example: `  fiedler worker
  fiedler worker --redis-url redis://localhost:6379 --queues default,nightly --memory 4GiB --listen 127.0.0.1:8080`,
		Args: arguments(),
		PreRunE: func(*cobra.Command, []string) error {
			config.RedisURL = cmp.Or(a.redisURL, os.Getenv("FIEDLER_REDIS_URL"))
			config.Token = cmp.Or(config.Token, os.Getenv("FIEDLER_TOKEN"))
			config.Webhook = cmp.Or(config.Webhook, os.Getenv("FIEDLER_WEBHOOK"))
			return config.Validate()
		},
		RunE: a.connected(func(ctx context.Context, _ []string) error {
			config.Version, config.Logger = releaseVersion(), slog.New(slog.NewTextHandler(a.stderr, nil))
			if a.json {
				config.Logger = slog.New(slog.NewJSONHandler(a.stderr, nil))
			}
			if a.private != nil {
				config.Logger.Info("using the private Postgres", "url", a.private.URL())
			}
			return worker.Run(ctx, a.store, config)
		}),
	}
	flags := cmd.Flags()
	flags.Var(positive[int]{&config.Concurrency}, "concurrency", "run up to `N` jobs at a time (default: the cores and two more, up to 8)")
	flags.StringSliceVar(&config.Queues, "queues", nil, "`NAMES` of the queues to serve (default \"default\")")
	flags.Func("memory", "`SIZE` to stay within, such as 4GiB (default: the cgroup's limit, or the machine's memory)", func(text string) error {
		size, err := humanize.ParseBytes(text)
		if err != nil || size == 0 || size > math.MaxInt64 {
			return errors.New("give a size such as 512MiB or 4GiB")
		}
		config.Memory = int64(size)
		return nil
	})
	flags.StringVar(&config.Listen, "listen", "", "serve classification, health and metrics on `ADDRESS`, such as 127.0.0.1:8080")
	flags.StringVar(&config.Token, "token", "", "bearer `TOKEN` that requests must carry; needed off loopback (default $FIEDLER_TOKEN)")
	flags.StringVar(&config.Webhook, "webhook", "", "post failed, held-back and drifted jobs to a `URL`, as Slack takes them (default $FIEDLER_WEBHOOK)")
	flags.DurationVar(&config.Grace, "grace", worker.DefaultGrace, "`TIME` that running jobs get to finish after a stop")
	return cmd
}
