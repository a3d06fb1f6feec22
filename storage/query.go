package storage

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/fiedlerdb/fiedler/storage/internal/pool"
)

// connection is the pool, or a connection that a job has reserved.
type connection interface {
	QueryRow(ctx context.Context, sql string, args ...any) pgx.Row
	Send(ctx context.Context, batch *pgx.Batch) error
}

// longBatch returns a batch whose statements may be long: they share a
// transaction without the role's timeouts.
func longBatch() *pgx.Batch {
	batch := &pgx.Batch{}
	batch.Queue(`SELECT ` + pool.NoTimeouts + `, ` + pool.OwnPath + `,
		pg_catalog.set_config('jit', 'off', true), pg_catalog.set_config('work_mem', '64MB', true)`)
	return batch
}

// longStatement is a longBatch of one statement.
func longStatement(sql string, args ...any) *pgx.Batch {
	batch := longBatch()
	batch.Queue(sql, args...)
	return batch
}

// exec runs a statement that gives nothing.
func (db *database) exec(ctx context.Context, sql string, args ...any) error {
	_, err := db.pool.Exec(ctx, sql, args...)
	return explain(err)
}

// queryValue reads one row of one column.
func queryValue[T any](ctx context.Context, db connection, sql string, args ...any) (value T, err error) {
	err = db.QueryRow(ctx, sql, args...).Scan(&value)
	return value, explain(err)
}

// queryValues reads one column, which may be JSON. With no rows the list is empty, not nil.
func queryValues[T any](ctx context.Context, db connection, sql string, args ...any) ([]T, error) {
	return collect(ctx, db, pgx.RowTo[T], sql, args)
}

// queryStructs reads columns into fields, by position.
func queryStructs[T any](ctx context.Context, db connection, sql string, args ...any) ([]T, error) {
	return collect(ctx, db, pgx.RowToStructByPos[T], sql, args)
}

func collect[T any](ctx context.Context, db connection, read pgx.RowToFunc[T], sql string, args []any) (all []T, err error) {
	batch := &pgx.Batch{}
	batch.Queue(sql, args...).Query(func(rows pgx.Rows) error {
		all, err = pgx.CollectRows(rows, read)
		return err
	})
	err = db.Send(ctx, batch)
	return all, explain(err)
}
