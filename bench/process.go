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

	"github.com/prometheus/procfs"
	"github.com/spf13/cobra"
)

var errTooSlow = errors.New("over the time limit")

// usage is what a process took and printed.
type usage struct {
	Seconds, CPUSeconds float64
	PostgresSeconds     float64 // Of CPU, meanwhile. Only an installation measures it.
	PeakMiB             float64
	Output              []byte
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
	cmd.Env = environment()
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

// environment leaves out what would hold the peers' BLAS below its best, or send a job to another installation's Redis.
func environment() []string {
	return slices.DeleteFunc(os.Environ(), func(v string) bool {
		return strings.HasPrefix(v, "OPENBLAS_CORETYPE=") || strings.HasPrefix(v, "OPENBLAS_L2_SIZE=") || strings.HasPrefix(v, "FIEDLER_")
	})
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
			took := cmd.ProcessState.SysUsage().(*syscall.Rusage)
			u := usage{Seconds: time.Since(start).Seconds(), CPUSeconds: cpuSeconds(took), PeakMiB: float64(took.Maxrss) / 1024, Output: output}
			if runtime.GOOS == "darwin" { // It counts bytes, not KiB.
				u.PeakMiB /= 1024
			}
			return json.NewEncoder(os.Stdout).Encode(u)
		},
	}
}

func cpuSeconds(r *syscall.Rusage) float64 {
	return time.Duration(r.Utime.Nano() + r.Stime.Nano()).Seconds()
}

// familySeconds is the CPU time so far of a running process and of its children,
// alive or ended. It is 0 where there is no /proc.
func familySeconds(pid int) float64 {
	const ticksPerSecond = 100 // USER_HZ.
	processes, _ := procfs.AllProcs()
	ticks := 0
	for _, p := range processes {
		if s, err := p.Stat(); err == nil && (s.PID == pid || s.PPID == pid) {
			ticks += int(s.UTime+s.STime) + s.CUTime + s.CSTime
		}
	}
	return float64(ticks) / ticksPerSecond
}
