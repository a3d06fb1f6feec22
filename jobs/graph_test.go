package jobs_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/fiedlerdb/fiedler/internal/table"
	"github.com/fiedlerdb/fiedler/jobs"
)

func TestMatrixInEachLayout(t *testing.T) {
	// Two blocks of ones: nodes 0 to 2, and 3 to 5.
	cells := func(i int, order ...int) (values row) {
		for _, j := range order {
			values = append(values, float64(1-(i/3^j/3)))
		}
		return values
	}
	plain := []int{0, 1, 2, 3, 4, 5}
	for name, tc := range map[string]struct {
		columns string
		row     func(i int) row
		key     string
	}{
		"no names":                           {table.RowNumber + ",a,b,c,d,e,f", func(i int) row { return append(row{i}, cells(i, plain...)...) }, table.RowNumber},
		"numbers that name only the columns": {table.RowNumber + ",5,0,3,1,4,2", func(i int) row { return append(row{i}, cells(i, plain...)...) }, table.RowNumber},
		"rows that an update moved": {"name,a,b,c,d,e,f", func(i int) row {
			i = []int{0, 2, 3, 4, 5, 1}[i]
			return append(row{fmt.Sprint(i)}, cells(i, plain...)...)
		}, "name"},
		"with an id": {"id,a,b,c,d,e,f", func(i int) row { return append(row{i}, cells(i, plain...)...) }, "id"},
		"columns in another order": {"name,5,0,3,1,4,2", func(i int) row {
			return append(row{fmt.Sprint(i)}, cells(i, 5, 0, 3, 1, 4, 2)...)
		}, "name"},
		"numbers for names": {table.RowNumber + ",n,a,b,c,d,e,f", func(i int) row { return append(row{i, i}, cells(i, plain...)...) }, "n"},
		"arrays": {"id,v", func(i int) row {
			var v []float64
			for _, x := range cells(i, plain...) {
				v = append(v, x.(float64))
			}
			return row{i, v}
		}, "id"},
	} {
		var rows []row
		for i := range 6 {
			rows = append(rows, tc.row(i))
		}
		v := cluster(t, newSource(tc.columns, rows), `{"input": "matrix"}`)
		if agreement(v.labels, []int{0, 0, 0, 1, 1, 1}) < 1 || v.Key[0] != tc.key || !floats.EqualApprox(v.MatrixEigenvalues[:3], []float64{3, 3, 0}, 1e-9) {
			t.Errorf("%s: labels %v, key %v, eigenvalues %v", name, v.labels, v.Key, v.MatrixEigenvalues)
		}
		_, err := run(t.Context(), &sink{source: newSource(tc.columns, rows[:4])}, `{"input": "matrix"}`, nil)
		wantRefusal(t, err, "not square")
	}
}

func TestEdgeColumns(t *testing.T) {
	for columns, want := range map[string]string{
		"a,b": "a,b", "a,b,c": "a,b,c", "id,a,b": "a,b", "weight,dst,src": "src,dst,weight", "id,friend_id": "id,friend_id",
		"edge_id,source,target": "source,target", "source,target,batch_id": "source,target", "follower,followed,at,weight": "follower,followed,weight",
	} {
		var values row
		for name := range strings.SplitSeq(columns, ",") {
			if name == "at" {
				values = append(values, epoch)
			} else {
				values = append(values, 1)
			}
		}
		schema := newSource(columns, []row{values}).Schema()
		chosen, err := jobs.EdgeColumns(schema, schema.Columns)
		if got := strings.Join(table.Names(chosen), ","); got != want {
			t.Errorf("of %s, the edges are in %s (%v), want %s", columns, got, err, want)
		}
	}
}

func TestEdges(t *testing.T) {
	const nodes = 3000
	truth := make([]int, nodes)
	for i := range truth {
		truth[i] = i % 3
	}
	s, _ := generate("weight,dst,src", 10*nodes, 3, 1, func(r *rand.Rand, g int) row {
		if r.IntN(50) == 0 {
			return row{0.1, fmt.Sprint(r.IntN(nodes)), fmt.Sprint(r.IntN(nodes))}
		}
		return row{1.0, fmt.Sprint(3*r.IntN(nodes/3) + g), fmt.Sprint(3*r.IntN(nodes/3) + g)}
	})
	s.rows[0][2], s.rows[1][1] = nil, nil
	v := cluster(t, s, `{"input": "edges", "k": 3}`)
	notices := strings.Join(v.Notices, " ")
	if score := agreement(v.labels, truth); score < 1 || v.Key[0] != "node" || !strings.Contains(notices, "NULL end") || !strings.Contains(notices, "weight is NULL") {
		t.Errorf("ARI %.2f, key %v, notices %q", score, v.Key, notices)
	}
	if sample := v.Model.Sample; len(sample.Edges) < len(sample.Keys) || len(v.Clusters[0].Profile.Typical) == 0 {
		t.Errorf("the sample has %d edges among %d nodes", len(sample.Edges), len(sample.Keys))
	}
	if again := refit(t, s, `{"input": "edges", "k": 3}`, v); again.changes() != "" {
		t.Errorf("history %q", again.changes())
	}
	_, err := jobs.Classify(t.Context(), jobs.ClassifyJob{Source: s, Sink: &sink{source: s}, Model: v.Model})
	wantRefusal(t, err, "no features")
}

func TestDistancesAreNotTakenForSimilarities(t *testing.T) {
	const nodes = 30
	r, x := rand.New(rand.NewPCG(1, 1)), make([][]float64, nodes)
	for i := range x {
		x[i] = []float64{r.NormFloat64() + 8*float64(i%2), r.NormFloat64()}
	}
	for name, cell := range map[string]func(d float64) float64{
		"distances": func(d float64) float64 { return d }, "squared distances": func(d float64) float64 { return d * d },
		"rounded distances": math.Round, "a kernel": func(d float64) float64 { return math.Exp(-d * d / 8) },
		"faint similarities": func(d float64) float64 { return 1 - d/40 },
	} {
		rows := make([]row, nodes)
		for i := range rows {
			cells := make([]float64, nodes)
			for j := range cells {
				if i != j {
					cells[j] = cell(floats.Distance(x[i], x[j], 2))
				}
			}
			rows[i] = row{i, cells}
		}
		_, err := run(t.Context(), &sink{source: newSource("id,v", rows)}, `{"input": "matrix"}`, nil)
		if strings.HasSuffix(name, "distances") {
			wantRefusal(t, err, "holds distances")
		} else if err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestEdgesBetweenTwoKindsOfThingSaySo(t *testing.T) {
	for _, tc := range []struct {
		columns string
		targets int
		loops   bool
		want    bool
	}{
		{"user_id,item_id", 300, false, true}, {"kunde,ware", 120, true, true}, {"user_id,friend_id", 300, true, false},
		{"follower,followed", 120, false, false}, {"page,linked_page", 300, false, false},
	} {
		s, _ := generate(tc.columns, 3000, 1, 1, func(r *rand.Rand, _ int) row {
			for {
				if from, to := r.IntN(300), r.IntN(tc.targets); from != to || tc.loops {
					return row{from, to}
				}
			}
		})
		if notices := strings.Join(cluster(t, s, `{"input": "edges"}`).Notices, " "); strings.Contains(notices, "bipartite") != tc.want {
			t.Errorf("%s: the notices are %q", tc.columns, notices)
		}
	}
}
