package weigh

import (
	"slices"

	"github.com/fiedlerdb/fiedler/jobs/internal/encode"
)

// blur finds the numbers that are rounded so coarsely that the neighbour graph
// would fall into one slice for each value, as ages do beside incomes in a large
// table. Their values are spread over the step that they were rounded to.
func blur(columns []*encode.Draft, sample *encode.Sample) {
	steps := make([]float64, len(columns)) // As prepared; zero if not rounded.
	for i, c := range columns {
		if c.Rounding > 0 && c.Width > 0 {
			middle := c.Edges[len(c.Edges)/2]
			steps[i] = (c.Scale.Apply(middle+c.Rounding) - c.Scale.Apply(middle)) * c.Factor
		}
	}
	// On an even grid, every direction is as near as the others.
	if len(columns) < 2 || sample.Batch.Rows < enoughRows || slices.Max(steps) <= 2*slices.Min(steps) {
		return
	}
	points := sketch(columns, sample)
	fillWithMeans(points)
	least := max(reach(points, sample.Batch.Rows)/2, 2*slices.Min(steps))
	for i, c := range columns {
		if steps[i] > least {
			c.Blur = c.Rounding
		}
	}
}
