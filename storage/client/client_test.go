package client_test

import (
	"errors"
	"os/exec"
	"regexp"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/fiedlerdb/fiedler/internal/testenv"
	"github.com/fiedlerdb/fiedler/jobs"
	"github.com/fiedlerdb/fiedler/jobs/spec"
	"github.com/fiedlerdb/fiedler/storage"
	"github.com/fiedlerdb/fiedler/storage/client"
	"github.com/fiedlerdb/fiedler/worker"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestClient(t *testing.T) {
	ctx, url := t.Context(), testenv.Database(t)
	store, err := storage.Open(ctx, url)
	must(t, err)
	defer store.Close()
	work := func(job int64) error { return worker.Await(ctx, store, worker.Config{}, job, nil) }
	conn, err := pgx.Connect(ctx, url)
	must(t, err)
	defer conn.Close(ctx)
	_, err = conn.Exec(ctx, `CREATE TABLE signups (id integer PRIMARY KEY, age real, income real);
		INSERT INTO signups SELECT i, 30 + i % 2 * 30 + sin(i), 50000 + i % 2 * 40000 + 1000 * cos(i) FROM generate_series(1, 60) i;
		CREATE VIEW slow AS SELECT * FROM signups WHERE (SELECT pg_sleep(5)) IS NOT NULL`)
	must(t, err)
	c := client.New(conn)

	request := client.ClusterRequest{Model: "segments", Source: "signups"}
	request.Options.K, request.Options.MaxK = 2, 4
	if _, err := c.Cluster(ctx, request); !spec.IsRefusal(err) {
		t.Errorf("k with max_k: got %v, want a refusal at once", err)
	}
	request.Options.MaxK = 0
	id, err := c.Cluster(ctx, request)
	must(t, err)
	must(t, work(id))
	if job, err := c.Wait(ctx, id); err != nil || job.Version != 1 || job.Result != "segments" {
		t.Errorf("Wait: got %+v, %v, want version 1 in segments", job, err)
	}

	t.Setenv("FIEDLER_DATABASE_URL", url)
	ran := make(chan struct{})
	go func() {
		defer close(ran)
		ExampleClient_Classify()
	}()
	for deadline := time.Now().Add(time.Minute); work(id+1) != nil; time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("the example's job did not run")
		}
	}
	<-ran
	var cluster int
	must(t, conn.QueryRow(ctx, `SELECT cluster FROM fiedler_results.segments_signups WHERE id = 1001`).Scan(&cluster))

	for want, r := range map[spec.Code]client.ClusterRequest{
		spec.NotFound: {Source: "absent"},
		spec.BadInput: {Source: "signups", Options: jobs.ClusterOptions{Where: "age < 0"}},
		spec.TimedOut: {Source: "slow", Delivery: client.Delivery{Timeout: time.Millisecond}},
	} {
		id, err = c.Cluster(ctx, r)
		must(t, errors.Join(err, work(id)))
		_, err = c.Wait(ctx, id)
		if refusal := spec.RefusalOf(err); refusal == nil || refusal.Code != want || refusal.Advice == "" {
			t.Errorf("got %v, with the refusal %#v, want the code %s and advice", err, refusal, want)
		}
	}

	id, err = c.Cluster(ctx, request)
	must(t, err)
	_, err = c.Cancel(ctx, id)
	must(t, err)
	_, err = c.Wait(ctx, id)
	if ended, ok := errors.AsType[*client.JobError](err); !ok || ended.Job.State != jobs.Cancelled {
		t.Errorf("waiting for a cancelled job: got %v", err)
	}
}

func TestClientLinksNothingThatPreparesColumns(t *testing.T) {
	linked, err := exec.Command("go", "list", "-deps", ".").Output()
	must(t, err)
	if heavy := regexp.MustCompile(`.*(image|color|picture|asynq|redis|jobs/internal).*`).FindAll(linked, -1); heavy != nil {
		t.Errorf("the client links %s", heavy)
	}
}
