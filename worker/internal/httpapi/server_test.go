package httpapi

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/fiedlerdb/fiedler/internal/testenv/teststore"
	"github.com/fiedlerdb/fiedler/jobs"
	"github.com/fiedlerdb/fiedler/jobs/model"
	"github.com/fiedlerdb/fiedler/storage"
)

// rig serves a model "a/b c" of two groups, around (0, 0) and (10, 10).
type rig struct {
	*teststore.Installation
	server *httptest.Server
}

const classifyPath = "/v1/models/a%2Fb%20c/classify"

func newRig(t testing.TB, token string) *rig {
	t.Helper()
	r := &rig{Installation: teststore.New(t)}
	r.Exec(`CREATE TABLE points AS SELECT id, id % 2 * 10 + sin(id) AS x, id % 2 * 10 + cos(id * 7) AS y FROM generate_series(1, 200) id`)
	r.fit(2)
	r.server = httptest.NewServer(Server{
		Store: r.Store, Token: token, Memory: 1 << 20, Ready: func(context.Context) error { return nil },
		Registry: prometheus.NewRegistry(), Logger: slog.New(slog.NewTextHandler(t.Output(), nil)),
	}.handler())
	t.Cleanup(r.server.Close)
	return r
}

func (r *rig) fit(k int) {
	r.Helper()
	var job int64
	r.Must(r.DB.QueryRow(r.Context(), `SELECT fiedler.cluster('a/b c', 'points', $1)`, fmt.Sprintf(`{"k": %d, "key": ["id"]}`, k)).Scan(&job))
	attempt, err := r.Store.Queues.Claim(r.Context(), job, "test", time.Hour)
	r.Must(err)
	session, err := attempt.Open(r.Context())
	r.Must(err)
	defer session.Close(r.Context())
	fit, err := session.ClusterJob(r.Context())
	r.Must(err)
	outcome, err := jobs.Cluster(r.Context(), fit)
	r.Must(err)
	r.Must(session.PublishVersion(r.Context(), outcome))
}

// send returns the status code and the body, as in "200 ok".
func (r *rig) send(method, path string, body io.Reader, change func(*http.Request)) string {
	r.Helper()
	request, err := http.NewRequestWithContext(r.Context(), method, r.server.URL+path, body)
	r.Must(err)
	if change != nil {
		change(request)
	}
	response, err := r.server.Client().Do(request)
	r.Must(err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	r.Must(err)
	return fmt.Sprint(response.StatusCode, " ", string(text))
}

func (r *rig) post(body string) string {
	r.Helper()
	return r.send(http.MethodPost, classifyPath, strings.NewReader(body), nil)
}

func (r *rig) expect(got string, wants ...string) {
	r.Helper()
	for _, want := range wants {
		if !strings.Contains(got, want) {
			r.Errorf("got %.300s, want %s in it", got, want)
		}
	}
}

func TestRowsGetTheClustersOfTheirLabels(t *testing.T) {
	t.Parallel()
	r := newRig(t, "")
	var rows string
	var want []int32
	r.Must(r.DB.QueryRow(t.Context(), `SELECT json_agg(p ORDER BY id), array_agg(cluster ORDER BY id)
		FROM points p JOIN fiedler_results."a/b c" USING (id)`).Scan(&rows, &want))
	for _, body := range []string{rows, `{"rows": ` + rows + `}`, "\uFEFF" + rows + "\r\n", strings.Repeat(" ", smallBody) + rows} {
		var response struct{ Rows []model.Classification }
		r.Must(json.Unmarshal([]byte(strings.TrimPrefix(r.post(body), "200 ")), &response))
		if len(response.Rows) != len(want) {
			t.Fatalf("got %d rows, want %d", len(response.Rows), len(want))
		}
		for i, row := range response.Rows {
			if row.Cluster != want[i] {
				t.Fatalf("row %d: got cluster %d, want %d", i, row.Cluster, want[i])
			}
		}
	}
	r.expect(r.post(`{"x": 900, "y": -900, "rows": [1]}`), `200 {"model":"a/b c","version":1,"rows":[{`, `"outlier":true`)
	r.expect(r.post(`[{"x": null, "y": null}]`), "200 ", `"cluster":null`)
	r.expect(r.post(`[]`), "200 ", `"rows":[]`)

	explain := func(query, body string) string {
		return r.send(http.MethodPost, classifyPath+query, strings.NewReader(body), nil)
	}
	r.expect(explain("?explain", `[{"x": 0, "y": 4}, {"x": null}]`), fmt.Sprintf(`{"cluster":%d,`, want[1]), fmt.Sprintf(`"runner_up":%d,`, want[0]),
		`"columns":[{"column":"x",`, `"runner_up":null,"runner_up_name":null,"columns":[]`)
	r.expect(explain("?explain=maybe", `[]`), "400 ", "true or false")
}

func TestFollowsPromotionsNamesAndDeletion(t *testing.T) {
	t.Parallel()
	r := newRig(t, "")
	const row = `{"x": 0, "y": 0}`
	r.expect(r.post(row), `"version":1`)
	r.fit(3)
	r.expect(r.post(row), `"version":2`)
	r.Exec(`SELECT fiedler.promote('a/b c', 1)`)
	r.expect(r.post(row), `"version":1`)
	r.Exec(`SELECT fiedler.name_cluster('a/b c', c, 'named') FROM generate_series(1, 2) c`)
	r.expect(r.post(row), `"cluster_name":"named"`)
	r.Exec(`SELECT fiedler.delete_model('a/b c')`)
	r.expect(r.post(row), "404 ", "there is no model")
}

func TestBadRequestsNameTheirCause(t *testing.T) {
	t.Parallel()
	r := newRig(t, "")
	for body, wants := range map[string][]string{
		``:                      {"400 ", "not JSON"},
		`[{"x": 1, "y": 2}`:     {"400 ", "not JSON"},
		`{"x": 1} {"x": 2}`:     {"400 ", "not JSON"},
		`null`:                  {"400 ", "row 1 is not"},
		`[{"x": 1, "y": 1}, 5]`: {"400 ", "row 2 is not"},
		`{"x": 1}`:              {"400 ", `\"y\"`},
		`{"x": "tall", "y": 1}`: {"400 ", `\"x\"`},
		"[" + strings.Repeat(`{},`, maxRows) + "{}]": {"413 ", "10000 rows"},
	} {
		r.expect(r.post(body), wants...)
	}
	ofUnknownLength := io.MultiReader(strings.NewReader(strings.Repeat(" ", maxBody+1)))
	r.expect(r.send(http.MethodPost, classifyPath, ofUnknownLength, nil), "413 ", "8 MiB")
	r.expect(r.send(http.MethodPost, "/v1/models/a%2Fb%20d/classify", strings.NewReader(`[]`), nil), "404 ", "did you mean")
	r.expect(r.send(http.MethodGet, classifyPath, nil, nil), "405 ")
	r.expect(r.send(http.MethodPost, classifyPath, strings.NewReader(`[]`), func(q *http.Request) { q.Host = "example.test" }), "403 ")
}

func TestTokenGuardsAllButHealth(t *testing.T) {
	t.Parallel()
	r := newRig(t, "secret")
	for header, want := range map[string]string{"": "401 ", "Bearer secre": "401 ", "Basic secret": "401 ", "bearer secret": "200 "} {
		authorize := func(q *http.Request) { q.Header.Set("Authorization", header) }
		r.expect(r.send(http.MethodPost, classifyPath, strings.NewReader(`[]`), authorize), want)
		r.expect(r.send(http.MethodGet, "/metrics", nil, authorize), want)
		r.expect(r.send(http.MethodGet, "/healthz", nil, authorize), "200 ")
		r.expect(r.send(http.MethodGet, "/readyz", nil, authorize), "200 ")
	}
}

func TestOnlyLoopbackGoesWithoutAToken(t *testing.T) {
	for address, want := range map[string]string{
		"8080": "127.0.0.1:8080", ":8080": "127.0.0.1:8080", "localhost:1": "localhost:1", "[::1]:1": "[::1]:1",
		"0.0.0.0:8080": "", "[::]:8080": "", "example.test:8080": "", "127.0.0.1": "", ":99999": "",
	} {
		if got, err := Resolve(address, ""); got != want || (err != nil) != (want == "") {
			t.Errorf("%s: got %q and the error %v, want %q", address, got, err, want)
		}
	}
	if _, err := Resolve("0.0.0.0:8080", "secret"); err != nil {
		t.Error(err)
	}
}

func TestCacheKeepsTheLatestModelsThatFit(t *testing.T) {
	cache := &modelCache{store: nil, memory: 100}
	for _, step := range []struct {
		name  string
		bytes int
		want  string
	}{{"a", 40, "a"}, {"b", 40, "ab"}, {"a", 40, "ba"}, {"c", 40, "ac"}, {"d", 500, "d"}} {
		cache.replace(step.name, &storage.SavedModel{Name: step.name, Bytes: step.bytes})
		got := ""
		for _, held := range cache.models {
			got += held.Name
		}
		if got != step.want {
			t.Fatalf("after using %s the cache holds %s, want %s", step.name, got, step.want)
		}
	}
}

func FuzzParseRecords(f *testing.F) {
	for _, seed := range []string{
		``, `{}`, `[ ]`, `[{"x": 1}]`, `{"rows": [ ]}`, `{"rows": [[1]]}`, `"text"`, `[{"\u0078": "a\\", "y": "]}"}, {"x": [ 1 , 2e3 ]}]`,
		`[{"x": "\ud800\""}, {"x": []}, {"x": false, "x": null}]`, "[{\"x\": \"\xff\"}]",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, body string) {
		records, err := parseRecords([]byte(body), []string{"x", "rows"})
		if err != nil {
			return
		}
		body = strings.TrimSpace(strings.TrimPrefix(body, "\uFEFF"))
		if !json.Valid([]byte(body)) {
			t.Fatalf("%q was taken for JSON", body)
		}
		var want []model.Record
		decoder := json.NewDecoder(strings.NewReader(body))
		if decoder.UseNumber(); decoder.Decode(&want) != nil {
			return // It is not a list.
		}
		if len(records) != len(want) {
			t.Fatalf("%q has %d rows, want %d", body, len(records), len(want))
		}
		for i, record := range records {
			// A list with a bracket in it is one of strings, or is nested.
			if got := record["x"]; fmt.Sprint(got) != fmt.Sprint(want[i]["x"]) && got != (nested{}) && reflect.TypeOf(got) != reflect.TypeFor[[]string]() {
				t.Errorf("%q: x is %#v, want %#v", body, got, want[i]["x"])
			}
		}
	})
}

func BenchmarkManyRows(b *testing.B) {
	r := newRig(b, "")
	body := "[" + strings.Repeat(`{"id": 123456, "x": 1.2345, "y": 10.2345},`, 999) + `{"x": 1, "y": 1}]`
	for b.Loop() {
		r.expect(r.post(body), "200 ")
	}
}

func BenchmarkOneRow(b *testing.B) {
	r := newRig(b, "")
	for b.Loop() {
		r.expect(r.post(`{"x": 1, "y": 1}`), "200 ")
	}
}
