package jobs_test

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/fiedlerdb/fiedler/jobs"
)

// idOf returns the cluster of the first row of a group.
func (v *version) idOf(groups []int, group int) int32 {
	return v.labels[strconv.Itoa(slices.Index(groups, group))].cluster
}

func (v *version) nameOf(id int32) string {
	return v.Clusters[slices.IndexFunc(v.Clusters, func(c jobs.ClusterInfo) bool { return c.ID == id })].Name
}

func TestMovesCountByKeyHoweverManyRowsMove(t *testing.T) {
	s, groups := generate("x,y", 900, 3, 1, blob)
	before := cluster(t, s, `{"k": 3}`)
	for _, movers := range []int{100, 300, 550} {
		r := rand.New(rand.NewPCG(2, 2))
		v := refit(t, changed(s, func(i int, values row) {
			if i < movers {
				copy(values[1:], blob(r, (groups[i]+1)%3))
			}
		}), `{"k": 3}`, before)
		moved := 0
		for _, m := range v.History.Moves {
			if m.From != m.To {
				moved += int(m.Rows)
			}
		}
		if moved != movers || v.History.Estimated || v.changes() != "" {
			t.Errorf("%d rows moved, and the history is %+v", movers, v.History)
		}
	}
}

func TestANameDoesNotFollowAClusterThatDriftsAway(t *testing.T) {
	t.Parallel()
	s, groups := generate("x,y", 600, 3, 1, blob)
	for _, alone := range []bool{true, false} {
		current := cluster(t, s, `{"k": 3}`)
		id := current.idOf(groups, 1)
		current.names = map[int32]string{id: "east"}
		var told []string
		for night := 1; night <= 12; night++ {
			current = refit(t, changed(s, func(i int, r row) {
				if groups[i] == 1 || !alone {
					r[2] = r[2].(float64) - 0.7*float64(night)
				}
			}), `{"k": 3}`, current)
			if current.changes() != "" {
				if told = append(told, current.changes()); night < 6 {
					t.Errorf("night %d: %s", night, told)
				}
			}
		}
		now := current.idOf(groups, 1)
		if len(told) != 1 || !strings.Contains(told[0], `drifted far from the one named "east" (y -`) || (now != id) != alone || (current.nameOf(now) == "") != alone {
			t.Errorf("alone %v: cluster %d is now %d, named %q, and history told %q", alone, id, now, current.nameOf(now), told)
		}
	}
}

func TestClustersReturnAfterABadNight(t *testing.T) {
	t.Parallel()
	const forced = `{"force": true}`
	s, groups := generate("x,y", 800, 4, 1, blob)
	first := cluster(t, s, "")
	first.names = map[int32]string{first.idOf(groups, 0): "west", first.idOf(groups, 3): "far"}
	for name, tc := range map[string]struct {
		options string
		change  func(i int, r row)
	}{
		"a group is missing": {forced, func(i int, r row) {
			if groups[i] == 3 {
				r[0] = nil
			}
		}},
		"all are merged":      {`{"k": 1}`, func(int, row) {}},
		"some are merged":     {`{"k": 2}`, func(int, row) {}},
		"a column is zero":    {forced, times(1, 0)},
		"columns are swapped": {forced, swap(1, 2)},
	} {
		current := first
		for range 2 {
			current = refit(t, changed(s, tc.change), tc.options, current)
		}
		current = refit(t, s, forced, current)
		for group := range 4 {
			if id := first.idOf(groups, group); current.idOf(groups, group) != id || current.nameOf(id) != first.names[id] {
				t.Errorf("%s: cluster %d came back as %d: %s", name, id, current.idOf(groups, group), current.changes())
			}
		}
		if !strings.Contains(current.changes(), "returned") {
			t.Errorf("%s: history %q", name, current.changes())
		}
	}
}

func TestClustersOfLongArraysReturnByTheirKeys(t *testing.T) {
	s, groups := generate("v", 300, 3, 1, func(r *rand.Rand, g int) row {
		v := make([]float64, 40)
		for j := range v {
			v[j] = 5*float64((j+g)%3) + r.NormFloat64()
		}
		return row{v}
	})
	first := cluster(t, s, `{"k": 3}`)
	s.rows, groups = s.rows[:280], groups[:280]
	again := refit(t, s, `{"k": 3}`, refit(t, s, `{"k": 1}`, first))
	for group := range 3 {
		if got, want := again.idOf(groups, group), first.idOf(groups, group); got != want {
			t.Errorf("cluster %d came back as %d", want, got)
		}
	}
}
