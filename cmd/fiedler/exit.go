package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"syscall"

	"github.com/spf13/cobra"
)

const (
	exitDone = iota
	exitFailed
	exitUsage
	exitHeldBack
)

// exitError is an error with an exit status other than exitFailed.
type exitError struct {
	error
	status int
}

func (e exitError) Unwrap() error { return e.error }

// usage marks an error, if there is one, as a mistake in the command line.
func usage(err error) error {
	if err == nil {
		return nil
	}
	return exitError{err, exitUsage}
}

func usagef(format string, args ...any) error { return usage(fmt.Errorf(format, args...)) }

// explain prints an error and returns the exit status that goes with it.
func (a *app) explain(command *cobra.Command, err error) int {
	if err == nil {
		return exitDone
	}
	// A reader such as head has all that it wants. A socket's broken pipe is no PathError.
	if write, ok := errors.AsType[*fs.PathError](err); ok && errors.Is(write, syscall.EPIPE) {
		return exitDone
	}
	message := hidePasswords(err.Error())
	if errors.Is(err, context.Canceled) {
		message = "interrupted"
	}
	exit := exitError{status: exitFailed}
	if errors.As(err, &exit) && exit.status == exitUsage {
		message += fmt.Sprintf("\nSee `%s --help`.", command.CommandPath())
	}
	a.log.Error(message)
	return exit.status
}

var passwords = regexp.MustCompile(`(://?[^:/\s]*:)\S*(@)|(?i:(password=)('[^']*'|[^\s&"]*))`)

// hidePasswords covers a connection string that was typed where a name or a file belongs.
func hidePasswords(text string) string { return passwords.ReplaceAllString(text, "${1}${3}xxxxx${2}") }
