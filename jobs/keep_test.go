package jobs_test

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func (v *version) keptItsFit() bool {
	return strings.Contains(strings.Join(v.Notices, " "), "that fit was kept")
}

func TestARefitKeepsItsFitUntilSmallChangesAddUp(t *testing.T) {
	t.Parallel()
	const rows = 4000
	for _, options := range []string{"", `{"method": "kmeans", "k": 3}`} {
		s, groups := generate("x,y", rows, 3, 1, blob)
		first := cluster(t, s, options)
		current, r := first, rand.New(rand.NewPCG(2, 2))
		var kept []bool
		for night := range 5 {
			for i := night; i < rows; i += 100 {
				s.rows[i] = append(row{s.rows[i][0]}, blob(r, groups[i])...)
			}
			current = refit(t, s, options, current)
			if kept = append(kept, current.keptItsFit()); night > 0 {
				continue
			}
			for i, row := range s.rows {
				if key := s.key(row, []string{"id"}); i%100 != 0 && current.labels[key] != first.labels[key] {
					t.Fatalf("%s: unchanged row %d went from %v to %v", options, i, first.labels[key], current.labels[key])
				}
			}
			plotted := func(v *version) int {
				return len(slices.DeleteFunc(slices.Clone(v.Model.Sample.Embedding), func(e []float32) bool { return len(e) == 0 }))
			}
			if !slices.Equal(current.Eigenvalues, first.Eigenvalues) || *current.Clusters[0].Stability != *first.Clusters[0].Stability ||
				plotted(current) != plotted(first)*99/100 || !current.Parameters.Continued || current.HeldBack != "" {
				t.Errorf("%s: the kept fit has %d of %d rows to plot, and is %+v", options, plotted(current), plotted(first), current.Summary)
			}
		}
		if want := []bool{true, true, false, true, true}; !slices.Equal(kept, want) || agreement(current.labels, groups) < 0.99 {
			t.Errorf("%s: with 1%% of the rows changed each night, the fit was kept on %v, want %v", options, kept, want)
		}
	}
}

// The larger table's sample holds too few of the group to show it.
func TestASmallGroupThatComesOrGoesCallsForANewFit(t *testing.T) {
	t.Parallel()
	for _, rows := range []int{4000, 200_000} {
		s, _ := generate("x,y", rows, 3, 1, blob)
		current, r := cluster(t, s, ""), rand.New(rand.NewPCG(2, 2))
		for i := range 30 {
			s.rows = append(s.rows, row{rows + i, 300 + r.NormFloat64(), 300 + r.NormFloat64()})
		}
		if current = refit(t, s, "", current); current.K != 4 || current.keptItsFit() {
			t.Errorf("30 far rows beside %d give k = %d, and %q", rows, current.K, current.Notices)
		}
		s.rows = s.rows[:rows]
		if current = refit(t, s, "", current); current.K != 3 || current.keptItsFit() {
			t.Errorf("%d rows without them again give k = %d, and %q", rows, current.K, current.Notices)
		}
	}
}
