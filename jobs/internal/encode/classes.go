package encode

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// MaxClasses is the most classes that a plan can have.
const MaxClasses = 24

// Classes is a latent class model: groups within which related discrete columns
// are independent. A row is encoded by its likeliest class, so rows that differ
// from their group in a column or two do not form slices of their own.
//
// See Goodman, "Exploratory latent structure analysis using both identifiable
// and unidentifiable models", Biometrika 61(2), 1974.
type Classes struct {
	Columns []int     `json:"columns"` // Places in the plan.
	Prior   []float64 `json:"prior"`   // The log of each class's share.
	// Likelihood holds, for each column, the log of P(level | class) at
	// level*len(Prior) + class.
	Likelihood [][]float64 `json:"likelihood"`
	Step       float64     `json:"step"` // The distance between two classes.
}

func (c *Classes) valid(columns []Column) bool {
	if len(c.Prior) == 0 || len(c.Prior) > MaxClasses || len(c.Likelihood) != len(c.Columns) {
		return false
	}
	for m, j := range c.Columns {
		if j < 0 || j >= len(columns) || columns[j].Form() != Quantity && columns[j].Form() != Category ||
			len(c.Likelihood[m]) != columns[j].Bins()*len(c.Prior) {
			return false
		}
	}
	return true
}

// Score fills dst with each class's log joint probability of a row, given the
// row's level in each column. It reports whether any level is known.
func (c *Classes) Score(dst []float64, level func(m int) int) (known bool) {
	copy(dst, c.Prior)
	for m, likelihood := range c.Likelihood {
		if l := level(m); l >= 0 {
			for class, x := range likelihood[l*len(dst):][:len(dst)] {
				dst[class] += x
			}
			known = true
		}
	}
	return known
}

func (c *Classes) scoreRow(dst []float64, r *Rows, i int) bool {
	return c.Score(dst, func(m int) int {
		j := c.Columns[m]
		return r.Plan.Columns[j].Bin(r.Cells[j].Numbers[i])
	})
}

func (c *Classes) encode(r *Rows, i int, dst []float64) {
	if !c.scoreRow(dst, r, i) {
		fill(dst, math.NaN())
		return
	}
	class := floats.MaxIdx(dst)
	clear(dst)
	dst[class] = c.Step / math.Sqrt2
}

// certainty is the probability of row i's likeliest class.
func (c *Classes) certainty(r *Rows, i int) float64 {
	var buf [MaxClasses]float64
	scores := buf[:len(c.Prior)]
	c.scoreRow(scores, r, i)
	Normalize(scores)
	return slices.Max(scores)
}

// Normalize turns log joint probabilities into posterior ones, and returns the log of their sum.
func Normalize(scores []float64) float64 {
	top, sum := slices.Max(scores), 0.0
	for i, x := range scores {
		if scores[i] = 0; x-top > -30 {
			scores[i] = math.Exp(x - top)
			sum += scores[i]
		}
	}
	for i := range scores {
		scores[i] /= sum
	}
	return top + math.Log(sum)
}
