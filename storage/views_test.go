package storage

import (
	"testing"

	"github.com/jackc/pgx/v5"
)

// A plan that lists a version's rows again for each row of another view takes hours on a large model.
func TestJoinsListEachVersionOnce(t *testing.T) {
	t.Parallel()
	h := newHarness(t)
	h.createBlobs("points", 60)
	for _, model := range []string{"m", "m", "n"} {
		h.fit(model, "points")
	}
	type node struct {
		Function string  `json:"Function Name"`
		Loops    float64 `json:"Actual Loops"`
		Plans    []node
	}
	var calls func(node) float64
	calls = func(n node) (most float64) {
		if n.Function == "labels" || n.Function == "embedding" {
			return n.Loops
		}
		for _, child := range n.Plans {
			most = max(most, calls(child))
		}
		return most
	}
	const both = `fiedler.embedding e JOIN fiedler.labels l USING (model, version, row_key)`
	for range 2 {
		for _, from := range []string{
			both,
			both + ` JOIN fiedler.models m USING (model, version) WHERE m.is_current`,
			both + ` JOIN fiedler.models m USING (model, version) WHERE m.is_current AND model = 'm' AND NOT outlier`,
			both + ` JOIN fiedler.clusters c USING (model, version, cluster)`,
			`fiedler.labels a JOIN fiedler.labels b USING (model, row_key) WHERE b.version = a.version + 1`,
			`fiedler.labels JOIN fiedler.models m USING (model, version) JOIN points ON id::text = row_key WHERE m.is_current`,
		} {
			var plans []struct{ Plan node }
			h.must(h.pool.QueryRow(t.Context(), `EXPLAIN (ANALYZE, FORMAT JSON) SELECT FROM `+from, pgx.QueryExecModeExec).Scan(&plans))
			if got := calls(plans[0].Plan); got < 1 || got > 9 {
				t.Errorf("%s: rows were listed %v times for 3 versions", from, got)
			}
		}
		h.exec(`ANALYZE fiedler_private.model, fiedler_private.result, fiedler_private.version`)
	}
}
