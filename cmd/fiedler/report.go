package main

import (
	"bufio"
	"cmp"
	"context"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/fiedlerdb/fiedler/cmd/internal/report"
	"github.com/fiedlerdb/fiedler/storage"
)

func newReportCommand(a *app) *cobra.Command {
	var version int
	var path string
	cmd := &cobra.Command{
		Use:   "report MODEL [VERSION] --output FILE.html",
		Short: "Write a model's charts and profiles as one HTML file",
		Long: `Write a model's charts and profiles as one HTML file that works offline.

It shows the rows by cluster, what sets each cluster apart, what changed since the previous
version, the outliers, and how the clusters were found. It holds a sample of the rows.`,
		Example: `  fiedler report penguins --output penguins.html`,
		RunE: func(cmd *cobra.Command, args []string) error {
			if path == "" || path == standardStream && a.json {
				return usagef("name the file to write, as in --output report.html")
			}
			out, err := a.createOutput(path)
			if err != nil {
				return err
			}
			defer out.Discard()
			if version, err = a.writeReport(cmd.Context(), out, args[0], version, nil); err != nil || path == standardStream {
				return err
			}
			return a.done(fields{"model": args[0], "version": version, "output": path},
				"Wrote the report of version %d of %s to %s.", version, args[0], path)
		},
	}
	cmd.Flags().StringVarP(&path, "output", "o", "", "the HTML `FILE` to write, or - for standard output")
	addVersion(cmd, &version, "to show (default: the current one)")
	return cmd
}

// writeReport writes and commits the report of a version, where 0 means the
// current one, and returns its number.
func (a *app) writeReport(ctx context.Context, out *output, name string, version int, picture []byte) (int, error) {
	store, err := a.connect(ctx)
	if err != nil {
		return 0, err
	}
	record, err := store.Models.Get(ctx, name, version)
	if err != nil {
		return 0, err
	}
	shown := record.Shown
	m, err := store.Models.Inspect(ctx, name, shown.Version)
	if err != nil {
		return 0, err
	}
	sizes, err := store.Models.Sizes(ctx, name, shown.Version, report.Versions)
	if err != nil {
		return 0, err
	}
	record.Outcome.Model, record.Outcome.HeldBack = m, shown.HeldBack
	if picture == nil {
		if picture, err = storedPicture(ctx, store, name, shown.Version, &record.Outcome); err != nil {
			return 0, err
		}
	}
	source := shown.Source
	if _, path, _ := strings.Cut(source, " "); filepath.IsAbs(path) { // The reader has no use for the writer's folders.
		source = filepath.Base(path)
	}
	buffer := bufio.NewWriter(out)
	err = report.Write(ctx, buffer, report.Version{
		Picture: picture, Sizes: sizes,
		Name: name, Number: shown.Version, Current: shown.IsCurrent, Source: source, Created: *shown.CreatedAt, Outcome: &record.Outcome,
		Tree: treeLines(record.Tree, name),
	})
	if err = cmp.Or(err, buffer.Flush()); err != nil {
		return 0, err
	}
	return shown.Version, out.Commit()
}

// reportFlag is the --report of a command that makes a version.
type reportFlag struct {
	path   string
	output *output // Nil without the flag.
}

func (r *reportFlag) add(cmd *cobra.Command) {
	cmd.Flags().StringVar(&r.path, "report", "", "also write charts and profiles to an HTML `FILE`")
}

// open readies the file, which must be none of the command's others. Defer close before it.
func (r *reportFlag) open(a *app, job jobFlags, others ...string) (err error) {
	switch {
	case r.path == "":
		return nil
	case job.detach:
		return usagef("--detach does not wait for the result that --report shows: remove one of them")
	case r.path == standardStream:
		return usagef("--report needs a file: for standard output, use fiedler report MODEL --output -")
	}
	if err := refuseOverwrite("--report", r.path, others...); err != nil {
		return err
	}
	r.output, err = a.createOutput(r.path)
	return err
}

func (r *reportFlag) write(ctx context.Context, a *app, job *storage.JobRecord, picture []byte) error {
	if r.output == nil {
		return nil
	}
	_, err := a.writeReport(ctx, r.output, job.Model, job.Version, picture)
	return err
}

func (r *reportFlag) close() { r.output.Discard() }
