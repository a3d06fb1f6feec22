package main

import (
	"cmp"
	"context"
	"fmt"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/fiedlerdb/fiedler/cmd/internal/terminal"
	"github.com/fiedlerdb/fiedler/storage"
)

func newModelsCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "models",
		Short:   "List models, or show, compare, promote, name, guard, export or delete one",
		Example: "  fiedler models\n  fiedler models show penguins",
		Args:    listing,
		RunE:    a.connected(a.listModels),
	}
	cmd.AddCommand(newShowModelCommand(a), newPromoteCommand(a), newNameClusterCommand(a), newGuardCommand(a), newExportCommand(a),
		newCompareCommand(a), newRetainCommand(a), newDeleteModelCommand(a))
	return cmd
}

func (a *app) listModels(ctx context.Context, _ []string) error {
	list, err := a.store.Models.Versions(ctx, "")
	if err != nil {
		return err
	}
	columns := []terminal.Column{{Title: "model"}, versionColumn, kColumn, rowsColumn, {Title: "fitted"}, {Title: "source"}}
	return printList(a, list, "There are no models yet: `fiedler cluster FILE` makes one.", columns, func(v storage.VersionRecord) []string {
		return []string{v.Model, fmt.Sprint(v.Version), fmt.Sprint(v.K), humanize.Comma(v.Rows), terminal.Time(v.CreatedAt), v.Source}
	})
}

// addVersion lets a command take a version after the model's name, or as --version.
func addVersion(cmd *cobra.Command, version *int, purpose string) {
	cmd.Args = cobra.MatchAll(arguments("MODEL", "[VERSION]"), numberArgument(1, "VERSION", version))
	cmd.Flags().Var(positive[int]{version}, "version", "the `VERSION` "+purpose)
}

func newPromoteCommand(a *app) *cobra.Command {
	var version int
	cmd := &cobra.Command{
		Use:   "promote MODEL VERSION",
		Short: "Make a version current: roll back, or accept one that was held back",
		Long: `Make a version current: roll back, or accept one that was held back.

The model's view changes at once. The command then waits while the sources that
the model has classified are classified again.`,
		Example: "  fiedler models promote segments 7",
		PreRunE: func(*cobra.Command, []string) error {
			if version == 0 {
				return usagef("VERSION is missing: `fiedler models show` lists them")
			}
			return nil
		},
		RunE: a.connected(func(ctx context.Context, args []string) error {
			followers, err := a.store.Models.Promote(ctx, args[0], version)
			if err != nil {
				return err
			}
			if err := a.awaitFollowers(ctx, followers); err != nil {
				return err
			}
			return a.done(fields{"model": args[0], "version": version, "jobs": followers}, "Version %d of %s is current.", version, args[0])
		}),
	}
	addVersion(cmd, &version, "to promote")
	return cmd
}

func newNameClusterCommand(a *app) *cobra.Command {
	var cluster int
	return &cobra.Command{
		Use:     "name-cluster MODEL CLUSTER NAME",
		Short:   "Give a cluster a name that it keeps in later versions; an empty one removes it",
		Example: "  fiedler models name-cluster segments 2 'Big spenders'",
		Args:    cobra.MatchAll(arguments("MODEL", "CLUSTER", "NAME"), numberArgument(1, "CLUSTER", &cluster)),
		RunE: a.connected(func(ctx context.Context, args []string) error {
			model, name := args[0], args[2]
			if err := a.store.Models.NameCluster(ctx, model, cluster, name); err != nil {
				return err
			}
			return a.done(fields{"model": model, "cluster": cluster, "name": name}, "Cluster %d of %s is named %q.", cluster, model, name)
		}),
	}
}

func newExportCommand(a *app) *cobra.Command {
	var version int
	var path string
	cmd := &cobra.Command{
		Use:   "export MODEL [VERSION] [--output FILE]",
		Short: "Write a model to a file that a Go program can classify with",
		Long: `Write a model to a file that a Go program can classify with, with no database:
see model.Load in github.com/fiedlerdb/fiedler/jobs/model.

The file holds a sample of the source's rows, so guard it as you do the source.`,
		Example: "  fiedler models export penguins --output penguins.model",
		PreRunE: func(*cobra.Command, []string) error {
			if path = cmp.Or(path, standardStream); path == standardStream && (a.json || a.out.IsTerminal()) {
				return usagef("a model is not text: name the file to write, as in --output segments.model")
			}
			return nil
		},
		RunE: a.connected(func(ctx context.Context, args []string) error { return a.exportModel(ctx, args[0], version, path) }),
	}
	addVersion(cmd, &version, "to export (default: the current one)")
	cmd.Flags().StringVarP(&path, "output", "o", "", "the `FILE` to write (default: standard output, unless that is a terminal)")
	return cmd
}

func (a *app) exportModel(ctx context.Context, name string, version int, path string) error {
	saved, err := a.store.Models.Load(ctx, name, version)
	if err != nil {
		return err
	}
	encoded, err := saved.Model.Encode()
	if err != nil {
		return err
	}
	out, err := a.createOutput(path)
	if err != nil {
		return err
	}
	defer out.Discard()
	if _, err := out.Write(encoded); err != nil {
		return err
	}
	if err := out.Commit(); err != nil || path == standardStream {
		return err
	}
	return a.done(fields{"model": name, "version": saved.Version, "file": path, "bytes": len(encoded)},
		"Wrote version %d of %s to %s (%s).", saved.Version, name, path, humanize.IBytes(uint64(len(encoded))))
}

func newDeleteModelCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:     "delete MODEL",
		Short:   "Delete a model, its versions and its classifications, unless a view of yours uses them",
		Example: "  fiedler models delete penguins",
		Args:    arguments("MODEL"),
		RunE: a.connected(func(ctx context.Context, args []string) error {
			if err := a.store.Models.Delete(ctx, args[0]); err != nil {
				return err
			}
			_ = a.store.Retain(ctx) // Frees the space now if this role may; otherwise a worker will.
			return a.done(fields{"model": args[0], "deleted": true}, "Deleted %s.", args[0])
		}),
	}
}
