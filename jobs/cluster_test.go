package jobs_test

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/fiedlerdb/fiedler/internal/table"
	"github.com/fiedlerdb/fiedler/jobs"
	"github.com/fiedlerdb/fiedler/jobs/spec"
	"github.com/fiedlerdb/fiedler/spectral"
)

func TestLabelsDependOnNeitherRowOrderNorParts(t *testing.T) {
	t.Parallel()
	s, truth := generate("x,y,plan", 30_000, 3, 1, func(r *rand.Rand, g int) row {
		values := append(blob(r, g), pickLevel(r, g, 3, 0.8))
		if r.IntN(50) == 0 {
			values[r.IntN(3)] = nil
		}
		return values
	})
	first := cluster(t, s, `{"k": 3}`)
	if score := agreement(first.labels, truth); score < 0.98 || s.scans != 1 {
		t.Errorf("ARI %.3f in %d scans, want 0.98 in 1", score, s.scans)
	}

	rand.New(rand.NewPCG(1, 1)).Shuffle(len(s.rows), func(i, j int) { s.rows[i], s.rows[j] = s.rows[j], s.rows[i] })
	s.schema.Bytes = 1 << 40 // Too large to keep.
	second, err := run(t.Context(), &sink{source: s, parts: 3}, `{"k": 3}`, nil)
	check(t, err)
	if !maps.Equal(first.labels, second.labels) {
		t.Error("the labels differ")
	}
	for i, c := range first.Clusters {
		if other := second.Clusters[i]; c.Size != other.Size || c.Profile.Summary != other.Profile.Summary {
			t.Errorf("cluster %+v became %+v", c, other)
		}
	}
}

func TestValuesReachTheFitUnchanged(t *testing.T) {
	s, _ := generate("x,y", 200, 2, 2, func(r *rand.Rand, g int) row { return row{1e6 + float64(g) + r.Float64(), r.Float64() / 3} })
	data := mat.NewDense(len(s.rows), 2, nil)
	for i, r := range s.rows {
		data.SetRow(i, []float64{r[1].(float64), r[2].(float64)})
	}
	want, err := spectral.Fit(t.Context(), data, spectral.Options{K: 2, Method: spectral.KNN, Neighbors: 5})
	check(t, err)
	if got := cluster(t, s, `{"k": 2, "method": "knn", "neighbors": 5}`); !floats.EqualApprox(got.Eigenvalues, want.Eigenvalues, 1e-12) {
		t.Errorf("eigenvalues %v, want %v", got.Eigenvalues, want.Eigenvalues)
	}
}

func TestSmallFarGroupGetsAClusterAndKeepsIt(t *testing.T) {
	if testing.Short() {
		t.Skip("needs many more rows than a sample holds")
	}
	t.Parallel()
	s, _ := generate("x,y", 150_000, 2, 3, blob)
	r := rand.New(rand.NewPCG(3, 3))
	for i := range 25 {
		s.rows[i][1], s.rows[i][2] = 60+r.NormFloat64()/4, 60+r.NormFloat64()/4
	}
	first := cluster(t, s, `{"k": 3}`)
	if c := first.Clusters[2]; c.Size != 25 || len(c.Profile.Typical) == 0 || first.labels["0"].cluster != c.ID {
		t.Fatalf("the third cluster is %+v, want the 25 far rows", c)
	}
	if second := refit(t, s, `{"k": 3}`, first); second.labels["0"].cluster != 3 || second.NextID != 4 {
		t.Errorf("after a refit the far rows are in cluster %d: %+v", second.labels["0"].cluster, second.History.Events)
	}
}

func TestEdgeCases(t *testing.T) {
	same := func(n int) *source {
		s, _ := generate("x,y", n, 1, 0, func(*rand.Rand, int) row { return row{1.5, 2.5} })
		return s
	}
	blobs, _ := generate("x,y", 60, 2, 0, blob)
	for name, tc := range map[string]struct {
		source  *source
		options string
		refusal string // Empty means one cluster of all the rows.
	}{
		"no rows":        {same(0), ``, "no rows"},
		"one row":        {same(1), ``, ""},
		"one row, k = 2": {same(1), `{"k": 2}`, "only 1"},
		"all equal":      {same(80), ``, ""},
		"all equal, k":   {same(80), `{"k": 2}`, "only 1"},
		"k = 1":          {blobs, `{"k": 1}`, ""},
		"k too large":    {blobs, `{"k": 61}`, "only 60"},
		"no such column": {blobs, `{"columns": ["x", "Y"]}`, `did you mean "y"`},
		"no such key":    {blobs, `{"key": "idd"}`, `did you mean "id"`},
		"all excluded":   {blobs, `{"exclude": ["x", "y"]}`, "x (excluded)"},
		"wrong type":     {blobs, `{"types": {"x": "color"}}`, "cannot be read as color"},
		"no text":        {blobs, `{"distance": "edit"}`, "one text column"},
		"all NULL":       {newSource("id,x", []row{{1, nil}, {2, nil}}), ``, "x (no values)"},
		"all NaN":        {newSource("id,x", []row{{1, math.NaN()}, {2, math.NaN()}}), `{"columns": "x"}`, "x is NaN"},
		"no key":         {newSource("x", []row{{1.5}, {2.5}}), ``, "option key"},
		"duplicate id":   {newSource("user_id,x", []row{{7, 1.5}, {7, 2.5}}), ``, "7 twice"},
	} {
		t.Run(name, func(t *testing.T) {
			k := &sink{source: tc.source}
			v, err := run(t.Context(), k, tc.options, nil)
			if tc.refusal != "" {
				if wantRefusal(t, err, tc.refusal); k.written != nil {
					t.Error("labels were written")
				}
				return
			}
			if check(t, err); v.K != 1 || v.Clusters[0].Size != int64(len(tc.source.rows)) {
				t.Errorf("got clusters %+v, want one of all the rows", v.Clusters)
			}
		})
	}
}

func TestKeyOfAnImport(t *testing.T) {
	for want, ids := range map[string][]int{"customer_id": {5, 6, 7}, table.RowNumber: {5, 5, 7}} {
		var rows []row
		for i, id := range ids {
			rows = append(rows, row{i + 1, id, float64(i) / 3})
		}
		v := cluster(t, newSource(table.RowNumber+",customer_id,x", rows), "")
		if used, _ := v.used(); v.Key[0] != want || used != "x" {
			t.Errorf("key %v and columns %s, want %s and x", v.Key, used, want)
		}
	}
}

func TestAnyIDIsABetterKeyThanAnIndex(t *testing.T) {
	s := newSource("row_id,customer_id,x", []row{{0, 7, 0.5}, {1, 4, 0.7}, {2, 9, 9.0}})
	if v := cluster(t, s, ""); v.Key[0] != "customer_id" {
		t.Errorf("the key is %v, want customer_id", v.Key)
	}
}

func TestKeyOfATableWithOnlyCodes(t *testing.T) {
	s := newSource("area_code,sku,x", []row{{1, "a", 0.5}, {1, "b", 0.7}, {2, "c", 9.0}})
	if v := cluster(t, s, ""); v.Key[0] != "sku" {
		t.Errorf("the key is %v, want sku", v.Key)
	}
}

func TestUnusableRowsGetAReasonAndHarmNoOther(t *testing.T) {
	s, truth := generate("x,y,v", 300, 3, 4, func(r *rand.Rand, g int) row {
		return append(blob(r, g), []float64{9*float64(g) + r.NormFloat64(), r.NormFloat64()})
	})
	bad := map[string]row{
		"x is NaN":                {math.NaN(), 1.0, []float64{1, 2}},
		"y is Infinity":           {1.0, math.Inf(-1), []float64{1, 2}},
		"v has length 3, not 2":   {1.0, 1.0, []float64{1, 2, 3}},
		"v holds NaN or Infinity": {1.0, 1.0, []float64{1, math.NaN()}},
		"every feature is NULL":   {nil, nil, nil},
	}
	reasons := slices.Sorted(maps.Keys(bad))
	for i, reason := range reasons {
		s.rows = append(s.rows, append(row{300 + i}, bad[reason]...))
	}
	v := cluster(t, s, `{"k": 3}`)
	for i, reason := range reasons {
		if got := v.labels[strconv.Itoa(300+i)]; got.cluster != 0 || got.reason != reason {
			t.Errorf("got %+v, want the reason %q", got, reason)
		}
	}
	if score := agreement(v.labels, truth); score < 1 || v.Rows != 305 || v.Unusable != 5 || len(v.Reasons) != 5 {
		t.Errorf("ARI %.2f with counts %+v", score, v.Counts)
	}
}

// TestOddTables draws small tables of awkward values. Each must be refused, or
// give an outcome that can be stored and a model that gives the labels back.
func TestOddTables(t *testing.T) {
	t.Parallel()
	kinds := [][]any{
		{0.0, 1.5, -2.25, 1e99, -1e300, 1e-300, math.NaN(), math.Inf(1), math.MaxFloat64},
		{0, 1, 2, math.MaxInt64},
		{true, false},
		{"", "a", "b c", "#ff0000", "#00ff00", "{a,b}", "é"},
		{[]float64{}, []float64{1, 2}, []float64{0, 0}, []float64{3, 1e99}, []float64{5}},
		{[]byte("no image")},
	}
	options := []string{
		``, `{"k": 2}`, `{"scale": "none"}`, `{"scale": "standard"}`, `{"columns": ["a", "b", "c"]}`, `{"weights": {"a": 3}}`,
		`{"types": {"a": "category"}}`, `{"types": {"a": "number"}}`, `{"method": "kmeans", "k": 2}`, `{"input": "edges"}`, `{"input": "matrix"}`,
		`{"distance": "hamming"}`, `{"distance": "jaccard"}`, `{"distance": "cosine"}`, `{"distance": "edit"}`, `{"distance": "haversine"}`,
	}
	trials := uint64(250)
	if *sweep {
		trials = 5000
	}
	for seed := range trials {
		r := rand.New(rand.NewPCG(seed, 0))
		var columns [3][]any
		for j := range columns {
			values := kinds[r.IntN(len(kinds))]
			for range 1 + r.IntN(5) {
				columns[j] = append(columns[j], values[r.IntN(len(values))])
			}
			if r.IntN(3) == 0 {
				columns[j] = append(columns[j], nil)
			}
		}
		s, _ := generate("a,b,c", []int{1, 2, 3, 10, 120}[r.IntN(5)], 1, seed, func(r *rand.Rand, _ int) (values row) {
			for _, c := range columns {
				values = append(values, c[r.IntN(len(c))])
			}
			return values
		})
		option := options[r.IntN(len(options))]
		v, err := run(t.Context(), &sink{source: s}, option, nil)
		if spec.IsRefusal(err) && v == nil {
			continue
		}
		if err == nil {
			_, err = json.Marshal(v.ClusterOutcome)
		}
		if err == nil {
			_, err = run(t.Context(), &sink{source: s}, option, v)
		}
		if err == nil && v.Model.Features != nil {
			out, labels := classify(t, v, s)
			_, err = json.Marshal(out)
			if !maps.EqualFunc(labels, v.labels, func(a, b label) bool { return a.cluster == b.cluster }) {
				err = errors.New("its own rows get other clusters")
			}
		}
		if err != nil {
			t.Errorf("seed %d, %d rows of %v, options %s: %v", seed, len(s.rows), columns, option, err)
		}
	}
}

func TestProgressRisesAndCancelStops(t *testing.T) {
	s, _ := generate("x,y", 3000, 2, 5, blob)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	last := 0.0
	_, err := jobs.Cluster(ctx, jobs.ClusterJob{Source: s, Sink: &sink{source: s}, Progress: func(stage string, done float64) {
		if done < last || done > 1 {
			t.Errorf("progress went from %v to %v", last, done)
		}
		if last = done; stage == "labelling" {
			cancel()
		}
	}})
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want the context's error", err)
	}
}

func TestNeedGrowsWithTheRowsOnlyWhenExact(t *testing.T) {
	s, _ := generate(columnNames(8), 1, 1, 0, func(*rand.Rand, int) row { return slices.Repeat(row{0.5}, 8) })
	schema := s.Schema()
	schema.Rows, schema.Bytes = 20_000_000, 20_000_000*9*8
	var options spec.ClusterOptions
	sampled := jobs.ClusterNeed(schema, options)
	options.Exact = true
	if exact := jobs.ClusterNeed(schema, options); sampled.Bytes > 400<<20 || exact.Bytes < 8<<30 {
		t.Errorf("needs %+v, and %+v when exact", sampled, exact)
	}
}

// The limits are the budgets of workers with 800 and 512 MiB, in which these jobs run.
func TestNeedAdmitsTheCostliestJobs(t *testing.T) {
	number, vector := table.Column{Kind: table.Number, Type: "double precision"}, table.Column{Kind: table.Vector, Type: "real[]"}
	for _, tc := range []struct {
		columns               []table.Column
		rows, rowBytes, limit int64
		options               spectral.Options
	}{
		{[]table.Column{number, number}, 1_200_000, 16, 676 << 20, spectral.Options{Exact: true}}, // A source overrates a million rows.
		{slices.Repeat([]table.Column{number}, 16), 1_000_000, 128, 424 << 20, spectral.Options{K: 500}},
		{[]table.Column{vector}, 1_000_000, 4 * 384, 424 << 20, spectral.Options{K: 500}},
		{[]table.Column{vector}, 1_000_000, 4 * 1536, 424 << 20, spectral.Options{K: 500}},
	} {
		for j := range tc.columns {
			tc.columns[j].Name = "x" + strconv.Itoa(j)
		}
		need := jobs.ClusterNeed(table.Schema{Columns: tc.columns, Rows: tc.rows, Bytes: tc.rows * tc.rowBytes}, spec.ClusterOptions{Options: tc.options})
		if need.Bytes > tc.limit || need.Bytes < tc.limit/2 {
			t.Errorf("rows of %d bytes with %+v need %d MiB", tc.rowBytes, tc.options, need.Bytes>>20)
		}
	}
}
