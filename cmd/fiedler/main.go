// Fiedler finds clusters of any shape in Postgres tables and in files.
package main

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"os/signal"
	"syscall"

	"github.com/fiedlerdb/fiedler/cmd/internal/terminal"
)

func main() {
	if os.Getenv("GOGC") == "" {
		paceCollections()
	}
	signals := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) { // As under nohup.
		signals = append(signals, syscall.SIGHUP)
	}
	ctx, stop := signal.NotifyContext(context.Background(), signals...)
	context.AfterFunc(ctx, stop) // A second Ctrl-C ends the program at once.
	// A closed pipe becomes an error, so that the private Postgres is still stopped.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	os.Exit(run(ctx, os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}

// run runs one command and returns its exit status.
func run(ctx context.Context, args []string, stdin *os.File, stdout, stderr io.Writer) int {
	a := &app{
		stdin: interruptible{ctx, stdin}, stdout: stdout, stderr: stderr,
		out: terminal.NewPrinter(stdout), log: terminal.NewPrinter(stderr),
	}
	root := newRootCommand(a)
	root.SetArgs(args)
	command, err := root.ExecuteContextC(ctx)
	if err != nil && !a.started {
		err = usage(err)
	}
	return a.explain(command, errors.Join(cmp.Or(err, a.out.Err()), a.close()))
}

// interruptible is a file whose reads Ctrl-C can end, as it cannot those of a terminal or a pipe.
type interruptible struct {
	ctx  context.Context
	file *os.File
}

func (r interruptible) Read(p []byte) (int, error) {
	var n int
	buffer, done := make([]byte, len(p)), make(chan error, 1) // An abandoned read must not write to p.
	go func() {
		var err error
		n, err = r.file.Read(buffer)
		done <- err
	}()
	select {
	case err := <-done:
		return copy(p, buffer[:n]), err
	case <-r.ctx.Done():
		return 0, r.ctx.Err()
	}
}
