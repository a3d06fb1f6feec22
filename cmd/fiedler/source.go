package main

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/fiedlerdb/fiedler/cmd/internal/files"
	"github.com/fiedlerdb/fiedler/cmd/internal/images"
	"github.com/fiedlerdb/fiedler/cmd/internal/terminal"
	"github.com/fiedlerdb/fiedler/internal/table"
	"github.com/fiedlerdb/fiedler/storage"
)

// source is the file, table or query that a command reads, and what it writes of it.
type source struct {
	path, table, query string
	reading            files.Options
	readingFlags       *pflag.FlagSet
	implied            bool // The job has a source if none is given.
	outputPath         string

	relation string      // What the job reads: the table, or a copy of the file or query.
	file     *files.File // Nil unless the source is a file of rows.
	output   *output     // Nil without --output.
}

func (s *source) add(cmd *cobra.Command) {
	cmd.Flags().StringVar(&s.table, "table", "", "read a `TABLE` or view")
	cmd.Flags().StringVar(&s.query, "query", "", "read the rows of an `SQL` query")
	cmd.Flags().StringVarP(&s.outputPath, "output", "o", "", "also write the result to a CSV or .parquet `FILE`, or as CSV to standard output for -")
}

// addReading adds the flags that say how to read a file.
func (s *source) addReading(cmd *cobra.Command) {
	s.readingFlags = pflag.NewFlagSet("", pflag.ContinueOnError)
	s.readingFlags.SortFlags = false
	s.reading.AddFlags(s.readingFlags)
	cmd.Flags().AddFlagSet(s.readingFlags)
}

// check takes the FILE argument, if there is one, and refuses flags that do not go together.
func (s *source) check(a *app, args []string, job jobFlags) (err error) {
	if len(args) > 0 {
		s.path = args[0]
	}
	if s.outputPath == "/dev/stdout" {
		s.outputPath = standardStream
	}
	if given := slices.DeleteFunc([]string{s.path, s.table, s.query}, func(s string) bool { return s == "" }); len(given) > 1 || len(given) == 0 && !s.implied {
		return usagef("give one source: a FILE (- is standard input), --table or --query")
	}
	s.readingFlags.VisitAll(func(flag *pflag.Flag) {
		if flag.Changed && s.path == "" {
			err = usagef("--%s is for files: remove it", flag.Name)
		}
	})
	switch {
	case s.outputPath == "":
	case job.detach:
		return usagef("--detach does not wait for the result that --output writes: remove one of them")
	case s.outputPath == standardStream && a.json:
		return usagef("--json and --output - would both write to standard output: give --output a file")
	case sameFile(s.path, s.outputPath):
		return usagef("--output would overwrite the source %s: choose another file", s.path)
	case slices.Contains([]string{".xlsx", ".xls", ".gz", ".json", ".jsonl", ".html"}, strings.ToLower(filepath.Ext(s.outputPath))):
		return usagef("--output writes CSV or Parquet: give %s the ending .csv or .parquet", s.outputPath)
	}
	return cmp.Or(err, checkFileExists(s.path, "; for a table, write --table "+terminal.ShellWord(s.path)))
}

// open readies the output and copies a file or a query into the database. Defer close before it.
func (s *source) open(ctx context.Context, a *app) (err error) {
	if isPNG(s.outputPath) {
		return usagef("--output writes a picture only for an image and a model made by fiedler segment: give %s the ending .csv", s.outputPath)
	}
	if s.output, err = a.createOutput(s.outputPath); err != nil {
		return err
	}
	if s.outputPath == standardStream {
		a.out = terminal.NewPrinter(a.stderr)
	}
	if images.IsFolder(s.path) || images.Is(s.path) {
		return s.importImages(ctx, a)
	}
	if s.path != "" {
		return s.importFile(ctx, a)
	}
	store, err := a.connect(ctx)
	if s.relation = s.table; err == nil && s.query != "" {
		s.relation, err = store.Sources.ImportQuery(ctx, s.query)
	}
	return err
}

func (s *source) importFile(ctx context.Context, a *app) error {
	// The database starts while the file is read.
	connected := make(chan error, 1)
	go func() {
		_, err := a.connect(ctx)
		connected <- err
	}()
	progress := a.log.Progress()
	if s.path != standardStream { // Somebody may be typing.
		progress.Set("reading the file", 0)
	}
	var err error
	s.file, err = files.Open(ctx, s.path, a.stdin, s.reading)
	if err = cmp.Or(err, <-connected); err == nil {
		s.relation, err = a.store.Sources.ImportRows(ctx, s.file.Import(ctx))
	}
	progress.End()
	if s.file != nil {
		a.notices(s.file.Notices())
	}
	return err
}

func (s *source) importImages(ctx context.Context, a *app) error {
	if expect := s.reading.Expect; len(expect) > 1 || len(expect) == 1 && expect[0].Kind != table.Bytes {
		return usagef("the model was not fitted on whole images, so it cannot classify %s: give it a source like its own", s.path)
	}
	store, err := a.connect(ctx)
	if err != nil {
		return err
	}
	progress := a.log.Progress()
	collection, err := images.OpenCollection(s.path)
	if err == nil {
		rows := collection.Import(ctx, s.reading.Expect, func(done float64) { progress.Set("reading the images", done) })
		s.relation, err = store.Sources.ImportRows(ctx, rows)
		defer a.notices(collection.Notices)
	}
	progress.End()
	return err
}

func (s *source) close() {
	s.output.Discard()
	if s.file != nil {
		s.file.Close()
	}
}

// writeOutput writes what --output asked for. The rows of a graph's source are not those of its result.
func (s *source) writeOutput(ctx context.Context, store *storage.Store, job *storage.JobRecord, graph bool) error {
	if s.output == nil || job.HeldBack != "" {
		return nil
	}
	format := files.CSV
	if strings.EqualFold(filepath.Ext(s.outputPath), ".parquet") {
		format = files.Parquet
	}
	err := store.Results.Read(ctx, job, func(result *storage.ResultReader) error {
		switch {
		case s.file != nil && !graph:
			return s.file.WriteLabels(ctx, s.output, format, func(put func(*storage.ResultRow) error) error {
				return result.ByImport(ctx, s.relation, nil, put)
			})
		case s.query != "" && !graph && slices.Contains(result.Key, table.RowNumber): // A number alone would identify nothing.
			columns, err := result.Columns(ctx, s.relation)
			if err != nil {
				return err
			}
			columns = slices.DeleteFunc(columns, func(c storage.ImportColumn) bool { return c.Name == table.RowNumber })
			return files.WriteResult(s.output, format, columns, func(put func(*storage.ResultRow) error) error {
				return result.ByImport(ctx, s.relation, columns, put)
			})
		}
		return files.WriteResult(s.output, format, result.KeyColumns, func(put func(*storage.ResultRow) error) error { return result.ByKey(ctx, put) })
	})
	if err != nil {
		return err
	}
	return s.output.Commit()
}
