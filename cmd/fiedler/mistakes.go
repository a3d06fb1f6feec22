package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/fiedlerdb/fiedler/cmd/internal/terminal"
	"github.com/fiedlerdb/fiedler/internal/seq"
	"github.com/fiedlerdb/fiedler/internal/suggest"
)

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
	names := seq.Map(seq.Filter(cmd.Commands(), (*cobra.Command).IsAvailableCommand), (*cobra.Command).Name)
	hint := suggest.Hint(args[0], names)
	if hint == "" && slices.Contains(names, "show") {
		hint = fmt.Sprintf(" (did you mean `%s show %s`?)", cmd.CommandPath(), terminal.ShellWord(args[0]))
	}
	return fmt.Errorf("there is no command %q%s: use one of %s", args[0], hint, strings.Join(names, ", "))
}

// listing is noSubcommand for a command that prints a list, which people also ask for by that word.
func listing(cmd *cobra.Command, args []string) error {
	if slices.Equal(args, []string{"list"}) {
		return nil
	}
	return noSubcommand(cmd, args)
}

func suggestFlag(cmd *cobra.Command, err error) error {
	unknown, ok := errors.AsType[*pflag.NotExistError](err)
	if !ok {
		return err
	}
	if args := cmd.Flags().Args(); cmd.HasSubCommands() && len(args) > 0 && cmd.Args(cmd, args) != nil {
		return noSubcommand(cmd, args) // The flag may be right for the command that was meant.
	}
	var names []string
	cmd.Flags().VisitAll(func(flag *pflag.Flag) { names = append(names, flag.Name) })
	if nearest := suggest.Nearest(unknown.GetSpecifiedName(), names); nearest != "" {
		return fmt.Errorf("%w (did you mean --%s?)", err, nearest)
	}
	return err
}

// checkFileExists refuses a missing file, with the nearest name in its folder or else the advice.
func checkFileExists(path, advice string) error {
	if _, err := os.Stat(path); path == "" || path == standardStream || !errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	folder, name := filepath.Split(path)
	entries, _ := os.ReadDir(filepath.Dir(path)) // The message is of use without a hint.
	if nearest := suggest.Nearest(name, seq.Map(entries, fs.DirEntry.Name)); nearest != "" {
		advice = fmt.Sprintf(" (did you mean %q?)", folder+nearest)
	}
	return fmt.Errorf("cannot open %s: no such file%s", path, advice)
}
