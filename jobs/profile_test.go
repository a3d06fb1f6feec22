package jobs_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/fiedlerdb/fiedler/jobs"
	"github.com/fiedlerdb/fiedler/jobs/internal/profile"
)

func TestProfilesTellEachFactOnce(t *testing.T) {
	s, groups := generate("monthly,yearly,visits,internet,streaming", 900, 3, 1, func(r *rand.Rand, g int) row {
		monthly, internet, streaming := 10*math.Exp([]float64{0, 3, 3}[g]+0.3*r.NormFloat64()), "fibre", []string{"yes", "no"}[r.IntN(2)]
		if g == 0 {
			internet, streaming = "none", "no internet"
		}
		return row{monthly, 12 * monthly * (1 + 0.01*r.NormFloat64()), []float64{5, 5, 15}[g] + r.NormFloat64(), internet, streaming}
	})
	v := cluster(t, s, `{"k": 3, "weights": {"monthly": 1, "yearly": 1, "visits": 1}}`)
	profiles := map[int32]profile.Profile{}
	for _, c := range v.Clusters {
		profiles[c.ID] = c.Profile
	}
	low := profiles[v.idOf(groups, 0)]
	var told []string
	for _, trait := range low.Traits {
		told = append(told, strings.Join(slices.Sorted(slices.Values(append(trait.Also, trait.Column))), "="))
	}
	if slices.Sort(told); strings.Join(told, " ") != "internet=streaming monthly=yearly visits" {
		t.Errorf("traits %q in %q", told, low.Summary)
	}
	if p := profiles[v.idOf(groups, 1)]; p.Nearest != v.idOf(groups, 2) && p.Nearest != v.idOf(groups, 0) || p.Contrast == "" {
		t.Errorf("profile %+v", p)
	}
	if p := profiles[v.idOf(groups, 2)]; p.Nearest != v.idOf(groups, 1) || !strings.HasPrefix(p.Contrast, "visits 1") || strings.Contains(p.Contrast, ";") {
		t.Errorf("nearest %d, contrast %q", p.Nearest, p.Contrast)
	}
}

// A third of the large source is copies of one row, which a sample of distinct rows holds once at most.
func TestProfilesGiveTheMedianAndTheUsualRange(t *testing.T) {
	for rows, tolerance := range map[int]float64{900: 0, 15_000: 0.08} {
		s, groups := generate("spend,y", rows, 2, 1, func(r *rand.Rand, g int) row {
			if g == 0 && r.IntN(3) > 0 {
				return row{1.5, 0.0}
			}
			return row{math.Exp(8*float64(g) + r.NormFloat64()), 20*float64(g) + r.NormFloat64()}
		})
		v := cluster(t, s, `{"k": 2, "method": "kmeans"}`)
		for _, c := range v.Clusters {
			var spend []float64
			for i, r := range s.rows {
				if v.labels[strconv.Itoa(i)].cluster == c.ID {
					spend = append(spend, r[1].(float64))
				}
			}
			slices.Sort(spend)
			at := func(p float64) float64 { return spend[int(math.Ceil(p*float64(len(spend))))-1] }
			trait := c.Profile.Traits[slices.IndexFunc(c.Profile.Traits, func(t jobs.Trait) bool { return t.Column == "spend" })]
			if !floats.EqualApprox([]float64{trait.Low / at(0.1), trait.Median / at(0.5), trait.High / at(0.9)}, []float64{1, 1, 1}, tolerance) {
				t.Errorf("%d rows: got %+v, want %v, %v and %v", len(groups), *trait.Range, at(0.1), at(0.5), at(0.9))
			}
		}
	}
}

func TestAUsualRangeCanSpanMidnight(t *testing.T) {
	s, groups := generate("hour,x", 600, 2, 1, func(r *rand.Rand, g int) row {
		return row{math.Mod(24+10*float64(g)+r.NormFloat64(), 24), 10*float64(g) + r.NormFloat64()}
	})
	v := cluster(t, s, `{"k": 2}`)
	traits := v.Clusters[v.idOf(groups, 0)-1].Profile.Traits
	hour := traits[slices.IndexFunc(traits, func(t jobs.Trait) bool { return t.Column == "hour" })]
	if math.Abs(hour.Low-22.72) > 0.3 || math.Abs(hour.High-1.28) > 0.3 || math.Abs(hour.Median-12) < 11.7 {
		t.Errorf("got %s", hour.Text)
	}
}

func TestRulesAreMeasuredOnValuesAsTheyAreWritten(t *testing.T) {
	s, groups := generate("plan", 400, 2, 1, func(r *rand.Rand, g int) row {
		return row{[][]string{{"Free", "free."}, {"Team", "Team"}}[g][r.IntN(10)/9]}
	})
	v := cluster(t, s, `{"k": 2}`)
	if got, want := *v.Clusters[v.idOf(groups, 0)-1].Profile.Rule, (profile.Rule{SQL: `"plan" IN ('Free', 'free.')`, Precision: 1, Recall: 1}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}
