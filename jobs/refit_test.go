package jobs_test

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/fiedlerdb/fiedler/internal/table"
	"github.com/fiedlerdb/fiedler/jobs"
)

// changes lists the events other than a cluster continuing.
func (v *version) changes() string {
	var texts []string
	for _, e := range v.History.Events {
		if e.Kind != jobs.Continued {
			texts = append(texts, e.Text)
		}
	}
	return strings.Join(texts, "; ")
}

func TestIdsHoldForThirtyNights(t *testing.T) {
	t.Parallel()
	const rows = 1500
	s, groups := generate("x,y", rows, 5, 1, blob)
	current := cluster(t, s, "")
	current.names = map[int32]string{2: "regulars"}
	r, id := rand.New(rand.NewPCG(2, 2)), rows
	replace := func(i, group int) {
		s.rows[i], groups[i] = append(row{id}, blob(r, group)...), group
		id++
	}
	for night := range 30 {
		for range rows / 20 {
			replace(r.IntN(rows), r.IntN(5))
		}
		current = refit(t, s, "", current)
		var stayed, moved int64
		for _, m := range current.History.Moves {
			if m.From == m.To {
				stayed += m.Rows
			} else if m.From != 0 && m.To != 0 {
				moved += m.Rows
			}
		}
		if current.K != 5 || current.NextID != 6 || current.changes() != "" || 100*moved > stayed || current.HeldBack != "" {
			t.Fatalf("night %d: k = %d, %d rows moved, history %q, held back %q", night, current.K, moved, current.changes(), current.HeldBack)
		}
	}
	if name := current.Clusters[1].Name; name != "regulars" {
		t.Errorf("cluster 2 is called %q", name)
	}

	leaving := current.labels[s.key(s.rows[slices.Index(groups, 4)], []string{"id"})].cluster
	for i, group := range groups {
		if group == 4 {
			replace(i, 5)
		}
	}
	current = refit(t, s, "", current)
	if got, want := current.changes(), "cluster "+string('0'+leaving)+" vanished; cluster 6 appeared"; got != want {
		t.Errorf("history %q, want %q", got, want)
	}
}

func TestHistoryTellsOfSplitsAndMerges(t *testing.T) {
	s, _ := generate("x,y", 900, 6, 1, func(r *rand.Rand, g int) row {
		return row{[]float64{0, 0, 0, 9, 60, 60}[g] + r.NormFloat64(), r.NormFloat64()}
	})
	two := cluster(t, s, `{"k": 2}`)
	three := refit(t, s, `{"k": 3}`, two)
	again := refit(t, s, `{"k": 2}`, three)
	if three.changes() != "cluster 1 split into 1 and 3" || again.changes() != "clusters 1 and 3 merged into 1" {
		t.Errorf("histories %q and %q", three.changes(), again.changes())
	}
	if got := refit(t, s, `{"k": 3}`, again).changes(); got != "cluster 1 split into 1 and 3; cluster 3 returned" {
		t.Errorf("history %q, want the id that the cluster had", got)
	}
}

func TestIdsFollowTheRowsWhenKeysOrValuesChange(t *testing.T) {
	first, truth := generate("x,y", 900, 4, 1, blob)
	before := cluster(t, first, `{"k": 4}`)
	ids := map[int]int32{}
	for i, group := range truth {
		ids[group] = before.labels[first.key(first.rows[i], []string{"id"})].cluster
	}
	for name, tc := range map[string]struct {
		seed      uint64
		change    func(r row)
		estimated bool
	}{
		"new keys":            {2, func(r row) { r[0] = r[0].(int) + 1000 }, true},
		"keys dealt anew":     {3, func(row) {}, true},
		"every value shifted": {1, func(r row) { r[1] = r[1].(float64) + 10 }, false},
	} {
		s, truth := generate("x,y", 900, 4, tc.seed, blob)
		for _, r := range s.rows {
			tc.change(r)
		}
		v := refit(t, s, `{"k": 4}`, before)
		for i, r := range s.rows {
			if got := v.labels[s.key(r, []string{"id"})].cluster; got != ids[truth[i]] {
				t.Fatalf("%s: a row of cluster %d is now in %d", name, ids[truth[i]], got)
			}
		}
		if v.changes() != "" || v.History.Estimated != tc.estimated {
			t.Errorf("%s: history %+v", name, v.History)
		}
	}
}

func TestGuardHoldsBackACollapse(t *testing.T) {
	good, _ := generate("x,y", 1000, 3, 1, blob)
	mixed, _ := generate("x,y", 1000, 1, 1, func(r *rand.Rand, _ int) row { return row{5 + 4*r.NormFloat64(), 3 + 4*r.NormFloat64()} })
	if got := refit(t, mixed, "", cluster(t, good, "")).HeldBack; got != "the result collapsed from 3 clusters to 1" {
		t.Errorf("held back because %q", got)
	}
}

func TestRefitKeepsItsColumnsAndItsKey(t *testing.T) {
	s, _ := generate("x,y", 300, 3, 1, blob)
	before := cluster(t, s, `{"k": 3}`)

	wider, _ := generate("x,y,z", 300, 3, 1, func(r *rand.Rand, g int) row { return append(blob(r, g), r.Float64()) })
	v := refit(t, wider, `{"k": 3}`, before)
	if used, _ := v.used(); used != "x,y" || !strings.Contains(strings.Join(v.Notices, " "), "not used: z") {
		t.Errorf("used %s with notices %q", used, v.Notices)
	}

	renamed := newSource("id,x,height", s.rows)
	_, err := run(t.Context(), &sink{source: renamed}, `{"k": 3}`, before)
	wantRefusal(t, err, `column "y"`)
	if used, _ := refit(t, renamed, `{"k": 3, "force": true}`, before).used(); used != "x,height" {
		t.Errorf("a forced refit used %s", used)
	}

	_, err = run(t.Context(), &sink{source: newSource(table.RowNumber+",x,y", s.rows)}, `{"k": 3}`, before)
	wantRefusal(t, err, `keyed by "id"`)
}

func TestARefitNamesAMissingColumnWhole(t *testing.T) {
	var rows []row
	for i := range 60 {
		rows = append(rows, row{i, float64(i%2*10) + float64(i)/100, float64(i%2*10) - float64(i)/100})
	}
	first := cluster(t, newSource("id,order: size,y", rows), `{"k": 2}`)
	_, err := run(t.Context(), &sink{source: newSource("id,x,y", rows)}, `{"k": 2}`, first)
	wantRefusal(t, err, `column "order: size", which is missing: a refit keeps`)
}
