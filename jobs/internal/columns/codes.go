package columns

import (
	"math"
	"regexp"
	"slices"

	"github.com/fiedlerdb/fiedler/internal/ablation"
	"github.com/fiedlerdb/fiedler/internal/feature"
	"github.com/fiedlerdb/fiedler/jobs/internal/encode"
)

// missingCode matches what surveys and instruments write for "no answer": 9, 99,
// -999 and 999.9, and their neighbours 98, 997, 88 and 777.
var missingCode = regexp.MustCompile(`^-?(9+|9+[78]|77+|88+|999+\.9+)$|^-9+\.9+$`)

var findingCodes = ablation.New("columns: far codes are missing")

// findCodes reads as missing the codes that lie far outside their columns.
func (s *Selection) findCodes(chosen []*encode.Draft, sample *encode.Sample) {
	numbers := slices.DeleteFunc(slices.Clone(chosen), func(c *encode.Draft) bool { return !s.open(c) || !findingCodes.On() || c.Type != feature.Number })
	var codes []float64
	for _, c := range numbers {
		c.Codes = farCodes(c)
		codes = append(codes, c.Codes...)
	}
	slices.Sort(codes)
	// A value that only one row has is an outlier.
	codes = slices.DeleteFunc(slices.Compact(codes), func(code float64) bool {
		rows := 0.0
		for i := 0; i < sample.Batch.Rows && rows < 2; i++ {
			if slices.ContainsFunc(numbers, func(c *encode.Draft) bool { return c.Cells.Numbers[i] == code && slices.Contains(c.Codes, code) }) {
				rows += sample.Copies[i]
			}
		}
		return rows < 2
	})
	for _, c := range numbers {
		c.Codes = slices.DeleteFunc(c.Codes, func(code float64) bool { return !slices.Contains(codes, code) })
		if len(c.Codes) > 0 {
			c.Measure(sample)
		}
		// A rating that has not met the table's code yet will in new rows.
		for _, code := range codes {
			if len(c.Steps) > 2 && !slices.Contains(c.Codes, code) && isCode(c, code, c.Steps) {
				c.Codes = append(c.Codes, code)
			}
		}
	}
}

// farCodes returns the values at either end of a column that are codes.
func farCodes(c *encode.Draft) (codes []float64) {
	least, greatest := math.Inf(1), math.Inf(-1)
	for _, x := range c.Cells.Numbers {
		if x < least {
			least = x
		}
		if x > greatest {
			greatest = x
		}
	}
	if !looksLikeCode(least) && !looksLikeCode(greatest) {
		return nil
	}
	values := slices.Compact(encode.Sorted(c.Cells.Numbers))
	lo, hi := 0, len(values)
	for lo < hi && values[lo] < 0 && looksLikeCode(values[lo]) {
		lo++
	}
	for lo < hi && values[hi-1] > 0 && looksLikeCode(values[hi-1]) {
		hi--
	}
	// One that is no code, as the 9 of a scale up to 9 is, joins the other values.
	for lo < hi {
		switch {
		case hi < len(values) && !isCode(c, values[hi], values[lo:hi]):
			hi++
		case lo > 0 && !isCode(c, values[lo-1], values[lo:hi]):
			lo--
		default:
			return slices.Concat(values[:lo], values[hi:])
		}
	}
	return nil
}

func looksLikeCode(x float64) bool { return missingCode.MatchString(encode.FormatNumber(x)) }

// isCode reports whether x is no value of a column whose other distinct values
// are given, ascending: it is further from them than they spread, or negative where none of them is.
func isCode(c *encode.Draft, x float64, others []float64) bool {
	least, greatest := others[0], others[len(others)-1]
	switch few := len(others) <= encode.MaxSteps; {
	case len(others) < 2:
		return false
	case x < 0 && least >= 0:
		return true
	case few && greatest-least != float64(len(others)-1) && math.Abs(x) < 900, // No scale, but a list of prices or sizes.
		math.Abs(x) < 10 && (!few || len(others) < 3 || least < 1), // A count can reach 9.
		x > 0 && feature.Mentions(c.Source.Name, feature.PriceWords):
		return false
	}
	return max(least-x, x-greatest) >= greatest-least
}
