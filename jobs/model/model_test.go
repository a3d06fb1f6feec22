package model

import (
	"encoding/json"
	"errors"
	"reflect"
	"strings"
	"testing"

	"github.com/fiedlerdb/fiedler/spectral"
)

// fixture opens a model of 60 small customers and 40 large ones as format 1
// saved it, which every later release must open.
func fixture(t testing.TB) *Model {
	m, err := Load("testdata/format1.fiedler")
	check(t, err)
	return m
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
	stored := fixture(t)
	data, err := stored.Encode()
	check(t, err)
	fresh, err := Decode(data)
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
	m := fixture(t)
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

func TestNamingLeavesTheModelAlone(t *testing.T) {
	m := fixture(t)
	for want, m := range map[string]*Model{"tiny": m.Named(map[int32]string{1: "tiny"}), "small": m} {
		if got, err := m.Classify(t.Context(), records(t, requests)); err != nil || got[0].Name != want {
			t.Errorf("got %+v, %v, want the name %q", got, err, want)
		}
	}
}

func BenchmarkClassifyOneRecord(b *testing.B) {
	m, one := fixture(b), records(b, requests)[:1]
	for b.Loop() {
		_, err := m.Classify(b.Context(), one)
		check(b, err)
	}
}

func TestExplainNeedsNoSample(t *testing.T) {
	got, err := fixture(t).Explain(t.Context(), records(t, requests))
	if err != nil || got[0].Cluster != 1 || got[2].Reason == "" {
		t.Errorf("got %+v, %v", got, err)
	}
}
