package weigh

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/fiedlerdb/fiedler/jobs/internal/encode"
)

// classSeeds is the number of rows from which a new class is tried.
const classSeeds = 4

// patterns is the distinct combinations of levels among the drawn rows.
type patterns struct {
	columns []coded
	levels  [][]int16
	counts  []float64
	of      []int // Each drawn row's pattern.
}

func newPatterns(columns []coded) *patterns {
	p := &patterns{columns: columns}
	places := map[string]int{}
	for i := range columns[0].values {
		levels := make([]int16, len(columns))
		for m, c := range columns {
			levels[m] = c.values[i]
		}
		name := fmt.Sprint(levels)
		place, ok := places[name]
		if !ok {
			place, places[name] = len(p.levels), len(p.levels)
			p.levels, p.counts = append(p.levels, levels), append(p.counts, 0)
		}
		p.counts[place]++
		p.of = append(p.of, place)
	}
	return p
}

// mixture is a latent class model on its way through expectation-maximisation.
type mixture struct {
	encode.Classes
	posterior     [][]float64 // By pattern, then class.
	logLikelihood float64
}

// findClasses adds classes for as long as the Bayesian information criterion
// improves, and keeps the number that is best once overlap between classes is
// charged for (Biernacki's ICL). It returns nil if that is one.
func findClasses(ctx context.Context, columns []coded, most int) (*encode.Classes, coded, error) {
	p := newPatterns(columns)
	rng := rand.New(rand.NewPCG(0, 0))
	perClass := 1.0
	for _, c := range columns {
		perClass += float64(c.levels - 1)
	}
	penalty := perClass * math.Log(float64(len(p.of))) / 2

	current := &mixture{posterior: make([][]float64, len(p.levels))}
	for i := range current.posterior {
		current.posterior[i] = []float64{1}
	}
	current.iterate(p, 1)
	best, bestScore := current, current.logLikelihood-penalty
	for k := 2; k <= most; k++ {
		var next *mixture
		for range classSeeds {
			if err := ctx.Err(); err != nil {
				return nil, coded{}, err
			}
			trial := current.split(p, rng)
			if trial.iterate(p, 4); next == nil || trial.logLikelihood > next.logLikelihood {
				next = trial
			}
		}
		if next.iterate(p, 40); next.logLikelihood-current.logLikelihood < penalty {
			break
		}
		current = next
		score := current.logLikelihood - float64(k)*penalty
		for i, posterior := range current.posterior {
			score -= p.counts[i] * stat.Entropy(posterior)
		}
		if score > bestScore {
			best, bestScore = current, score
		}
	}
	if len(best.Prior) == 1 {
		return nil, coded{}, nil
	}
	assigned := coded{values: make([]int16, len(p.of)), levels: len(best.Prior)}
	for i, place := range p.of {
		assigned.values[i] = int16(floats.MaxIdx(best.posterior[place]))
	}
	return &best.Classes, assigned, nil
}

// split starts one more class from the rows that are like a seed row, which is
// the worst explained of a few random ones.
func (m *mixture) split(p *patterns, rng *rand.Rand) *mixture {
	k := len(m.Prior)
	scores := make([]float64, k)
	var seed []int16
	worst := math.Inf(-1)
	for range 3 {
		place := p.of[rng.IntN(len(p.of))]
		m.Score(scores, func(c int) int { return int(p.levels[place][c]) })
		if surprise := math.Log(p.counts[place]) - encode.Normalize(scores); seed == nil || surprise > worst {
			seed, worst = p.levels[place], surprise
		}
	}
	likeness := make([]float64, len(p.levels))
	for i, levels := range p.levels {
		for c, level := range levels {
			if level == seed[c] {
				likeness[i]++
			}
		}
	}
	// The new class starts with about an equal share of the rows.
	drawn := make([]float64, len(p.of))
	for i, place := range p.of {
		drawn[i] = likeness[place]
	}
	slices.Sort(drawn)
	cut := min(drawn[len(drawn)*k/(k+1)]+0.5, float64(len(seed)))
	next := &mixture{posterior: make([][]float64, len(p.levels))}
	for i, posterior := range m.posterior {
		share := 0.01
		if likeness[i] >= cut {
			share = 0.99
		}
		next.posterior[i] = make([]float64, k+1)
		floats.ScaleTo(next.posterior[i][:k], 1-share, posterior)
		next.posterior[i][k] = share
	}
	return next
}

// iterate takes up to so many steps of expectation-maximisation.
func (m *mixture) iterate(p *patterns, steps int) {
	for step := range steps {
		m.maximize(p)
		before := m.logLikelihood
		m.logLikelihood = 0
		for i, levels := range p.levels {
			m.Score(m.posterior[i], func(c int) int { return int(levels[c]) })
			m.logLikelihood += p.counts[i] * encode.Normalize(m.posterior[i])
		}
		if step > 0 && m.logLikelihood-before < 0.1 {
			return
		}
	}
}

func (m *mixture) maximize(p *patterns) {
	const smoothing = 0.5 // Rows added to every count, so that nothing is impossible.
	k := len(m.posterior[0])
	m.Prior, m.Likelihood = make([]float64, k), make([][]float64, len(p.columns))
	for c, column := range p.columns {
		m.Likelihood[c] = make([]float64, column.levels*k)
	}
	for i, levels := range p.levels {
		for class, share := range m.posterior[i] {
			if share < 1e-6 {
				continue
			}
			rows := share * p.counts[i]
			m.Prior[class] += rows
			for c, level := range levels {
				if level >= 0 {
					m.Likelihood[c][int(level)*k+class] += rows
				}
			}
		}
	}
	logShares := func(counts []float64, stride int) {
		sum := 0.0
		for i := 0; i < len(counts); i += stride {
			sum += counts[i] + smoothing
		}
		for i := 0; i < len(counts); i += stride {
			counts[i] = math.Log((counts[i] + smoothing) / sum)
		}
	}
	logShares(m.Prior, 1)
	for _, counts := range m.Likelihood {
		for class := range k {
			logShares(counts[class:], k)
		}
	}
}
