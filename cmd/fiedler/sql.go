package main

import (
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/fiedlerdb/fiedler/storage"
)

func newSQLCommand(a *app) *cobra.Command {
	var csv bool
	cmd := &cobra.Command{
		Use:   "sql [QUERY]",
		Short: "Run SQL in Fiedler's database",
		Long: `Run SQL in Fiedler's database. Several statements are one transaction.

With no QUERY it runs the statements on standard input or, on a terminal, opens psql.`,
		Example: `  fiedler sql 'SELECT cluster, count(*) FROM fiedler_results.penguins GROUP BY 1'
  fiedler sql --csv 'TABLE fiedler.eigenvalues' > eigenvalues.csv
  fiedler sql 'COPY customers FROM STDIN (FORMAT csv, HEADER)' < customers.csv`,
		Args: arguments("[QUERY]"),
		RunE: func(cmd *cobra.Command, args []string) error {
			if csv && a.json {
				return usagef("--csv and --json are both given: keep one")
			}
			return a.runSQL(cmd.Context(), args, csv)
		},
	}
	cmd.Flags().BoolVar(&csv, "csv", false, "print the rows as CSV")
	return cmd
}

func (a *app) runSQL(ctx context.Context, args []string, csv bool) error {
	script := strings.Join(args, "")
	if len(args) == 0 || script == standardStream {
		if len(args) == 0 && term.IsTerminal(int(a.stdin.file.Fd())) {
			return a.openPsql(ctx)
		}
		text, err := io.ReadAll(a.stdin)
		if err != nil {
			return err
		}
		script = strings.TrimPrefix(string(text), "\ufeff")
	}
	store, err := a.connect(ctx)
	if err != nil {
		return err
	}
	console := a.newConsole(csv)
	if err := store.RunSQL(ctx, script, console); err != nil {
		return errors.Join(err, console.flush())
	}
	return console.finish()
}

func (a *app) openPsql(ctx context.Context) error {
	if _, err := exec.LookPath("psql"); err != nil {
		return usagef("QUERY is missing, and psql is not on PATH to type one into")
	}
	if _, err := a.connect(ctx); err != nil {
		return err
	}
	url, err := a.database(ctx)
	if err != nil {
		return err
	}
	signal.Notify(make(chan os.Signal, 1), os.Interrupt) // Ctrl-C is for psql.
	address, environment := storage.WithoutPassword(url)
	psql := exec.Command("psql", "--dbname", address)
	psql.Env = append(os.Environ(), environment...)
	psql.Stdin, psql.Stdout, psql.Stderr = a.stdin.file, a.stdout, a.stderr
	return psql.Run()
}
