package localpg

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
)

const oldestVersion = 14

// installPatterns are where packages put a server that is not on PATH.
var installPatterns = []string{
	"/usr/lib/postgresql/*/bin",                      // Debian, Ubuntu.
	"/usr/pgsql-*/bin",                               // Red Hat.
	"/usr/libexec/postgresql*",                       // Alpine.
	"/opt/homebrew/opt/postgresql*/bin",              // Homebrew on Apple silicon,
	"/usr/local/opt/postgresql*/bin",                 // on Intel,
	"/home/linuxbrew/.linuxbrew/opt/postgresql*/bin", // and on Linux.
	"/Applications/Postgres.app/Contents/Versions/*/bin",
}

// errNotInstalled reports that no usable Postgres server was found.
var errNotInstalled = errors.New("no Postgres server (14 or later) is installed: " +
	"run `apt install postgresql`, `brew install postgresql@17` or `conda install postgresql`, " +
	"or set FIEDLER_DATABASE_URL to use a server elsewhere")

var versionNumber = regexp.MustCompile(`\(PostgreSQL\) (\d+)`)

// findBinaries returns the folder of the major version that wrote the data. With
// no version it takes the one on PATH, or else the newest.
func findBinaries(ctx context.Context, version, data string) (string, error) {
	var found []int
	for _, dir := range binaryDirs() {
		major := majorVersion(ctx, dir)
		if major < oldestVersion {
			continue
		}
		if version == "" || version == strconv.Itoa(major) {
			return dir, nil
		}
		found = append(found, major)
	}
	if len(found) == 0 {
		return "", cmp.Or(ctx.Err(), errNotInstalled)
	}
	return "", fmt.Errorf("the data in %s was written by Postgres %s, but version %d is installed: "+
		"install Postgres %[2]s, upgrade the folder with pg_upgrade, or set FIEDLER_HOME to start afresh; the data is untouched",
		data, version, slices.Max(found))
}

func binaryDirs() []string {
	dirs := slices.DeleteFunc(filepath.SplitList(os.Getenv("PATH")), func(dir string) bool { return !filepath.IsAbs(dir) })
	for _, pattern := range installPatterns {
		matches, _ := filepath.Glob(pattern)
		slices.Reverse(matches)
		dirs = append(dirs, matches...)
	}
	if prefix := os.Getenv("CONDA_PREFIX"); prefix != "" {
		dirs = append(dirs, filepath.Join(prefix, "bin"))
	}
	return dirs
}

// majorVersion is 0 unless dir holds a whole server.
func majorVersion(ctx context.Context, dir string) int {
	if _, err := os.Stat(filepath.Join(dir, "postgres")); err != nil {
		return 0
	}
	output, _ := exec.CommandContext(ctx, filepath.Join(dir, "initdb"), "--version").Output()
	match := versionNumber.FindSubmatch(output)
	if match == nil {
		return 0
	}
	major, _ := strconv.Atoi(string(match[1]))
	return major
}
