package weigh

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/fiedlerdb/fiedler/internal/scale"
	"github.com/fiedlerdb/fiedler/jobs/internal/encode"
	"github.com/fiedlerdb/fiedler/jobs/spec"
	"github.com/fiedlerdb/fiedler/spectral"
)

const (
	// An amount whose skewness exceeds longTail is compared by its logarithm. One
	// above slightTail, and above what chance gives, is compressed until it is symmetric.
	longTail   = 2
	slightTail = 0.35
	// logKnee makes asinh(x / logKnee) close to log(1 + x).
	logKnee = 2
	// Where most numbers have long tails, the rest are amounts too, and have a knee of at most amountKnee.
	amountKnee = 16
	// pointMass is the share of the rows at one value with which a number parts them as a
	// category does. Compressing a count widens its first steps, so there countMass is enough.
	countMass = 0.05
	pointMass = 0.2
	// fewDiscrete is the share of the columns below which such ones do not shape the graph.
	fewDiscrete = 1.0 / 6
	// strayFactor is how many times a few stray values may widen the spread of a column.
	strayFactor = 3
	// oneUnit is the share of the columns from which those in one unit are the table.
	oneUnit = 0.8
)

// Evenly prepares columns for segments, as an analyst would for k-means. Each
// counts alike: a number in standard deviations, and a category as a column of
// 0 and 1 for each of its values.
func Evenly(request spec.ClusterOptions, sample *encode.Sample) encode.Weigher {
	return func(chosen []*encode.Draft) (*encode.Classes, error) {
		setScales(slices.DeleteFunc(slices.Clone(chosen), func(c *encode.Draft) bool { return c.Form() == encode.Category }), sample, spectral.ScaleStandard)
		values, numbers, tails := make([][]float64, len(chosen)), 0, 0
		for j, c := range chosen {
			if c.Form() == encode.Quantity && c.Period == 0 && c.Width > 0 && request.Scaling() == spectral.ScaleAuto {
				values[j] = encode.Sorted(sample.Drawn(c.Cells.Numbers))
			}
			if len(values[j]) > 0 && len(c.Steps) != 2 {
				if numbers++; values[j][0] >= 0 && stat.Skew(values[j], nil) > longTail {
					tails++
				}
			}
		}
		for j, c := range chosen {
			switch {
			case c.Form() == encode.Category:
				c.Factor = math.Sqrt2
			case values[j] == nil:
			case len(c.Steps) == 2:
				c.Scale, c.Factor, c.Note = scale.Column{Center: c.Steps[0], Spread: c.Steps[1] - c.Steps[0]}, math.Sqrt2, ""
			default:
				if c.Scale = symmetric(values[j], 2*tails > numbers); c.Scale.Knee != 0 {
					c.Note = "heavy tail compressed"
				}
			}
			if w, given := request.Weights[c.Source.Name]; given {
				c.Weight, c.Factor = w, c.Factor*w
			}
		}
		return nil, nil
	}
}

// symmetric standardises sorted values, after compressing their tail if they have one or are an amount.
func symmetric(values []float64, amount bool) scale.Column {
	if len(values) < 2 || values[0] == values[len(values)-1] {
		return scale.Column{Spread: 1}
	}
	mapped := make([]float64, len(values))
	compress := func(knee float64) []float64 {
		for i, x := range values {
			mapped[i] = scale.Column{Knee: knee, Spread: 1}.Apply(x)
		}
		return mapped
	}
	var knee float64
	switch skew := stat.Skew(values, nil); {
	case values[0] < 0:
		scales, _ := scale.Choose([][]float64{values}, nil, string(spectral.ScaleAuto))
		knee = scales[0].Knee
	case amount, skew > slightTail+3*math.Sqrt(6/float64(len(values))):
		// Small units, such as shares, get a knee to match.
		zeros, _ := slices.BinarySearch(values, math.SmallestNonzeroFloat64)
		knee = logKnee * min(1, values[(zeros+len(values))/2])
		highest := values[len(values)-1]
		if amount {
			highest = min(highest, knee*amountKnee/logKnee)
		}
		for skew <= longTail && stat.Skew(compress(knee), nil) < 0 && knee < highest {
			knee = min(highest, knee*math.Sqrt2)
		}
	}
	_, whole := stat.PopMeanStdDev(compress(knee), nil)
	least, greatest := scale.Range(mapped)
	for i, x := range mapped {
		mapped[i] = min(max(x, least), greatest)
	}
	mean, clipped := stat.PopMeanStdDev(mapped, nil)
	return scale.Column{Knee: knee, Center: mean, Spread: cmp.Or(min(whole, strayFactor*clipped), 1)}
}

// Uneven reports whether a plan for a graph differs in kind from an even one.
// It does not if the columns are to be taken as they are, or share one unit.
func Uneven(request spec.ClusterOptions, plan *encode.Plan) bool {
	asGiven := 0.0
	for i := range plan.Columns {
		c := &plan.Columns[i]
		if c.Form() == encode.Category {
			asGiven = math.Inf(-1)
		} else if c.Scale == (scale.Column{Spread: 1}) && c.Weight > 0 {
			asGiven++
		}
	}
	return request.Scaling() != spectral.ScaleNone && cmp.Or(plan.Distance, spectral.Euclidean) == spectral.Euclidean &&
		asGiven < oneUnit*float64(len(plan.Columns))
}

// Table describes the chosen columns to a fit, given their plan for a graph and their even one.
// It lacks the rows.
func Table(chosen []*encode.Draft, graph, even *encode.Plan, sample *encode.Sample) *spectral.Table {
	t, place := &spectral.Table{}, 0
	var weighed, shaping float64
	for j, c := range chosen {
		stepped, width := discrete(c, even.Columns[j].Scale.Knee != 0, sample), even.Columns[j].Width
		if stepped {
			t.Discrete++
		}
		if graph.Columns[j].Weight > 0 {
			if weighed++; stepped {
				shaping++
			}
		}
		for end := place + width; place < end; place++ {
			if !stepped {
				t.Measured = append(t.Measured, place)
			}
		}
		if even.Columns[j].Scale.Knee != 0 {
			t.Tails = append(t.Tails, c.Cells.Numbers)
		}
	}
	if shaping < fewDiscrete*weighed {
		t.Discrete = 0
	}
	return t
}

// discrete reports whether a column's values come in steps.
func discrete(c *encode.Draft, compressed bool, sample *encode.Sample) bool {
	if c.Form() != encode.Quantity {
		return c.Form() == encode.Category || c.Form() == encode.Members
	}
	drawn := encode.Sorted(sample.Drawn(c.Cells.Numbers))
	_, most := stat.Mode(drawn, nil)
	share := most / float64(len(drawn))
	return most > 1 && (share >= pointMass || compressed && share >= countMass)
}
