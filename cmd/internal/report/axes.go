package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/fiedlerdb/fiedler/cmd/internal/terminal"
	"github.com/fiedlerdb/fiedler/internal/pca"
	"github.com/fiedlerdb/fiedler/jobs"
)

// These bound the size of the page, whatever the source.
const (
	columnBytes   = 1 << 20 // For all source columns; those that set clusters apart come first.
	embeddingAxes = 4
	textLength    = 60 // Of a key or a value, in characters.
)

const (
	firstYear, lastYear = 1000, 2999 // Whole numbers that all lie between these may be years.
	farTail             = 20         // Times the top of the usual range.
	manyValues          = 100        // From which an axis looks continuous.
	rareShare           = 0.1        // Of a cluster's rows, under which a category is odd there.
)

// axis is something that the rows can be plotted by.
type axis struct {
	Name   string   `json:"name"`
	Group  string   `json:"group"`
	Source bool     `json:"source,omitempty"` // It is a column of the source.
	Time   bool     `json:"time,omitempty"`   // Values are seconds since 1970.
	Clock  bool     `json:"clock,omitempty"`  // And only their time of day counts.
	Step   float64  `json:"step,omitempty"`   // Of whole numbers, 1; of whole days, their seconds.
	Knee   float64  `json:"knee,omitempty"`   // If set, it is drawn as the model reads it: asinh(value / Knee).
	Years  bool     `json:"years,omitempty"`  // They are written with no separator.
	Coarse bool     `json:"coarse,omitempty"` // Many rows share each of a few whole numbers.
	Levels []string `json:"levels,omitempty"` // If set, values are places in this list.
	Values numbers  `json:"values"`

	// Of a source's numbers.
	feature *jobs.FeatureColumn
	element int                  // Its place in the feature, if that is an array.
	ranges  map[int32]jobs.Range // In each cluster.
}

// numbers are written to JSON briefly, and as null where they are not finite.
type numbers struct {
	values []float64
	digits int
}

// MarshalJSON implements json.Marshaler.
func (n numbers) MarshalJSON() ([]byte, error) {
	out := []byte{'['}
	for i, value := range n.values {
		if i > 0 {
			out = append(out, ',')
		}
		if math.IsNaN(value) || math.IsInf(value, 0) {
			out = append(out, "null"...)
		} else {
			out = strconv.AppendFloat(out, value, 'g', n.digits, 64)
		}
	}
	return append(out, ']'), nil
}

func convert[T any](items []T, value func(T) float64, digits int) numbers {
	n := numbers{values: make([]float64, len(items)), digits: digits}
	for i, item := range items {
		n.values[i] = value(item)
	}
	return n
}

// text spells a value for a table.
func (a *axis) text(value float64) string {
	switch {
	case math.IsNaN(value):
		return ""
	case a.Levels != nil:
		return a.Levels[int(value)]
	case a.Clock:
		return time.Unix(int64(value), 0).UTC().Format(time.TimeOnly)
	case a.Time:
		return strings.TrimSuffix(time.Unix(int64(value), 0).UTC().Format(time.DateTime), " 00:00:00")
	case math.Abs(value) >= 1e3 && math.Abs(value) < 1e15 && !a.Years:
		return humanize.CommafWithDigits(math.Round(100*value)/100, 2)
	}
	return strconv.FormatFloat(value, 'g', 5, 64)
}

// rounded spells a median or the end of a range, as profiles do.
func (a *axis) rounded(value float64) string { return a.feature.Format(value, a.element) }

// scaled puts a value on the scale that it is drawn on.
func (a *axis) scaled(value float64) float64 {
	if a.Knee == 0 {
		return value
	}
	return math.Asinh(value / a.Knee)
}

// sourceAxes returns as many of the sample's columns as there is room for, in the source's order.
func sourceAxes(m *jobs.Model) []*axis {
	telling := map[string]int{}
	for _, c := range m.Clusters {
		for _, trait := range c.Profile.Traits[:min(len(c.Profile.Traits), traitCharts)] {
			telling[trait.Column]++
		}
	}
	all := make([]*axis, len(m.Sample.Columns))
	for i, column := range m.Sample.Columns {
		all[i] = columnAxis(m, column)
	}
	ranked := slices.Clone(all)
	slices.SortStableFunc(ranked, func(a, b *axis) int { return telling[b.Name] - telling[a.Name] })
	room, kept := columnBytes, map[*axis]bool{}
	for _, a := range ranked {
		encoded, _ := a.Values.MarshalJSON()
		if room -= len(encoded) + len(strings.Join(a.Levels, `","`)); room < 0 {
			break
		}
		kept[a] = true
	}
	return slices.DeleteFunc(all, func(a *axis) bool { return !kept[a] })
}

func columnAxis(m *jobs.Model, column jobs.SampleColumn) *axis {
	a := &axis{Name: column.Name, Group: "Columns", Source: true, Time: column.Dated(), Clock: column.Clock}
	if column.Texts == nil {
		a.Values = numbers{column.Numbers, 11} // Enough for a timestamp's seconds.
		a.describe(m)
		return a
	}
	levels := slices.Compact(slices.Sorted(slices.Values(column.Texts)))
	levels = slices.DeleteFunc(levels, func(level string) bool { return level == "" })
	a.Values = convert(column.Texts, func(text string) float64 {
		if place, found := slices.BinarySearch(levels, text); found {
			return float64(place)
		}
		return math.NaN()
	}, 11)
	a.Levels = shortened(levels)
	return a
}

// describe finds how an axis of numbers is to be drawn and written, and each cluster's range on it.
func (a *axis) describe(m *jobs.Model) {
	all := func(is func(x float64) bool) bool {
		return !slices.ContainsFunc(a.Values.values, func(x float64) bool { return !math.IsNaN(x) && !is(x) })
	}
	step := 1.0
	if a.Time {
		step = (24 * time.Hour).Seconds()
	}
	if all(func(x float64) bool { return math.Mod(x, step) == 0 }) {
		a.Step, a.Years = step, all(func(x float64) bool { return x >= firstYear && x <= lastYear })
		a.Coarse = a.distinct() < min(manyValues, len(a.Values.values)/10)
	}
	for i := range m.Features.Columns {
		c := &m.Features.Columns[i]
		for element := range c.Mean {
			if a.feature == nil && c.ElementName(element) == a.Name {
				a.feature, a.element = c, element
			}
		}
	}
	if !a.Time {
		a.Knee = a.feature.Scale.Knee
	}
	values := m.Sample.Spread(a.Values.values)
	// A model may leave a few far rows uncompressed, but a chart would then have all the rest in one spot.
	if usual := values.Range(); a.Knee == 0 && !a.Time && usual.Low >= 0 && usual.Median > 0 && values.Quantile(1) > farTail*usual.High {
		a.Knee = usual.Median / 4
	}
	a.ranges = map[int32]jobs.Range{}
	for id, spread := range values.By(m.Sample.Cluster) {
		a.ranges[id] = spread.Range()
	}
}

// oddness is how far a row lies outside its cluster's usual range, in widths of that range.
// A category counts by how rare it is in the cluster.
func (a *axis) oddness(row int, clusters []int32) float64 {
	value := a.Values.values[row]
	if math.IsNaN(value) {
		return 0
	}
	if a.Levels == nil {
		usual := a.ranges[clusters[row]]
		return max(0, usual.Low-value, value-usual.High) / max(usual.High-usual.Low, a.Step, math.SmallestNonzeroFloat32)
	}
	var same, all float64
	for other, id := range clusters {
		if id == clusters[row] {
			if all++; a.Values.values[other] == value {
				same++
			}
		}
	}
	return max(0, 1-same/all/rareShare)
}

func (a *axis) distinct() int {
	known := slices.DeleteFunc(slices.Clone(a.Values.values), math.IsNaN)
	slices.Sort(known)
	return len(slices.Compact(known))
}

func componentAxes(components []pca.Component) (axes []*axis) {
	for i, c := range components {
		name := fmt.Sprintf("component %d (%s)", i+1, terminal.Percent(c.Share))
		axes = append(axes, &axis{Name: name, Group: "Principal components", Values: numbers{c.Scores, 4}})
	}
	return axes
}

func spectralAxes(embedding [][]float32) (axes []*axis) {
	width := 0
	for _, row := range embedding {
		width = max(width, len(row))
	}
	for i := range min(width, embeddingAxes) {
		values := convert(embedding, func(row []float32) float64 {
			if i < len(row) {
				return float64(row[i])
			}
			return math.NaN()
		}, 4)
		axes = append(axes, &axis{Name: fmt.Sprintf("spectral %d", i+1), Group: "Spectral embedding", Values: values})
	}
	return axes
}

func resultAxes(s *jobs.Sample, clusters []*profile) []*axis {
	cluster := &axis{Name: "cluster", Group: "Result"}
	place := map[int32]float64{}
	for i, c := range clusters {
		cluster.Levels, place[c.ID] = append(cluster.Levels, c.Label), float64(i)
	}
	cluster.Values = convert(s.Cluster, func(id int32) float64 { return place[id] }, 11)
	return []*axis{cluster, {Name: "confidence", Group: "Result", Values: confidences(s)}}
}

func confidences(s *jobs.Sample) numbers {
	return convert(s.Confidence, func(c float32) float64 { return float64(c) }, 3)
}

// allAxes returns the axes, and the places of the three to start with: the
// source's own columns if they show everything, else the best summary of them.
func allAxes(m *jobs.Model, components []pca.Component, clusters []*profile) (axes []*axis, view []int) {
	source, principal := sourceAxes(m), componentAxes(components)
	embedding, result := spectralAxes(m.Sample.Embedding), resultAxes(&m.Sample, clusters)
	axes = slices.Concat(source, principal, embedding, result)
	numeric := slices.DeleteFunc(slices.Clone(source), func(a *axis) bool { return a.Levels != nil })
	var best []*axis
	switch {
	case len(numeric) == 1 && len(m.Sample.Columns) == 1:
		best = numeric
	case len(numeric) > 1 && len(numeric) <= 3 && len(numeric) == len(m.Sample.Columns):
		best = numeric
		if len(best) == 3 { // A count with few values would show as stripes: it goes last.
			slices.SortStableFunc(best, func(a, b *axis) int { return cmp.Compare(min(b.distinct(), manyValues), min(a.distinct(), manyValues)) })
		}
	case len(principal) > 1:
		best = principal
	case len(embedding) > 1:
		best = embedding
	}
	for _, a := range slices.Concat(best, result, result)[:3] {
		view = append(view, slices.Index(axes, a))
	}
	return axes, view
}

func shorten(text string) string {
	if runes := []rune(text); len(runes) > textLength { // Paths and keys often differ only at the end.
		return string(runes[:textLength/2]) + "…" + string(runes[len(runes)-textLength/2+1:])
	}
	return text
}

func shortened(texts []string) []string {
	short := make([]string, len(texts))
	for i, text := range texts {
		short[i] = shorten(text)
	}
	return short
}
