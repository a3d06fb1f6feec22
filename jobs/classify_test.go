package jobs_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/fiedlerdb/fiedler/jobs"
	"github.com/fiedlerdb/fiedler/jobs/internal/profile"
	"github.com/fiedlerdb/fiedler/jobs/model"
)

// moon is a point of one of two interlocking half rings.
func moon(r *rand.Rand, g int) row {
	radius := 2 + r.Float64()
	sin, cos := math.Sincos(math.Pi * r.Float64())
	if g == 1 {
		return row{1 - radius*sin, 2.5 - radius*cos}
	}
	return row{radius * sin, radius * cos}
}

func TestClassifiesFreshMoons(t *testing.T) {
	train, _ := generate("x,y", 2000, 2, 1, moon)
	test, truth := generate("x,y", 2000, 2, 2, moon)
	v := cluster(t, train, `{"max_k": 2}`)
	test.rows = append(test.rows, row{2000, 30.0, 30.0})
	out, labels := classify(t, v, test)
	if score := agreement(labels, truth); score < 0.98 { // 99.5% right.
		t.Errorf("ARI %.3f", score)
	}
	if far := labels["2000"]; !far.outlier || far.cluster == 0 || out.Outliers > 20 {
		t.Errorf("the far row is %+v, and %d rows are outliers", far, out.Outliers)
	}
	_, own := classify(t, v, train)
	for key, l := range v.labels {
		if own[key].cluster != l.cluster {
			t.Fatalf("row %s has label %d and classification %d", key, l.cluster, own[key].cluster)
		}
	}
}

func customer(r *rand.Rand, g int) row { return append(blob(r, g), pickLevel(r, g, 3, 0.9)) }

func TestClassifiesRowsAsTheyCome(t *testing.T) {
	train, _ := generate("x,y,plan", 600, 3, 1, customer)
	v := cluster(t, train, `{"k": 3}`)
	_, got := classify(t, v, newSource("plan,extra,y,id,x", []row{
		{"b", "!", 0.0, 0, 10}, {"b", "!", nil, 1, 10}, {"unseen", "!", 0.0, 2, 10}, {nil, "!", nil, 3, nil},
	}))
	whole := got["0"]
	for _, key := range []string{"1", "2"} {
		if l := got[key]; l.cluster != whole.cluster || l.confidence >= whole.confidence || l.outlier {
			t.Errorf("row %s is %+v, want the cluster of %+v with less confidence", key, l, whole)
		}
	}
	if got["3"].cluster != 0 || got["3"].reason == "" {
		t.Errorf("a row of NULLs is %+v", got["3"])
	}
	for want, s := range map[string]*source{
		`column "y", which is missing (did you mean "Y"?)`: newSource("id,x,Y,plan", []row{{1, 1.0, 1.0, "a"}}),
		`column "x" is text`: newSource("id,x,y,plan", []row{{1, "1", 1.0, "a"}}),
	} {
		_, err := jobs.Classify(t.Context(), jobs.ClassifyJob{Source: s, Sink: &sink{source: s}, Model: v.Model})
		wantRefusal(t, err, want)
	}
}

func TestSecondClassificationWritesOnlyChanges(t *testing.T) {
	train, _ := generate("x,y,plan", 600, 3, 1, customer)
	v := cluster(t, train, `{"k": 3}`)
	s, _ := generate("x,y,plan", 3000, 3, 2, customer)
	s.rows[5][1] = math.NaN()
	_, known := classify(t, v, s)
	s.rows[7][1], s.rows[8][3], s.rows[2999][2] = 9.5, nil, 0.25
	s.rows = append(s.rows[1:], row{3000, 0.0, 0.0, "a"})
	want, all := classify(t, v, s)

	s.known = known
	got, written := classify(t, v, s)
	if len(written) != 4 || got.Scored != 4 {
		t.Errorf("wrote %d rows, want 4", len(written))
	}
	for key, l := range written {
		if l != all[key] {
			t.Errorf("row %s is %+v, want %+v", key, l, all[key])
		}
	}
	if !slices.Equal(got.Clusters, want.Clusters) || got.Outliers != want.Outliers || !slices.Equal(got.Reasons, want.Reasons) {
		t.Errorf("got %+v, want the counts of %+v", got, want)
	}
}

func TestDrift(t *testing.T) {
	train, _ := generate("x,y,plan", 1000, 3, 1, customer)
	v := cluster(t, train, `{"k": 3}`)
	for seed, n := range []int{0, 5, 40, 40, 40, 100, 100, 300, 5000} {
		s, _ := generate("x,y,plan", n, 3, uint64(10+seed), customer)
		s.schema = train.schema
		if out, _ := classify(t, v, s); out.Drift.Refit {
			t.Errorf("%d rows like the training data: %s", n, out.Drift.Verdict)
		}
	}
	for cause, values := range map[string]func(r *rand.Rand, g int) row{
		"fit no cluster": func(r *rand.Rand, g int) row { return customer(r, []int{g, g, 3}[r.IntN(3)]) },
		"shares moved":   func(r *rand.Rand, g int) row { return customer(r, g/2) },
		"plan with new":  func(r *rand.Rand, g int) row { return append(blob(r, g), "gold") },
		"plan NULL":      func(r *rand.Rand, g int) row { return append(blob(r, g), nil) },
	} {
		s, _ := generate("x,y,plan", 600, 3, 3, values)
		s.schema, s.fitted = train.schema, cause == "shares moved"
		if out, _ := classify(t, v, s); !out.Drift.Refit || !strings.Contains(out.Drift.Verdict, cause) || len(out.Drift.Columns) == 0 {
			t.Errorf("got %+v, want a refit because of %q", out.Drift, cause)
		}
	}
}

func TestColumnOfWeightZeroIsNotNeeded(t *testing.T) {
	s, _ := generate("x,y,region,rating", 400, 3, 1, func(r *rand.Rand, g int) row {
		return append(blob(r, g), strconv.Itoa(r.IntN(4))+"th", r.IntN(5))
	})
	v := cluster(t, s, "")
	for name, other := range map[string]row{"id,x,y": nil, "id,x,y,region,rating": {7, math.NaN()}} {
		var rows []row
		for _, r := range s.rows {
			rows = append(rows, slices.Concat(r[:3], other))
		}
		out, labels := classify(t, v, newSource(name, rows))
		if slices.ContainsFunc(out.Drift.Columns, func(s profile.Shift) bool { return s.Column == "region" }) {
			t.Errorf("%s: drift in %+v", name, out.Drift.Columns)
		}
		for key, l := range labels {
			if l.cluster != v.labels[key].cluster {
				t.Fatalf("%s: row %s is %+v, and was %+v", name, key, l, v.labels[key])
			}
		}
	}
	m, err := model.Decode(v.Encoded)
	check(t, err)
	x, y := s.rows[0][1], s.rows[0][2]
	got, err := m.Classify(t.Context(), []model.Record{{"x": x, "y": y}})
	if err != nil || got[0].Cluster != v.labels["0"].cluster {
		t.Errorf("a record is %+v, %v", got, err)
	}
	_, err = m.Classify(t.Context(), []model.Record{{"x": x}})
	wantRefusal(t, err, `needs column "y"`)
}

func TestDriftJudgesASourceByItsOwnBatches(t *testing.T) {
	train, _ := generate("x,y,plan", 1000, 3, 1, customer)
	v := cluster(t, train, `{"k": 3}`)
	var batches []byte
	judge := func(seed uint64, commonest int) jobs.Drift {
		s, _ := generate("x,y,plan", 200, 10, seed, func(r *rand.Rand, g int) row { return customer(r, []int{commonest, g % 3}[g/8]) })
		s.batches = batches
		out, _ := classify(t, v, s)
		batches = out.Batches
		return out.Drift
	}
	for night := range uint64(10) {
		if d := judge(night, 0); d.Refit || (d.Against == "earlier batches") != (night > 0) {
			t.Errorf("night %d: %+v", night, d)
		}
	}
	if d := judge(10, 2); !d.Refit || !strings.Contains(d.Verdict, "shares moved") {
		t.Errorf("another mix: %+v", d)
	}
}
