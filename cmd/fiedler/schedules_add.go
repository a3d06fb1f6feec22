package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/fiedlerdb/fiedler/internal/feature"
	"github.com/fiedlerdb/fiedler/internal/seq"
	"github.com/fiedlerdb/fiedler/internal/table"
	"github.com/fiedlerdb/fiedler/jobs/spec"
	"github.com/fiedlerdb/fiedler/storage"
)

type addScheduleCommand struct {
	schedule       storage.ScheduleSpec
	classify, into string
	refitOnDrift   bool
	options        clusterFlags
	job            jobFlags
}

func newAddScheduleCommand(a *app) *cobra.Command {
	c := &addScheduleCommand{}
	cmd := &cobra.Command{
		Use:   "add NAME --cron EXPRESSION --table TABLE [--name MODEL | --classify MODEL]",
		Short: "Cluster or classify a table on a schedule",
		Long: `Cluster a table on a schedule or, with --classify, classify it. Workers start the runs.

A cron expression has five fields: minute, hour, day of the month, month, day of the week.`,
		Example: `  fiedler schedules add nightly --cron '0 2 * * *' --time-zone Europe/Paris --table customers --name segments --max-k 8
  fiedler schedules add signups --cron '*/10 * * * *' --table signups --classify segments`,
		Args:    arguments("NAME"),
		PreRunE: func(cmd *cobra.Command, _ []string) error { return cmp.Or(cmd.ValidateRequiredFlags(), c.parse(cmd)) },
		RunE: a.connected(func(ctx context.Context, args []string) error {
			c.schedule.Name = args[0]
			if err := a.store.Schedules.Add(ctx, c.schedule); errors.Is(err, storage.ErrBadSchedule) {
				return usage(err)
			} else if err != nil {
				return err
			}
			c.noticeMissing(ctx, a)
			return a.printSchedule(ctx, args[0])
		}),
	}
	flags := cmd.Flags()
	flags.StringVar(&c.schedule.Cron, "cron", "", "when to run, as a cron `EXPRESSION`")
	flags.StringVar(&c.schedule.TimeZone, "time-zone", "", "the `ZONE` of its times, such as Europe/Paris (default UTC)")
	flags.StringVar(&c.schedule.Source, "table", "", "the `TABLE` or view to read")
	flags.StringVar(&c.schedule.Model, "name", "", "name of the `MODEL` to cluster into (default: the table's)")
	flags.StringVar(&c.classify, "classify", "", "classify with this `MODEL` instead")
	flags.StringVar(&c.into, "into", "", "`NAME` of the classification's view (default MODEL_TABLE)")
	flags.BoolVar(&c.refitOnDrift, "refit-on-drift", false, "classify the table at each tick, and refit only if it has drifted")
	c.options.add(cmd)
	c.job.addQueue(cmd)
	_ = cmd.MarkFlagRequired("cron")
	_ = cmd.MarkFlagRequired("table")
	return cmd
}

func (c *addScheduleCommand) parse(cmd *cobra.Command) error {
	c.schedule.Queue, c.schedule.Timeout = c.job.Queue, c.job.Timeout
	if c.classify != "" {
		return c.parseClassify(cmd)
	}
	if c.into != "" && !c.refitOnDrift {
		return usagef("--into names a classification: add --classify MODEL, or name the model with --name")
	}
	options, err := c.options.parse()
	if err != nil {
		return err
	}
	c.schedule.Kind = spec.KindCluster
	c.schedule.Options, err = json.Marshal(struct {
		spec.ClusterOptions
		RefitOnDrift bool   `json:"refit_on_drift,omitempty"`
		Into         string `json:"into,omitempty"`
	}{options, c.refitOnDrift, c.into})
	return err
}

func (c *addScheduleCommand) parseClassify(cmd *cobra.Command) (err error) {
	cmd.LocalFlags().VisitAll(func(flag *pflag.Flag) {
		if flag.Changed && !slices.Contains([]string{"cron", "time-zone", "table", "classify", "into", "key", "where", "queue", "timeout"}, flag.Name) {
			err = usagef("--%s is for clustering, so it does not go with --classify: remove it", flag.Name)
		}
	})
	options := spec.ClassifyOptions{Key: c.options.options.Key, Where: c.options.options.Where, Into: c.into}
	if err := cmp.Or(err, options.Validate()); err != nil {
		return err
	}
	c.schedule.Kind, c.schedule.Model = spec.KindClassify, c.classify
	c.schedule.Options, err = json.Marshal(options)
	return err
}

// noticeMissing says now what would fail the first run. It is no error, since
// a load or another job may yet make the table, the column or the model.
func (c *addScheduleCommand) noticeMissing(ctx context.Context, a *app) {
	if c.classify != "" {
		if _, err := a.store.Models.Versions(ctx, c.classify); errors.Is(err, storage.ErrNoModel) {
			a.log.Notice("runs fail for now: %v", err)
		}
	}
	names, err := a.store.Sources.Columns(ctx, c.schedule.Source)
	if err != nil {
		return
	}
	if len(names) == 0 {
		a.log.Notice("runs fail for now: there is no table %q%s", c.schedule.Source, a.store.Sources.Hint(ctx, c.schedule.Source))
		return
	}
	schema := table.Schema{Columns: seq.Map(names, func(name string) table.Column { return table.Column{Name: name} })}
	o := c.options.options
	named := map[string][]string{
		"key": o.Key, "columns": o.Columns, "exclude": o.Exclude,
		"types": slices.Sorted(maps.Keys(o.Types)), "weights": slices.Sorted(maps.Keys(c.options.weights)),
	}
	for _, option := range slices.Sorted(maps.Keys(named)) {
		for _, name := range named[option] {
			if _, err := feature.Find(schema, option, name); err != nil {
				a.log.Notice("runs fail for now: %v", err)
			}
		}
	}
}
