package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"
)

var errTooSlow = errors.New("over the time limit")

// usage is what a process took and printed.
type usage struct {
	Seconds float64
	PeakMiB float64
	Output  []byte
}

// watch runs a command to its end, or to the limit if that is not zero.
//
// A process inherits its parent's peak memory, and this one holds whole data
// sets. So a fresh copy of this program starts the command and measures it.
func watch(ctx context.Context, limit time.Duration, command ...string) (usage, error) {
	self, err := os.Executable()
	if err != nil {
		return usage{}, err
	}
	if limit > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, limit, errTooSlow)
		defer cancel()
	}
	var messages bytes.Buffer
	cmd := exec.CommandContext(ctx, self, append([]string{"watch"}, command...)...)
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	cmd.Stderr = &messages
	// These would hold the peers' BLAS below its best, or send a job to another installation's Redis.
	cmd.Env = slices.DeleteFunc(os.Environ(), func(v string) bool {
		return strings.HasPrefix(v, "OPENBLAS_CORETYPE=") || strings.HasPrefix(v, "OPENBLAS_L2_SIZE=") || strings.HasPrefix(v, "FIEDLER_")
	})
	output, err := cmd.Output()
	if ctx.Err() != nil {
		return usage{}, context.Cause(ctx)
	}
	if err != nil {
		return usage{}, fmt.Errorf("%s failed:\n%s", command[0], bytes.TrimSpace(messages.Bytes()))
	}
	var u usage
	err = json.Unmarshal(output, &u)
	return u, err
}

func newWatchCommand() *cobra.Command {
	return &cobra.Command{
		Use: "watch COMMAND...", Hidden: true, DisableFlagParsing: true, Args: cobra.MinimumNArgs(1),
		RunE: func(c *cobra.Command, args []string) error {
			cmd := exec.CommandContext(c.Context(), args[0], args[1:]...)
			cmd.Stderr = os.Stderr
			start := time.Now()
			output, err := cmd.Output()
			if err != nil {
				return err
			}
			u := usage{time.Since(start).Seconds(), float64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss) / 1024, output}
			if runtime.GOOS == "darwin" { // It counts bytes, not KiB.
				u.PeakMiB /= 1024
			}
			return json.NewEncoder(os.Stdout).Encode(u)
		},
	}
}
