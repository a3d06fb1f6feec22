package storage

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"regexp"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/fiedlerdb/fiedler/internal/seq"
)

// Console receives what a user's own SQL produces.
type Console interface {
	// Read feeds COPY FROM STDIN, and Write takes COPY TO STDOUT.
	io.ReadWriter
	// Columns starts the rows of a statement that returns some.
	Columns(columns []SQLColumn) error
	// Row holds Postgres's text for each column, nil for NULL, until it returns.
	Row(cells [][]byte) error
	// Done ends a statement, with a tag such as "INSERT 0 3".
	Done(tag string) error
	Notice(message string)
}

// SQLColumn is a column of a statement's rows.
type SQLColumn struct {
	Name  string
	oid   uint32
	types *pgtype.Map
}

// IsNumber reports whether the column holds numbers.
func (c SQLColumn) IsNumber() bool {
	switch c.oid {
	case pgtype.Int2OID, pgtype.Int4OID, pgtype.Int8OID, pgtype.Float4OID, pgtype.Float8OID, pgtype.NumericOID:
		return true
	}
	return false
}

// JSON spells a cell as the JSON value that is most like it, or else as a string.
func (c SQLColumn) JSON(cell []byte) ([]byte, error) {
	switch {
	case cell == nil:
		return []byte("null"), nil
	case c.oid == pgtype.BoolOID:
		return json.Marshal(string(cell) == "t")
	case (c.IsNumber() || c.oid == pgtype.JSONOID || c.oid == pgtype.JSONBOID) && json.Valid(cell): // NaN is not.
		return cell, nil
	}
	if t, ok := c.types.TypeForOID(c.oid); ok {
		var cells pgtype.Array[*string]
		if array, ok := t.Codec.(*pgtype.ArrayCodec); ok &&
			c.types.Scan(pgtype.TextArrayOID, pgtype.TextFormatCode, cell, &cells) == nil && len(cells.Dims) <= 1 {
			return SQLColumn{oid: array.ElementType.OID, types: c.types}.jsonArray(cells.Elements)
		}
	}
	return json.Marshal(string(cell))
}

func (c SQLColumn) jsonArray(cells []*string) ([]byte, error) {
	items := make([]json.RawMessage, len(cells))
	for i, cell := range cells {
		if cell == nil {
			continue
		}
		var err error
		if items[i], err = c.JSON([]byte(*cell)); err != nil {
			return nil, err
		}
	}
	return json.Marshal(items)
}

// RunSQL runs a user's statements. As with psql -c, they are one transaction
// unless they say otherwise. It speaks the protocol itself because pgx has no
// call that mixes COPY with other statements.
func (s *Store) RunSQL(ctx context.Context, script string, console Console) error {
	pooled, err := s.pool.Acquire(ctx)
	if err != nil {
		return explain(err)
	}
	conn := pooled.Hijack() // The statements may leave the session in any state.
	defer conn.Close(context.WithoutCancel(ctx))
	pg := conn.PgConn()
	pg.Frontend().Send(&pgproto3.Query{String: script})
	if err := pg.Frontend().Flush(); err != nil {
		return err
	}
	err = relay(ctx, pg, conn.TypeMap(), console)
	if failure, ok := errors.AsType[*pgconn.PgError](err); ok {
		return s.explainStatement(ctx, script, failure)
	} else if err != nil {
		stopCtx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Second)
		defer cancel()
		_ = pg.CancelRequest(stopCtx) // Otherwise the statement runs on, and commits.
	}
	return err
}

func relay(ctx context.Context, pg *pgconn.PgConn, types *pgtype.Map, console Console) error {
	for {
		message, err := pg.ReceiveMessage(ctx)
		switch message := message.(type) {
		case *pgproto3.RowDescription:
			err = console.Columns(seq.Map(message.Fields, func(field pgproto3.FieldDescription) SQLColumn {
				return SQLColumn{Name: string(field.Name), oid: field.DataTypeOID, types: types}
			}))
		case *pgproto3.DataRow:
			err = console.Row(message.Values)
		case *pgproto3.CommandComplete:
			err = console.Done(string(message.CommandTag))
		case *pgproto3.CopyInResponse:
			err = copyIn(pg.Frontend(), console)
		case *pgproto3.CopyData:
			_, err = console.Write(message.Data)
		case *pgproto3.NoticeResponse:
			console.Notice(message.Message)
		case *pgproto3.ErrorResponse:
			err = pgconn.ErrorResponseToPgError(message)
		case *pgproto3.ReadyForQuery:
			if message.TxStatus == 'T' {
				return errors.New("the statements left a transaction open, so it was rolled back: end them with COMMIT")
			}
			return nil
		}
		if err != nil {
			return err
		}
	}
}

func copyIn(server *pgproto3.Frontend, from io.Reader) error {
	buffer := make([]byte, 64<<10)
	for {
		n, err := from.Read(buffer)
		server.Send(&pgproto3.CopyData{Data: buffer[:n]})
		if errors.Is(err, io.EOF) {
			server.Send(&pgproto3.CopyDone{})
			return server.Flush()
		}
		if err := errors.Join(err, server.Flush()); err != nil {
			return err
		}
	}
}

// explainStatement gives all that Postgres said.
func (s *Store) explainStatement(ctx context.Context, script string, failure *pgconn.PgError) error {
	message := s.Sources.withHint(ctx, script, failure)
	if failure.SchemaName == "fiedler" {
		failure.Where = "" // The lines of our functions tell a user nothing.
	}
	for _, more := range []string{failure.Detail, failure.Hint, failure.Where} {
		if more != "" {
			message += "\n" + more
		}
	}
	return errors.New(message)
}

var passwordSetting = regexp.MustCompile(`(^[a-z]+://[^:/]*):[^/]*(@)|\bpassword\s*=\s*('(\\.|[^'])*'|[^\s&]*)&?`)

// WithoutPassword moves a connection string's password to the environment of a
// libpq program, where other users cannot see it.
func WithoutPassword(url string) (address string, environment []string) {
	if config, err := pgconn.ParseConfig(url); err == nil && config.Password != "" {
		environment = []string{"PGPASSWORD=" + config.Password}
	}
	return strings.TrimRight(passwordSetting.ReplaceAllString(url, "${1}${2}"), "?&"), environment
}
