package terminal

import (
	"fmt"

	"github.com/dustin/go-humanize"

	"github.com/fiedlerdb/fiedler/spectral"
)

// Parameters lists the settings that a fit ended up with, but for those it did not use.
func Parameters(p spectral.Parameters) (facts Facts) {
	add := func(name string, value any) {
		if text := fmt.Sprint(value); text != "0" {
			facts.Add(name, text)
		}
	}
	add("method", p.Method)
	add("distance", p.Distance)
	add("laplacian", p.Laplacian)
	add("neighbors", p.Neighbors)
	add("falloff", p.Falloff)
	add("radius", fmt.Sprintf("%.6g", p.Radius))
	add("min similarity", p.MinSimilarity)
	add("representatives", humanize.Comma(int64(p.Representatives)))
	add("edges", humanize.Comma(int64(p.Edges)))
	add("seed", p.Seed)
	if p.Gaussian {
		add("boundaries", "Gaussian")
	}
	return facts
}
