package storage

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/fiedlerdb/fiedler/jobs/spec"
	"github.com/fiedlerdb/fiedler/storage/internal/source"
)

var (
	// ErrClaimed says that a job or a part is not there to be taken: another
	// worker has it, it has ended, or its time has not come.
	ErrClaimed = errors.New("already claimed")
	// ErrLeaseLost says that an attempt no longer holds its job. There is
	// nothing left to do for it but stop.
	ErrLeaseLost = errors.New("the attempt no longer holds its job")
	// ErrCancelled is the [ErrLeaseLost] of a job that was cancelled.
	ErrCancelled = fmt.Errorf("the job was cancelled: %w", ErrLeaseLost)
	// ErrOvertaken says that another job has published something that this one
	// must take into account. The attempt starts again with a new [Session].
	ErrOvertaken = errors.New("another job published first")
)

// kindError is an error that [errors.Is] also finds to be of a kind, without that kind's text.
type kindError struct {
	error
	kind error
}

func (e kindError) Unwrap() []error { return []error{e.error, e.kind} }

var errMakeRoom = errors.New("make room on the database's disk, or have the installation's owner keep fewer versions with fiedler models retain")

// SQLSTATE codes. The class FD is that of the functions that publish.
const (
	codeLeaseLost    = "FD001"
	codeOvertaken    = "FD002"
	codeNotPermitted = "42501"
	codeShortMessage = "08P01"
	codeBadArgument  = "22023"
	classBadData     = "22"
	codeReadOnly     = "25006"
	codeOverSetting  = "53400"
	codeOverLimit    = "54000"
	codeDiskFull     = "53100"
)

// refusalCodes sort what our SQL functions raise, where that is not bad input.
var refusalCodes = map[string]spec.Code{codeNotPermitted: spec.NotPermitted, "42704": spec.NotFound, "42P01": spec.NotFound, "P0002": spec.NotFound}

// explain turns what our SQL functions raise, and a missing privilege, into
// refusals. Any other error stays as it is.
func explain(err error) error {
	e, ok := errors.AsType[*pgconn.PgError](err)
	switch {
	case !ok:
		return err
	case e.Code == codeLeaseLost:
		return ErrLeaseLost
	case e.Code == codeOvertaken:
		return ErrOvertaken
	case e.SchemaName == "fiedler":
		return cmp.Or(refusalCodes[e.Code], spec.BadInput).Refuse("%s", e.Message)
	case e.Code == codeReadOnly: // No refusal: in a failover it passes.
		return fmt.Errorf("the database is read-only (%s): point the database URL at the primary, "+
			"or turn default_transaction_read_only off for this role", e.Message)
	case e.Code == codeOverSetting:
		return source.OverSetting(e)
	case e.Code == codeDiskFull && !errors.Is(err, errMakeRoom):
		return fmt.Errorf("%w: %w", err, errMakeRoom)
	case e.Code == codeNotPermitted:
		return spec.NotPermitted.Refuse("%s", e.Message).Advise("the installation's owner gives roles the rights read, submit and work with fiedler grant")
	}
	return err
}

// explainResult refuses a job whose result Postgres cannot hold, as no other attempt could store it.
func explainResult(err error) error {
	if e, ok := errors.AsType[*pgconn.PgError](err); ok && (e.Code == codeOverLimit || strings.HasPrefix(e.Code, classBadData)) {
		return spec.Refuse("the result cannot be stored: %s", e.Message)
	}
	return explain(err)
}

// explainLabels is explainResult for a label table, where only the key can exceed a limit.
func explainLabels(err error) error {
	if e, ok := errors.AsType[*pgconn.PgError](err); ok && e.Code == codeOverLimit {
		return spec.Refuse("a value of the key is too long for Postgres to index (%s)", e.Message).Advise("choose another key")
	}
	return explainResult(err)
}

func explainOpen(err error) error {
	if _, ok := errors.AsType[*pgconn.ConnectError](err); ok {
		return fmt.Errorf("%w: check the database URL, and that the server is running", err)
	}
	if e, ok := errors.AsType[*pgconn.PgError](err); ok && e.Code == codeNotPermitted {
		return spec.NotPermitted.Refuse("%s", e.Message).Advise("the database's owner must run fiedler migrate, then fiedler grant for this role")
	}
	return explain(err)
}
