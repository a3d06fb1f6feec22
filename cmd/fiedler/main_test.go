package main

import (
	"encoding/csv"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/fiedlerdb/fiedler/internal/testenv"
	"github.com/fiedlerdb/fiedler/spectral"
)

// TestMain puts this binary on PATH as fiedler.
func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"fiedler": main}) }

// TestScripts runs each file of testdata in a folder with the example data, on a database of its own.
func TestScripts(t *testing.T) {
	t.Parallel()
	testscript.Run(t, testscript.Params{
		Dir: "testdata",
		Setup: func(env *testscript.Env) error {
			env.Setenv("FIEDLER_DATABASE_URL", testenv.Database(t))
			return copyExamples(env.WorkDir)
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			// "status N ARGS" runs fiedler and wants that exit status.
			"status": func(ts *testscript.TestScript, _ bool, args []string) {
				if err := ts.Exec("fiedler", args[1:]...); err == nil || err.Error() != "exit status "+args[0] {
					ts.Fatalf("got %v, want exit status %s", err, args[0])
				}
			},
		},
	})
}

func copyExamples(dir string) error {
	return os.CopyFS(dir, os.DirFS(filepath.Join(testenv.Root(), "examples", "data")))
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// terminalSession runs commands in a folder with the example data.
type terminalSession struct {
	t   *testing.T
	dir string
	env []string
}

// newSession uses the database at url or, for none, a private Postgres.
func newSession(t *testing.T, url string) terminalSession {
	t.Helper()
	dir := t.TempDir()
	check(t, copyExamples(dir))
	env := slices.DeleteFunc(os.Environ(), func(variable string) bool { return strings.HasPrefix(variable, "FIEDLER_") })
	return terminalSession{t, dir, append(env, "FIEDLER_DATABASE_URL="+url, "FIEDLER_HOME="+filepath.Join(dir, "home"))}
}

func (s terminalSession) command(program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(s.t.Context(), program, args...)
	cmd.Dir, cmd.Env, cmd.Stderr = s.dir, s.env, &strings.Builder{}
	return cmd
}

// fiedler runs a command that must succeed, and returns its standard output.
func (s terminalSession) fiedler(args ...string) string {
	s.t.Helper()
	cmd := s.command("fiedler", args...)
	output, err := cmd.Output()
	if err != nil {
		s.t.Fatalf("fiedler %q: %v\n%s", args, err, cmd.Stderr)
	}
	return string(output)
}

func (s terminalSession) decode(value any, args ...string) {
	s.t.Helper()
	check(s.t, json.Unmarshal([]byte(s.fiedler(append([]string{"--json"}, args...)...)), value))
}

// agreement is the adjusted Rand index of two columns of a CSV text.
func agreement(t *testing.T, text, first, second string) float64 {
	t.Helper()
	rows, err := csv.NewReader(strings.NewReader(text)).ReadAll()
	check(t, err)
	numbered := func(name string) (labels []int) {
		at := slices.Index(rows[0], name)
		for _, row := range rows[1:] {
			labels = append(labels, slices.IndexFunc(rows, func(other []string) bool { return other[at] == row[at] }))
		}
		return labels
	}
	return spectral.AdjustedRand(numbered(first), numbered(second))
}
