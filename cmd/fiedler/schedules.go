package main

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/fiedlerdb/fiedler/cmd/internal/terminal"
	"github.com/fiedlerdb/fiedler/storage"
)

func newSchedulesCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "schedules",
		Short:   "List schedules, or add, run, pause, resume or remove one",
		Example: "  fiedler schedules\n  fiedler schedules add nightly --cron '0 2 * * *' --table customers --name segments",
		Args:    listing,
		RunE:    a.connected(a.listSchedules),
	}
	var job jobFlags
	run := a.scheduleCommand("run", "Run a schedule now, and wait for its job", func(ctx context.Context, name string) error {
		return a.runAndPrint(ctx, job, func(ctx context.Context) (int64, error) { return a.store.Schedules.Run(ctx, name) })
	})
	job.addDetach(run)
	cmd.AddCommand(newAddScheduleCommand(a), run,
		a.scheduleCommand("pause", "Stop a schedule's runs until it is resumed", func(ctx context.Context, name string) error {
			if err := a.store.Schedules.Pause(ctx, name); err != nil {
				return err
			}
			return a.printSchedule(ctx, name)
		}),
		a.scheduleCommand("resume", "Have a paused schedule run again from its next tick", func(ctx context.Context, name string) error {
			if err := a.store.Schedules.Resume(ctx, name); err != nil {
				return err
			}
			return a.printSchedule(ctx, name)
		}),
		a.scheduleCommand("remove", "Remove a schedule, and keep its jobs and models", func(ctx context.Context, name string) error {
			if err := a.store.Schedules.Remove(ctx, name); err != nil {
				return err
			}
			return a.done(fields{"name": name, "removed": true}, "Removed schedule %s.", name)
		}))
	return cmd
}

// scheduleCommand makes a command that takes a schedule's name.
func (a *app) scheduleCommand(verb, short string, run func(ctx context.Context, name string) error) *cobra.Command {
	return &cobra.Command{
		Use:     verb + " NAME",
		Short:   short,
		Example: "  fiedler schedules " + verb + " nightly",
		Args:    arguments("NAME"),
		RunE:    a.connected(func(ctx context.Context, args []string) error { return run(ctx, args[0]) }),
	}
}

func (a *app) listSchedules(ctx context.Context, _ []string) error {
	list, err := a.store.Schedules.List(ctx)
	if err != nil {
		return err
	}
	columns := []terminal.Column{
		{Title: "schedule"}, {Title: "cron"}, {Title: "zone"}, {Title: "job"}, {Title: "next run"}, {Title: "last run", Sparse: true}, {},
	}
	return printList(a, list, "There are no schedules: `fiedler schedules add` makes one.", columns, func(s storage.Schedule) []string {
		return []string{
			s.Name, s.Cron, s.TimeZone, fmt.Sprintf("%s %s with %s", s.Kind, s.Source, s.Model), cmp.Or(terminal.Time(s.NextRunAt), "paused"),
			terminal.Time(s.LastRunAt), strings.TrimSuffix(string(s.LastState)+": "+s.LastError, ": "),
		}
	})
}

// printSchedule says when a schedule that was just changed runs next.
func (a *app) printSchedule(ctx context.Context, name string) error {
	list, err := a.store.Schedules.List(ctx)
	if err != nil {
		return err
	}
	at := slices.IndexFunc(list, func(s storage.Schedule) bool { return s.Name == name })
	if at < 0 {
		return fmt.Errorf("schedule %q has been removed meanwhile", name)
	}
	schedule := list[at]
	if served, err := a.store.Workers.Serve(ctx, schedule.Queue); err == nil && !served && !schedule.Paused {
		a.log.Notice("no worker serves the queue %q: schedules run only while `fiedler worker` does", schedule.Queue)
	}
	switch {
	case a.json:
		return a.out.JSON(schedule)
	case schedule.Paused:
		a.out.Line("Schedule %s is paused.", name)
	default:
		a.out.Line("Schedule %s runs next at %s.", name, terminal.Time(schedule.NextRunAt))
	}
	return nil
}
