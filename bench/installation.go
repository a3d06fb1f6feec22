package main

import (
	"context"
	"fmt"
	"os"

	"github.com/jackc/pgx/v5"
	"github.com/spf13/cobra"

	"github.com/fiedlerdb/fiedler/internal/localpg"
	"github.com/fiedlerdb/fiedler/internal/testenv"
	"github.com/fiedlerdb/fiedler/spectral"
)

// maxPlainColumns is the most numbers that get a column each. More go in one real[].
const maxPlainColumns = 100

// installation is a fresh build of fiedler and a Postgres, in a temporary folder.
type installation struct {
	folder, binary string
	server         *localpg.Server
	conn           *pgx.Conn
}

// installed makes the body of a command that runs on an installation, which it then removes.
func installed(run func(*cobra.Command, *installation) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, _ []string) error {
		ctx := cmd.Context()
		folder, err := os.MkdirTemp("", "fiedler-bench-")
		if err != nil {
			return err
		}
		defer os.RemoveAll(folder)
		binary, remove := testenv.Binary()
		defer remove()
		in := &installation{folder: folder, binary: binary}
		if in.server, err = localpg.Start(ctx, folder); err != nil {
			return err
		}
		defer in.server.Close()
		if in.conn, err = pgx.Connect(ctx, in.server.URL()); err != nil {
			return err
		}
		defer in.conn.Close(context.Background())
		if _, err := in.fiedler(ctx, "migrate"); err != nil {
			return err
		}
		return run(cmd, in)
	}
}

// measure adds Postgres's CPU time to what work took. The server first writes out what earlier work left.
func (in *installation) measure(ctx context.Context, work func() (usage, error)) (usage, error) {
	if _, err := in.conn.Exec(ctx, "CHECKPOINT"); err != nil {
		return usage{}, err
	}
	before := familySeconds(in.server.PID())
	u, err := work()
	u.PostgresSeconds = familySeconds(in.server.PID()) - before
	return u, err
}

func (in *installation) watch(ctx context.Context, command ...string) (usage, error) {
	return in.measure(ctx, func() (usage, error) { return watch(ctx, 0, command...) })
}

func (in *installation) fiedler(ctx context.Context, args ...string) (usage, error) {
	return in.watch(ctx, append([]string{"env", "FIEDLER_DATABASE_URL=" + in.server.URL(), in.binary}, args...)...)
}

// load creates a table of the rows of data, with an id from 1.
func (in *installation) load(ctx context.Context, name string, data spectral.Rows) error {
	rows, columns := data.Dims()
	buf := make([]float64, columns)
	names, definitions := []string{"id", "x"}, ", x real[]"
	if columns <= maxPlainColumns {
		names, definitions = names[:1], ""
		for j := range columns {
			names = append(names, fmt.Sprint("x", j+1))
			definitions += fmt.Sprintf(", x%d double precision", j+1)
		}
	}
	return in.create(ctx, name, definitions, names, rows, func(i int) []any {
		cells := []any{i + 1}
		if columns > maxPlainColumns {
			return append(cells, data.Row(i, buf))
		}
		for _, v := range data.Row(i, buf) {
			cells = append(cells, v)
		}
		return cells
	})
}

// create fills a table whose columns, after its id, have the given definitions.
func (in *installation) create(ctx context.Context, name, definitions string, columns []string, rows int, row func(i int) []any) error {
	// In one transaction the rows skip the log, and the index is quicker to build after them.
	err := pgx.BeginFunc(ctx, in.conn, func(tx pgx.Tx) error {
		if _, err := tx.Exec(ctx, "CREATE TABLE "+name+" (id bigint NOT NULL"+definitions+")"); err != nil {
			return err
		}
		if _, err := tx.CopyFrom(ctx, pgx.Identifier{name}, columns, pgx.CopyFromSlice(rows, func(i int) ([]any, error) { return row(i), nil })); err != nil {
			return err
		}
		_, err := tx.Exec(ctx, "ALTER TABLE "+name+" ADD PRIMARY KEY (id)")
		return err
	})
	if err != nil {
		return err
	}
	_, err = in.conn.Exec(ctx, "VACUUM ANALYZE "+name)
	return err
}

func (in *installation) labels(ctx context.Context, relation string) ([]int, error) {
	rows, _ := in.conn.Query(ctx, "SELECT cluster FROM "+relation+" ORDER BY id") // CollectRows returns the error.
	return pgx.CollectRows(rows, pgx.RowTo[int])
}
