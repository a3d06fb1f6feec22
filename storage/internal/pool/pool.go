// Package pool shares a database's connections so that no limit on them can stall the workers.
//
// The limit may be pool_max_conns, the server's or a role's, or the size of a
// pooler's pool, which a client cannot see and other workers share. Two rules
// cover them all. A job takes its connections together, with [Pool.Reserve],
// and never asks for another while it holds them. And it takes them only if one
// more still answers, which is then there for leases and other brief calls.
package pool

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
	"golang.org/x/sync/semaphore"
)

// NoTimeouts is a select list that lifts a role's timeouts for the rest of a
// transaction. Postgres has transaction_timeout from version 17.
const NoTimeouts = `pg_catalog.set_config('statement_timeout', '0', true),
	pg_catalog.set_config('idle_in_transaction_session_timeout', '0', true),
	CASE WHEN pg_catalog.current_setting('transaction_timeout', true) IS NOT NULL THEN pg_catalog.set_config('transaction_timeout', '0', true) END`

// OwnPath is a select item that leaves only Postgres's own schema on the search path, for the rest of a
// transaction. Whoever can create in another could have a function that fits its arguments better than
// Postgres's, such as array_agg(integer), and so run with the rights of the worker that meant that one.
const OwnPath = `pg_catalog.set_config('search_path', 'pg_catalog, pg_temp', true)`

// Pool is a pool whose brief calls wait for their turn when the server takes no more connections.
type Pool struct {
	*pgxpool.Pool
	*usage
	strict bool
}

// usage is what a pool and its strict form share.
type usage struct {
	holdable *semaphore.Weighted // Connections that may be held for long: all but one.
	turn     sync.Mutex          // Of reservations, while connections are scarce.

	mu            sync.Mutex
	scarceUntil   time.Time
	restUntil     time.Time
	stopListening context.CancelFunc
}

// Open returns a pool for a connection string as libpq reads it. It does not
// connect, and no error shows a password.
func Open(ctx context.Context, url string) (*Pool, error) {
	config, err := parseConfig(url)
	if err != nil {
		return nil, err
	}
	// A ping could wait in a pooler's queue, for longer than pin would.
	config.ShouldPing = func(ctx context.Context, p pgxpool.ShouldPingParams) bool {
		return p.IdleDuration > time.Second && ctx.Value(pinning{}) == nil
	}
	p := &Pool{usage: &usage{holdable: semaphore.NewWeighted(int64(config.MaxConns - 1)), stopListening: func() {}}}
	p.Pool, err = pgxpool.NewWithConfig(context.WithoutCancel(ctx), config)
	return p, err
}

// Strict returns the pool with Exec, QueryRow and Send under [OwnPath], as a [Pinned] connection always is.
func (p *Pool) Strict() *Pool { return &Pool{Pool: p.Pool, usage: p.usage, strict: true} }

// isFull reports whether the server has turned a connection down because it has too many.
func isFull(err error) bool {
	const tooManyConnections = "53300"
	_, connecting := errors.AsType[*pgconn.ConnectError](err)
	e, ok := errors.AsType[*pgconn.PgError](err)
	return connecting && ok && e.Code == tooManyConnections
}

// acquire waits, for at most so long, until a full server lets it have a connection, old or new.
func (p *Pool) acquire(ctx context.Context, patience time.Duration) (*pgxpool.Conn, error) {
	for start := time.Now(); ; {
		conn, err := p.Acquire(ctx)
		if !isFull(err) || time.Since(start) > patience {
			return conn, err
		}
		p.noteScarcity()
		select {
		case <-ctx.Done():
			return nil, err
		case <-time.After(10*time.Millisecond + time.Since(start)/4):
		}
	}
}

func (p *Pool) with(ctx context.Context, call func(*pgxpool.Conn) error) error {
	conn, err := p.acquire(ctx, connectTimeout)
	if err != nil {
		return err
	}
	defer conn.Release()
	return call(conn)
}

// Exec runs a statement.
func (p *Pool) Exec(ctx context.Context, sql string, args ...any) (tag pgconn.CommandTag, err error) {
	if p.strict {
		return exec(ctx, p.Send, sql, args)
	}
	err = p.with(ctx, func(conn *pgxpool.Conn) error {
		tag, err = conn.Exec(ctx, sql, args...)
		return err
	})
	return tag, err
}

// QueryRow runs a query when its row is scanned.
func (p *Pool) QueryRow(ctx context.Context, sql string, args ...any) pgx.Row {
	if p.strict {
		return queryRow(ctx, p.Send, sql, args)
	}
	return rowFunc(func(dest ...any) error {
		return p.with(ctx, func(conn *pgxpool.Conn) error { return conn.QueryRow(ctx, sql, args...).Scan(dest...) })
	})
}

// Send runs a batch as one transaction.
func (p *Pool) Send(ctx context.Context, batch *pgx.Batch) error {
	if p.strict {
		batch.QueuedQueries = slices.Insert(batch.QueuedQueries, 0, &pgx.QueuedQuery{SQL: `SELECT ` + OwnPath})
	}
	return p.with(ctx, func(conn *pgxpool.Conn) error { return conn.SendBatch(ctx, batch).Close() })
}

type sender func(context.Context, *pgx.Batch) error

func exec(ctx context.Context, send sender, sql string, args []any) (tag pgconn.CommandTag, err error) {
	batch := &pgx.Batch{}
	batch.Queue(sql, args...).Exec(func(t pgconn.CommandTag) error {
		tag = t
		return nil
	})
	err = send(ctx, batch)
	return tag, err
}

func queryRow(ctx context.Context, send sender, sql string, args []any) pgx.Row {
	return rowFunc(func(dest ...any) error {
		batch := &pgx.Batch{}
		batch.Queue(sql, args...).QueryRow(func(row pgx.Row) error { return row.Scan(dest...) })
		return send(ctx, batch)
	})
}

type rowFunc func(dest ...any) error

func (scan rowFunc) Scan(dest ...any) error { return scan(dest...) }

// Listen calls notify with each payload on a channel, until the context ends or
// the connection fails. It returns nil at once, or as soon as it must, rather
// than keep a connection that a job needs.
func (p *Pool) Listen(ctx context.Context, channel string, notify func(payload string)) error {
	listening, stop := context.WithCancel(ctx)
	defer stop()
	p.mu.Lock()
	p.stopListening = stop
	p.mu.Unlock()
	if p.scarce() || !p.holdable.TryAcquire(1) {
		return nil
	}
	defer p.holdable.Release(1)
	err := p.AcquireFunc(listening, func(conn *pgxpool.Conn) error {
		defer conn.Conn().Close(ctx) // No other caller wants its notifications.
		_, err := conn.Exec(listening, `LISTEN `+channel)
		for err == nil {
			var n *pgconn.Notification
			if n, err = conn.Conn().WaitForNotification(listening); err == nil {
				notify(n.Payload)
			}
		}
		return err
	})
	if isFull(err) {
		p.noteScarcity()
	}
	if listening.Err() != nil {
		return ctx.Err()
	}
	return err
}
