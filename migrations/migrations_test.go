package migrations

import (
	"regexp"
	"slices"
	"strings"
	"testing"
)

// With standard_conforming_strings off, a backslash in a plain string would be an escape.
func TestNoPlainStringHasABackslash(t *testing.T) {
	for _, name := range slices.Concat(schema, functions) {
		for _, text := range regexp.MustCompile(`--.*|E?'[^'\n]*'`).FindAllString(read(name), -1) {
			if text[0] == '\'' && strings.Contains(text, `\`) {
				t.Errorf("%s: write %s as an E'' string", name, text)
			}
		}
	}
}

// Without the mark, a worker would take a refusal for a passing fault, and try the job again.
func TestEveryErrorIsMarkedAsOurs(t *testing.T) {
	for _, name := range functions {
		for _, raise := range regexp.MustCompile(`RAISE [^;]*MESSAGE`).FindAllString(read(name), -1) {
			if !strings.Contains(raise, `SCHEMA = 'fiedler'`) {
				t.Errorf("%s: %s lacks SCHEMA = 'fiedler'", name, raise)
			}
		}
	}
}
