package testenv

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

// Binary builds the fiedler command and returns its path, and a function that
// removes it. It panics on failure, since TestMain has no test to fail.
func Binary() (path string, remove func()) {
	dir, err := os.MkdirTemp("", "fiedler-binary")
	if err != nil {
		panic(err)
	}
	path, remove = filepath.Join(dir, "fiedler"), func() { _ = os.RemoveAll(dir) }
	if out, err := exec.Command("go", "build", "-C", Root(), "-o", path, "./cmd/fiedler").CombinedOutput(); err != nil {
		remove()
		panic(fmt.Sprintf("%v: %s", err, out))
	}
	return path, remove
}
