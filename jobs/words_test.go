package jobs_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/fiedlerdb/fiedler/internal/datasets"
	"github.com/fiedlerdb/fiedler/internal/feature"
	"github.com/fiedlerdb/fiedler/jobs"
	"github.com/fiedlerdb/fiedler/jobs/model"
	"github.com/fiedlerdb/fiedler/spectral"
)

func tickets(n, topics int, seed uint64) (*source, []int) {
	return generate("body", n, topics, seed, func(r *rand.Rand, g int) row { return row{datasets.Text(r, g, 16)} })
}

func TestFreeTextFallsIntoItsTopics(t *testing.T) {
	han := func(text string) string { // Two characters for each word, and no spaces.
		var out []rune
		for word := range strings.FieldsSeq(text) {
			out = append(out, 0x4e00+rune(word[0])*128+rune(word[2]), 0x4e00+rune(word[4])*128+rune(word[1])+rune(word[3])*7%128)
		}
		return string(out)
	}
	for name, dress := range map[string]func(r *rand.Rand, text string) string{
		"plain":   func(_ *rand.Rand, text string) string { return text },
		"Chinese": func(_ *rand.Rand, text string) string { return han(text) },
		"Cyrillic capitals": func(_ *rand.Rand, text string) string {
			return strings.Map(func(c rune) rune { return map[bool]rune{true: c, false: 'А' + c - 'a'}[c == ' '] }, text)
		},
		"markup and addresses": func(r *rand.Rand, text string) string {
			site := []string{"red", "green"}[r.IntN(2)]
			return fmt.Sprintf(`<div class="%s"><style>.%[1]s {color: %[1]s}</style>%s&nbsp;</div> https://%[1]s.example.com/%[1]s %[1]s@%[1]s.org`, site, text)
		},
		"boilerplate": func(r *rand.Rand, text string) string {
			return fmt.Sprintf("Ticket %d was opened through the customer portal %s. %s", r.IntN(1e6), text, []string{
				"Sent from my little telephone while travelling, so kindly excuse any mistakes in spelling",
				"This message is confidential and meant only for its recipient, who should delete it otherwise",
			}[r.IntN(2)])
		},
	} {
		s, truth := generate("body,opened", 400, 4, 1, func(r *rand.Rand, g int) row {
			return row{dress(r, datasets.Text(r, g, 16)), epoch.AddDate(0, 0, r.IntN(300))}
		})
		v := cluster(t, s, `{}`)
		if used, _ := v.used(); used != "body" || v.K != 4 || agreement(v.labels, truth) < 0.97 {
			t.Errorf("%s: used %s, and found %d topics with an agreement of %.2f", name, used, v.K, agreement(v.labels, truth))
		}
	}
}

func TestWhatIsReadAsWords(t *testing.T) {
	s, truth := generate("title,body,person,x", 300, 3, 1, func(r *rand.Rand, g int) row {
		return row{datasets.Text(r, g, 4), datasets.Text(r, g, 12), "Dr " + strings.ToUpper(datasets.Text(r, 9, 3)), float64(g) + r.NormFloat64()/2}
	})
	for options, want := range map[string]string{
		`{}`:                                             "x:number",
		`{"exclude": ["x"]}`:                             "title:words body:words",
		`{"columns": ["person"], "k": 2}`:                "person:text",
		`{"columns": ["body", "x"], "k": 3}`:             "body:words x:number",
		`{"types": {"body": "words"}, "k": 3}`:           "body:words x:number",
		`{"columns": ["body"], "method": "knn", "k": 3}`: "body:words",
	} {
		v := cluster(t, s, options)
		var got []string
		for _, c := range v.Model.Features.Columns {
			got = append(got, c.Source.Name+":"+string(c.Type))
		}
		if strings.Join(got, " ") != want || strings.Contains(want, "words") && agreement(v.labels, truth) < 0.9 {
			t.Errorf("%s: read %v, want %s; the agreement is %.2f", options, got, want, agreement(v.labels, truth))
		}
	}
	_, err := run(t.Context(), &sink{source: newSource("id,body", []row{{1, "so it goes on"}, {2, "12"}})}, `{"types": {"body": "words"}, "k": 2}`, nil)
	wantRefusal(t, err, "too few different texts")
}

func TestTopicsClassifyNewTexts(t *testing.T) {
	s, _ := tickets(600, 3, 1)
	v := cluster(t, s, `{}`)
	fresh, truth := tickets(300, 3, 2)
	fresh.rows = append(fresh.rows, row{300, ""}, row{301, nil}, row{302, "12:30 !!"}, row{303, "xyzzy plugh"})
	out, labels := classify(t, v, fresh)
	if agreement(labels, truth) < 0.97 || out.Drift.Refit || out.Outliers > 5 {
		t.Errorf("the agreement is %.2f, with %d outliers. %s", agreement(labels, truth), out.Outliers, out.Drift.Verdict)
	}
	for _, key := range []string{"300", "301", "302"} {
		if l := labels[key]; l.cluster != 0 || l.reason != "body is empty, or has no words" {
			t.Errorf("row %s: got %+v", key, l)
		}
	}
	if l := labels["303"]; !l.outlier || l.confidence != 0 || l.cluster == 0 {
		t.Errorf("a text with no known word: got %+v", l)
	}
	m, err := model.Decode(v.Encoded)
	check(t, err)
	results, err := m.Classify(t.Context(), []map[string]any{{"body": fresh.rows[0][1]}})
	if check(t, err); results[0].Cluster != labels["0"].cluster {
		t.Errorf("a program gets %+v, and a job %+v", results[0], labels["0"])
	}
	other, _ := tickets(300, 6, 3)
	if out, _ := classify(t, v, other); !out.Drift.Refit {
		t.Errorf("half of the texts have new topics, but: %s", out.Drift.Verdict)
	}
}

func TestTopicsHoldStillUntilThereIsANewOne(t *testing.T) {
	s, truth := tickets(700, 4, 1)
	first := cluster(t, newSource("id,body", s.rows[:600]), `{}`)
	second := refit(t, s, `{}`, first)
	for key, l := range first.labels {
		if second.labels[key].cluster != l.cluster {
			t.Fatalf("row %s moved from %d to %d", key, l.cluster, second.labels[key].cluster)
		}
	}
	if !second.Parameters.Continued || *second.Quality.Stability < 0.9 {
		t.Errorf("continued: %v; stability: %v", second.Parameters.Continued, *second.Quality.Stability)
	}
	r := rand.New(rand.NewPCG(1, 1))
	for id := 700; id < 750; id++ {
		s.rows, truth = append(s.rows, row{id, datasets.Text(r, 4, 16)}), append(truth, 4)
	}
	third := refit(t, s, `{}`, second)
	if third.K != 5 || agreement(third.labels, truth) < 0.97 || third.labels["0"].cluster != first.labels["0"].cluster {
		t.Errorf("got %d topics with an agreement of %.2f", third.K, agreement(third.labels, truth))
	}
}

func TestProfilesTellTopics(t *testing.T) {
	s, truth := generate("body,kind,embedding", 300, 3, 1, func(r *rand.Rand, g int) row {
		vector := []float64{r.Float64(), r.Float64(), r.Float64(), r.Float64()}
		vector[g] += 8
		return row{datasets.Text(r, g, 10) + " my " + []string{"lost card", "late parcel", "wrong password"}[g] + " " + datasets.Text(r, g, 4), "mail", vector}
	})
	for _, options := range []string{`{"k": 3}`, `{"k": 3, "columns": ["body"]}`} {
		for _, c := range cluster(t, s, options).Clusters {
			p := c.Profile
			row, _ := strconv.Atoi(p.Typical[0].Key)
			want := []string{"lost card", "late parcel", "wrong password"}[truth[row]] + ", " + datasets.Word(truth[row], 1)
			if !strings.HasPrefix(p.Summary, want) || p.Typical[0].Text != s.rows[row][1] {
				t.Errorf("%s: got %q and %+v, want %q", options, p.Summary, p.Typical[0], want)
			}
			if i := slices.IndexFunc(p.Traits, func(t jobs.Trait) bool { return t.Type == feature.Words }); p.Traits[i].Mean != 1 || p.Traits[i].Overall > 0.4 {
				t.Errorf("%s: got %+v", options, p.Traits[i])
			}
		}
	}
	if p := cluster(t, s, `{"k": 3, "exclude": ["body"]}`).Clusters[0].Profile; p.Typical[0].Text != "" {
		t.Errorf("an excluded column shows in %+v", p)
	}
}

func TestLongTextsAreReadFromTheirStart(t *testing.T) {
	s, truth := generate("body", 40, 2, 1, func(r *rand.Rand, g int) row {
		return row{datasets.Text(r, g, 200) + strings.Repeat(" tail", 50_000)}
	})
	v := cluster(t, s, `{"k": 2}`)
	_, labels := classify(t, v, s)
	if agreement(v.labels, truth) != 1 || agreement(labels, truth) != 1 || v.Parameters.Distance != spectral.Cosine {
		t.Errorf("the agreements are %.2f and %.2f", agreement(v.labels, truth), agreement(labels, truth))
	}
}

func BenchmarkWords(b *testing.B) {
	s, _ := generate("body", 200_000, 20, 1, func(r *rand.Rand, g int) row { return row{datasets.Text(r, g, 12)} })
	for b.Loop() {
		cluster(b, s, `{"k": 100}`)
	}
}
