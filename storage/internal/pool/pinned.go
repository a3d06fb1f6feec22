package pool

import (
	"cmp"
	"context"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
)

const rollbackTimeout = 5 * time.Second

// Pinned is a connection that is always in a transaction, so that a pooler never
// takes its server away. Each call commits and begins the next transaction in one
// round trip. Between calls it holds no snapshot, and no lock but its marks.
// The role's timeouts do not apply. It serves one call at a time.
type Pinned struct {
	pool         *Pool
	conn         *pgxpool.Conn // Nil once it is released.
	begin, setup string
}

// Send runs a batch as one transaction.
func (c *Pinned) Send(ctx context.Context, batch *pgx.Batch) error {
	batch.Queue(`COMMIT AND CHAIN`)
	batch.Queue(c.setup)
	err := c.conn.SendBatch(ctx, batch).Close()
	if err != nil {
		c.restart(ctx)
	}
	return err
}

// SendLast is Send, and then Release.
func (c *Pinned) SendLast(ctx context.Context, batch *pgx.Batch) error {
	defer c.Release()
	batch.Queue(`COMMIT`)
	return c.conn.SendBatch(ctx, batch).Close()
}

// Exec runs a statement.
func (c *Pinned) Exec(ctx context.Context, sql string, args ...any) (pgconn.CommandTag, error) {
	return exec(ctx, c.Send, sql, args)
}

// QueryRow runs a query when its row is scanned.
func (c *Pinned) QueryRow(ctx context.Context, sql string, args ...any) pgx.Row {
	return queryRow(ctx, c.Send, sql, args)
}

// BeginTx lends the open transaction, after any BeginQuery. Given an isolation
// level it begins another instead, without the marks and with the role's timeouts.
func (c *Pinned) BeginTx(ctx context.Context, options pgx.TxOptions) (pgx.Tx, error) {
	begin := cmp.Or(options.BeginQuery, `;`)
	if options.IsoLevel != "" {
		begin = `COMMIT; BEGIN ISOLATION LEVEL ` + string(options.IsoLevel)
	}
	tx, err := c.conn.BeginTx(ctx, pgx.TxOptions{BeginQuery: begin, CommitQuery: `COMMIT;` + c.begin})
	return &pinnedTx{Tx: tx, pinned: c}, err
}

type pinnedTx struct {
	pgx.Tx
	pinned *Pinned
	ended  bool
}

func (tx *pinnedTx) Commit(ctx context.Context) error {
	tx.ended = true
	return tx.Tx.Commit(ctx)
}

func (tx *pinnedTx) Rollback(ctx context.Context) error {
	if tx.ended || tx.pinned.conn == nil {
		return pgx.ErrTxClosed
	}
	tx.ended = true
	tx.pinned.restart(ctx)
	return nil
}

// restart rolls back, or else closes the connection, so that the next call fails.
func (c *Pinned) restart(ctx context.Context) {
	if _, err := c.conn.Exec(ctx, `ROLLBACK;`+c.begin); err != nil {
		_ = c.conn.Conn().Close(ctx)
	}
}

// Release rolls back and gives the connection up. It may be called again.
func (c *Pinned) Release() {
	if c.conn != nil {
		c.rollBack()
		c.pool.holdable.Release(1)
		c.pool.rest(0)
	}
}

func (c *Pinned) rollBack() {
	if c.conn.Conn().PgConn().TxStatus() != 'I' {
		ctx, cancel := context.WithTimeout(context.Background(), rollbackTimeout)
		defer cancel()
		_, _ = c.conn.Exec(ctx, `ROLLBACK`) // The pool closes a connection that is left in a transaction.
	}
	c.conn.Release()
	c.conn = nil
}
