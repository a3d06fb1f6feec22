package jobs_test

import (
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"
)

var (
	sweep        = flag.Bool("sweep", false, "cluster the generated tables at several sizes and seeds")
	tableOptions = flag.String("options", "", "the options to cluster the generated tables with")
)

// pickLevel is the group's own level with that probability, and otherwise any.
func pickLevel(r *rand.Rand, group, levels int, fidelity float64) string {
	if r.Float64() > fidelity {
		group = r.IntN(levels)
	}
	return string(rune('a' + group))
}

func categories(r *rand.Rand, group, columns, levels int, fidelity float64) (values row) {
	for j := range columns {
		values = append(values, pickLevel(r, (group+j)%levels, levels, fidelity))
	}
	return values
}

func columnNames(n int) string {
	names := make([]string, n)
	for j := range names {
		names[j] = fmt.Sprint("c", j)
	}
	return strings.Join(names, ",")
}

// customerTables are mixed tables of three groups.
var customerTables = map[string]func(r *rand.Rand, g int) row{
	"age and income": func(r *rand.Rand, g int) row {
		return row{int([]float64{25, 45, 65}[g] + 3.5*r.NormFloat64()), []float64{30e3, 90e3, 45e3}[g] + 7e3*r.NormFloat64()}
	},
	"lognormal spend with huge values": func(r *rand.Rand, g int) row {
		spend := math.Exp(3 + 2*float64(g) + 0.3*r.NormFloat64())
		if r.Float64() < 0.002 {
			spend *= 1000
		}
		return row{spend, math.Exp([]float64{1, 3, 2}[g] + 0.3*r.NormFloat64())}
	},
	"random booleans": func(r *rand.Rand, g int) row {
		return append(blob(r, g), r.IntN(2) == 0, r.IntN(2) == 0, r.IntN(2) == 0)
	},
	"random category":      func(r *rand.Rand, g int) row { return append(blob(r, g), pickLevel(r, 0, 5, 0)) },
	"random small numbers": func(r *rand.Rand, g int) row { return append(blob(r, g), r.IntN(2), 1+r.IntN(7), 2007+r.IntN(3)) },
	"a town, its region and its country": func(r *rand.Rand, g int) row {
		town := r.IntN(8)
		return append(blob(r, g), fmt.Sprint("region", town/2), fmt.Sprint("town", town), fmt.Sprint("country", town/4))
	},
	"a season and its dates": func(r *rand.Rand, g int) row {
		season := r.IntN(3)
		return append(blob(r, g), fmt.Sprint("season", season), epoch.AddDate(season, 0, r.IntN(30)))
	},
	"a count that splits a group": func(r *rand.Rand, g int) row {
		return row{10*float64(g/2) + r.NormFloat64(), 7*(g%2) + r.IntN(3)}
	},
	"dates beside noise": func(r *rand.Rand, g int) row { return row{r.NormFloat64(), epoch.AddDate(g, 0, r.IntN(90))} },
	"dates that split a group": func(r *rand.Rand, g int) row {
		return row{10*float64(g/2) + r.NormFloat64(), epoch.AddDate(g%2, 0, int(25*r.NormFloat64()))}
	},
	"categories that follow blobs": func(r *rand.Rand, g int) row { return append(blob(r, g), categories(r, g, 3, 3, 0.7)...) },
	"a count that follows blobs":   func(r *rand.Rand, g int) row { return append(blob(r, g), g+r.IntN(4)) },
	"only categories":              func(r *rand.Rand, g int) row { return categories(r, g, 4, 3, 0.9) },
	"many weak categories":         func(r *rand.Rand, g int) row { return categories(r, g, 10, 5, 0.6) },
	"categories beside noise": func(r *rand.Rand, g int) row {
		return append(categories(r, g, 3, 4, 0.95), r.NormFloat64(), 100*r.Float64(), r.IntN(2) == 0)
	},
	"two categories beside noise": func(r *rand.Rand, g int) row { return append(categories(r, g, 2, 3, 1), r.NormFloat64()) },
	"one category beside noise": func(r *rand.Rand, g int) row {
		return append(categories(r, g, 1, 3, 1), r.NormFloat64(), r.NormFloat64())
	},
	"a category and a vague number": func(r *rand.Rand, g int) row {
		return append(categories(r, g, 1, 3, 1), float64(g)*0.5+r.NormFloat64(), r.NormFloat64())
	},
	"flags": func(r *rand.Rand, g int) (values row) {
		for j := range 9 {
			values = append(values, (j%3 == g) != (r.Float64() < 0.05))
		}
		return append(values, 40+10*r.NormFloat64())
	},
	"missing values": func(r *rand.Rand, g int) row {
		values := append(blob(r, g), 8*float64(g)+r.NormFloat64(), -9*float64(g)+r.NormFloat64())
		if r.Float64() < 0.3 {
			values[r.IntN(4)] = nil
		}
		return values
	},
}

func TestFindsTheGroupsOfMixedTablesWithNoOptions(t *testing.T) {
	sizes, seeds := []int{900}, uint64(1)
	if *sweep {
		sizes, seeds = []int{300, 2000, 12_000}, 2
	}
	for name, values := range customerTables {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			columns := columnNames(len(values(rand.New(rand.NewPCG(0, 0)), 0)))
			for _, n := range sizes {
				for seed := range seeds {
					s, truth := generate(columns, n, 3, seed, values)
					v := cluster(t, s, *tableOptions)
					if score := agreement(v.labels, truth); score < 0.9 {
						t.Errorf("%d rows, seed %d: ARI %.2f with k = %d", n, seed, score, v.K)
					}
				}
			}
		})
	}
}

func TestFindsThePenguinsSpecies(t *testing.T) {
	s, species := penguins(t)
	v := cluster(t, s, `{"k": 3, "exclude": "species"}`)
	if score := agreement(v.labels, species); score < 0.9 {
		t.Errorf("ARI %.2f, want 0.9", score)
	}
	// The medians and deciles are those of the file: Gentoo against all.
	for _, c := range v.Clusters {
		if strings.Contains(c.Profile.Summary, "body_mass_g 5,000 (4,400 to 5,700) against 4,050") {
			return
		}
	}
	t.Errorf("no cluster has the Gentoos' mass in its profile: %+v", v.Clusters)
}
