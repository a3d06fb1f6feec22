package spec_test

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"

	"github.com/fiedlerdb/fiedler/jobs/spec"
)

func TestParseClusterOptionsTakesALoneNameForAList(t *testing.T) {
	got, err := spec.ParseClusterOptions([]byte(`{"max_k": 8, "exclude": "a,b", "key": ["id"], "types": {"zip": "category"}, "radius": null}`))
	if err != nil {
		t.Fatal(err)
	}
	want := spec.ClusterOptions{Exclude: []string{"a,b"}, Key: []string{"id"}, Types: map[string]string{"zip": "category"}}
	if want.MaxK = 8; !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestParseClusterOptionsNamesTheMistake(t *testing.T) {
	for options, want := range map[string]string{
		`[1]`:                                "not a JSON object",
		`{"k": 2} x`:                         "not a JSON object",
		`{"exclde": []}`:                     `did you mean "exclude"`,
		`{"max-k": 3}`:                       `did you mean "max_k"`,
		`{"k": "3"}`:                         "without quotes",
		`{"k": 2.5}`:                         "whole number",
		`{"k": 0}`:                           "k is 0",
		`{"k": 2, "max_k": 3}`:               "both given",
		`{"method": "kmeans", "radius": 1}`:  "does not use radius",
		`{"input": "edges", "neighbors": 3}`: "no effect",
		`{"input": "edges", "key": "a"}`:     "keyed by node",
		`{"input": "graph"}`:                 "is unknown",
		`{"types": {"a": "catgory"}}`:        `did you mean "category"`,
		`{"weights": {"a": -1}}`:             `weight of column "a"`,
		`{"where": "lower(a) = 1"}`:          "calls the function lower",
		`{"columns": ["a", "a"]}`:            "twice",
		`{"columns": "a", "exclude": "a"}`:   "both columns and exclude",

		`{"weights": {"a": 2}, "distance": "hamming"}`: "no effect",
	} {
		_, err := spec.ParseClusterOptions([]byte(options))
		wantRefusal(t, err, want)
	}
	_, err := spec.ParseClassifyOptions([]byte(`{"k": 2}`))
	wantRefusal(t, err, "the options are into, key, where")
}

func FuzzParseClusterOptions(f *testing.F) {
	f.Add(`{"k": 2, "exclude": "a", "weights": {"b": 2}, "types": {"c": "category"}, "seed": 0}`)
	f.Add(`null`)
	f.Fuzz(func(t *testing.T, text string) {
		options, err := spec.ParseClusterOptions([]byte(text))
		if err != nil {
			wantRefusal(t, err, "")
			return
		}
		stored, err := json.Marshal(options)
		if err != nil {
			t.Fatal(err)
		}
		_, err = spec.ParseClusterOptions(stored)
		if err != nil {
			t.Fatal(err)
		}
	})
}

func wantRefusal(t *testing.T, err error, text string) {
	t.Helper()
	if spec.CodeOf(err) != spec.BadInput || !strings.Contains(err.Error(), text) {
		t.Errorf("got %v, want a refusal with %q", err, text)
	}
}
