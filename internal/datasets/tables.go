package datasets

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Table is a kind of table with three planted groups, in columns as people have them.
type Table struct {
	Name    string
	Rows    int
	columns string // The first ones' names. The others are numbered.
	row     func(r random, group int) []string
}

// Generate returns the names of the columns, records in which an empty cell is NULL, and their groups from 1.
func (t Table) Generate(rows int, seed uint64) (names []string, records [][]string, groups []int) {
	r := random{rand.New(rand.NewPCG(seed, 1))}
	for range rows {
		g := r.IntN(3)
		records, groups = append(records, t.row(r, g)), append(groups, g+1)
	}
	for names = strings.Fields(t.columns); len(names) < len(records[0]); {
		names = append(names, fmt.Sprint("x", len(names)+1))
	}
	return names, records, groups
}

// Tables has a kind for each way in which columns can hide groups, or make false ones.
var Tables = []Table{
	{"units", 600, "", func(r random, g int) []string { return r.customer(g) }},
	{"heavy tails", 900, "", func(r random, g int) []string {
		return cells(math.Exp(r.near(3*g, 0.4)), math.Exp(r.near(3*((g+1)%3), 0.4)), r.near(0, 1))
	}},
	{"stray values", 600, "", func(r random, g int) []string {
		return append(r.spoil(r.customer(g)[:2], 0.004, "50000"), cells(r.near(0, 1))...)
	}},
	{"tight group", 900, "", func(r random, g int) []string {
		return r.each(6, func(j int) float64 { return r.near(8*(min(g, 1)*(j+g)%2), []float64{0.002, 1, 1}[g]) })
	}},
	{"rounded", 6000, "", func(r random, g int) []string { return cells(math.Round(r.near(40, 4)), r.near(1e5*g, 1e4)) }},
	{"unrelated category", 600, "", func(r random, g int) []string { return append(r.customer(g), word(r.IntN(5))) }},
	{"unrelated rating", 600, "", func(r random, g int) []string { return append(r.customer(g), strconv.Itoa(r.IntN(5))) }},
	{"unrelated date", 600, "", func(r random, g int) []string {
		return append(cells(r.near(6*g, 1)), day(r.IntN(1000)))
	}},
	{"date and season", 600, "", func(r random, g int) []string {
		season := r.IntN(3)
		return append(r.customer(g), word(season), day(365*season+r.IntN(30)))
	}},
	{"explaining category", 600, "", func(r random, g int) []string { return append(cells(r.near(g, 1), r.near(0, 1)), word(g)) }},
	{"ratings and an age", 600, "", func(r random, g int) []string { return append(r.ratings(g, 9), cells(r.near(40, 10))...) }},
	{"following category", 600, "", func(r random, g int) []string { return append(r.customer(g), word(r.mostly(g, 3))) }},
	{"town and region", 900, "", func(r random, g int) []string {
		town := r.IntN(16)
		return append(r.customer(g), word(town), word(town/4), word(town/8))
	}},
	{"one category", 600, "", func(r random, g int) []string { return append(cells(r.near(0, 1), r.near(0, 1)), word(g)) }},
	{"related categories", 600, "", func(r random, g int) (row []string) {
		for range 8 {
			row = append(row, word(r.mostly(g, 4)))
		}
		return append(row, cells(r.near(0, 1))...)
	}},
	{"runs of counts", 2000, "", func(r random, g int) []string {
		return cells(float64(7*(g%2)+r.IntN(3)), r.near(8*(g/2), 1), r.near(0, 1))
	}},
	{"unrelated indicators", 600, "", func(r random, g int) []string {
		return slices.Concat(r.customer(g), r.indicators(r.IntN(4), 4), r.indicators(r.IntN(4), 3))
	}},
	{"related indicators", 600, "", func(r random, g int) (row []string) {
		for range 8 {
			row = append(row, r.indicators(r.mostly(g, 4), 3)...)
		}
		return row
	}},
	{"zero for none", 900, "", func(r random, g int) []string {
		return append(r.customer(g), cells(float64(r.IntN(2))*r.near(100, 15))...)
	}},
	{"99 for no answer", 400, "", func(r random, g int) []string {
		return r.spoil(r.ratings(g, 9), 0.05, "99")
	}},
	{"-999 for no reading", 400, "", func(r random, g int) []string {
		return r.spoil(slices.Concat(r.customer(g), r.customer(g)), 0.05, "-999")
	}},
	{"many NULLs", 2000, "", func(r random, g int) []string {
		return r.spoil(r.each(40, func(j int) float64 { return r.near(10*((j+g)%3), 1) }), 0.4, "")
	}},
	{"hours", 600, "hour", func(r random, g int) []string {
		return cells(math.Mod(math.Round(r.near(24+8*g, 0.8)), 24), r.near(20, 4))
	}},
	{"date line and pole", 600, "start_lon start_lat", func(r random, g int) []string {
		if g == 2 {
			return cells(360*r.Float64()-180, 90-math.Hypot(r.near(0, 1), r.near(0, 1)))
		}
		return cells(math.Remainder(r.near(180-100*g, 1), 360), r.near(10, 1))
	}},
	{"lists", 400, "", func(r random, g int) []string { return []string{r.tags(g)} }},
	{"lists beside noise", 400, "", func(r random, g int) []string { return append(cells(r.near(0, 1)), r.tags(g)) }},
	{"unrelated lists", 600, "", func(r random, g int) []string { return append(r.customer(g), r.tags(r.IntN(3))) }},
}

type random struct{ *rand.Rand }

func (r random) near(mean int, deviation float64) float64 {
	return float64(mean) + deviation*r.NormFloat64()
}

// mostly is the group's own value in four rows of five, and else any.
func (r random) mostly(group, values int) int { return []int{group, r.IntN(values)}[r.IntN(5)/4] }

// customer has an age, a spend and a number of visits.
func (r random) customer(g int) []string {
	return cells(r.near(30+18*g, 3), r.near(400+400*((g+1)%3), 60), r.near(8+8*(g%2), 1.5))
}

func (r random) ratings(g, columns int) []string {
	return r.each(columns, func(j int) float64 { return min(5, max(1, math.Round(r.near(1+2*((j+g)%3), 0.5)))) })
}

func (r random) each(columns int, value func(j int) float64) (row []string) {
	for j := range columns {
		row = append(row, cells(value(j))...)
	}
	return row
}

// indicators spreads a value over columns of 0 and 1. The value after the last has none.
func (r random) indicators(value, columns int) []string {
	row := slices.Repeat([]string{"0"}, columns+1)
	row[value] = "1"
	return row[:columns]
}

// spoil replaces a share of the cells, but never the first.
func (r random) spoil(row []string, share float64, with string) []string {
	for j := 1; j < len(row); j++ {
		if r.Float64() < share {
			row[j] = with
		}
	}
	return row
}

func (r random) tags(g int) string {
	var items []string
	for _, item := range r.Perm(6)[:2+r.IntN(3)] {
		items = append(items, word(6*g+item))
	}
	return strings.Join(items, ", ")
}

func word(i int) string { return fmt.Sprint("kind ", i) }

func day(i int) string { return time.Date(2024, 1, 1+i, 0, 0, 0, 0, time.UTC).Format(time.DateOnly) }

func cells(values ...float64) (row []string) {
	for _, x := range values {
		row = append(row, strconv.FormatFloat(x, 'g', 6, 64))
	}
	return row
}
