package main

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/fiedlerdb/fiedler/internal/testenv"
)

// orders has three kinds of order, by id % 3, and the dearest in two sizes, by id % 5 / 3.
const orders = `
	CREATE TABLE shop.orders AS
	SELECT id, (ARRAY['France', 'Spain'])[1 + id % 2] AS country, now() - id % 101 * interval '1 day' AS placed_at,
		(ARRAY[20, 200, 900 + id % 5 / 3 * 120])[1 + id % 3] + 6 * sin(id) * cos(7.7 * id) AS total,
		(ARRAY[30, 5, 18])[1 + id % 3] + cos(id) * cos(7.7 * id) AS items
	FROM generate_series(1, 900) id;
	ALTER TABLE shop.orders ADD PRIMARY KEY (id);
	GRANT USAGE ON SCHEMA shop TO workers; GRANT SELECT ON shop.orders TO workers`

// expectSQL checks a query's rows, given as CSV with spaces between them.
func (s terminalSession) expectSQL(want, query string) {
	s.t.Helper()
	if got := strings.Join(strings.Fields(s.fiedler("sql", "--csv", query))[1:], " "); got != want {
		s.t.Errorf("%s\n got %s\nwant %s", query, got, want)
	}
}

// TestAWorkingWeek follows an engineer who has only the right to submit. No role in it is a superuser.
func TestAWorkingWeek(t *testing.T) {
	t.Parallel()
	server := testenv.StartPostgres(t)
	as := func(role string) terminalSession { return newSession(t, "postgres://"+role+"@"+server.Address+"/shop") }
	admin := newSession(t, server.URL)
	admin.fiedler("sql", `CREATE ROLE dba LOGIN; CREATE ROLE engineer LOGIN; CREATE ROLE workers LOGIN`)
	admin.fiedler("sql", `CREATE DATABASE shop OWNER dba`)
	as("dba").fiedler("sql", `SELECT fiedler.grant('engineer', 'submit'), fiedler.grant('workers', 'work'); GRANT CREATE ON DATABASE shop TO engineer`)

	alerts := make(chan string, 10)
	webhook := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		var alert struct{ Event, Model string }
		if err := json.NewDecoder(r.Body).Decode(&alert); err != nil {
			t.Error(err)
		}
		alerts <- alert.Event + " " + alert.Model
	}))
	t.Cleanup(webhook.Close)
	awaitAlert := func(want string) {
		t.Helper()
		for timeout := time.After(2 * time.Minute); ; {
			select {
			case got := <-alerts:
				if got == want {
					return
				}
			case <-timeout:
				t.Fatalf("no alert %q came", want)
			}
		}
	}
	as("workers").startWorker("--webhook", webhook.URL)
	s := as("engineer")
	s.fiedler("sql", `CREATE SCHEMA shop;`+orders)

	// Monday: fit, wait, and explain.
	const columns = `"columns": ["total", "items"]`
	const fit = `CALL fiedler.cluster_and_wait('kinds', 'shop.orders', '{` + columns + `, "k": 3}')`
	s.fiedler("sql", fit)
	s.expectSQL("900,3", `SELECT count(*), count(DISTINCT (cluster, id % 3)) FROM fiedler_results.kinds`)
	s.expectSQL("3", `SELECT count(*) FROM fiedler.rules WHERE precision > 0.95 AND recall > 0.95`)
	var dear []struct {
		Cluster json.Number
		Rule    string
	}
	s.decode(&dear, "sql", `SELECT cluster, rule FROM fiedler.rules JOIN fiedler_results.kinds USING (version, cluster) WHERE id = 2`)
	s.expectSQL("300,2,2", `SELECT count(*), min(id % 3), max(id % 3) FROM shop.orders WHERE `+dear[0].Rule)
	s.fiedler("models", "name-cluster", "kinds", dear[0].Cluster.String(), "Dear")
	if got := s.fiedler("explain", "kinds", "2"); !strings.Contains(got, "Dear") || !strings.Contains(got, "total") {
		t.Errorf("got the explanation\n%s", got)
	}

	// Tuesday: filter, and drill down.
	const recentlyFrench = `country = 'France' AND placed_at > now() - interval '90 days 12 hours'`
	s.fiedler("cluster", "--table", "shop.orders", "--name", "french", "--columns", "total,items", "-k", "3", "--where", recentlyFrench)
	s.expectSQL("0", `SELECT count(*) FROM shop.orders LEFT JOIN fiedler_results.french f USING (id) WHERE (`+recentlyFrench+`) = (f.id IS NULL)`)
	s.fiedler("sql", `CALL fiedler.cluster_and_wait('dear', NULL, '{"within": "kinds:Dear", "columns": ["total"], "k": 2}')`)
	s.expectSQL("300,2", `SELECT count(*), count(DISTINCT (cluster, id % 5 / 3)) FROM fiedler_results.dear`)
	s.expectSQL("kinds", `SELECT parent_model FROM fiedler.models WHERE model = 'dear'`)

	// Wednesday: two orders are corrected, and a refit is compared with Monday's.
	s.fiedler("sql", `UPDATE shop.orders SET total = 900, items = 18 WHERE id IN (3, 6)`)
	s.fiedler("sql", fit)
	s.expectSQL("2,898", `SELECT sum(row_count) FILTER (WHERE from_cluster <> to_cluster), sum(row_count) FILTER (WHERE from_cluster = to_cluster)
		FROM fiedler.compare('kinds', 1, fiedler.version_at('kinds', now()))`)
	s.expectSQL("3 6", `SELECT row_key FROM fiedler.moved_rows('kinds', 1)`)

	// Thursday: a load loses most rows. The script stops, somebody is told, and readers keep Wednesday's result.
	s.fiedler("sql", `CREATE TABLE shop.lost AS SELECT * FROM shop.orders WHERE id > 90; DELETE FROM shop.orders WHERE id > 90`)
	if night := s.command("fiedler", "sql", fit); night.Run() == nil || !strings.Contains(night.Stderr.(*strings.Builder).String(), "held back") {
		t.Errorf("got %s, want the version held back", night.Stderr)
	}
	awaitAlert("held_back kinds")
	s.expectSQL("900,2", `SELECT count(*), max(version) FROM fiedler_results.kinds`)
	s.fiedler("sql", `INSERT INTO shop.orders TABLE shop.lost`)

	// Friday: a schedule refits only once the orders have drifted.
	s.fiedler("sql", `SELECT fiedler.schedule('nightly', '0 2 29 2 *', 'cluster', 'kinds', 'shop.orders', '{`+columns+`, "k": 3, "refit_on_drift": true}')`)
	night := func(versions string) {
		t.Helper()
		s.fiedler("sql", `SELECT fiedler.run_schedule('nightly')`)
		for range 2 { // The classification, and then any refit.
			s.fiedler("sql", `SELECT fiedler.wait(last_job, '2 minutes') FROM fiedler.schedules`)
		}
		s.expectSQL(versions, `SELECT version FROM fiedler.models WHERE model = 'kinds' AND is_current`)
	}
	night("2")
	s.fiedler("sql", `UPDATE shop.orders SET total = total + 180, items = items - 25 WHERE id % 3 = 0 AND id BETWEEN 9 AND 700`)
	night("4")
	awaitAlert("drift kinds")
}
