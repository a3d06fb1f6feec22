package report

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/fiedlerdb/fiedler/cmd/internal/terminal"
	"github.com/fiedlerdb/fiedler/internal/feature"
	"github.com/fiedlerdb/fiedler/internal/seq"
	"github.com/fiedlerdb/fiedler/jobs"
)

// The clusters are set side by side in tables narrow enough to print.
const (
	comparedColumns = 15
	tableColumns    = 5
)

// comparison is one column of the source, in each cluster and then in all rows.
type comparison struct {
	Name  string
	Cells []cell
}

// cell has a number's median and usual range, or the commonest value of a category or a flag
// and its share. It is empty where no row has a value.
type cell struct {
	Value, Detail string
	Bar           *jobs.Range // In percent of the cell's width. A column that wraps around has none.
}

// Compared gives the tables of numbers, dates and categories: first those that set clusters apart.
func (p *page) Compared() [][]comparison {
	var names []string
	for rank := range traitCharts {
		for _, c := range p.Outcome.Clusters {
			if rank < len(c.Profile.Traits) {
				names = append(names, c.Profile.Traits[rank].Column)
			}
		}
	}
	sample := &p.Outcome.Model.Sample
	for _, column := range sample.Columns {
		names = append(names, column.Name)
	}
	var compared []comparison
	for _, name := range names {
		column := sample.Column(name)
		if column == nil || len(compared) == comparedColumns || slices.ContainsFunc(compared, func(c comparison) bool { return c.Name == name }) {
			continue
		}
		switch a := columnAxis(p.Outcome.Model, *column); {
		case column.Type == feature.Category, column.Numbers != nil && a.distinct() <= 2:
			compared = append(compared, comparison{name, p.compareCategory(column)})
		case column.Numbers != nil:
			compared = append(compared, comparison{name, p.compareNumber(a)})
		}
	}
	return slices.Collect(slices.Chunk(compared, tableColumns))
}

// lines returns, for each cluster and then for all rows, a test of whether a row of the sample is among them.
func (p *page) lines() []func(row int) bool {
	lines := seq.Map(p.Profiles, func(c *profile) func(int) bool {
		return func(row int) bool { return p.Outcome.Model.Sample.Cluster[row] == c.ID }
	})
	return append(lines, func(int) bool { return true })
}

func (p *page) compareCategory(column *jobs.SampleColumn) []cell {
	sample := &p.Outcome.Model.Sample
	spelled := &jobs.SampleColumn{Texts: seq.Map(seq.UpTo[int](len(sample.Keys)), column.Text)}
	return seq.Map(p.lines(), func(has func(int) bool) cell {
		shares := sample.Levels(spelled, has)
		if len(shares) == 0 {
			return cell{}
		}
		value := slices.MaxFunc(slices.Sorted(maps.Keys(shares)), func(a, b string) int { return cmp.Compare(shares[a], shares[b]) })
		return cell{shorten(value), terminal.Percent(shares[value]), &jobs.Range{Median: 100 * shares[value], High: 100 * shares[value]}}
	})
}

func (p *page) compareNumber(a *axis) []cell {
	least, most := math.Inf(1), math.Inf(-1)
	cells := seq.Map(p.lines(), func(has func(int) bool) cell {
		values := slices.Clone(a.Values.values)
		for row := range values {
			if !has(row) {
				values[row] = math.NaN()
			}
		}
		if a.feature.Period > 0 {
			unroll(values, a.feature)
		}
		spread := p.Outcome.Model.Sample.Spread(values)
		if spread.Len() == 0 {
			return cell{}
		}
		usual := spread.Range()
		c := cell{Value: a.rounded(usual.Median), Detail: a.rounded(usual.Low) + " to " + a.rounded(usual.High)}
		if a.feature.Period == 0 {
			c.Bar = &jobs.Range{Low: a.scaled(usual.Low), Median: a.scaled(usual.Median), High: a.scaled(usual.High)}
			least, most = min(least, c.Bar.Low), max(most, c.Bar.High)
		}
		return c
	})
	percent := func(x float64) float64 { return 100 * (x - least) / cmp.Or(most-least, 1) }
	for _, c := range cells {
		if c.Bar != nil {
			*c.Bar = jobs.Range{Low: percent(c.Bar.Low), Median: percent(c.Bar.Median), High: percent(c.Bar.High)}
		}
	}
	return cells
}

// unroll puts the values of a column that wraps around on both sides of their mean direction.
func unroll(values []float64, column *jobs.FeatureColumn) {
	radian := column.Period / (2 * math.Pi)
	angles := slices.DeleteFunc(seq.Map(values, func(x float64) float64 { return x / radian }), math.IsNaN)
	centre := stat.CircularMean(angles, nil) * radian
	for i, x := range values {
		values[i] = column.Near(x, centre)
	}
}
