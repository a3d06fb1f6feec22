package source

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/fiedlerdb/fiedler/internal/table"
)

// maxRow bounds a row on the wire, and is checked before memory is taken for it.
const maxRow = 4 * table.MaxCell

// query is a statement whose parameters and results are all binary. It costs
// the server what binary COPY does, and unlike COPY it takes parameters.
type query struct {
	sql    string
	params [][]byte
	types  []uint32
}

// param adds a parameter and returns its placeholder.
func (q *query) param(value []byte, oid uint32) string {
	q.params, q.types = append(q.params, value), append(q.types, oid)
	return "$" + strconv.Itoa(len(q.params))
}

// each calls row with the fields of each row, which are nil for NULL and valid
// until it returns. After an error from row the other rows are discarded, so
// that the transaction lives on.
func (q *query) each(ctx context.Context, conn *pgconn.PgConn, row func(fields [][]byte) error) error {
	conn.Frontend().SetMaxBodyLen(maxRow)
	defer func() {
		if !conn.IsClosed() { // A broken connection is being drained in the background.
			conn.Frontend().SetMaxBodyLen(0)
		}
	}()
	binary := []int16{pgtype.BinaryFormatCode}
	result := conn.ExecParams(ctx, q.sql, q.params, q.types, binary, binary)
	var err error
	for err == nil && result.NextRow() {
		err = row(result.Values())
	}
	if _, closeErr := result.Close(); err == nil {
		err = closeErr
	}
	return err
}

// conn is the connection that holds the snapshot.
func (r *relation) conn() *pgconn.PgConn { return r.tx.Conn().PgConn() }

// from names the relation as t, with sampling if any, and starts a WHERE
// clause. The lock does not keep a partition from being attached, so members
// that the snapshot does not list are left out.
func (r *relation) from(suffix string) string {
	if len(r.members) == 1 {
		return ` FROM ONLY ` + r.name + ` t ` + suffix + ` WHERE true`
	}
	oids := list(r.members, ",", func(_ int, oid uint32) string { return strconv.FormatUint(uint64(oid), 10) })
	return fmt.Sprintf(` FROM %s t %s WHERE t.tableoid = ANY ('{%s}'::oid[])`, r.name, suffix, oids)
}

// sample is a clause that reads about so many pages.
func (r *relation) sample(pages int64) (clause string, share float64) {
	if pages >= r.pages {
		return "", 1
	}
	share = float64(pages) / float64(r.pages)
	return fmt.Sprintf(`TABLESAMPLE SYSTEM (%g) REPEATABLE (0)`, 100*share), share
}

func list[T any](items []T, separator string, text func(int, T) string) string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = text(i, item)
	}
	return strings.Join(texts, separator)
}

// Literal quotes text for SQL, whatever standard_conforming_strings is.
func Literal(text string) string {
	return "E'" + strings.NewReplacer(`\`, `\\`, `'`, `''`).Replace(text) + "'"
}
