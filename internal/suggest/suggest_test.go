package suggest_test

import (
	"testing"

	"github.com/fiedlerdb/fiedler/internal/suggest"
)

func TestNearest(t *testing.T) {
	names := []string{"k", "max_k", "exclude", "body_mass_g", "Größe"}
	for typed, want := range map[string]string{
		"exclde": "exclude", "max-k": "max_k", "maxk": "max_k", "K": "k", "body_mass": "body_mass_g",
		"mass": "body_mass_g", "grösse": "Größe", "x": "", "": "", "laplacian": "",
	} {
		if got := suggest.Nearest(typed, names); got != want {
			t.Errorf("Nearest(%q) = %q, want %q", typed, got, want)
		}
	}
}
