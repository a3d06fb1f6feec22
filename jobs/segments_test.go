package jobs_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/fiedlerdb/fiedler/spectral"
)

// buyers gives a shop's customers' recency, frequency and spend on a day. They arrive over
// the first year, order at their own rates, and after each order may leave for good.
func buyers(customers, day int) *source {
	r := rand.New(rand.NewPCG(1, 1))
	var rows []row
	for id := range customers {
		gap, basket := 50*math.Exp(r.NormFloat64()), 60*math.Exp(0.7*r.NormFloat64())
		var last, orders int
		var spend float64
		for at := 365 * r.Float64(); at < 500; at += gap * r.ExpFloat64() {
			if amount := basket * math.Exp(0.4*r.NormFloat64()); int(at) < day {
				last, orders, spend = int(at), orders+1, spend+amount
			}
			if r.Float64() < 0.15 {
				break
			}
		}
		if orders > 0 {
			rows = append(rows, row{id, day - last, orders, math.Round(spend)})
		}
	}
	return newSource("id,recency,frequency,spend", rows)
}

func TestCustomersKeepTheirSegmentsFromNightToNight(t *testing.T) {
	t.Parallel()
	for _, options := range []string{`{"k": 5}`, ""} {
		first := cluster(t, buyers(1500, 370), options)
		if first.Quality.Kind != spectral.Segments || first.K < 3 || first.K > 8 || first.Clusters[0].Stability == nil {
			t.Fatalf("options %q: %d %s", options, first.K, first.Quality.Kind)
		}
		current := first
		for day := 371; day < 377; day++ {
			s := buyers(1500, day)
			current = refit(t, s, options, current)
			_, frozen := classify(t, first, s) // Only the customers' own behaviour moves them.
			for key, l := range current.labels {
				if l.cluster != frozen[key].cluster {
					t.Fatalf("options %q, day %d: customer %s went to %d, and the first model says %d", options, day, key, l.cluster, frozen[key].cluster)
				}
			}
			if !current.Parameters.Continued || current.changes() != "" || current.HeldBack != "" {
				t.Errorf("options %q, day %d: %q, held back for %q", options, day, current.changes(), current.HeldBack)
			}
		}
	}
}

func TestSegmentsCountEveryColumn(t *testing.T) {
	t.Parallel()
	// The graph has no use for the two flags. In standard deviations each parts the rows better than a fifth cut of the numbers.
	s, _ := generate("income,spend,online,member", 1500, 1, 1, func(r *rand.Rand, _ int) row {
		income := math.Exp(10 + 0.8*r.NormFloat64())
		return row{income, income * math.Exp(0.05*r.NormFloat64()), r.IntN(2) == 0, []string{"yes", "no"}[r.IntN(2)]}
	})
	for _, options := range []string{`{"k": 8}`, `{"k": 8, "method": "kmeans"}`} {
		v := cluster(t, s, options)
		for _, c := range v.Columns {
			if c.Used && c.Weight != 1 {
				t.Errorf("%s: %s weighs %v", options, c.Name, c.Weight)
			}
		}
		flags := make([]int, len(s.rows))
		for i, r := range s.rows {
			flags[i] = slices.Index([]string{"trueyes", "trueno", "falseyes", "falseno"}, strconv.FormatBool(r[3].(bool))+r[4].(string))
		}
		if ari := agreement(v.labels, flags); v.Quality.Kind != spectral.Segments || ari < 0.2 {
			t.Errorf("%s: %s, which agree with the flags by %.2f", options, v.Quality.Kind, ari)
		}
	}
}

func TestGroupsBesideCategoriesAreDividedAndNeverJoined(t *testing.T) {
	t.Parallel()
	s, groups := generate("x,y,plan,town", 900, 3, 1, func(r *rand.Rand, g int) row {
		return append(blob(r, g), []string{"free", "team", "pro"}[(g+r.IntN(5)/4)%3], "town "+strconv.Itoa(r.IntN(4)))
	})
	if v := cluster(t, s, ""); v.Quality.Kind != spectral.Clusters || agreement(v.labels, groups) < 0.99 {
		t.Errorf("%d %s", v.K, v.Quality.Kind)
	}
	v, home := cluster(t, s, `{"min_k": 5}`), map[int32]int{}
	for i, g := range groups {
		id := v.labels[strconv.Itoa(i)].cluster
		if other, met := home[id]; met && other != g {
			t.Fatalf("segment %d spans groups %d and %d", id, g, other)
		}
		home[id] = g
	}
	if v.K != 5 || v.Quality.Kind != spectral.Segments {
		t.Errorf("%d %s", v.K, v.Quality.Kind)
	}
}

func TestMoreSegmentsThanTheGraphHasRows(t *testing.T) {
	t.Parallel()
	s, _ := generate("a,b,c,d", 600, 2, 1, func(r *rand.Rand, g int) row {
		return row{g == 0, g == 0, g == 1, "shop " + strconv.Itoa(r.IntN(4))}
	})
	if v := cluster(t, s, `{"min_k": 4}`); v.K < 4 {
		t.Errorf("%d clusters", v.K)
	}
}
