package model

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"flag"
	"math/rand/v2"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/fiedlerdb/fiedler/internal/feature"
	"github.com/fiedlerdb/fiedler/internal/table"
	"github.com/fiedlerdb/fiedler/jobs/internal/encode"
	"github.com/fiedlerdb/fiedler/spectral"
)

// The fixture is a model as format 1 saves it, which every later release must open.
const fixture = "testdata/format1.fiedler"

var update = flag.Bool("update", false, "write the fixture again; only before its format is released")

var columns = []table.Column{
	{Name: "spend", Kind: table.Number, Type: "double precision"},
	{Name: "joined", Kind: table.Time, Type: "date"},
	{Name: "plan", Kind: table.Text, Type: "text"},
	{Name: "active", Kind: table.Boolean, Type: "boolean"},
	{Name: "place", Kind: table.Vector, Type: "real[]"},
}

// fit models two kinds of customer: 60 small ones, then 40 large ones.
func fit(t testing.TB) *Model {
	r := rand.New(rand.NewPCG(1, 1))
	batch := &table.Batch{Rows: 100, Columns: make([]table.Values, len(columns))}
	for i := range batch.Rows {
		large, c := float64(i/60), batch.Columns
		c[0].Numbers = append(c[0].Numbers, 20+80*large+5*r.NormFloat64())
		c[1].Numbers = append(c[1].Numbers, 1.7e9+1e6*r.NormFloat64())
		c[2].Blobs.Append([]byte([]string{"free", "pro"}[i/60]))
		c[3].Numbers = append(c[3].Numbers, float64(r.IntN(2)))
		c[4].Vectors.Append(10*large+r.NormFloat64(), r.NormFloat64())
	}
	selection, err := encode.Select(table.Schema{Columns: columns}, nil, feature.Request{Scale: spectral.ScaleAuto})
	check(t, err)
	fitted, err := selection.Fit(t.Context(), encode.Sample{Batch: batch, Copies: slices.Repeat([]float64{1}, 100), Total: 100}, nil)
	check(t, err)
	result, err := spectral.FitRows(t.Context(), fitted.Plan.Read(batch), spectral.Options{K: 2, Scale: spectral.ScaleNone})
	check(t, err)
	return &Model{
		Features: fitted.Plan, Spectral: result.Model, Stats: fitted.Plan.NewStats(2), Summary: result.Summary,
		Clusters: []Cluster{{ID: 1, Name: "small", Size: 60}, {ID: 7, Size: 40}}, Rows: 100,
	}
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func records(t testing.TB, text string) (records []Record) {
	check(t, json.Unmarshal([]byte(text), &records))
	return records
}

const requests = `[
	{"spend": 21, "joined": "2023-11-14", "plan": "free", "active": true, "place": [0, 0], "other": {}},
	{"spend": "99.5", "joined": "2023-11-14T09:30:00+01:00", "plan": "new", "place": [10, null]},
	{"spend": null},
	{"spend": 1, "place": [1]}
]`

func TestSavedModelsClassify(t *testing.T) {
	data, err := fit(t).Encode()
	check(t, err)
	if *update {
		check(t, os.WriteFile(fixture, data, 0o644))
	}
	fresh, err := Decode(data)
	check(t, err)
	if again, err := fresh.Encode(); err != nil || !slices.Equal(again, data) {
		t.Errorf("a decoded model is encoded differently: %v", err)
	}
	stored, err := Load(fixture)
	check(t, err)
	for _, m := range []*Model{fresh, stored} {
		got, err := m.Classify(t.Context(), records(t, requests))
		check(t, err)
		if got[0].Confidence <= got[1].Confidence {
			t.Errorf("a row with gaps is as sure as a whole one: %+v", got)
		}
		got[0].Confidence, got[1].Confidence = 0, 0
		want := []Classification{{Cluster: 1, Name: "small"}, {Cluster: 7}, {Reason: "every feature is NULL"}, {Reason: "place has length 1, not 2"}}
		if !reflect.DeepEqual(got, want) {
			t.Errorf("got %+v, want %+v", got, want)
		}
	}
}

func TestClassificationInJSON(t *testing.T) {
	got, err := json.Marshal([]Classification{{Cluster: 2, Confidence: 0.5}, {Reason: "x is NaN"}})
	want := `[{"cluster":2,"cluster_name":null,"confidence":0.5,"outlier":false,"reason":null},` +
		`{"cluster":null,"cluster_name":null,"confidence":null,"outlier":null,"reason":"x is NaN"}]`
	if err != nil || string(got) != want {
		t.Errorf("got %s, %v", got, err)
	}
}

func wantInputError(t *testing.T, err error, text string) {
	t.Helper()
	if _, ok := errors.AsType[*spectral.InputError](err); !ok || !strings.Contains(err.Error(), text) {
		t.Errorf("got %v, want an input error with %q", err, text)
	}
}

func TestBadRecordsAreNamed(t *testing.T) {
	m := fit(t)
	for request, want := range map[string]string{
		`[{"spent": 1}]`:                        `"spend", which is missing (did you mean "spent"?)`,
		`[{"spend": 1}, {"spend": "a"}]`:        `"spend" of row 2`,
		`[{"spend": 1, "joined": "yesterday"}]`: "give a date",

		`[{"spend": 1, "joined": null, "plan": null, "active": 2}]`:                   "true or false",
		`[{"spend": 1, "joined": null, "plan": null, "active": null, "place": [[]]}]`: "a list of numbers",
	} {
		_, err := m.Classify(t.Context(), records(t, request))
		wantInputError(t, err, want)
	}
}

func TestDecodeSaysWhatIsWrong(t *testing.T) {
	data, err := fit(t).Encode()
	check(t, err)
	newer := slices.Clone(data)
	binary.LittleEndian.PutUint32(newer[len(magic):], version+1)
	for want, data := range map[string][]byte{"not a Fiedler model": []byte("x,y\n"), "cut short": data[:len(data)-1], "upgrade": newer} {
		_, err := Decode(data)
		wantInputError(t, err, want)
	}
}

// FuzzDecode goes past the checksum: whatever decodes must be safe to use.
func FuzzDecode(f *testing.F) {
	data, err := fit(f).Encode()
	check(f, err)
	f.Add(data[headerSize:])
	f.Fuzz(func(t *testing.T, body []byte) {
		m, err := decodeBody(body)
		if err != nil || m.Features == nil {
			return
		}
		if _, err := m.Classify(t.Context(), records(t, requests)); err != nil {
			wantInputError(t, err, "")
		}
		m.Features.Traits(m.Stats)
		m.Features.Shifts(m.Features.Basis, m.Stats)
	})
}

func BenchmarkClassifyOneRecord(b *testing.B) {
	m, one := fit(b), records(b, requests)[:1]
	for b.Loop() {
		_, err := m.Classify(b.Context(), one)
		check(b, err)
	}
}
