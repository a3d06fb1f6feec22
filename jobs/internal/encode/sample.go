package encode

import (
	"gonum.org/v1/gonum/floats"

	"github.com/fiedlerdb/fiedler/internal/table"
)

// maxDraws is how many rows are looked at to measure and compare columns.
const maxDraws = 4000

// Sample is the rows that a plan is made from, in an order that does not depend
// on the source's.
type Sample struct {
	Batch  *table.Batch // With the selection's columns, after [DecodeImages].
	Copies []float64    // How often each row occurs.
	Total  int64        // Rows in the whole source.
	Weight float64      // The sum of Copies.
	Draws  []int        // Rows in proportion to their copies, so that statistics need no weights.
}

// NewSample draws from a batch of distinct rows, given how often each occurs.
func NewSample(batch *table.Batch, copies []float64, total int64) Sample {
	s := Sample{Batch: batch, Copies: copies, Total: total, Weight: floats.Sum(copies)}
	step := max(1, s.Weight/maxDraws)
	next, passed := step/2, 0.0
	for i, n := range copies {
		for passed += n; next < passed; next += step {
			s.Draws = append(s.Draws, i)
		}
	}
	return s
}

// Drawn returns the values of the drawn rows.
func (s *Sample) Drawn(values []float64) []float64 {
	out := make([]float64, len(s.Draws))
	for j, i := range s.Draws {
		out[j] = values[i]
	}
	return out
}

// share returns the part of the rows that match.
func (s *Sample) share(match func(i int) bool) float64 {
	sum := 0.0
	for i, copies := range s.Copies {
		if match(i) {
			sum += copies
		}
	}
	return sum / s.Weight
}
