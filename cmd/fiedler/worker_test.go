package main

import (
	"fmt"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/fiedlerdb/fiedler/internal/testenv"
	"github.com/fiedlerdb/fiedler/storage"
)

func TestWorkerRunsTheJobOfARoleThatMayOnlySubmit(t *testing.T) {
	t.Parallel()
	server := testenv.StartPostgres(t)
	owner := newSession(t, server.URL)
	owner.fiedler("sql", "CREATE ROLE analyst LOGIN")
	if rights := owner.fiedler("grant", "analyst", "read,submit"); !strings.Contains(rights, "analyst  read, submit") {
		t.Errorf("got rights\n%s", rights)
	}
	worker := owner.command("fiedler", "worker", "--redis-url", testenv.Redis(t), "--queues", "nightly", "--json")
	check(t, worker.Start())
	var workers []struct{ Worker string }
	for deadline := time.Now().Add(time.Minute); len(workers) == 0; time.Sleep(50 * time.Millisecond) {
		if owner.decode(&workers, "sql", "TABLE fiedler.workers"); time.Now().After(deadline) {
			t.Fatalf("the worker did not start: %s", worker.Stderr)
		}
	}

	analyst := newSession(t, "postgres://analyst@"+server.Address+"/postgres")
	labelled := analyst.fiedler("cluster", "iris.csv", "-k", "3", "--queue", "nightly", "--output", "-")
	var job storage.JobRecord
	analyst.decode(&job, "jobs", "show", "1")
	if lines := strings.Count(labelled, "\n"); lines != 151 || job.Worker != workers[0].Worker || job.Owner != "analyst" {
		t.Errorf("got %d lines from a job of %s on worker %q, want 151 from one of analyst on %q", lines, job.Owner, job.Worker, workers[0].Worker)
	}

	check(t, worker.Process.Signal(syscall.SIGTERM))
	if err := worker.Wait(); err != nil || !strings.Contains(fmt.Sprint(worker.Stderr), `"job":1`) {
		t.Errorf("got %v and the log\n%s\nwant a clean stop and JSON that names the job", err, worker.Stderr)
	}
}
