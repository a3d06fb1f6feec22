package main

import (
	"context"
	"strconv"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/fiedlerdb/fiedler/cmd/internal/terminal"
	"github.com/fiedlerdb/fiedler/storage"
	"github.com/fiedlerdb/fiedler/storage/client"
)

func newCompareCommand(a *app) *cobra.Command {
	var rows bool
	cmd := &cobra.Command{
		Use:   "compare MODEL FROM [TO]",
		Short: "Count the rows that went from each cluster to each between two versions",
		Long: `Count the rows that went from each cluster to each between two versions.

FROM and TO are versions' numbers, or times: a date, a timestamp, or an age such
as "1 month ago". TO is the current version unless given.`,
		Example: "  fiedler models compare segments '1 month ago'\n  fiedler models compare segments 3 7 --rows > moved.csv",
		Args:    arguments("MODEL", "FROM", "[TO]"),
		RunE: a.connected(func(ctx context.Context, args []string) (err error) {
			var versions [2]int
			for i, given := range args[1:] {
				if versions[i], err = strconv.Atoi(given); err != nil {
					if versions[i], err = a.store.Models.VersionAt(ctx, args[0], given); err != nil {
						return err
					}
					a.log.Notice("%s is version %d", given, versions[i])
				}
			}
			moves, err := a.store.Models.Compare(ctx, args[0], versions[0], versions[1])
			if err != nil {
				return err
			}
			if rows {
				return a.runSQL(ctx, []string{storage.MovedRowsQuery(args[0], versions[0], versions[1])}, !a.json)
			}
			return a.printMoves(moves)
		}),
	}
	cmd.Flags().BoolVar(&rows, "rows", false, "list the rows that moved, as CSV")
	return cmd
}

func (a *app) printMoves(moves []client.Move) error {
	cluster := func(id int) string { return idOr(id, "none") }
	return printList(a, moves, "Neither version has a row.", []terminal.Column{{Title: "from"}, {Title: "to"}, rowsColumn},
		func(m client.Move) []string { return []string{cluster(m.From), cluster(m.To), humanize.Comma(m.Rows)} })
}

func newRetainCommand(a *app) *cobra.Command {
	var versions, months int
	cmd := &cobra.Command{
		Use:   "retain MODEL [--versions N] [--months N]",
		Short: "Say how many versions of a model are kept",
		Long: `Say how many versions of a model are kept.

Whichever flag is left out follows the table fiedler.retention again.`,
		Example: "  fiedler models retain segments --versions 30 --months 24",
		Args:    arguments("MODEL"),
	}
	given := func(flag string, value *int) *int {
		if !cmd.Flags().Changed(flag) {
			return nil
		}
		return value
	}
	cmd.RunE = a.connected(func(ctx context.Context, args []string) error {
		kept, err := a.store.Models.SetRetention(ctx, args[0], given("versions", &versions), given("months", &months))
		if err != nil {
			return err
		}
		_ = a.store.Retain(ctx) // Frees the space now if this role may; otherwise a worker will.
		return a.done(fields{"model": args[0], "versions": kept.Versions, "months": kept.Months},
			"Kept of %s: the newest versions, up to %d, and the last of each past month, up to %d.", args[0], kept.Versions, kept.Months)
	})
	cmd.Flags().Var(positive[int]{&versions}, "versions", "keep the newest `N` versions")
	cmd.Flags().IntVar(&months, "months", 0, "keep the last version of each of the past `N` months")
	return cmd
}
