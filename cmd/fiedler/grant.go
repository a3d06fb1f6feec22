package main

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/fiedlerdb/fiedler/cmd/internal/terminal"
	"github.com/fiedlerdb/fiedler/internal/suggest"
	"github.com/fiedlerdb/fiedler/storage"
)

var knownRights = []string{string(storage.RightRead), string(storage.RightSubmit), string(storage.RightWork), string(storage.RightViews)}

func newGrantCommand(a *app) *cobra.Command {
	var revoke bool
	cmd := &cobra.Command{
		Use:   "grant [ROLE RIGHT...]",
		Short: "Give a Postgres role rights: read, submit, work or views",
		Long: `Give a Postgres role rights, or with no arguments list who has which.

  read    see every role's jobs, models and results
  submit  submit jobs on tables that it may select, and manage its own
  work    run a worker
  views   own views and other code in sources, which trusts it with all that workers can do`,
		Example: "  fiedler grant analyst read submit\n  fiedler grant analyst submit --revoke",
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) == 1 || len(args) == 0 && revoke {
				return fmt.Errorf("give a ROLE, then any of %s", shortList(knownRights))
			}
			for _, right := range rightsIn(args) {
				if !slices.Contains(knownRights, right) {
					return fmt.Errorf("right %q is unknown%s: give the ROLE, then any of %s", right, suggest.Hint(right, knownRights), shortList(knownRights))
				}
			}
			return nil
		},
		RunE: a.connected(func(ctx context.Context, args []string) error {
			change := a.store.Rights.Grant
			if revoke {
				change = a.store.Rights.Revoke
			}
			for _, right := range rightsIn(args) {
				if err := change(ctx, args[0], storage.Right(right)); err != nil {
					return err
				}
			}
			return a.listRights(ctx)
		}),
	}
	cmd.Flags().BoolVar(&revoke, "revoke", false, "take the rights away")
	return cmd
}

// rightsIn returns the words after the role, whether spaces or commas part them.
func rightsIn(args []string) []string {
	return strings.FieldsFunc(strings.Join(args[min(1, len(args)):], ","), func(r rune) bool { return r == ',' })
}

func (a *app) listRights(ctx context.Context) error {
	list, err := a.store.Rights.List(ctx)
	if err != nil {
		return err
	}
	return printList(a, list, "No role but the installation's owner has any right.", []terminal.Column{{Title: "role"}, {Title: "rights"}},
		func(r storage.RightsRecord) []string { return []string{r.Role, strings.Join(r.Rights, ", ")} })
}
