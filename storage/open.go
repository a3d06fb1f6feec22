package storage

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5"

	"github.com/fiedlerdb/fiedler/jobs"
	"github.com/fiedlerdb/fiedler/jobs/table"
	"github.com/fiedlerdb/fiedler/storage/source"
)

// What fiedler_private.hold_source returns, besides "held" and "exposed".
const (
	sourceTrusted = "trusted"
	sourceBusy    = "busy"
)

const checkSource = `SELECT fiedler_private.check_source($1::oid, $2::oid)`

// open opens the job's source, if its owner may read it, and has the job admitted.
func (k *sink) open(ctx context.Context, need func(table.Schema) jobs.Need) (err error) {
	a := k.attempt
	k.source, err = source.Open(ctx, k.store.pool, source.Config{Schema: a.relation[0], Name: a.relation[1], Check: k.check})
	if err != nil || k.hooks.Admit == nil {
		return err
	}
	return k.hooks.Admit(k.source.Schema(), need(k.source.Schema()))
}

// check is [readableBy], and also holds a source that a producer could alter meanwhile.
func (k *sink) check(ctx context.Context, tx pgx.Tx, relation uint32) error {
	a := k.attempt
	if err := readableBy(a.owner, a.mark())(ctx, tx, relation); err != nil {
		return err
	}
	var hold string
	err := tx.QueryRow(ctx, `
		SELECT coalesce(nullif(fiedler_private.hold_source($1::oid, $2::oid), 'exposed'),
			fiedler_private.hold_source_as_installer($1::oid, $2::oid))`, a.owner, relation).Scan(&hold)
	switch {
	case err != nil || hold == sourceTrusted:
		return explain(err)
	case hold == sourceBusy:
		return k.store.stepBack(ctx, a, "waiting for another job, or maintenance, to finish with the source")
	}
	k.alterable = relation
	// The planner sees what was added after the snapshot, so the check must too.
	_, err = k.store.pool.Exec(ctx, checkSource, a.owner, relation)
	return explain(err)
}

// checkAgain replaces a job's error if its source would now be refused, since
// the text may come from a function that was added to it.
func (k *sink) checkAgain(ctx context.Context, cause error) error {
	if cause == nil || k.alterable == 0 || errors.Is(cause, ErrLeaseLost) || ctx.Err() != nil {
		return cause
	}
	if _, err := k.store.pool.Exec(ctx, checkSource, k.attempt.owner, k.alterable); err != nil {
		return explain(err)
	}
	return cause
}

// readableBy checks a source for a role, and marks the transaction that reads it.
func readableBy(role uint32, m mark) func(context.Context, pgx.Tx, uint32) error {
	return func(ctx context.Context, tx pgx.Tx, relation uint32) error {
		_, err := tx.Exec(ctx, `SELECT `+takeMark+`, fiedler_private.check_source($3::oid, $4::oid)`, m.class, m.id, role, relation)
		return explain(err)
	}
}
