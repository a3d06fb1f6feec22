package auto

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/fiedlerdb/fiedler/spectral/internal/cut"
)

// countPeaks raises k to the most clusters that each have a peak of density. Ones that
// overlap leak too much to clear the bar, and if their tails are long no mixture fits them.
func (g *Graphs) countPeaks(ctx context.Context, r cut.Ranking) (cut.Ranking, error) {
	own := r.Best()
	if g.dimension < leastSheet || g.dimension > cut.Thin || own > 1 && g.levels[own].Margin >= cut.Sharp {
		return r, nil
	}
	k, height := g.mostPeaks(own)
	if k == own {
		return r, nil
	}
	if plain, err := g.plain(ctx); plain || err != nil {
		return r, err // Its peaks are chance.
	}
	if most := min(g.options.MaxK, mostPieces); k >= manyPeaks && len(g.levels) <= most {
		if err := g.wide.Solve(ctx, mostPieces+1); err != nil {
			return nil, err
		}
		levels, err := g.wide.Levels(ctx)
		if err != nil {
			return nil, err
		}
		for _, level := range levels[len(g.levels):min(len(levels), most+1)] {
			g.levels, r = append(g.levels, level), append(r, min(level.Margin, -cut.Close))
		}
		k, height = g.mostPeaks(own)
	}
	r.Prefer(k, min(height, cut.Close))
	return r, nil
}

// mostPeaks returns the highest level above own at which every cluster has a
// peak, or else own, and by how much the lowest peak is high enough.
func (g *Graphs) mostPeaks(own int) (k int, excess float64) {
	for k := min(len(g.levels)-1, g.Nodes()/resolved); k > own; k-- {
		if level := g.levels[k]; level.Margin > peakMargin {
			if excess := slices.Min(g.heights(level.Division())) - math.Log(peakHeight); excess > 0 {
				return k, excess
			}
		}
	}
	return own, 0
}

// Peaked reports whether a mixture drew the boundaries, and each of its components has a peak of density.
func (r *Result) Peaked() bool { return r.Redrawn && r.Modes(r.Division) == r.K }

// Modes counts the clusters that are clearly denser inside than along their boundaries.
func (r *Result) Modes(d cut.Division) int {
	return floats.Count(func(height float64) bool { return height > math.Log(modeHeight) }, r.graphs.heights(d))
}

// heights has the logarithm of how many times as dense each cluster is inside as along its boundaries.
func (g *Graphs) heights(d cut.Division) []float64 {
	inside, boundary := make([][]float64, d.K), make([][]float64, d.K)
	step := 1 + g.Nodes()/max(sampleNodes, peakNodes*d.K)
	for node, density := range g.densities() {
		c := d.Labels[node]
		if node%step == 0 || inside[c] == nil {
			inside[c] = append(inside[c], density)
		}
		if slices.ContainsFunc(g.Lists.Index[node*g.Lists.K:][:min(g.Lists.K, fineNeighbors)], func(j int32) bool { return d.Labels[j] != c }) {
			boundary[c] = append(boundary[c], density)
		}
	}
	upperQuartile := func(values []float64) float64 { slices.Sort(values); return values[3*len(values)/4] }
	heights := slices.Repeat([]float64{math.Inf(1)}, d.K)
	for c := range heights {
		if len(boundary[c]) > 0 {
			heights[c] = upperQuartile(inside[c]) - upperQuartile(boundary[c])
		}
	}
	return heights
}

// logDensities has the logarithm of the density at each node, up to a constant.
func (g *Graphs) logDensities() []float64 {
	densities := make([]float64, g.Nodes())
	for node, rows := range g.Copies {
		for _, j := range g.Lists.Index[node*g.Lists.K:][:g.Lists.K] {
			rows += g.Copies[j]
		}
		densities[node] = math.Log(rows) - g.dimension*math.Log(g.Length(g.Reach(node, g.Lists.K)))
	}
	return densities
}
