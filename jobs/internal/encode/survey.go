package encode

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"gonum.org/v1/gonum/stat"

	"github.com/fiedlerdb/fiedler/internal/feature"
	"github.com/fiedlerdb/fiedler/internal/picture"
	"github.com/fiedlerdb/fiedler/internal/table"
	"github.com/fiedlerdb/fiedler/spectral"
)

// maxSteps is the most distinct values with which a number can slice a graph as a category does.
const maxSteps = 12

// candidate is a column while a plan is made.
type candidate struct {
	Column
	place  int // In the sample's batch.
	values *table.Values
	cells  cells

	present  float64            // The share of rows that have a value.
	counts   map[string]float64 // Of a category's values.
	steps    []float64          // A number's distinct values, if they are few.
	rounding float64            // The step that a number is rounded to, if that makes many ties.
	constant bool
}

// survey settles a column's type, if it has none, and measures its values.
func (c *candidate) survey(s *Sample, distance spectral.Distance) {
	if c.Type == "" {
		c.Type = c.guessType(s, distance)
	}
	switch {
	case c.Type == feature.Category || c.Type == feature.Set:
		c.findLevels(s)
	case c.Type == feature.Image:
		c.Length, c.Format = picture.Width, picture.FeatureVersion
	case c.Type == feature.Color:
		c.Length = 3
	case !c.scalar() && (c.Type != feature.Text || distance == spectral.Hamming):
		c.Length = c.usualLength(s)
	}
	if c.Length > maxWidth {
		return // It is refused or skipped, and measuring it would be slow.
	}
	c.cells = c.read(c.values, s.Batch.Rows, func(int, string) {})
	c.present = s.share(c.cells.has)
	if c.scalar() {
		c.measureNumber(s)
	} else if c.Type != feature.Category && c.Type != feature.Set {
		c.measureVector(s)
	}
}

// guessType tells from the values what a text or, under Jaccard distance, an array is.
func (c *candidate) guessType(s *Sample, distance spectral.Distance) feature.Type {
	v := c.values
	given := s.share(func(i int) bool { return !v.IsNull(i) })
	most := func(match func(i int) bool) bool {
		return s.share(func(i int) bool { return !v.IsNull(i) && match(i) }) > 0.9*given
	}
	if c.Source.Kind == table.Vector {
		length := c.usualLength(s)
		buf := make([]float64, length)
		if most(func(i int) bool {
			// A list of ids repeats none; a vector of counts or flags is mostly zeros.
			return v.Vectors.Len(i) == length && slices.ContainsFunc(v.Vectors.Copy(buf, i), func(x float64) bool { return x == 0 || x != math.Trunc(x) })
		}) || !slices.ContainsFunc(v.Vectors.Wide, aboveOne[float64]) && !slices.ContainsFunc(v.Vectors.Narrow, aboveOne[float32]) {
			return feature.Array
		}
		return feature.Set
	}
	switch {
	case distance == spectral.Edit:
		return feature.Text
	case strings.HasSuffix(c.Source.Type, "[]"),
		distance == spectral.Jaccard && s.share(func(i int) bool { return len(members(v, i)) > 1 }) > given/2:
		return feature.Set
	case most(func(i int) bool { _, ok := parseColor(strings.TrimSpace(string(v.Blobs.At(i)))); return ok }):
		return feature.Color
	}
	return feature.Category
}

func aboveOne[T float32 | float64](x T) bool { return x > 1 }

// usualLength is the commonest length of the column's vectors or texts.
func (c *candidate) usualLength(s *Sample) int {
	counts := map[int]float64{}
	for i, copies := range s.Copies {
		switch {
		case c.values.IsNull(i):
		case c.Source.Kind != table.Text:
			counts[c.values.Vectors.Len(i)] += copies
		case c.Type == feature.Array || c.Type == feature.Embedding:
			counts[strings.Count(string(c.values.Blobs.At(i)), ",")+1] += copies
		default:
			counts[utf8.RuneCount(c.values.Blobs.At(i))] += copies
		}
	}
	if delete(counts, 0); len(counts) == 0 {
		return 1
	}
	return commonestFirst(counts)[0]
}

func (c *candidate) findLevels(s *Sample) {
	c.counts = map[string]float64{}
	for i, copies := range s.Copies {
		if c.values.IsNull(i) {
			continue
		}
		if c.Type == feature.Category {
			c.counts[c.label(c.values, i)] += copies
			continue
		}
		for _, name := range members(c.values, i) {
			c.counts[name] += copies
		}
	}
	c.constant = c.Type == feature.Category && len(c.counts) < 2
	limit := maxLevels
	if c.Type == feature.Set {
		limit = maxMembers
	}
	levels := slices.DeleteFunc(commonestFirst(c.counts), func(level string) bool { return len(level) > maxCell })
	c.Levels = slices.Clone(levels[:min(limit, len(levels))])
	if c.Source.Kind == table.Boolean {
		c.Levels = []string{"false", "true"}
	}
	c.indexLevels()
}

func commonestFirst[K cmp.Ordered](counts map[K]float64) []K {
	return slices.SortedFunc(maps.Keys(counts), func(a, b K) int {
		return cmp.Or(cmp.Compare(counts[b], counts[a]), cmp.Compare(a, b))
	})
}

func (c *candidate) measureNumber(s *Sample) {
	for _, x := range c.cells.numbers {
		if !math.IsNaN(x) && !slices.Contains(c.steps, x) {
			if c.steps = append(c.steps, x); len(c.steps) > maxSteps {
				break
			}
		}
	}
	c.constant = len(c.steps) < 2
	c.Mean, c.Deviation = []float64{0}, []float64{0}
	drawn := present(s.drawn(c.cells.numbers))
	if slices.Sort(drawn); len(drawn) > 0 {
		c.Mean[0], c.Deviation[0] = stat.PopMeanStdDev(drawn, nil)
	}
	c.rounding = rounding(drawn)
	if slices.Sort(c.steps); len(c.steps) <= maxSteps {
		for i := 1; i < len(c.steps); i++ {
			c.Edges = append(c.Edges, c.steps[i-1]/2+c.steps[i]/2)
		}
		return
	}
	c.steps, c.Edges = nil, quantiles(drawn, 10)
	if last := len(c.Edges) - 1; last > 0 {
		// A few huge values must not hide differences among the rest. The
		// outer deciles of a normal distribution are 2.56 deviations apart.
		c.Deviation[0] = min(c.Deviation[0], (c.Edges[last]-c.Edges[0])/2.56)
	}
}

// quantiles returns the distinct values that cut sorted into equal parts.
func quantiles(sorted []float64, parts int) (edges []float64) {
	for i := 1; i < parts && len(sorted) > 0; i++ {
		edges = append(edges, sorted[i*len(sorted)/parts])
	}
	return slices.Compact(edges)
}

// present drops the NaNs, in place.
func present(values []float64) []float64 { return slices.DeleteFunc(values, math.IsNaN) }

func (c *candidate) measureVector(s *Sample) {
	c.Mean, c.Deviation = make([]float64, c.Length), make([]float64, c.Length)
	if c.Length == 0 {
		return
	}
	buf, counts := make([]float64, c.Length), make([]float64, c.Length)
	for _, i := range s.draws {
		if !c.cells.has(i) {
			continue
		}
		for j, x := range c.cells.vectors.Copy(buf, i) {
			if !math.IsNaN(x) { // Welford's update, which a large offset does not upset.
				counts[j]++
				step := x - c.Mean[j]
				c.Mean[j] += step / counts[j]
				c.Deviation[j] += step * (x - c.Mean[j])
			}
		}
	}
	for j, n := range counts {
		c.Deviation[j] = math.Sqrt(c.Deviation[j] / max(1, n))
	}
}
