package profile

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"
)

func TestVariationSeldomPassesChanceByLuck(t *testing.T) {
	r, truth := rand.New(rand.NewPCG(1, 1)), []float64{0.5, 0.3, 0.15, 0.05}
	categories := distuv.NewCategorical(truth, r)
	draw := func(n int) []float64 {
		shares := make([]float64, len(truth))
		for range n {
			shares[int(categories.Rand())] += 1 / float64(n)
		}
		return shares
	}
	alarms := 0
	for range 500 {
		if change, chance := variation(draw(400), draw(60), 400, 60); change > chance {
			alarms++
		}
	}
	if alarms > 5 {
		t.Errorf("%d false alarms in 500", alarms)
	}
	if change, chance := variation(truth, []float64{0.25, 0.3, 0.15, 0.3}, 400, 400); math.Abs(change-0.25) > 1e-12 || chance >= change {
		t.Errorf("a quarter of the rows moved: change %v, chance %v", change, chance)
	}
}
