package encode

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"gonum.org/v1/gonum/floats"

	"github.com/fiedlerdb/fiedler/internal/feature"
	"github.com/fiedlerdb/fiedler/internal/table"
	"github.com/fiedlerdb/fiedler/spectral"
)

func column(name string, kind table.Kind, postgres string) table.Column {
	return table.Column{Name: name, Kind: kind, Type: postgres}
}

func batchOf(t *testing.T, p *Plan, values ...any) *table.Batch {
	t.Helper()
	records := make([]map[string]any, len(values))
	for i, value := range values {
		records[i] = map[string]any{p.Columns[0].Source.Name: value}
	}
	b, err := p.Batch(records)
	if err != nil {
		t.Fatal(err)
	}
	return b
}

// fitOne makes a plan of one column, neither scaled nor weighed.
func fitOne(t *testing.T, source table.Column, asked feature.Type, distance spectral.Distance, values ...any) *Plan {
	t.Helper()
	b := batchOf(t, &Plan{Columns: []Column{{Source: source, Weight: 1}}}, values...)
	sample := NewSample(b, slices.Repeat([]float64{1}, b.Rows), int64(b.Rows))
	d := Survey(source, &b.Columns[0], asked, &sample, distance)
	p, err := NewPlan([]*Draft{d}, distance, &sample, func([]*Draft) (*Classes, error) { return nil, nil })
	if err == nil {
		err = p.Restore()
	}
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func TestEveryTypeCanBeAskedFor(t *testing.T) {
	for name := range types {
		if got, ok := feature.TypeNamed(string(name)); !ok || got != name {
			t.Errorf("the option types does not know %s", name)
		}
	}
}

func TestTypesAreRecognisedAndEncoded(t *testing.T) {
	text := column("c", table.Text, "text")
	for _, tc := range []struct {
		source      table.Column
		asked, want feature.Type
		distance    spectral.Distance
		a, b        any
		apart       float64
	}{
		{column("c", table.Integer, "integer"), "", feature.Number, "", 1, "4", 3},
		{text, feature.Number, feature.Number, "", " 1.5", "4", 2.5},
		{column("c", table.Time, "date"), "", feature.Date, "", "2024-02-28", "2024-03-01", 2 * day},
		{text, "", feature.Category, "", "free", "team", 1},
		{column("c", table.Boolean, "boolean"), "", feature.Category, "", true, "no", 1},
		{text, "", feature.Color, "", "#000", "#FFFFFF", 100}, // CIELAB's lightness runs to 100.
		{column("c", table.Vector, "real[]"), "", feature.Array, "", []int{0, 0}, "{3,4}", 5},
		{text, feature.Array, feature.Array, "", "[0, 0]", "[3, 4]", 5},
		{column("c", table.Vector, "vector(2)"), "", feature.Embedding, "", []int{1, 0}, []int{0, 1}, math.Sqrt2},
		{column("c", table.Text, "text[]"), "", feature.Set, "", []string{"a", "b"}, "{b,c}", math.Sqrt2},
		{column("c", table.Vector, "integer[]"), "", feature.Set, spectral.Jaccard, []int{7}, []int{7, 9}, 1},
		{text, feature.Text, feature.Text, spectral.Hamming, "ab", "ad", 2},
	} {
		p := fitOne(t, tc.source, tc.asked, tc.distance, tc.a, tc.b)
		rows := p.Read(batchOf(t, p, tc.a, tc.b))
		if got, apart := p.Columns[0].Type, floats.Distance(rows.Row(0, nil), rows.Row(1, nil), 2); got != tc.want || !(math.Abs(apart-tc.apart) < 1e-3) {
			t.Errorf("%v and %v are %s and %v apart, want %s and %v", tc.a, tc.b, got, apart, tc.want, tc.apart)
		}
	}
}

func TestUnusableValuesGetAReason(t *testing.T) {
	text, vector := column("c", table.Text, "text"), column("c", table.Vector, "real[]")
	for _, tc := range []struct {
		source    table.Column
		asked     feature.Type
		good, bad any
		want      string
	}{
		{text, feature.Number, "1", "one", "c is not a number"},
		{text, feature.Number, "1", "1e200", "c is too large to compare"},
		{text, feature.Date, "2024-01-31", "2024-02-31", "c is not a date like 2024-01-31"},
		{text, feature.Color, "#abc", "red", "c is not a colour like #rrggbb"},
		{vector, "", []int{1, 2}, []int{1}, "c has length 1, not 2"},
		{vector, "", []int{1, 2}, []any{nil, nil}, "c holds only NULLs"},
		{vector, "", []int{1, 2}, []float64{1, math.Inf(1)}, "c holds NaN or Infinity"},
		{text, "", "free", nil, "every feature is NULL"},
	} {
		p := fitOne(t, tc.source, tc.asked, "", tc.good)
		rows := p.Read(batchOf(t, p, tc.good, tc.bad))
		if got := fmt.Sprint(rows.Reason(0), rows.Reason(1)); got != tc.want {
			t.Errorf("%v: got %q, want %q", tc.bad, got, tc.want)
		}
	}
}

func TestSpellingsFoldToTheModelsValues(t *testing.T) {
	fitted := slices.Concat(slices.Repeat([]any{"Free", "Team", "Team", "Café"}, 4), []any{"free.", "Team ", "AA", "AA", "AA", "AA", "Aa"})
	p := fitOne(t, column("plan", table.Text, "text"), "", "", fitted...)
	levels := p.Columns[0].Levels
	if got := fmt.Sprint(levels); got != "[Team Free AA Café Aa]" {
		t.Errorf("the levels are %s", got)
	}
	for value, want := range map[string]string{
		"free": "Free", " FREE. ": "Free", "cafe\u0301": "Café", "Aa": "Aa", "Aa ": "Aa", "AA": "AA", "Freed": "",
	} {
		// However common it is among the rows to classify.
		if got := p.Read(batchOf(t, p, value, value)).Cells[0].Numbers[0]; int(got) != slices.Index(levels, want) {
			t.Errorf("%q is level %v, want %q", value, got, want)
		}
	}
	p = fitOne(t, column("tags", table.Text, "text[]"), "", "", "{Rock,Jazz}", "{Rock}")
	if rows := p.Read(batchOf(t, p, "{Rock,Jazz}", []string{"JAZZ", "rock"})); !slices.Equal(rows.Row(0, nil), rows.Row(1, nil)) {
		t.Error("a set's members are not folded")
	}
}

func TestTimeOfDayIsReadFromATimestamp(t *testing.T) {
	const want = 14*3600 + 30*60
	for _, source := range []table.Column{column("at", table.Time, "time without time zone"), column("at", table.Text, "text")} {
		p := fitOne(t, source, feature.Date, "", "08:00", "17:00")
		for _, value := range []any{
			"14:30", "14:30:00+02", "2024-01-31 14:30:00", "1960-01-31T14:30:00-05:00",
			time.Date(2024, 1, 31, 14, 30, 0, 0, time.FixedZone("", 3600)), time.Date(0, 1, 1, 14, 30, 0, 0, time.UTC),
		} {
			if got := p.Read(batchOf(t, p, value)).Cells[0].Numbers[0]; got != want {
				t.Errorf("%v in a column of %s is second %v of the day, want %d", value, source.Type, got, want)
			}
		}
	}
	p := fitOne(t, column("at", table.Time, "date"), "", "", "2024-01-31")
	if _, err := p.Batch([]map[string]any{{"at": "14:30"}}); err == nil {
		t.Error("a time of day was taken for a date")
	}
	if _, err := p.Locate([]table.Column{column("at", table.Time, "time without time zone")}); err == nil {
		t.Error("a column of times of day was taken for one of dates")
	}
}

func TestOnlyListsAreTakenForSets(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	word := func(among int) string { return fmt.Sprint("word", r.IntN(among)) }
	for name, tc := range map[string]struct {
		text func() string
		want feature.Type
	}{
		"tags":          {func() string { return word(9) + "|" + word(9) }, feature.Set},
		"a Python list": {func() string { return fmt.Sprintf("['%s', '%s']", word(9), word(9)) }, feature.Set},
		"names":         {func() string { return "Mc" + word(9) + ", " + word(9) }, feature.Category},
		"prose":         {func() string { return word(99) + " " + word(99) + ", " + word(99) + " " + word(99) }, feature.Category},
	} {
		values := make([]any, 200)
		for i := range values {
			values[i] = tc.text()
		}
		if got := fitOne(t, column("c", table.Text, "text"), "", "", values...).Columns[0].Type; got != tc.want {
			t.Errorf("%s: got %s, want %s", name, got, tc.want)
		}
	}
}
