package worker

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/fiedlerdb/fiedler/internal/testenv"
)

func TestBadNightsAreToldInEveryWay(t *testing.T) {
	t.Parallel()
	r, address := newRig(t), testenv.FreeAddress(t)
	var accepting atomic.Bool
	posts := make(chan map[string]any, 100)
	hook := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		var body map[string]any
		if err := json.NewDecoder(request.Body).Decode(&body); err != nil || !accepting.Load() {
			http.Redirect(w, request, "/elsewhere", http.StatusFound)
			return
		}
		posts <- body
	}))
	defer hook.Close()
	listener, err := pgx.Connect(t.Context(), r.URL)
	r.Must(err)
	defer listener.Close(t.Context())
	_, err = listener.Exec(t.Context(), `LISTEN fiedler_jobs`)
	r.Must(err)

	config := Config{Listen: address, Concurrency: 1, Webhook: hook.URL + "/secret"}
	stop := r.start(config)
	const fit = `SELECT fiedler.cluster('m', 'points', '{"k": 2}')`
	r.ends(get[int64](r, fit), "succeeded 1")
	r.Exec(`CREATE TABLE moved AS SELECT id, x + 500 AS x, y FROM points; DELETE FROM points WHERE id > 12`)
	r.ends(get[int64](r, fit), "succeeded 1")
	r.ends(get[int64](r, `SELECT fiedler.classify('m', 'moved')`), "succeeded 1")
	r.ends(r.submit("<!channel>", ""), "failed 1")
	for i, want := range []string{`"succeeded"}`, `"succeeded", "held_back" : true}`, `"succeeded", "drift" : true}`, `"failed"}`} {
		n, err := listener.WaitForNotification(t.Context())
		r.Must(err)
		contains(t, n.Payload, fmt.Sprintf(`{"id" : %d, "state" : %s`, i+1, want))
	}
	contains(t, r.fetch(address, "/metrics"), `fiedler_attempts_total{kind="cluster",outcome="held_back"} 1`, "fiedler_drift_total 1")

	// What the webhook has turned down is delivered after a restart.
	r.await(`SELECT min(tries) > 0 AND count(*) = 3 FROM fiedler_private.alert`)
	stop()
	accepting.Store(true)
	stop = r.start(config)
	r.await(`NOT EXISTS (SELECT FROM fiedler_private.alert)`)
	stop()
	texts := map[string]string{}
	for range len(posts) {
		post := <-posts
		texts[fmt.Sprint(post["event"], post["job"])] = fmt.Sprint(post["text"])
	}
	contains(t, texts["held_back2"], "job 2 (cluster public.points, model m) was held back: ", "rows")
	contains(t, texts["drift3"], "found drift: ")
	contains(t, texts["failed4"], "&lt;!channel&gt;", "does not exist")
	log := r.log.String()
	contains(t, log, "outcome=held_back", " drift=", "status 302")
	if len(texts) != 3 || strings.Contains(log, "secret") || strings.Contains(log, hook.Listener.Addr().String()) {
		t.Errorf("got the alerts %v, or the log shows the webhook", texts)
	}
}

func TestASilentWebhookDelaysNoJob(t *testing.T) {
	t.Parallel()
	r, called, done := newRig(t), make(chan struct{}, 100), make(chan struct{})
	hook := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
		called <- struct{}{}
		<-done
	}))
	defer hook.Close()
	defer close(done)
	stop := r.start(Config{Concurrency: 1, Webhook: hook.URL})
	r.ends(r.submit("absent", ""), "failed 1")
	<-called
	r.ends(r.submit("points", ""), "succeeded 1")
	stop()
	r.await(`SELECT due_at < now() FROM fiedler_private.alert`)
}
