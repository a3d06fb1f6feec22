package terminal

import (
	"strings"
	"testing"
)

func TestCleanDisarmsText(t *testing.T) {
	for text, want := range map[string]string{
		"Zoë 日本語 'a' \\":  "Zoë 日本語 'a' \\",
		"\x1b[2Jgone\a":   `\x1b[2Jgone\a`,
		"a\r\nb\tc":       `a\r\nb\tc`,
		"\u009b1m\u202ex": `\u009b1m\u202ex`,
		"\x9b":            "\ufffd",
	} {
		if got := clean(text); got != want {
			t.Errorf("clean(%q) = %s, want %s", text, got, want)
		}
	}
}

func TestBars(t *testing.T) {
	got := []string{Bar(4, 4, 2), Bar(3, 4, 2), Bar(1, 1e9, 2), Bar(0, 4, 2), Sparkline([]float64{-1e-17, 3, 7}), Sparkline([]float64{0})}
	if want := "██|█▌|▏||▁▄█|▁"; strings.Join(got, "|") != want {
		t.Errorf("got %q, want %s", got, want)
	}
}

func TestTableAlignsWideLettersAndWrapsOnATerminal(t *testing.T) {
	var out strings.Builder
	printer := &Printer{out: &out, width: 44}
	printer.Table([]Column{{Title: "n", Right: true}, {Title: "none", Sparse: true}, {Title: "name"}, {Title: "text"}}, [][]string{
		{"1", "", "日本", "one two three four five six seven eight"},
		{"100", "", "a\n", ""},
	})
	want := `  n  name  text
  1  日本  one two three four five six
           seven eight
100  a\n
`
	if out.String() != want {
		t.Errorf("got\n%swant\n%s", out.String(), want)
	}
}
