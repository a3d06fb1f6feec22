package literal

import (
	"fmt"
	"testing"
	"time"
)

func TestTime(t *testing.T) {
	for text, want := range map[string]string{ // The moment, and whether it has a date and a clock.
		"2024-01-31":                "2024-01-31T00:00:00Z true false",
		"2024-01-31T14:30:00+01:00": "2024-01-31T13:30:00Z true true",
		"2024-01-31 00:30:00.25+02": "2024-01-30T22:30:00.25Z true true",
		"2024-01-31 14:30:00 UTC":   "2024-01-31T14:30:00Z true true",
		"1492-10-12T14:30":          "1492-10-12T14:30:00Z true true",
		"2:30 pm":                   "1970-01-01T14:30:00Z false true",
		"":                          "",
		"01/02/2024":                "",
		"2024-02-30":                "",
		"25:00":                     "",
		"ratio 1:30":                "",
	} {
		got := ""
		if m, ok := Time(text); ok {
			got = fmt.Sprint(m.UTC().Format(time.RFC3339Nano), " ", m.HasDate, m.HasClock)
		}
		if got != want {
			t.Errorf("%q gives %q, want %q", text, got, want)
		}
	}
}

func TestArray(t *testing.T) {
	null := func(element string) bool { return element == "NULL" }
	for text, want := range map[string]string{
		"{1,2}": "[1 2]", "[[1, 2], [3 4.5]]": "[1 2 3 4.5]", "1,2": "[1 2]", "{1,NULL}": "[1 NaN]", "[1, x]": "",
	} {
		if got, ok := Array(nil, text, null); ok != (want != "") || ok && fmt.Sprint(got) != want {
			t.Errorf("%q gives %v, %v; want %s", text, got, ok, want)
		}
	}
}
