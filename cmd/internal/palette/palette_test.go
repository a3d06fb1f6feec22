package palette_test

import (
	"testing"

	"github.com/lucasb-eyer/go-colorful"

	"github.com/fiedlerdb/fiedler/cmd/internal/palette"
)

func TestFirstColorsStayApartForColorBlindReaders(t *testing.T) {
	// Machado, Oliveira and Fernandes (2009), severity 1, on linear RGB.
	for vision, m := range map[string][9]float64{
		"normal":       {1, 0, 0, 0, 1, 0, 0, 0, 1},
		"protanopia":   {0.152286, 1.052583, -0.204868, 0.114503, 0.786281, 0.099216, -0.003882, -0.048116, 1.051998},
		"deuteranopia": {0.367322, 0.860646, -0.227968, 0.280085, 0.672501, 0.047413, -0.011820, 0.042940, 0.968881},
		"tritanopia":   {1.255528, -0.076749, -0.178779, -0.078411, 0.930809, 0.147602, 0.004733, 0.691367, 0.303900},
	} {
		seen := func(id int) colorful.Color {
			c, _ := colorful.MakeColor(palette.Color(id))
			r, g, b := c.LinearRgb()
			return colorful.LinearRgb(m[0]*r+m[1]*g+m[2]*b, m[3]*r+m[4]*g+m[5]*b, m[6]*r+m[7]*g+m[8]*b).Clamped()
		}
		for a := 1; a <= 10; a++ {
			for b := 1; b < a; b++ {
				if d := 100 * seen(a).DistanceCIEDE2000(seen(b)); d < 10 {
					t.Errorf("%s: clusters %d and %d are %.1f apart, want 10", vision, b, a, d)
				}
			}
		}
	}
}

func TestEveryClusterHasItsOwnColor(t *testing.T) {
	owner := map[string]int{}
	for id := range 2000 {
		if other, taken := owner[palette.Hex(id)]; taken {
			t.Fatalf("clusters %d and %d are both %s", other, id, palette.Hex(id))
		}
		owner[palette.Hex(id)] = id
	}
}
