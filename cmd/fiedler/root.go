package main

import (
	"runtime"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/fiedlerdb/fiedler/internal/suggest"
)

func newRootCommand(a *app) *cobra.Command {
	root := &cobra.Command{
		Use:   "fiedler",
		Short: "Find clusters of any shape in a Postgres table or a file",
		Long: `Fiedler divides a Postgres table or a file into segments, or clusters of any shape, that
hold from night to night. It writes them back as tables, and classifies new rows.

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
	addGroup(root, "Look at results:", newModelsCommand(a), newExplainCommand(a), newReportCommand(a), newSQLCommand(a))
	addGroup(root, "Operate:", newJobsCommand(a), newSchedulesCommand(a), newWorkerCommand(a), newMigrateCommand(a), newGrantCommand(a))
	root.AddCommand(newVersionCommand(a), newCompletionCommand(a))
	root.SetHelpCommand(newHelpCommand())
	a.prepare(root)
	return root
}

// newHelpCommand replaces cobra's, which passes over a mistyped command.
func newHelpCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "help [COMMAND]",
		Short:   "Show a command's flags and examples",
		Example: "  fiedler help schedules add",
		RunE: func(cmd *cobra.Command, args []string) error {
			target, rest, err := cmd.Root().Find(args)
			if err == nil && target.HasSubCommands() {
				err = noSubcommand(target, rest)
			}
			if err != nil {
				return err
			}
			target.InitDefaultHelpFlag()
			return target.Help()
		},
	}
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

// version is set by the linker in a release.
var version string

func releaseVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok && version == "" {
		return info.Main.Version
	}
	return version
}

func newVersionCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:     "version",
		Short:   "Print the version",
		Example: "  fiedler version --json",
		Args:    arguments(),
		RunE: func(*cobra.Command, []string) error {
			release, platform := releaseVersion(), runtime.GOOS+"/"+runtime.GOARCH
			return a.done(fields{"version": release, "go": runtime.Version(), "platform": platform},
				"fiedler %s (%s, %s)", release, runtime.Version(), platform)
		},
	}
}

// newCompletionCommand replaces cobra's, which has no example and takes a mistyped shell for a success.
func newCompletionCommand(a *app) *cobra.Command {
	shells := []string{"bash", "zsh", "fish"}
	return &cobra.Command{
		Use:   "completion bash|zsh|fish",
		Short: "Print a script that completes commands and flags",
		Example: `  source <(fiedler completion bash)
  fiedler completion fish > ~/.config/fish/completions/fiedler.fish`,
		Args:      arguments("SHELL"),
		ValidArgs: shells,
		RunE: func(cmd *cobra.Command, args []string) error {
			switch args[0] {
			case "bash":
				return cmd.Root().GenBashCompletionV2(a.stdout, true)
			case "zsh":
				return cmd.Root().GenZshCompletion(a.stdout)
			case "fish":
				return cmd.Root().GenFishCompletion(a.stdout, true)
			}
			return usagef("shell %q is unknown%s: use one of %s", args[0], suggest.Hint(args[0], shells), shortList(shells))
		},
	}
}
