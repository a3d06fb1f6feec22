package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/fiedlerdb/fiedler/internal/testenv"
	"github.com/fiedlerdb/fiedler/jobs/spec"
	"github.com/fiedlerdb/fiedler/storage"
)

func TestSpiralsWithNothingConfigured(t *testing.T) {
	t.Parallel()
	labelled := newSession(t, "").fiedler("cluster", testenv.Shared(t, "examples/spirals.csv"), "-k", "2", "--exclude", "label", "--output", "-")
	if ari := agreement(t, labelled, "label", "cluster"); ari != 1 {
		t.Errorf("got ARI %v, want 1", ari)
	}
}

func TestCommandsShareThePrivatePostgresAndStopIt(t *testing.T) {
	t.Parallel()
	s := newSession(t, "")
	var commands []*exec.Cmd
	for i := range 3 {
		commands = append(commands, s.command("fiedler", "cluster", "penguins.csv", "-k", "3", "--exclude", "species", "--name", fmt.Sprint("m", i)))
		check(t, commands[i].Start())
	}
	for _, command := range commands {
		if err := command.Wait(); err != nil {
			t.Errorf("%v: %s", err, command.Stderr)
		}
	}
	var models []storage.VersionRecord
	if s.decode(&models, "models"); len(models) != len(commands) {
		t.Errorf("got models %+v, want %d", models, len(commands))
	}
	if _, err := os.Stat(filepath.Join(s.dir, "home", "postgres", "postmaster.pid")); err == nil {
		t.Error("the private Postgres is still running")
	}
}

func TestPenguinsMatchTheirSpecies(t *testing.T) {
	t.Parallel()
	labelled := newSession(t, testenv.Database(t)).fiedler("cluster", "penguins.csv", "-k", "3", "--exclude", "species", "--output", "-")
	if ari := agreement(t, labelled, "species", "cluster"); ari < 0.9 {
		t.Errorf("got ARI %v, want at least 0.9", ari)
	}
}

func TestInterruptCancelsTheJob(t *testing.T) {
	t.Parallel()
	url := testenv.Database(t)
	s := newSession(t, url)
	s.fiedler("sql", "CREATE TABLE points AS SELECT i AS id, random() AS x FROM generate_series(1, 50) i")
	// The lock holds the job at its first read.
	conn, err := pgx.Connect(t.Context(), url)
	check(t, err)
	defer conn.Close(t.Context())
	_, err = conn.Exec(t.Context(), "BEGIN; LOCK points")
	check(t, err)

	command := s.command("fiedler", "cluster", "--table", "points", "--output", "out.csv")
	check(t, command.Start())
	var list []storage.JobRecord
	for deadline := time.Now().Add(time.Minute); len(list) == 0 && time.Now().Before(deadline); time.Sleep(50 * time.Millisecond) {
		s.decode(&list, "jobs", "--state", "running")
	}
	check(t, command.Process.Signal(os.Interrupt))
	if err := command.Wait(); command.ProcessState.ExitCode() != exitFailed || !strings.Contains(fmt.Sprint(command.Stderr), "job 1 was cancelled") {
		t.Errorf("got %v and %q, want exit status 1 and word of the cancellation", err, command.Stderr)
	}
	if s.decode(&list, "jobs"); len(list) != 1 || list[0].State != spec.Cancelled {
		t.Errorf("got jobs %+v, want one that is cancelled", list)
	}
	if left, _ := filepath.Glob(filepath.Join(s.dir, ".fiedler-*")); len(left) > 0 {
		t.Errorf("the output's draft was left: %v", left)
	}
}

func TestOddNamesWorkAndStayText(t *testing.T) {
	t.Parallel()
	s := newSession(t, testenv.Database(t))
	s.fiedler("sql", "CREATE TABLE canary ()")
	for _, name := range []string{
		`Sales "2026" it's`, "a.b.C", "顧客 Ünï", strings.Repeat("é", 31) + "x", `x"; DROP TABLE canary; --`, `'); DROP TABLE canary; %s $1 \`,
	} {
		quoted := pgx.Identifier{name}.Sanitize()
		s.fiedler("sql", fmt.Sprintf(`CREATE TABLE %s AS SELECT i AS %[1]s, i %% 2 * 100 + i / 7.0 AS "Y y" FROM generate_series(1, 40) i`, quoted))
		key := `"` + strings.ReplaceAll(name, `"`, `""`) + `"` // A list's items are quoted as in CSV.
		s.fiedler("cluster", "--table", quoted, "--key", key, "-k", "2", "--output", "out.csv")
		s.fiedler("models", "name-cluster", name, "1", name)
		var classified published
		s.decode(&classified, "classify", name, "--table", quoted, "--into", "_"+name[:len(name)-1])
		var rows []map[string]any
		s.decode(&rows, "sql", "SELECT * FROM "+classified.Result+" WHERE cluster = 1")
		if len(rows) != 20 || rows[0]["cluster_name"] != name || rows[0][name] == nil {
			t.Errorf("%s: got %v, want 20 rows with that key and cluster name", name, rows)
		}
	}
	s.fiedler("sql", "TABLE canary")
}
