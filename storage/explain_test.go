package storage

import (
	"fmt"
	"strings"
	"testing"

	"github.com/fiedlerdb/fiedler/jobs/spec"
)

// expectRules has Postgres measure each rule of a model, which must agree with the view and reach least.
func (h *harness) expectRules(model, source string, least, tolerance float64) {
	h.t.Helper()
	for cluster := 1; cluster <= 3; cluster++ {
		const own = ` FROM fiedler.rules WHERE model = $1 AND cluster = $2 AND is_current`
		rule := h.text(`SELECT rule`+own, model, cluster)
		got := h.text(fmt.Sprintf(`
			WITH m AS (
				SELECT avg((cluster = $2)::integer) FILTER (WHERE %[1]s) p, avg(((%[1]s) IS TRUE)::integer) FILTER (WHERE cluster = $2) r
				FROM %s JOIN fiedler_results.%s USING (id))
			SELECT least(p, r) > $3 AND abs(p - precision) + abs(r - recall) <= $4, p, r FROM m, (SELECT *`+own+`) own`, rule, source, model),
			model, cluster, least, tolerance)
		if !strings.HasPrefix(got, "t ") {
			h.t.Errorf("%s, cluster %d: the rule %s gives %s", model, cluster, rule, got)
		}
	}
}

func TestRulesAreSQLForEveryType(t *testing.T) {
	t.Parallel()
	h := newHarness(t)
	h.exec(`CREATE TYPE size AS ENUM ('s', 'm', 'l');
		CREATE TABLE t AS SELECT id, x::real AS "a ""real""", (x / 1e9)::numeric AS tiny, round(x)::integer AS whole, x::numeric::money AS price,
			x * interval '1 hour' AS took, date '2024-01-01' + x::integer AS day, timestamptz '2024-01-01 00:00+00' + x * interval '1 minute' AS seen,
			time '09:00' + x * interval '1 minute' AS clock, ARRAY[sin(id * id), x] AS place, (enum_range(NULL::size))[1 + id % 3] AS size,
			(ARRAY[$$it's$$, $$a\'); --$$, 'é'])[1 + id % 3] AS word
		FROM (SELECT id, id % 3 * 50 + 5 * sin(id) AS x FROM generate_series(1, 150) id) s`)
	for i, column := range []string{`a \"real\"`, "tiny", "whole", "price", "took", "day", "seen", "clock", "place", "size", "word"} {
		model := fmt.Sprint("m", i)
		h.succeed(h.submit(spec.KindCluster, model, "t", `{"k": 3, "method": "kmeans", "columns": "`+column+`"}`))
		h.expectRules(model, "t", 0.999, 0)
		// The row is read from the table, and must be what the job made of it.
		_, e, err := h.Models.Explain(t.Context(), model, 0, "t", "7")
		h.must(err)
		h.expect(fmt.Sprint(e.Cluster), `SELECT cluster FROM fiedler_results.`+model+` WHERE id = 7`)
	}
}

func TestRulesAndExplanationsOfALargeSource(t *testing.T) {
	t.Parallel()
	h := newHarness(t)
	// Groups 0 and 1 differ in x, and group 2 lies far from both in y.
	h.exec(`CREATE TABLE t AS SELECT id, (id % 3 = 1)::integer * 8 + sin(id) + cos(id * id::float) AS x,
		(id % 3 = 2)::integer * 30 + cos(id * 3) + sin(id * id::float) AS y FROM generate_series(1, 9000) id`)
	h.succeed(h.submit(spec.KindCluster, "m", "t", `{"k": 3, "scale": "none"}`))
	h.expectRules("m", "t", 0.95, 0.01)
	for id := 3; id < 60; id += 3 { // Some are in the model's sample, and some are not.
		_, e, err := h.Models.Explain(t.Context(), "m", 0, "", fmt.Sprint(id))
		h.must(err)
		h.expect(fmt.Sprintf("%d; %d", e.Cluster, e.RunnerUp), `SELECT cluster FROM fiedler_results.m WHERE id IN ($1, 1000) ORDER BY id`, id)
		if e.Columns[0].Column != "x" || e.Columns[0].Share < 0.9 {
			t.Errorf("row %d: %+v", id, e)
		}
	}
	for _, key := range []string{"9001", "seven"} {
		if _, _, err := h.Models.Explain(t.Context(), "m", 0, "", key); spec.CodeOf(err) != spec.NotFound {
			t.Errorf("key %s: got %v", key, err)
		}
	}
}
