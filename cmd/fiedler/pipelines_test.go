package main

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/fiedlerdb/fiedler/internal/testenv"
)

// pipelinesPage needs a worker and other programs, so TestDocs leaves its blocks to TestPipelines.
const pipelinesPage = "pipelines.md"

// startWorker returns once a worker serves the default queue, and stops it when the test ends.
func (s terminalSession) startWorker(flags ...string) {
	worker := s.command("fiedler", append([]string{"worker", "--redis-url", testenv.Redis(s.t)}, flags...)...)
	worker.Cancel = func() error { return worker.Process.Signal(syscall.SIGTERM) }
	check(s.t, worker.Start())
	s.t.Cleanup(func() {
		if _ = worker.Wait(); s.t.Failed() {
			s.t.Logf("the worker logged\n%s", worker.Stderr)
		}
	})
	var workers []struct{}
	for deadline := time.Now().Add(time.Minute); len(workers) == 0; time.Sleep(50 * time.Millisecond) {
		if s.decode(&workers, "sql", "SELECT worker FROM fiedler.workers WHERE state = 'ready'"); time.Now().After(deadline) {
			s.t.Fatal("the worker did not start")
		}
	}
}

// runAsDBT stands in for dbt where that is not installed: it rebuilds a model as a table, and after the commit runs its hook.
func (s terminalSession) runAsDBT(model string) {
	name := strings.TrimSuffix(filepath.Base(strings.Fields(model)[1]), ".sql")
	model = regexp.MustCompile(`{{ ref\('(\w+)'\) }}`).ReplaceAllString(strings.ReplaceAll(model, "{{ this }}", `"postgres"."public"."`+name+`"`), "$1")
	s.fiedler("sql", "DROP TABLE IF EXISTS "+name+"; CREATE TABLE "+name+" AS "+model[strings.LastIndex(model, "SELECT"):])
	if hook := regexp.MustCompile(`"sql": "(.*)", "transaction": false`).FindStringSubmatch(model); hook != nil {
		s.fiedler("sql", hook[1])
	}
}

func TestPipelines(t *testing.T) {
	t.Parallel()
	server := testenv.StartPostgres(t)
	host, port, _ := net.SplitHostPort(server.Address)
	s := newSession(t, server.URL)
	s.startWorker()
	write := func(path, text string) {
		check(t, os.MkdirAll(filepath.Join(s.dir, filepath.Dir(path)), 0o700))
		check(t, os.WriteFile(filepath.Join(s.dir, path), []byte(text), 0o600))
	}
	write("dbt_project.yml", "{name: shop, profile: shop, flags: {send_anonymous_usage_stats: false}}")
	write("profiles.yml", fmt.Sprintf("shop: {target: t, outputs: {t: {type: postgres, host: %s, port: %s, user: postgres, password: '', "+
		"dbname: postgres, schema: public}}}", host, port))
	here := strings.NewReplacer("replica.example.com", host, "'5432'", "'"+port+"'", "dbname 'shop'", "dbname 'postgres'", "'reporting'", "'postgres'")

	// For each section: a command that finds what it needs, how often it runs, and a query that must then give 3 clusters of 300 rows.
	recipes := map[string]struct {
		needs  string
		nights int
		result string
	}{
		"Pipelines":                      {"", 1, "SELECT id, id % 3 FROM customers"},
		"An SQL script":                  {"", 2, "SELECT id, cluster FROM fiedler_results.segments_customers WHERE version = 2"},
		"dbt":                            {"", 2, "SELECT id, s.cluster FROM segmented s JOIN fiedler_results.shoppers USING (id) WHERE version = 2"},
		"Airflow or cron":                {"", 2, "SELECT id, cluster FROM fiedler_results.nightly WHERE version = 1"},
		"Python with pandas":             {"python3 -c 'import pandas, sqlalchemy, psycopg2'", 1, "SELECT id, cluster FROM fiedler_results.frame"},
		"A column of your own table":     {"", 1, "SELECT id, segment FROM customers"},
		"Another database, or a replica": {"", 1, "SELECT id, cluster FROM fiedler_results.remote"},
	}
	page, err := os.ReadFile(filepath.Join(testenv.Root(), "docs", pipelinesPage))
	check(t, err)
	for _, section := range regexp.MustCompile(`(?m)^#+ `).Split(string(page), -1)[1:] {
		title, text, _ := strings.Cut(section, "\n")
		t.Run(title, func(t *testing.T) {
			s, recipe := terminalSession{t, s.dir, s.env}, recipes[title]
			if s.command("sh", "-c", recipe.needs).Run() != nil {
				t.Skipf("skipped: %s fails", recipe.needs)
			}
			for range recipe.nights {
				for _, block := range regexp.MustCompile("(?ms)^```(\\w+)\n(.*?)^```").FindAllStringSubmatch(here.Replace(text), -1) {
					language, code := block[1], block[2]
					switch _, noDBT := exec.LookPath("dbt"); {
					case language == "jinja" && noDBT == nil:
						write(strings.Fields(code)[1], code)
						continue
					case language == "jinja":
						s.runAsDBT(code)
						continue
					case title == "dbt" && noDBT != nil:
						continue
					}
					command := map[string]*exec.Cmd{
						"sh": s.command("sh", "-ec", code), "sql": s.command("fiedler", "sql", code), "python": s.command("python3", "-c", code),
					}[language]
					if output, err := command.Output(); err != nil {
						t.Fatalf("%v in\n%s\n%s%s", err, code, output, command.Stderr)
					}
				}
			}
			got := s.fiedler("sql", "--csv", "SELECT count(*), count(DISTINCT c), count(DISTINCT (c, id % 3)) FROM ("+recipe.result+") r (id, c)")
			if !strings.HasSuffix(got, "\n300,3,3\n") {
				t.Errorf("got %s", got)
			}
		})
	}
}
