package saved

import (
	"context"
	"math"

	"github.com/fiedlerdb/fiedler/jobs/internal/profile"
)

// textsCompared is how many texts of the sample a text is compared with.
const textsCompared = 200

// Explain finds the runner-up of a row in cluster own, and the columns that decide: see [profile.Sample.Explain].
func (m *Model) Explain(ctx context.Context, rows *profile.Sample, row int, own int32) (runnerUp int32, factors []profile.Factor, err error) {
	if m.Sample.Width > 0 {
		runnerUp, factors = m.Sample.Explain(m.Features, rows, row, own)
		return runnerUp, factors, ctx.Err()
	}
	// Texts have no centre, and the one column decides.
	others := m.Sample.Features[:min(textsCompared, len(m.Sample.Features))]
	distances, err := m.Spectral.Distances(ctx, &profile.Sample{Features: append([][]float64{rows.Features[row]}, others...)})
	if err != nil {
		return 0, nil, err
	}
	least := math.Inf(1)
	for i, id := range m.Sample.Cluster[:len(others)] {
		if d := distances.At(0, i+1); id != own && d < least {
			runnerUp, least = id, d
			factors = []profile.Factor{{Column: rows.Columns[0].Name, Share: 1, Value: rows.Columns[0].Text(row)}}
		}
	}
	return runnerUp, factors, nil
}
