package jobs_test

import (
	"math"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"github.com/fiedlerdb/fiedler/internal/datasets"
	"github.com/fiedlerdb/fiedler/internal/literal"
	"github.com/fiedlerdb/fiedler/internal/table"
	"github.com/fiedlerdb/fiedler/internal/testenv"
	"github.com/fiedlerdb/fiedler/jobs/model"
)

func drawTable(kind datasets.Table, rows int, seed uint64) (*source, []int) {
	names, records, groups := kind.Generate(rows, seed)
	return sourceOf(names, records), groups
}

// sourceOf types each cell by itself, and adds an id from 0.
func sourceOf(names []string, records [][]string) *source {
	typed := make([]row, len(records))
	for i, record := range records {
		typed[i] = row{i}
		for _, cell := range record {
			var value any
			if x, ok := literal.Number(cell); ok {
				value = x
			} else if moment, ok := literal.Time(cell); ok {
				value = moment.Time
			} else if cell != "" {
				value = cell
			}
			typed[i] = append(typed[i], value)
		}
	}
	return newSource("id,"+strings.Join(names, ","), typed)
}

func TestColumnsAsPeopleHaveThem(t *testing.T) {
	notices := map[string]string{
		"99 for no answer": "99 is read as missing in", "-999 for no reading": "-999 is read as missing in x2, x3", "many NULLs": "filled in",
	}
	for _, kind := range datasets.Tables {
		t.Run(kind.Name, func(t *testing.T) {
			t.Parallel()
			s, truth := drawTable(kind, kind.Rows, 0)
			v := cluster(t, s, "")
			if score := agreement(v.labels, truth); score < 0.9 {
				t.Errorf("ARI %.2f with k = %d and columns %+v", score, v.K, v.Columns)
			}
			if got := strings.Join(v.Notices, "\n"); !strings.Contains(got, notices[kind.Name]) {
				t.Errorf("the notices are %q, want %q", got, notices[kind.Name])
			}
			fresh, truth := drawTable(kind, 300, 9)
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

// Crabs come in all sizes, and their kinds differ only in proportions. Segments would part them by size.
func TestSureMixtureIsNotRedrawnAsSegments(t *testing.T) {
	records, err := datasets.Records(testenv.Shared(t, "real/tables/crabs.csv.gz"), ',')
	check(t, err)
	v := cluster(t, sourceOf(records[0], records[1:]), `{"k": 4, "exclude": ["label"]}`)
	if score := agreement(v.labels, datasets.NumberLabels(records[1:], len(records[0])-1, false)); score < 0.5 { // By size, they score 0.02.
		t.Errorf("ARI %.2f", score)
	}
}
