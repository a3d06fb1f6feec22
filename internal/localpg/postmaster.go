package localpg

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

const pidFile = "postmaster.pid"

// postmaster is what a server says of itself in postmaster.pid, whose lines are
// listed in Postgres's pidfile.h.
type postmaster struct {
	pid       int
	port      string
	socketDir string // Empty until the server listens.
	ready     bool
}

func (p postmaster) socket() string { return filepath.Join(p.socketDir, ".s.PGSQL."+p.port) }

// postmaster reads as much of the file as the server has written, if any.
func (h home) postmaster() postmaster {
	text, _ := os.ReadFile(h.path(dataDir, pidFile))
	var lines [8]string
	copy(lines[:], strings.Split(string(text), "\n"))
	pid, err := strconv.Atoi(lines[0])
	if err != nil || pid <= 0 { // Negative for the single-user mode.
		return postmaster{}
	}
	state := postmaster{pid: pid, port: lines[3], socketDir: lines[4], ready: strings.TrimSpace(lines[7]) == "ready"}
	if state.socketDir == inheritedDir {
		state.socketDir = h.path(dataDir)
	}
	return state
}

// removeSocket clears what a server that is gone left of its socket.
func (h home) removeSocket(state postmaster) {
	if state.socketDir == "" {
		return
	}
	_ = os.Remove(state.socket())
	_ = os.Remove(state.socket() + ".lock")
	if state.socketDir != h.path(dataDir) {
		_ = os.Remove(state.socketDir)
	}
}

// logTail returns the last lines of the server's log and says where the rest is.
func (h home) logTail() string {
	text, _ := os.ReadFile(h.path(logFile))
	lines := strings.Split(strings.TrimSpace(string(text)), "\n")
	return strings.Join(lines[max(0, len(lines)-4):], "\n") + "\nits log is " + h.path(logFile)
}
