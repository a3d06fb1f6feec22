package spectral

import "fmt"

// InputError reports data or options that cannot be used. The same call will
// fail the same way, so a retry cannot help.
type InputError struct {
	Message string // The cause and the next step.
}

func (e *InputError) Error() string { return e.Message }

func inputErrorf(format string, args ...any) error {
	return &InputError{Message: fmt.Sprintf(format, args...)}
}
