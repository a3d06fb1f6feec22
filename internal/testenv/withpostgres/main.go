// Withpostgres runs a command with FIEDLER_TEST_DATABASE_URL set, so that a
// whole run of tests shares one server and leaves nothing behind.
package main

import (
	"context"
	"errors"
	"log"
	"os"
	"os/exec"
	"os/signal"
	"syscall"

	"github.com/fiedlerdb/fiedler/internal/testenv"
)

func main() {
	log.SetFlags(0)
	if err := run(os.Args[1], os.Args[2:]); err != nil {
		log.Fatal(err)
	}
}

func run(program string, args []string) (err error) {
	const variable = "FIEDLER_TEST_DATABASE_URL"
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	command := exec.CommandContext(ctx, program, args...)
	command.Stdout, command.Stderr = os.Stdout, os.Stderr
	if os.Getenv(variable) != "" {
		return command.Run()
	}
	dir, err := os.MkdirTemp("", "fiedler-test-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	server, url, err := testenv.SharedServer(ctx, dir)
	if err != nil {
		return err
	}
	command.Env = append(os.Environ(), variable+"="+url)
	return errors.Join(command.Run(), server.Close())
}
