package jobs_test

import (
	"compress/gzip"
	"encoding/csv"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/fiedlerdb/fiedler/internal/testenv"
	"github.com/fiedlerdb/fiedler/jobs/spec"
)

// changed copies a source, with each row as change leaves it. A row that change empties is left out.
func changed(s *source, change func(i int, r row)) *source {
	copied := &source{schema: s.schema}
	for i, r := range s.rows {
		r = slices.Clone(r)
		if change(i, r); r[0] != nil {
			copied.rows = append(copied.rows, r)
		}
	}
	return copied
}

// everyThird sets one cell of every third row.
func everyThird(place int, value any) func(int, row) {
	return func(i int, r row) {
		if i%3 == 0 {
			r[place] = value
		}
	}
}

func times(place int, factor float64) func(int, row) {
	return func(_ int, r row) { r[place] = r[place].(float64) * factor }
}

func swap(a, b int) func(int, row) { return func(_ int, r row) { r[a], r[b] = r[b], r[a] } }

func shopper(r *rand.Rand, g int) row {
	return row{25 + 20*float64(g) + 3*r.NormFloat64(), 200 * math.Exp(float64(g)+0.2*r.NormFloat64()), pickLevel(r, g, 3, 0.9)}
}

func TestGuardNamesABadLoad(t *testing.T) {
	t.Parallel()
	good, _ := generate("age,spend,plan", 600, 3, 1, shopper)
	before := cluster(t, good, `{"k": 3}`)
	for want, change := range map[string]func(int, row){
		"shrank from 600 rows to 400":                         everyThird(0, nil),
		`"spend" is 0 in 33% of rows, against 0% before`:      everyThird(2, 0.0),
		`"age" is -1 in 33%`:                                  everyThird(1, -1.0),
		`"plan" is unknown in 33%`:                            everyThird(3, "unknown"),
		`"spend" turned partly NULL (33% of rows, against 0%`: everyThird(2, nil),
		`"spend" is about 100 times as large`:                 times(2, 100),
		`"spend" is about 1,000 times smaller`:                times(2, 0.001),
		`"age" and "spend" look swapped`:                      swap(1, 2),
		`"age"`:                                               func(_ int, r row) { r[1] = nil },
		`"spend"`:                                             times(2, 0),
		"usable rows fell": func(i int, r row) {
			if i%2 == 0 {
				clear(r[1:])
			}
		},
	} {
		bad := changed(good, change)
		for _, options := range []string{`{"k": 3}`, `{"k": 4, "method": "kmeans"}`} {
			if got := refit(t, bad, options, before).HeldBack; !strings.Contains(got, want) {
				t.Errorf("%s: held back because %q, want %q", options, got, want)
			}
		}
	}
	if got := refit(t, changed(good, times(2, 100)), `{"k": 3, "force": true}`, before).HeldBack; got != "" {
		t.Errorf("a forced refit was held back because %s", got)
	}
	before.thresholds = spec.Thresholds{Rescaled: 1000, LostRows: 0.05}
	fewer := changed(good, times(2, 100))
	fewer.rows = fewer.rows[:540]
	if got := refit(t, fewer, `{"k": 3}`, before).HeldBack; got != "the source shrank from 600 rows to 540" {
		t.Errorf("with other thresholds, held back because %q", got)
	}
}

func TestGuardSeesASwapOfColumnsThatAreAlike(t *testing.T) {
	s, _ := generate("x,y,a,b", 600, 3, 1, func(r *rand.Rand, g int) row {
		return row{10*float64(g) + r.NormFloat64(), 10*float64((g+1)%3) + r.NormFloat64(), r.Float64(), r.Float64()}
	})
	before := cluster(t, s, "")
	for want, change := range map[string]func(int, row){
		`"x" and "y" look swapped`: func(_ int, r row) { r[1], r[2] = r[2].(float64)+0.01, r[1].(float64)-0.01 },
		`"a" and "b" look swapped`: swap(3, 4),
	} {
		if got := refit(t, changed(s, change), "", before).HeldBack; !strings.Contains(got, want) {
			t.Errorf("held back because %q, want %q", got, want)
		}
	}
}

func TestGuardLetsRealChangeThrough(t *testing.T) {
	t.Parallel()
	s, groups := generate("age,spend,plan", 800, 4, 1, func(r *rand.Rand, g int) row { return append(shopper(r, g)[:2], string(rune('a'+g))) })
	before := cluster(t, s, "")
	joined := changed(s, func(int, row) {})
	for i := range 400 {
		joined.rows = append(joined.rows, row{800 + i, 120 + float64(i%7), 0.0, "trial"})
	}
	for name, s := range map[string]*source{
		"spend doubles":                 changed(s, times(2, 2)),
		"a year passes":                 changed(s, func(_ int, r row) { r[1] = r[1].(float64) + 1 }),
		"a group with no spend arrives": joined,
		"a group leaves": changed(s, func(i int, r row) {
			if groups[i] == 0 {
				r[0] = nil
			}
		}),
	} {
		if got := refit(t, s, "", before).HeldBack; got != "" {
			t.Errorf("%s: held back because %s", name, got)
		}
	}
}

func TestGuardProtectsAModelInUseFromAForgottenK(t *testing.T) {
	s, _ := generate("x,y", 600, 4, 1, blob)
	two, four := cluster(t, s, `{"k": 2}`), cluster(t, s, `{"k": 4}`)
	if got := refit(t, s, "", two).HeldBack; got != "" {
		t.Errorf("a model that nothing uses was held back because %s", got)
	}
	two.names, four.names = map[int32]string{1: "core"}, map[int32]string{1: "core"}
	if got := refit(t, s, "", two).HeldBack; !strings.Contains(got, "gave no k") || !strings.Contains(got, "k = 2") {
		t.Errorf("held back because %q", got)
	}
	if got := refit(t, s, `{"k": 1}`, two).HeldBack + refit(t, s, "", four).HeldBack; got != "" {
		t.Errorf("another k, or the same clusters, were held back because %s", got)
	}
	many := cluster(t, s, `{"k": 130, "method": "kmeans"}`) // More than a run with no k looks for.
	if many.names = two.names; !strings.Contains(refit(t, s, "", many).HeldBack, "k = 130") {
		t.Error("a forgotten k of 130 went live")
	}
}

func TestSpellingOutADefaultChangesNothing(t *testing.T) {
	s, _ := generate("x,y", 300, 3, 1, blob)
	wider, _ := generate("x,y,z", 300, 3, 1, func(r *rand.Rand, g int) row { return append(blob(r, g), r.Float64()) })
	for before, now := range map[string]string{
		"":                  `{"method": "auto", "distance": "euclidean", "laplacian": "symmetric", "scale": "auto", "max_k": 128, "input": "features"}`,
		`{"method": "knn"}`: `{"method": "knn", "neighbors": 10, "radius": 1, "scale": "none"}`,
	} {
		if used, _ := refit(t, wider, now, cluster(t, s, before)).used(); used != "x,y" {
			t.Errorf("%s after %s used the columns %s, so it was no refit", now, before, used)
		}
	}
}

// shop returns a function that gives each customer's recency, frequency and spend on a day.
func shop(t *testing.T) func(day time.Time) *source {
	file, err := os.Open(testenv.Shared(t, "business/orders.csv.gz"))
	check(t, err)
	defer file.Close()
	text, err := gzip.NewReader(file)
	check(t, err)
	orders, err := csv.NewReader(text).ReadAll()
	check(t, err)
	return func(day time.Time) *source {
		var rows []row
		places := map[string]int{}
		for _, order := range orders[1:] {
			placed, _ := time.Parse(time.DateOnly, order[1])
			amount, _ := strconv.ParseFloat(order[2], 64)
			if !placed.Before(day) {
				continue
			}
			if _, ok := places[order[0]]; !ok {
				places[order[0]], rows = len(rows), append(rows, row{order[0], math.Inf(1), 0.0, 0.0})
			}
			r := rows[places[order[0]]]
			r[1], r[2], r[3] = min(r[1].(float64), day.Sub(placed).Hours()/24), r[2].(float64)+1, r[3].(float64)+amount
		}
		return newSource("id,recency,frequency,spend", rows)
	}
}

func TestGuardOnARealShop(t *testing.T) {
	t.Parallel()
	const options = `{"k": 1, "method": "kmeans"}` // The load is checked whatever the fit, and this one is quick.
	on, start := shop(t), time.Date(2011, 11, 10, 0, 0, 0, 0, time.UTC)
	var current *version
	for day := -19 * 7; day < 20; day++ {
		if day < 0 && day%7 != 0 {
			continue
		}
		if current = refit(t, on(start.AddDate(0, 0, day)), options, current); current.HeldBack != "" {
			t.Errorf("day %d: held back because %s", day, current.HeldBack)
		}
	}
	next := on(start.AddDate(0, 0, 20))
	loads := map[string]func(int, row){"shrank": everyThird(0, nil), `"spend" is about 100 times`: times(3, 100)}
	names := []string{1: `"recency"`, `"frequency"`, `"spend"`}
	for a := 1; a <= 3; a++ {
		loads[names[a]+" is 0"], loads[names[a]+" turned partly NULL"] = everyThird(a, 0.0), everyThird(a, nil)
		for b := a + 1; b <= 3; b++ {
			loads[names[a]+" and "+names[b]+" look swapped"] = swap(a, b)
		}
	}
	for want, change := range loads {
		if got := refit(t, changed(next, change), options, current).HeldBack; !strings.Contains(got, want) {
			t.Errorf("held back because %q, want %q", got, want)
		}
	}
}
