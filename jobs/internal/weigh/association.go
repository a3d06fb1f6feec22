package weigh

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/fiedlerdb/fiedler/jobs/internal/encode"
)

// leastAssociation is the weakest association that counts, however sure it is.
const leastAssociation = 0.1

// coded is a discrete variable over the drawn rows.
type coded struct {
	values []int16 // From 0; negative is missing.
	levels int
}

func code(cells []float64, levels int, bin func(float64) int) coded {
	c := coded{values: make([]int16, len(cells)), levels: levels}
	for i, x := range cells {
		c.values[i] = int16(bin(x))
	}
	return c
}

// binned puts the drawn rows of a number or a category in its bins.
func binned(c *encode.Draft, s *encode.Sample) coded {
	return code(s.Drawn(c.Cells.Numbers), c.Bins(), c.Bin)
}

// crosstab counts the rows at each pair of levels, and at each level of a and of b.
func crosstab(a, b coded) (counts, rows, columns []float64) {
	counts, rows, columns = make([]float64, a.levels*b.levels), make([]float64, a.levels), make([]float64, b.levels)
	for i, x := range a.values {
		if y := b.values[i]; x >= 0 && y >= 0 {
			counts[int(x)*b.levels+int(y)]++
			rows[x]++
			columns[y]++
		}
	}
	return counts, rows, columns
}

// association is Cramér's V between two variables, from 0 to 1, less what
// chance would give. It is 0 unless chance is ruled out.
//
//	V² = (χ² - df) / (n (min(rows, columns) - 1))
func association(a, b coded) float64 {
	counts, rows, columns := crosstab(a, b)
	n := floats.Sum(rows)
	chi := 0.0
	for x, inRow := range rows {
		for y, inColumn := range columns {
			// The floor keeps two rare values that meet once from counting as proof.
			if expected := inRow * inColumn / n; expected > 0 {
				excess := counts[x*b.levels+y] - expected
				chi += excess * excess / max(1, expected)
			}
		}
	}
	r, c := occupied(rows)-1, occupied(columns)-1
	df := r * c
	// Chance passes this less than once in 100,000 times, at any df.
	if r < 1 || c < 1 || chi < df+4.5*math.Sqrt(2*df)+14 {
		return 0
	}
	if v := math.Sqrt((chi - df) / (n * min(r, c))); v >= leastAssociation {
		return min(1, v)
	}
	return 0
}

func occupied(counts []float64) float64 {
	return float64(floats.Count(func(n float64) bool { return n > 0 }, counts))
}

// determines reports whether a row's value of a nearly always tells its value of b.
func determines(a, b coded) bool {
	counts, rows, _ := crosstab(a, b)
	told := 0.0
	for inLevel := range slices.Chunk(counts, b.levels) {
		told += slices.Max(inLevel)
	}
	return 100*told >= 98*floats.Sum(rows) && association(a, b) > 0
}

// corroborated reports whether at least three related variables bear witness
// apart. A town, its region and its country are one fact told three times.
func corroborated(codes []coded) bool {
	if len(codes) > maxPartners {
		return true
	}
	var facts []coded
	for _, c := range codes {
		if !slices.ContainsFunc(facts, func(fact coded) bool { return determines(fact, c) }) {
			facts = append(slices.DeleteFunc(facts, func(fact coded) bool { return determines(c, fact) }), c)
		}
	}
	related := map[int]bool{}
	for i := range facts {
		for j := range i {
			if association(facts[i], facts[j]) > 0 {
				related[i], related[j] = true, true
			}
		}
	}
	return len(related) >= 3
}
