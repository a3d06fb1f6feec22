package columns

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/fiedlerdb/fiedler/internal/table"
	"github.com/fiedlerdb/fiedler/jobs/internal/encode"
	"github.com/fiedlerdb/fiedler/jobs/spec"
	"github.com/fiedlerdb/fiedler/spectral"
)

// generated is a column and its value in row i. Text holds the letter at that place in the alphabet.
type generated struct {
	name  string
	kind  table.Kind
	value func(i int) float64
}

func fitPlan(t *testing.T, request spec.ClusterOptions, columns ...generated) *encode.Plan {
	t.Helper()
	const rows = 1200
	var schema table.Schema
	batch := &table.Batch{Rows: rows, Columns: make([]table.Values, len(columns))}
	for j, c := range columns {
		schema.Columns = append(schema.Columns, table.Column{Name: c.name, Kind: c.kind})
		for i := range rows {
			if v := &batch.Columns[j]; c.kind == table.Text {
				v.Blobs.Append([]byte{'a' + byte(c.value(i))})
			} else {
				v.Numbers = append(v.Numbers, c.value(i))
			}
		}
	}
	selection, err := Select(schema, nil, request)
	if err != nil {
		t.Fatal(err)
	}
	fitted, err := selection.Fit(t.Context(), encode.NewSample(batch, slices.Repeat([]float64{1}, rows), rows), nil)
	if err != nil {
		t.Fatal(err)
	}
	return fitted.Plan
}

func TestWeightFollowsTheEvidence(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	grouped := generated{"x", table.Number, func(i int) float64 { return float64(i%2*10) + r.NormFloat64() }}
	shapeless := generated{"x", table.Number, func(int) float64 { return r.NormFloat64() }}
	random := func(levels int) func(int) float64 { return func(int) float64 { return float64(r.IntN(levels)) } }
	following := func(i int) float64 { return float64((i + r.IntN(10)/8) % 2) }
	twoRuns := func(int) float64 { return float64(7*r.IntN(2) + r.IntN(3)) }
	twoYears := func(int) float64 { return 3e7*float64(r.IntN(2)) + 1e6*r.NormFloat64() }
	const some = -1 // More than 0 and less than 1.
	for name, tc := range map[string]struct {
		beside  generated
		kind    table.Kind
		value   func(int) float64
		weights map[string]float64
		want    float64
	}{
		"random category":        {grouped, table.Text, random(5), nil, 0},
		"random rating":          {grouped, table.Integer, random(5), nil, 0},
		"random date":            {grouped, table.Time, random(1e8), nil, 0},
		"category that follows":  {grouped, table.Text, following, nil, some},
		"count in two runs":      {grouped, table.Integer, twoRuns, nil, 1},
		"date in two groups":     {grouped, table.Time, twoYears, nil, 1},
		"the only structure":     {shapeless, table.Text, random(5), nil, 1},
		"date beside no groups":  {shapeless, table.Time, random(1e8), nil, 1},
		"category with a weight": {grouped, table.Text, random(5), map[string]float64{"c": 2}, 2},
		"date with a weight":     {grouped, table.Time, random(1e8), map[string]float64{"c": 2}, 2},
	} {
		r = rand.New(rand.NewPCG(1, 1))
		got := fitPlan(t, spec.ClusterOptions{Weights: tc.weights}, tc.beside, generated{"c", tc.kind, tc.value}).Columns[1].Weight
		if got != tc.want && (tc.want != some || got <= 0 || got >= 1) {
			t.Errorf("%s: weight %v, want %v", name, got, tc.want)
		}
	}
}

func TestMissingValueIsBorrowedFromALikeRow(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	side := func(i int) float64 { return float64(i%2*100) + r.NormFloat64() }
	plan := fitPlan(t, spec.ClusterOptions{}, generated{"x", table.Number, side}, generated{"y", table.Number, side})
	batch, err := plan.Batch([]map[string]any{{"x": 100, "y": nil}, {"x": nil, "y": nil}, {"x": math.Inf(1), "y": 0}})
	if err != nil {
		t.Fatal(err)
	}
	rows := plan.Read(batch)
	a := spectral.Assignments{Confidence: []float32{1, 1, 1}}
	rows.Discount(a)
	if row := rows.Row(0, nil); math.Abs(row[1]-row[0]) > 0.1*math.Abs(row[0]) || a.Confidence[0] != 0.5 {
		t.Errorf("the row is %v with confidence %v, want y near x and 0.5", row, a.Confidence[0])
	}
	if rows.Reason(1) != "every feature is NULL" || rows.Reason(2) != "x is Infinity" {
		t.Errorf("the reasons are %q and %q", rows.Reason(1), rows.Reason(2))
	}
}

func TestOnlyFarCodesAreMissing(t *testing.T) {
	among := func(values ...float64) func(int) float64 { return func(i int) float64 { return values[i%len(values)] } }
	spread := func(least, greatest float64, every int, odd float64) func(int) float64 {
		return func(i int) float64 {
			if i%every == 7 {
				return odd
			}
			return least + (greatest-least)*float64(i)/1200
		}
	}
	for name, tc := range map[string]struct {
		value func(int) float64
		want  []float64
	}{
		"rating":       {among(1, 2, 3, 4, 5, 98, 99), []float64{98, 99}},
		"short_rating": {among(1, 2, 3, 4, 5, 9), []float64{9}},
		"long_rating":  {among(1, 2, 3, 4, 5, 6, 7, 8, 9, 99), []float64{99}},
		"answer":       {among(-9, 0, 1), []float64{-9}},
		"income":       {spread(0, 2e5, 50, -999), []float64{-999}},
		"celsius":      {spread(-20, 30, 50, float64(float32(999.9))), []float64{float64(float32(999.9))}},
		"age":          {spread(18, 90, 50, 99), nil},
		"balance":      {spread(-900, 900, 50, -999), nil},
		"children":     {among(0, 1, 2, 3, 9), nil},
		"plan":         {among(5, 10, 25, 99), nil},
		"price":        {spread(5, 20, 10, 99), nil},
		"one_far_row":  {spread(0, 20, 2000, 999), nil},
		"not_a_code":   {among(1, 2, 3, 4, 5, 500), nil},
	} {
		c := generated{name, table.Number, tc.value}
		if got := fitPlan(t, spec.ClusterOptions{}, c).Columns[0].Codes; !slices.Equal(got, tc.want) {
			t.Errorf("%s: the codes are %v, want %v", name, got, tc.want)
		}
		if got := fitPlan(t, spec.ClusterOptions{Types: map[string]string{name: "number"}}, c).Columns[0].Codes; got != nil {
			t.Errorf("%s, as a number, has the codes %v", name, got)
		}
	}
}
