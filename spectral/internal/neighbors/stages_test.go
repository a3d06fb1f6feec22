package neighbors

import (
	"slices"
	"testing"
)

func TestNetworkCoresAnswerWithARowOfTheTrueGroup(t *testing.T) {
	const n, groups = leastCoreRows, 40 // Word i is a variant of word i mod 40.
	all := words(n+1000, 16)
	for name, e := range map[string]example{
		"edit": {metric: Metric{Name: edit}, rows: all},
		"jaccard": {metric: Metric{Name: jaccard}, rows: func() (sets list) {
			r := random(1)
			for i := range all {
				sets = append(sets, make([]float64, 20*groups))
				for range 8 {
					sets[i][i%groups*20+r.IntN(20)] = 1
				}
			}
			return sets
		}()},
	} {
		x, members := mustBuild(t, e.rows[:n], Config{Metric: e.metric}), make([]Member, n)
		for i := range members {
			members[i] = Member{Group: int32(i % groups), Confidence: 1}
		}
		limit := map[string]float64{"edit": 8, "jaccard": 0.8}[name]
		found, err := x.FindCores(t.Context(), members, slices.Repeat([]float64{limit}, groups))
		if err != nil {
			t.Fatal(err)
		}
		cores, err := x.DecodeCores(found.Encode())
		if err != nil {
			t.Fatal(err)
		}
		lists, spared, wrong := x.NewSearcher(8, cores).Search(e.rows, n, len(all)), 0, 0
		for q, row := range e.rows[n:] {
			ids, distance := lists.Index[8*q:][:8], lists.Distance[8*q]
			if ids[0] != ids[7] || distance == 0 {
				continue
			}
			if spared++; int(ids[0])%groups != (n+q)%groups {
				wrong++
			}
			if want := e.metric.Distance(row, e.rows[ids[0]]); distance != want || distance > limit {
				t.Fatalf("%s: a witness is at %v, truly %v, and the limit is %v", name, distance, want, limit)
			}
		}
		if spared < 600 || wrong > 1 {
			t.Errorf("%s: %d of 1000 rows were spared a search, and %d got another group", name, spared, wrong)
		}
	}
}

func TestKeptAnswersAreThoseOfAWalk(t *testing.T) {
	rows := words(600+unkeptWalks*2, 16)
	x := mustBuild(t, rows[:600], Config{Metric: Metric{Name: edit}})
	want := search(x, rows[600:700], 5)
	search(x, rows[600:], 3)
	if x.engine.(*network).answers.slots.Load() == nil {
		t.Fatal("no answers are kept")
	}
	for range 3 {
		if got := search(x, rows[600:700], 5); !slices.Equal(got.Index, want.Index) || !slices.Equal(got.Distance, want.Distance) {
			t.Fatalf("got %v, want %v", got, want)
		}
	}
}
