package localpg

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
)

// inheritedDir is how a child on Linux names the folder that it inherits open.
// Through it, an unprivileged Postgres reaches its data inside root's home.
const inheritedDir = "/proc/self/fd/3"

// maxSocketDir leaves room for the socket's name in the 103 bytes that macOS allows.
const maxSocketDir = 103 - len("/.s.PGSQL.65535")

// runner runs Postgres's programs.
type runner struct {
	bin     string
	account account
	alive   *os.File
}

func (r runner) command(ctx context.Context, program string, data *os.File, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, filepath.Join(r.bin, program), append([]string{"-D", r.nameOf(data)}, args...)...)
	cmd.Dir = "/"
	cmd.ExtraFiles = []*os.File{data, r.alive}
	cmd.Env = append(slices.DeleteFunc(os.Environ(), func(variable string) bool {
		return strings.HasPrefix(variable, "PG") || strings.HasPrefix(variable, "FIEDLER_")
	}), "LC_ALL=C")
	// A session of its own keeps the terminal's Ctrl-C from the server.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Credential: r.account.Credential}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	return cmd
}

// nameOf is the path by which the child finds the folder.
func (r runner) nameOf(dir *os.File) string {
	if _, err := os.Stat(filepath.Dir(inheritedDir)); err == nil && r.account.Credential != nil {
		return inheritedDir
	}
	return dir.Name()
}

// socketDir is the data folder if a socket's address can name it, and otherwise a new closed folder.
func (r runner) socketDir(data *os.File) (string, error) {
	if len(data.Name()) <= maxSocketDir && !strings.ContainsAny(data.Name(), `,"`) {
		return r.nameOf(data), nil
	}
	dir, err := os.MkdirTemp("/tmp", "fiedler-") // TMPDIR may be too long as well.
	if err != nil {
		return "", err
	}
	return dir, r.account.own(dir)
}

// account is who the server runs as. The zero value is the caller.
type account struct{ *syscall.Credential }

// serverAccount chooses an unprivileged user when the caller is root, whom Postgres refuses.
func serverAccount(data string) (account, error) {
	if os.Geteuid() != 0 {
		return account{}, nil
	}
	if info, err := os.Stat(data); err == nil {
		if owner, ok := info.Sys().(*syscall.Stat_t); ok && owner.Uid != 0 {
			return account{&syscall.Credential{Uid: owner.Uid, Gid: owner.Gid}}, nil
		}
	}
	for _, name := range []string{"postgres", "nobody"} {
		if found, err := user.Lookup(name); err == nil {
			uid, uidErr := strconv.ParseInt(found.Uid, 10, 64)
			gid, gidErr := strconv.ParseInt(found.Gid, 10, 64)
			return account{&syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}}, errors.Join(uidErr, gidErr)
		}
	}
	return account{}, errors.New("the private Postgres cannot run as root, and there is no user postgres or nobody: " +
		"run as another user, or set FIEDLER_DATABASE_URL")
}

func (a account) own(path string) error {
	if a.Credential == nil {
		return nil
	}
	return os.Chown(path, int(a.Uid), int(a.Gid))
}

func (a account) hint() string {
	if a.Credential == nil {
		return ""
	}
	return fmt.Sprintf(" (it runs as user %d, who must be able to reach its programs and FIEDLER_HOME)", a.Uid)
}
