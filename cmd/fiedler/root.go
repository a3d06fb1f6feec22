package main

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/fiedlerdb/fiedler/internal/suggest"
)

func newRootCommand(a *app) *cobra.Command {
	root := &cobra.Command{
		Use:   "fiedler",
		Short: "Find clusters of any shape in a Postgres table or a file",
		Long: `Fiedler finds clusters of any shape in a Postgres table or a file, writes them back
as tables, and classifies new rows with the saved model.

With no settings it starts a private Postgres on demand.`,
		Example: `  fiedler cluster penguins.csv --exclude species
  fiedler sql 'SELECT * FROM fiedler_results.penguins LIMIT 5'`,
		Version:       releaseVersion(),
		Args:          noSubcommand,
		RunE:          func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetIn(a.stdin)
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)
	root.SetVersionTemplate("fiedler {{.Version}}\n")
	root.SetFlagErrorFunc(suggestFlag)
	root.SetGlobalNormalizationFunc(func(_ *pflag.FlagSet, name string) pflag.NormalizedName {
		return pflag.NormalizedName(strings.ReplaceAll(name, "_", "-")) // As the options are spelled in JSON.
	})
	a.addFlags(root.PersistentFlags())

	addGroup(root, "Find clusters:", newClusterCommand(a), newClassifyCommand(a), newSegmentCommand(a))
	addGroup(root, "Look at results:", newModelsCommand(a), newReportCommand(a), newSQLCommand(a))
	addGroup(root, "Operate:", newJobsCommand(a), newSchedulesCommand(a), newWorkerCommand(a), newMigrateCommand(a), newGrantCommand(a))
	root.AddCommand(newVersionCommand(a))
	a.prepare(root)
	return root
}

func addGroup(root *cobra.Command, title string, commands ...*cobra.Command) {
	root.AddGroup(&cobra.Group{ID: title, Title: title})
	for _, command := range commands {
		command.GroupID = title
		root.AddCommand(command)
	}
}

// prepare keeps each command's flags in the order they were added, and has it
// record that it started: an error before then is cobra's, about the command line.
func (a *app) prepare(command *cobra.Command) {
	command.Flags().SortFlags = false
	run := command.RunE
	command.RunE = func(cmd *cobra.Command, args []string) error {
		if err := checkEmptyFlags(cmd); err != nil {
			return err
		}
		a.started = true
		return run(cmd, args)
	}
	for _, sub := range command.Commands() {
		a.prepare(sub)
	}
}

// checkEmptyFlags refuses a flag that was given nothing, as by a shell variable
// that is not set: its default would silently take over.
func checkEmptyFlags(cmd *cobra.Command) (err error) {
	cmd.Flags().Visit(func(flag *pflag.Flag) {
		kind, value := flag.Value.Type(), flag.Value.String()
		if kind == "string" && value == "" || kind == "stringSlice" && value == "[]" && flag.Name != "exclude" {
			err = fmt.Errorf("--%s is empty: give it a value, or leave it out", flag.Name)
		}
	})
	return err
}

// arguments checks a command's arguments against their names. One in brackets is optional.
func arguments(names ...string) cobra.PositionalArgs {
	return func(_ *cobra.Command, args []string) error {
		if len(args) > len(names) {
			return fmt.Errorf("unexpected argument %q: separate the items of a list with commas, and quote what has spaces", args[len(names)])
		}
		if missing := names[len(args):]; len(missing) > 0 && !strings.HasPrefix(missing[0], "[") {
			return fmt.Errorf("%s is missing", missing[0])
		}
		return nil
	}
}

// noSubcommand checks the arguments of a command whose first would have named a subcommand.
func noSubcommand(cmd *cobra.Command, args []string) error {
	if len(args) == 0 {
		return nil
	}
	var names []string
	for _, sub := range cmd.Commands() {
		if sub.IsAvailableCommand() {
			names = append(names, sub.Name())
		}
	}
	return fmt.Errorf("there is no command %q%s: use one of %s", args[0], suggest.Hint(args[0], names), strings.Join(names, ", "))
}

func suggestFlag(cmd *cobra.Command, err error) error {
	unknown, ok := errors.AsType[*pflag.NotExistError](err)
	if !ok {
		return err
	}
	if args := cmd.Flags().Args(); cmd.HasSubCommands() && len(args) > 0 {
		return noSubcommand(cmd, args) // The flag may be right for the command that was meant.
	}
	var names []string
	cmd.Flags().VisitAll(func(flag *pflag.Flag) { names = append(names, flag.Name) })
	if nearest := suggest.Nearest(unknown.GetSpecifiedName(), names); nearest != "" {
		return fmt.Errorf("%w (did you mean --%s?)", err, nearest)
	}
	return err
}
