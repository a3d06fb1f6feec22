package migrations

import (
	"regexp"
	"strings"
	"testing"
)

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
