package spec

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/fiedlerdb/fiedler/spectral"
)

// Code says what kind of thing stands in the way of a request.
type Code string

// The codes of a [Refusal].
const (
	BadInput     Code = "bad_input"     // The data or the options.
	NotFound     Code = "not_found"     // A name that nothing has.
	NotPermitted Code = "not_permitted" // A missing right or privilege.
	TimedOut     Code = "timed_out"
	OverLimit    Code = "over_limit" // More than a worker or the server allows.
)

// Refusal is an error that another attempt would meet again, so none is made.
type Refusal struct { //nolint:errname // It is the word that the manual and the messages use.
	Code   Code   `json:"code"`
	Cause  string `json:"cause"`
	Advice string `json:"advice,omitempty"` // The next step, if there is one to give.
}

// Refuse returns a refusal of bad input.
func Refuse(cause string, args ...any) *Refusal { return BadInput.Refuse(cause, args...) }

// Refuse returns a refusal with this code.
func (c Code) Refuse(cause string, args ...any) *Refusal {
	return &Refusal{Code: c, Cause: fmt.Sprintf(cause, args...)}
}

// Advise returns the refusal with a next step, in place of any that it had.
func (r Refusal) Advise(advice string, args ...any) error {
	r.Advice = fmt.Sprintf(advice, args...)
	return &r
}

func (r *Refusal) Error() string {
	if r.Advice == "" {
		return r.Cause
	}
	return r.Cause + ": " + r.Advice
}

// Unwrap makes a refusal of bad input, and no other, a [*spectral.InputError] too.
func (r *Refusal) Unwrap() error {
	if r.Code != BadInput {
		return nil
	}
	return &spectral.InputError{Message: r.Error()}
}

// RefusalOf finds the refusal in an error, or makes one of a [*spectral.InputError]. It is nil for any other.
func RefusalOf(err error) *Refusal {
	if r, ok := errors.AsType[*Refusal](err); ok {
		return r
	}
	if input, ok := errors.AsType[*spectral.InputError](err); ok {
		return &Refusal{Code: BadInput, Cause: input.Message}
	}
	return nil
}

// CodeOf returns the code of a refusal, and "" for any other error.
func CodeOf(err error) Code { return cmp.Or(RefusalOf(err), &Refusal{}).Code }

// IsRefusal reports whether a retry cannot help.
func IsRefusal(err error) bool { return RefusalOf(err) != nil }
