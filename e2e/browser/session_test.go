package browser

import (
	"fmt"
	"image/png"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/fiedlerdb/fiedler/internal/sketch"
	"github.com/fiedlerdb/fiedler/internal/testenv"
)

var binary string

func TestMain(m *testing.M) {
	var remove func()
	binary, remove = testenv.Binary()
	defer remove()
	m.Run()
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// session runs commands in a folder with the example data, on a database of its own.
type session struct {
	t        *testing.T
	dir, url string
}

func newSession(t *testing.T) session {
	t.Helper()
	s := session{t, t.TempDir(), testenv.Database(t)}
	check(t, os.CopyFS(s.dir, os.DirFS(filepath.Join(testenv.Root(), "examples", "data"))))
	return s
}

func (s session) fiedler(args ...string) {
	s.t.Helper()
	cmd := exec.CommandContext(s.t.Context(), binary, args...)
	cmd.Dir, cmd.Env = s.dir, []string{"FIEDLER_DATABASE_URL=" + s.url, "FIEDLER_HOME=" + s.path("home")}
	if output, err := cmd.CombinedOutput(); err != nil {
		s.t.Fatalf("fiedler %q: %v\n%s", args, err, output)
	}
}

func (s session) path(name string) string { return filepath.Join(s.dir, name) }

func (s session) read(name string) string {
	s.t.Helper()
	content, err := os.ReadFile(s.path(name))
	check(s.t, err)
	return string(content)
}

func (s session) write(name, content string) {
	s.t.Helper()
	check(s.t, os.MkdirAll(filepath.Dir(s.path(name)), 0o755))
	check(s.t, os.WriteFile(s.path(name), []byte(content), 0o644))
}

// writeFlowers draws three of each species in the folder flowers.
func (s session) writeFlowers() {
	for i := range 9 {
		var file strings.Builder
		species := sketch.Species()[i%3]
		check(s.t, png.Encode(&file, sketch.Flower(species, uint64(i))))
		s.write(fmt.Sprintf("flowers/%s/%d.png", species, i), file.String())
	}
}
