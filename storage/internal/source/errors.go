package source

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/fiedlerdb/fiedler/internal/suggest"
	"github.com/fiedlerdb/fiedler/jobs/spec"
)

// SQLSTATE codes.
const (
	invalidParameter      = "22023"
	readOnlyTransaction   = "25006"
	invalidSchemaName     = "3F000"
	insufficientPrivilege = "42501"
	undefinedObject       = "42704"
	wrongObjectType       = "42809"
	undefinedTable        = "42P01"
	invalidColumn         = "42P10"
	overSetting           = "53400"
	notInPrerequisite     = "55000"
	lockNotAvailable      = "55P03"
)

// finalClasses are the classes of SQLSTATE that come from the rows or from the
// relation's definition, and so would come again.
var finalClasses = []string{"0A", "21", "22", "23", "2F", "38", "39", "42", "54", "P0", readOnlyTransaction, notInPrerequisite}

func isFinal(e *pgconn.PgError) bool {
	return slices.ContainsFunc(finalClasses, func(class string) bool { return strings.HasPrefix(e.Code, class) })
}

func code(err error) string {
	if e, ok := errors.AsType[*pgconn.PgError](err); ok {
		return e.Code
	}
	return ""
}

// explain turns an error that another attempt would meet again into a refusal.
func (r *relation) explain(err error) error {
	if _, ok := errors.AsType[*pgproto3.ExceededMaxBodyLenErr](err); ok {
		return spec.Refuse("a row of %s is larger than %s", r.label, humanize.IBytes(maxRow)).Advise("exclude its largest columns")
	}
	e, ok := errors.AsType[*pgconn.PgError](err)
	if !ok {
		return err
	}
	switch {
	case r.oid == 0 && e.Code == wrongObjectType:
		return spec.Refuse("%s is not a table or a view", r.label).Advise("name one that is")
	case e.Code == overSetting:
		return OverSetting(e)
	case e.Code == insufficientPrivilege:
		return spec.NotPermitted.Refuse("the worker may not read %s (%s)", r.label, e.Message).
			Advise("grant that right to role %s, or submit the rows with --query", pgx.Identifier{r.role}.Sanitize())
	}
	if isFinal(e) {
		return spec.Refuse("%s cannot be read: %s", r.label, e.Message)
	}
	return fmt.Errorf("read %s: %w", r.label, err)
}

// OverSetting refuses a job that needs more than a setting of the server allows it.
func OverSetting(e *pgconn.PgError) error {
	return spec.OverLimit.Refuse("Postgres stopped the job: %s", e.Message).
		Advise("raise that limit for the workers' role or, so that less is sorted, give the source a primary key")
}

// explainCopy refuses what only a query can read: generated columns, and before
// Postgres 18 a materialized view.
func (r *relation) explainCopy(err error) error {
	if e, ok := errors.AsType[*pgconn.PgError](err); ok && (e.Code == wrongObjectType || e.Code == invalidColumn) {
		return spec.NotPermitted.Refuse("the worker may not lock %s against its owner, and cannot read it safely otherwise (%s)", r.label, e.Message).
			Advise("submit the rows with --query, or make the installation's owner a member of the role that owns it")
	}
	return err
}

// missing refuses a name that nothing has. Any role may list the names that it suggests.
func (r *relation) missing(ctx context.Context, db Beginner) error {
	tx, err := db.BeginTx(ctx, pgx.TxOptions{})
	if err != nil {
		return err
	}
	defer tx.Rollback(ctx)
	rows, _ := tx.Query(ctx, `
		SELECT pg_catalog.concat(nspname, '.', relname) FROM pg_catalog.pg_class JOIN pg_catalog.pg_namespace n ON n.oid = relnamespace
		WHERE relkind IN ('r', 'p', 'm', 'v', 'f') AND NOT relispartition AND nspname !~ '^(pg_|fiedler|information_schema$)'`)
	names, _ := pgx.CollectRows(rows, pgx.RowTo[string]) // Without them there is only no hint.
	return spec.NotFound.Refuse("%s does not exist%s", r.label, suggest.Hint(r.label, names)).Advise("check the name, or create it and run the job again")
}

// explainJoin is explain for a source that is opened on another's snapshot.
func (r *relation) explainJoin(err error) error {
	switch code(err) {
	case lockNotAvailable:
		return ErrLocked
	case invalidParameter, undefinedObject, notInPrerequisite, undefinedTable, invalidSchemaName:
		return errSnapshotLost
	}
	if errors.Is(err, errReplaced) {
		return errSnapshotLost
	}
	return r.explain(err)
}
