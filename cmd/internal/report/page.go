package report

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"html/template"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/dustin/go-humanize"

	"github.com/fiedlerdb/fiedler/cmd/internal/figures"
	"github.com/fiedlerdb/fiedler/cmd/internal/terminal"
	"github.com/fiedlerdb/fiedler/internal/seq"
	"github.com/fiedlerdb/fiedler/internal/table"
	"github.com/fiedlerdb/fiedler/jobs"
	"github.com/fiedlerdb/fiedler/spectral"
)

// The size of the tables.
const (
	outlierRows    = 50
	outlierColumns = 8
	oddColumns     = 3 // That are named for each.
)

// page is what page.html reads: its fields, and the methods below for words and tables.
type page struct {
	Version
	Profiles       []*profile
	Charts         *charts
	OutlierColumns []*axis
	Outliers       []outlier
}

type outlier struct {
	Key     string
	Cluster group
	Odd     string // The values that make it an outlier.
	Values  []string
}

func newPage(v Version, f *figures.Figures) *page {
	p := &page{Version: v, Profiles: newProfiles(v.Outcome)}
	p.Charts = newCharts(v, f, p.Profiles)
	groups := map[int32]group{}
	for i, c := range p.Profiles {
		c.chooseTraits(v.Outcome.Clusters[i].Profile.Traits, p.Charts.Axes)
		groups[c.ID] = c.group
	}
	points, oddest := p.Charts.Points, map[*axis]float64{}
	var rows []int
	for row, isOutlier := range points.Outlier {
		if isOutlier && len(rows) < outlierRows {
			rows, points.Odd[row] = append(rows, row), oddAxes(p.Charts.Axes, row, points.Cluster)
			for rank, i := range points.Odd[row] {
				oddest[p.Charts.Axes[i]] += 1 / float64(1+rank)
			}
		}
	}
	p.OutlierColumns = slices.DeleteFunc(slices.Clone(p.Charts.Axes), func(a *axis) bool { return !a.Source })
	slices.SortStableFunc(p.OutlierColumns, func(a, b *axis) int { return cmp.Compare(oddest[b], oddest[a]) })
	p.OutlierColumns = p.OutlierColumns[:min(len(p.OutlierColumns), outlierColumns)]
	for _, row := range rows {
		o, odd := outlier{Key: points.Keys[row], Cluster: groups[points.Cluster[row]]}, []string{}
		for _, a := range seq.Pick(p.Charts.Axes, points.Odd[row]) {
			odd = append(odd, shorten(a.Name)+" "+a.text(a.Values.values[row]))
		}
		for _, a := range p.OutlierColumns {
			o.Values = append(o.Values, a.text(a.Values.values[row]))
		}
		o.Odd = strings.Join(odd, "; ")
		p.Outliers = append(p.Outliers, o)
	}
	return p
}

// oddAxes lists the few columns in which a row differs most from its cluster.
func oddAxes(axes []*axis, row int, clusters []int32) (odd []int) {
	oddness := make([]float64, len(axes))
	for i, a := range axes {
		if a.Source {
			oddness[i] = a.oddness(row, clusters)
		}
		if oddness[i] > 0 {
			odd = append(odd, i)
		}
	}
	slices.SortStableFunc(odd, func(i, j int) int { return cmp.Compare(oddness[j], oddness[i]) })
	return odd[:min(len(odd), oddColumns)]
}

// Verdict says what kind of clusters these are, and how firm.
func (p *page) Verdict() terminal.Facts { return terminal.Verdict(p.Outcome.Summary) }

// Events tells what happened to clusters, and only counts those to which nothing did.
func (p *page) Events() (texts []string) {
	continued := 0
	for _, e := range p.Outcome.History.Events {
		if e.Kind == jobs.Continued {
			continued++
		} else {
			texts = append(texts, sentence(e.Text))
		}
	}
	if continued > 0 {
		texts = append(texts, terminal.Count(continued, "cluster")+" continued")
	}
	return texts
}

// Facts are the headline figures: each a name and a value.
func (p *page) Facts() (facts terminal.Facts) {
	o := p.Outcome
	for _, count := range []string{terminal.Count(o.K, "cluster"), terminal.Count(o.Rows, "row"), terminal.Count(o.Outliers, "outlier")} {
		number, noun, _ := strings.Cut(count, " ")
		facts.Add(noun, number)
	}
	if o.Model.Features != nil {
		unused := slices.DeleteFunc(p.Columns(), func(c columnUse) bool { return c.Used })
		facts.Add("columns used", fmt.Sprintf("%d of %d", len(p.Columns())-len(unused), len(p.Columns())))
	}
	if o.Unusable > 0 {
		facts.Add("without a cluster", humanize.Comma(o.Unusable))
	}
	return facts
}

// HasTraits reports whether any cluster has small charts.
func (p *page) HasTraits() bool {
	return slices.ContainsFunc(p.Profiles, func(c *profile) bool { return len(c.Traits) > 0 })
}

// PictureURL holds the segmented image, if there is one.
func (p *page) PictureURL() template.URL {
	return template.URL("data:image/png;base64," + base64.StdEncoding.EncodeToString(p.Picture))
}

// Notices are what a reader should know before trusting the rest.
func (p *page) Notices() []string {
	if p.Outcome.HeldBack == "" {
		return p.Outcome.Notices
	}
	return slices.Concat([]string{"This version was held back: " + p.Outcome.HeldBack}, p.Outcome.Notices)
}

// Sampling says which rows the charts show.
func (p *page) Sampling() string {
	shown, usable := int64(len(p.Charts.Points.Keys)), p.Outcome.Rows-p.Outcome.Unusable
	var withCopies int64
	for _, copies := range p.Outcome.Model.Sample.Copies {
		withCopies += int64(copies)
	}
	switch {
	case shown >= usable:
		return "Each dot is a row, in the colour of its cluster."
	case withCopies >= usable:
		return "Each dot is a row, in the colour of its cluster. Equal rows are one dot."
	}
	return fmt.Sprintf("The charts show a sample of %s out of %s. Sizes and shares count every row.",
		terminal.Count(shown, "row"), humanize.Comma(usable))
}

// Segments reports whether boundaries were drawn through rows with no gap between them.
func (p *page) Segments() bool { return p.Outcome.Quality.Kind == spectral.Segments }

// Choice says how the number of clusters came about.
func (p *page) Choice() string {
	switch {
	case p.Charts.RunnerUp > 0:
		return fmt.Sprintf("Fiedler chose k = %d. The runner-up is k = %d.", p.Outcome.K, p.Charts.RunnerUp)
	case len(p.Outcome.Candidates) > 0:
		return fmt.Sprintf("Fiedler chose k = %d.", p.Outcome.K)
	}
	return fmt.Sprintf("The number of clusters was given: k = %d.", p.Outcome.K)
}

// Movement sums up the change since the previous version.
func (p *page) Movement() string {
	var stayed, moved, arrived, left, unusable int64
	for _, m := range p.Outcome.History.Moves {
		switch {
		case m.From == 0 && m.To == 0: // They have no cluster in either version.
		case m.From == 0:
			arrived += m.Rows
		case m.To == 0:
			left, unusable = left+m.Rows-m.Unusable, unusable+m.Unusable
		case m.From == m.To:
			stayed += m.Rows
		default:
			moved += m.Rows
		}
	}
	text := fmt.Sprintf("%s stayed in the same cluster and %s moved", terminal.Count(stayed, "row"), humanize.Comma(moved))
	if p.Outcome.History.Estimated {
		return text + ". These are estimates: no key follows a row between the versions, so a sample was classified with the previous one."
	}
	if unusable > 0 {
		text += fmt.Sprintf("; %s became unusable", humanize.Comma(unusable))
	}
	return fmt.Sprintf("%s; %s arrived and %s left.", text, humanize.Comma(arrived), humanize.Comma(left))
}

// OutlierNote introduces the table of outliers.
func (p *page) OutlierNote() string {
	total, shown := p.Outcome.Outliers, int64(len(p.Outliers))
	if total == 0 {
		return "No row is far from every cluster."
	}
	text := "An outlier fits no cluster, and keeps the nearest one. This version has " + terminal.Count(total, "outlier")
	if shown < total {
		text += fmt.Sprintf("; the table lists %d", shown)
	}
	return text + "."
}

type columnUse struct {
	Name, Use string
	Used      bool
}

// Columns says what became of each column of the source.
func (p *page) Columns() (uses []columnUse) {
	for _, c := range p.Outcome.Columns {
		if c.Name == table.RowNumber || c.Used && c.Type == "" && c.Why == "" { // Nothing is to be said of a matrix's columns.
			continue
		}
		parts := []string{"skipped"}
		if c.Used {
			parts[0] = string(c.Type)
			if c.Weight != 1 {
				parts = append(parts, "weight "+terminal.Number(c.Weight))
			}
		}
		if c.Why != "" {
			parts = append(parts, c.Why)
		}
		uses = append(uses, columnUse{Name: c.Name, Use: strings.Join(parts, " · "), Used: c.Used && (c.Weight > 0 || c.Type == "")})
	}
	return uses
}

// Parameters lists what the fit chose and how well it did.
func (p *page) Parameters() terminal.Facts {
	return slices.Concat(terminal.Parameters(p.Outcome.Parameters), terminal.Quality(p.Outcome.Summary))
}

// sentence capitalises one of our own phrases.
func sentence(phrase string) string {
	first, size := utf8.DecodeRuneInString(phrase)
	return string(unicode.ToUpper(first)) + phrase[size:]
}
