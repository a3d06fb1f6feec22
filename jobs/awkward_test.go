package jobs_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/fiedlerdb/fiedler/internal/table"
	"github.com/fiedlerdb/fiedler/jobs/model"
)

// indicators spreads a value over columns of 0 and 1.
func indicators(value, columns int) row {
	r := slices.Repeat(row{0}, columns)
	if value < columns {
		r[value] = 1
	}
	return r
}

func ratings(r *rand.Rand, g int) (answers row) {
	for j := range 9 {
		answers = append(answers, min(5, max(1, int(1.5+2*float64((j+g)%3)+r.NormFloat64()/2))))
	}
	return answers
}

// spoil replaces a share of the values, but never the first.
func spoil(r *rand.Rand, values row, share float64, with any) row {
	for j := 1; j < len(values); j++ {
		if r.Float64() < share {
			values[j] = with
		}
	}
	return values
}

func TestColumnsAsPeopleHaveThem(t *testing.T) {
	tags := func(r *rand.Rand, g int) string {
		var items []string
		for _, item := range r.Perm(6)[:2+r.IntN(3)] {
			items = append(items, fmt.Sprint("hip hop ", 6*g+item))
		}
		return strings.Join(items, ", ")
	}
	for name, tc := range map[string]struct {
		columns, notice string
		rows            int
		values          func(r *rand.Rand, g int) row
	}{
		"unrelated categories in columns of 0 and 1": {columnNames(9), "", 600, func(r *rand.Rand, g int) row {
			return slices.Concat(blob(r, g), indicators(r.IntN(4), 4), indicators(r.IntN(4), 3))
		}},
		"only categories in columns of 0 and 1": {columnNames(24), "", 600, func(r *rand.Rand, g int) (values row) {
			for range 8 {
				values = append(values, indicators([]int{g, r.IntN(4)}[r.IntN(10)/8], 3)...)
			}
			return values
		}},
		"0 for none": {"x,y,refund", "", 900, func(r *rand.Rand, g int) row {
			return append(blob(r, g), float64(r.IntN(2))*(100+15*r.NormFloat64()))
		}},
		"99 for no answer": {columnNames(9), "99 is read as missing in", 400, func(r *rand.Rand, g int) row { return spoil(r, ratings(r, g), 0.05, 99) }},
		"-999 for no reading": {"x,y,z", "-999 is read as missing in y, z", 400, func(r *rand.Rand, g int) row {
			return spoil(r, append(blob(r, g), float64(8*g)+r.NormFloat64()), 0.05, -999.0)
		}},
		"many NULLs": {columnNames(20), "filled in", 3000, func(r *rand.Rand, g int) (values row) {
			for j := range 20 {
				values = append(values, float64(10*((j+g)%3))+r.NormFloat64())
			}
			return spoil(r, values, 0.35, nil)
		}},
		"a tight group at 0": {columnNames(6), "", 900, func(r *rand.Rand, g int) (values row) {
			for j := range 6 {
				values = append(values, []float64{r.NormFloat64() / 100, r.NormFloat64() + float64(8*(1-j%2)), r.NormFloat64() + float64(8*(j%2))}[g])
			}
			return values
		}},
		"hours around midnight": {"hour,minutes", "", 600, func(r *rand.Rand, g int) row {
			return row{int(24.5+8*float64(g)+r.NormFloat64()*0.8) % 24, 20 + 4*r.NormFloat64()}
		}},
		"places at the date line and the pole": {"start_lon,start_lat", "", 600, func(r *rand.Rand, g int) row {
			if g == 2 {
				return row{360*r.Float64() - 180, 90 - math.Hypot(r.NormFloat64(), r.NormFloat64())}
			}
			return row{math.Remainder(180-100*float64(g)+r.NormFloat64(), 360), 10 + r.NormFloat64()}
		}},
		"lists":                   {"genres", "", 400, func(r *rand.Rand, g int) row { return row{tags(r, g)} }},
		"lists beside noise":      {"genres,x", "", 400, func(r *rand.Rand, g int) row { return row{tags(r, g), r.NormFloat64()} }},
		"lists that mean nothing": {"x,y,genres", "", 600, func(r *rand.Rand, g int) row { return append(blob(r, g), tags(r, r.IntN(3))) }},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s, truth := generate(tc.columns, tc.rows, 3, 1, tc.values)
			v := cluster(t, s, "")
			if score := agreement(v.labels, truth); score < 0.9 {
				t.Errorf("ARI %.2f with k = %d and columns %+v", score, v.K, v.Columns)
			}
			if notices := strings.Join(v.Notices, "\n"); !strings.Contains(notices, tc.notice) {
				t.Errorf("the notices are %q, want %q", notices, tc.notice)
			}
			fresh, truth := generate(tc.columns, 300, 3, 2, tc.values)
			if _, labels := classify(t, v, fresh); agreement(labels, truth) < 0.9 {
				t.Errorf("ARI %.2f on fresh rows", agreement(labels, truth))
			}
		})
	}
}

func TestTimesOfDayAreComparedAround(t *testing.T) {
	s, truth := generate("at,minutes", 450, 3, 1, func(r *rand.Rand, g int) row {
		return row{math.Mod(24+8*float64(g)+r.NormFloat64()/2, 24) * 3600, 20 + 3*r.NormFloat64()}
	})
	s.schema.Columns[1].Kind, s.schema.Columns[1].Type = table.Time, "time without time zone"
	v := cluster(t, s, "")
	if score := agreement(v.labels, truth); score < 1 {
		t.Fatalf("ARI %.2f with k = %d", score, v.K)
	}
	m, err := model.Decode(v.Encoded)
	check(t, err)
	got, err := m.Classify(t.Context(), []model.Record{{"at": "23:50", "minutes": 20}, {"at": "2024-01-31T00:10:00+01:00", "minutes": 20}})
	check(t, err)
	if got[0].Cluster != got[1].Cluster || got[0].Outlier || got[1].Outlier {
		t.Errorf("the minutes around midnight are %+v", got)
	}
	for _, c := range v.Clusters {
		if text := c.Profile.Summary; c.ID == got[0].Cluster && !regexp.MustCompile(`^at (23:5|00:0).:.. \(23:..:.. to 00:`).MatchString(text) {
			t.Errorf("the profile of midnight is %q", text)
		}
	}
}

func TestEmbeddingOfZerosGetsAReason(t *testing.T) {
	s, _ := generate("embedding", 100, 2, 1, func(r *rand.Rand, g int) row {
		return row{[]float64{float64(g) + r.Float64()/9, float64(1-g) + r.Float64()/9, 0}}
	})
	s.rows[7][1] = make([]float64, 3)
	if l := cluster(t, s, "").labels["7"]; l.cluster != 0 || !strings.Contains(l.reason, "embedding is all zeros") {
		t.Errorf("the row is %+v", l)
	}
}
