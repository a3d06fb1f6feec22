package jobs

import (
	"errors"
	"fmt"

	"github.com/fiedlerdb/fiedler/spectral"
)

// Refuse returns an error for input that will fail the same way on every
// attempt. The message gives the cause and the next step.
func Refuse(format string, args ...any) error {
	return &spectral.InputError{Message: fmt.Sprintf(format, args...)}
}

// IsRefusal reports whether err is about the input, so that a retry cannot help.
func IsRefusal(err error) bool {
	var input *spectral.InputError
	return errors.As(err, &input)
}
