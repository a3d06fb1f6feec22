package main

import (
	"github.com/spf13/cobra"

	"github.com/fiedlerdb/fiedler/internal/suggest"
)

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
