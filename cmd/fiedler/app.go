package main

import (
	"cmp"
	"context"
	"io"
	"os"
	"path/filepath"

	"github.com/adrg/xdg"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/fiedlerdb/fiedler/cmd/internal/terminal"
	"github.com/fiedlerdb/fiedler/internal/localpg"
	"github.com/fiedlerdb/fiedler/internal/seq"
	"github.com/fiedlerdb/fiedler/storage"
)

// app is what all commands share: the streams, the settings and the database.
type app struct {
	stdin          interruptible
	stdout, stderr io.Writer
	out            *terminal.Printer // Results.
	log            *terminal.Printer // Progress and notices.

	databaseURL, redisURL, home string
	json                        bool
	started                     bool // The command line was accepted.

	private *localpg.Server
	store   *storage.Store
}

// addFlags leaves the environment out of the flags' defaults, which help would print.
func (a *app) addFlags(flags *pflag.FlagSet) {
	flags.StringVar(&a.databaseURL, "database-url", "", "`URL` of the Postgres to use (default $FIEDLER_DATABASE_URL, or a private one)")
	flags.StringVar(&a.redisURL, "redis-url", "", "`URL` of the Redis that workers share (default $FIEDLER_REDIS_URL, or one in the process)")
	flags.StringVar(&a.home, "home", "", "`FOLDER` of the private Postgres (default $FIEDLER_HOME, or your data folder)")
	flags.BoolVar(&a.json, "json", false, "print the result as JSON")
}

// database returns the database's URL, having started the private Postgres if none is set.
func (a *app) database(ctx context.Context) (string, error) {
	if url := cmp.Or(a.databaseURL, os.Getenv("FIEDLER_DATABASE_URL")); url != "" {
		return url, nil
	}
	if a.private == nil {
		server, err := localpg.Start(ctx, cmp.Or(a.home, os.Getenv("FIEDLER_HOME"), filepath.Join(xdg.DataHome, "fiedler")))
		if err != nil {
			return "", err
		}
		a.private = server
	}
	return a.private.URL(), nil
}

// connect opens the store, once. It stays open until the command ends.
func (a *app) connect(ctx context.Context) (*storage.Store, error) {
	if a.store != nil {
		return a.store, nil
	}
	url, err := a.database(ctx)
	if err != nil {
		return nil, err
	}
	a.store, err = storage.Open(ctx, url)
	return a.store, err
}

// connected makes the body of a command that needs the store from its first line.
func (a *app) connected(run func(ctx context.Context, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		if _, err := a.connect(cmd.Context()); err != nil {
			return err
		}
		return run(cmd.Context(), args)
	}
}

func (a *app) close() error {
	if a.store != nil {
		a.store.Close()
	}
	if a.private != nil {
		return a.private.Close()
	}
	return nil
}

// fields is the JSON result of a command that has little to say.
type fields = map[string]any

// done prints what a command did: as a sentence, or with --json as a value.
func (a *app) done(value fields, format string, args ...any) error {
	if a.json {
		return a.out.JSON(value)
	}
	a.out.Line(format, args...)
	return nil
}

// printList prints records as a table, or with --json as an array. It says none if there are none.
func printList[T any](a *app, list []T, none string, columns []terminal.Column, row func(T) []string) error {
	switch {
	case a.json:
		return a.out.JSON(list)
	case len(list) == 0:
		a.log.Line("%s", none)
		return nil
	}
	a.out.Table(columns, seq.Map(list, row))
	return nil
}
