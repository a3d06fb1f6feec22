package localpg

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strconv"
	"strings"
)

// defaultSettings keep commits durable and make bulk loads cheap.
var defaultSettings = []string{
	"listen_addresses=",
	"port=5432",
	"unix_socket_permissions=0700",
	"wal_level=minimal", // A table filled in the transaction that creates it skips the log.
	"max_wal_senders=0",
	"wal_buffers=16MB",
	"wal_init_zero=off",
	"min_wal_size=32MB",
	"max_wal_size=4GB",
	"checkpoint_timeout=15min",
	"work_mem=64MB",
	"maintenance_work_mem=256MB",
	"dynamic_shared_memory_type=mmap", // A container's /dev/shm is too small for work_mem.
	"autovacuum_naptime=5s",           // The server seldom lives for the default minute.
	"jit=off",
	"log_checkpoints=off",
	"log_min_error_statement=panic", // Statements may hold users' data.
}

// launch starts Postgres, which inherits the locked file alive, and does not wait for it.
func (h home) launch(ctx context.Context, alive *os.File, settings []string) error {
	version, err := os.ReadFile(h.path(dataDir, "PG_VERSION"))
	fresh := errors.Is(err, fs.ErrNotExist)
	if err != nil && !fresh {
		return fmt.Errorf("read the private Postgres: %w: set FIEDLER_HOME to a folder of your own", err)
	}
	bin, err := findBinaries(ctx, strings.TrimSpace(string(version)), h.path(dataDir))
	if err != nil {
		return err
	}
	user, err := serverAccount(h.path(dataDir))
	if err != nil {
		return err
	}
	run := runner{bin: bin, account: user, alive: alive}
	if fresh {
		if err := h.initialize(ctx, run, slices.Contains(settings, "fsync=off")); err != nil {
			return err
		}
	}
	h.clearCrash()
	return h.startServer(ctx, run, settings)
}

// initialize builds the data folder under another name, so that a killed initdb leaves no half of one.
func (h home) initialize(ctx context.Context, run runner, noSync bool) error {
	draft := h.path(dataDir + ".new")
	if err := errors.Join(os.RemoveAll(draft), os.Mkdir(draft, 0o700), run.account.own(draft)); err != nil {
		return fmt.Errorf("create the private Postgres: %w", err)
	}
	dir, err := os.Open(draft)
	if err != nil {
		return err
	}
	defer dir.Close()
	args := []string{"--username=" + superuser, "--auth=trust", "--encoding=UTF8", "--locale=C", "--no-instructions"}
	if noSync {
		args = append(args, "--no-sync")
	}
	if output, err := run.command(ctx, "initdb", dir, args...).CombinedOutput(); err != nil {
		return cmp.Or(ctx.Err(), fmt.Errorf("create the private Postgres in %s: %w%s\n%s",
			h, err, run.account.hint(), strings.TrimSpace(string(output))))
	}
	return os.Rename(draft, h.path(dataDir))
}

// clearCrash removes the lock files of a server that we started and that died.
// Postgres would refuse to start if some other process had its id by now.
func (h home) clearCrash() {
	ours, _ := os.ReadFile(h.path(serverLock))
	if state := h.postmaster(); strconv.Itoa(state.pid) == string(ours) {
		h.removeSocket(state)
		_ = os.Remove(h.path(dataDir, pidFile))
	}
}

func (h home) startServer(ctx context.Context, run runner, settings []string) error {
	dir, err := os.Open(h.path(dataDir))
	if err != nil {
		return err
	}
	defer dir.Close()
	log, err := os.OpenFile(h.path(logFile), os.O_WRONLY|os.O_CREATE|os.O_TRUNC|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	defer log.Close()
	socketDir, err := run.socketDir(dir)
	if err != nil {
		return fmt.Errorf("make a folder for the private Postgres's socket: %w", err)
	}
	args := []string{"-k", socketDir}
	for _, setting := range slices.Concat(defaultSettings, settings) {
		args = append(args, "-c", setting)
	}
	// The server outlives this command when others have joined it.
	server := run.command(context.WithoutCancel(ctx), "postgres", dir, args...)
	server.Stdout, server.Stderr = log, log
	if err := server.Start(); err != nil {
		return fmt.Errorf("start the private Postgres: %w%s", err, run.account.hint())
	}
	go func() { _ = server.Wait() }()
	return os.WriteFile(h.path(serverLock), []byte(strconv.Itoa(server.Process.Pid)), 0o600)
}
