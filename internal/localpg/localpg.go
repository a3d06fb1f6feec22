// Package localpg runs a private Postgres from the binaries that are installed.
//
// [Start] creates the server, starts it or joins it; the last [Server.Close]
// stops it. Processes agree through three file locks, which the kernel releases
// however their holder dies:
//
//	turn.lock    held by the one process that is starting, joining or leaving
//	users.lock   shared by every open Server
//	server.lock  inherited by Postgres, and so held while any part of it lives
//
// A server whose last user was killed keeps running until the next user leaves.
package localpg

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"
)

// Server is one use of a private Postgres.
type Server struct {
	home  home
	users *os.File
	state postmaster
}

// Start returns the private Postgres whose data is under dir, running. The
// settings, each "name=value", apply if this call is the one that starts it.
func Start(ctx context.Context, dir string, settings ...string) (*Server, error) {
	h, err := makeHome(dir)
	if err != nil {
		return nil, err
	}
	turn, err := waitLock(ctx, h.path(turnLock), syscall.LOCK_EX)
	if err != nil {
		return nil, err
	}
	defer turn.Close()
	users, err := waitLock(ctx, h.path(usersLock), syscall.LOCK_SH)
	if err != nil {
		return nil, err
	}
	state, err := h.ensureRunning(ctx, settings)
	if err != nil {
		return nil, errors.Join(err, users.Close())
	}
	return &Server{home: h, users: users, state: state}, nil
}

// URL connects to the server as its superuser. It holds no password: only this
// user can enter the socket's folder.
func (s *Server) URL() string {
	query := url.Values{"host": {s.state.socketDir}, "port": {s.state.port}, "sslmode": {"disable"}}
	// Unlike Go, libpq does not read "+" as a space.
	return "postgres://" + superuser + "@/postgres?" + strings.ReplaceAll(query.Encode(), "+", "%20")
}

// Port is the server's port, which is open only if it was started with listen_addresses.
func (s *Server) Port() string { return s.state.port }

// PID is the process id of the server.
func (s *Server) PID() int { return s.state.pid }

// Close stops the server, unless others are using it.
func (s *Server) Close() error {
	ctx, cancel := context.WithTimeout(context.Background(), stopTimeout)
	defer cancel()
	turn, err := waitLock(ctx, s.home.path(turnLock), syscall.LOCK_EX)
	if err != nil {
		return errors.Join(err, s.users.Close())
	}
	defer turn.Close()
	// Unlocking by name also covers the copies that a child holds between fork and exec.
	if err := errors.Join(syscall.Flock(int(s.users.Fd()), syscall.LOCK_UN), s.users.Close()); err != nil {
		return err
	}
	if used, err := isLocked(s.home.path(usersLock)); used || err != nil {
		return err
	}
	return s.home.stop(ctx)
}

const (
	superuser   = "postgres" // Not "fiedler": the default search path would then start with our schema.
	stopTimeout = 5 * time.Minute
)

// home is the folder that holds the data, the log and the locks.
type home string

const (
	turnLock   = "turn.lock"
	usersLock  = "users.lock"
	serverLock = "server.lock"
	dataDir    = "postgres"
	logFile    = "postgres.log"
)

func (h home) path(names ...string) string {
	return filepath.Join(append([]string{string(h)}, names...)...)
}

func makeHome(dir string) (home, error) {
	mode := os.FileMode(0o700)
	if os.Geteuid() == 0 {
		mode = 0o711 // Postgres runs as another user, who must pass through.
	}
	dir, err := filepath.Abs(dir)
	if strings.ContainsAny(dir, "\r\n") { // Postgres keeps its paths in a file, one to a line.
		return "", fmt.Errorf("the private Postgres cannot be kept in %q: set FIEDLER_HOME to a path with no line break", dir)
	}
	if err == nil {
		err = os.MkdirAll(dir, mode)
	}
	if err != nil {
		return "", fmt.Errorf("make the private Postgres's folder: %w: set FIEDLER_HOME to a folder that you can write to", err)
	}
	return home(dir), nil
}

// ensureRunning waits out a server that is starting or dying, and starts one if there is none.
func (h home) ensureRunning(ctx context.Context, settings []string) (state postmaster, err error) {
	launched := false
	err = poll(ctx, func() (bool, error) {
		alive, err := tryLock(h.path(serverLock), syscall.LOCK_EX)
		switch {
		case err != nil:
			return false, err
		case alive == nil:
			state = h.postmaster()
			return state.ready && answers(ctx, state), nil
		}
		defer alive.Close()
		if launched {
			return false, fmt.Errorf("the private Postgres did not start: %s", h.logTail())
		}
		launched = true
		return false, h.launch(ctx, alive, settings)
	})
	if launched && ctx.Err() != nil {
		stopCtx, cancel := context.WithTimeout(context.WithoutCancel(ctx), stopTimeout)
		defer cancel()
		return state, errors.Join(ctx.Err(), h.stop(stopCtx))
	}
	return state, err
}

func answers(ctx context.Context, state postmaster) bool {
	conn, err := new(net.Dialer).DialContext(ctx, "unix", state.socket())
	return err == nil && conn.Close() == nil
}

// stop asks for a fast shutdown and waits until every process has gone.
func (h home) stop(ctx context.Context) error {
	var asked postmaster
	err := poll(ctx, func() (bool, error) {
		if alive, err := isLocked(h.path(serverLock)); !alive || err != nil {
			return true, err
		}
		if state := h.postmaster(); asked.socketDir == "" && state.socketDir != "" {
			asked = state
			if err := syscall.Kill(state.pid, syscall.SIGINT); err != nil && !errors.Is(err, syscall.ESRCH) {
				return false, err
			}
		}
		return false, nil
	})
	if err != nil {
		return fmt.Errorf("stop the private Postgres: %w", err)
	}
	h.removeSocket(asked)
	return nil
}
