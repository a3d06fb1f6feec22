package report

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"html/template"
	"slices"
	"strings"

	"github.com/lucasb-eyer/go-colorful"

	"github.com/fiedlerdb/fiedler/cmd/internal/palette"
	"github.com/fiedlerdb/fiedler/cmd/internal/terminal"
	"github.com/fiedlerdb/fiedler/internal/feature"
	"github.com/fiedlerdb/fiedler/jobs"
)

// How much of a cluster its card shows.
const (
	traitCharts    = 3
	cardThumbnails = 24
	cardSwatches   = 48
	pageSwatches   = 3000    // On all cards together.
	thumbnailBytes = 1 << 20 // Likewise.
)

// group is how a cluster is named and drawn.
type group struct {
	ID     int32  `json:"id"`
	Label  string `json:"label"`
	Color  string `json:"color"`
	Symbol string `json:"symbol"`
}

func newGroup(id int32, name string) group {
	label := fmt.Sprintf("Cluster %d", id)
	if name != "" {
		label = fmt.Sprintf("%d · %s", id, shorten(name))
	}
	return group{ID: id, Label: label, Color: palette.Hex(int(id)), Symbol: palette.Shape(int(id))}
}

// profile is a cluster's card.
type profile struct {
	group
	Traits []int `json:"traits"` // The axes to chart.

	Size, Outliers   int64          `json:"-"`
	Share            float64        `json:"-"`
	Summary, Typical string         `json:"-"`
	Details          terminal.Facts `json:"-"`
	Rule             *jobs.Rule     `json:"-"`
	Texts            []string       `json:"-"` // The most typical.
	Stability        string         `json:"-"` // Empty if it was not measured.
	Thumbnails       []thumbnail    `json:"-"`
	Swatches         [][]string     `json:"-"` // For each column of colours.
}

type thumbnail struct {
	Row int
	Key string
	URL template.URL
}

func newProfiles(o *jobs.ClusterOutcome) []*profile {
	profiles := make([]*profile, len(o.Clusters))
	for i, c := range o.Clusters {
		var typical, texts []string
		for _, row := range c.Profile.Typical {
			typical = append(typical, shorten(row.Key))
			if row.Text != "" {
				texts = append(texts, row.Text)
			}
		}
		profiles[i] = &profile{
			group:    newGroup(c.ID, cmp.Or(c.Name, topic(c.Profile.Traits))),
			Size:     c.Size,
			Outliers: c.Profile.Outliers,
			Share:    float64(c.Size) / float64(o.Rows-o.Unusable),
			Summary:  c.Profile.Summary,
			Rule:     c.Profile.Rule,
			Texts:    texts,
			Typical:  strings.Join(typical, ", "),
		}
		profiles[i].addDetails(c, &o.Model.Sample)
		if c.Stability != nil {
			profiles[i].Stability = fmt.Sprintf("%.2f", *c.Stability)
		}
		profiles[i].addThumbnails(&o.Model.Sample, thumbnailBytes/len(o.Clusters))
		profiles[i].addSwatches(&o.Model.Sample, pageSwatches/len(o.Clusters))
	}
	return profiles
}

// topic stands in for the name of a cluster that words describe best: its leading two.
func topic(traits []jobs.Trait) string {
	var words []string
	for _, trait := range traits[:min(len(traits), 2)] {
		if trait.Type != feature.Words {
			break
		}
		words = append(words, trait.Value)
	}
	return strings.Join(words, ", ")
}

// addDetails says what parts a cluster from its nearest sibling, and quotes its typical texts.
func (p *profile) addDetails(c jobs.ClusterInfo, s *jobs.Sample) {
	p.Details.Add(fmt.Sprintf("Against cluster %d", c.Profile.Nearest), c.Profile.Contrast)
	for _, column := range s.Columns {
		var texts []string
		for _, row := range c.Profile.Typical {
			if text := row.Values[column.Name]; column.Type == feature.Text && text != "" {
				texts = append(texts, "“"+shorten(text)+"”")
			}
		}
		p.Details.Add(shorten(column.Name), strings.Join(texts, ", "))
	}
}

func (p *profile) addThumbnails(s *jobs.Sample, room int) {
	for row, jpeg := range s.Thumbnails {
		if len(jpeg) == 0 || s.Cluster[row] != p.ID {
			continue
		}
		if room -= len(jpeg); room < 0 || len(p.Thumbnails) == cardThumbnails {
			return
		}
		url := template.URL("data:image/jpeg;base64," + base64.StdEncoding.EncodeToString(jpeg))
		p.Thumbnails = append(p.Thumbnails, thumbnail{Row: row, Key: shorten(s.Keys[row]), URL: url})
	}
}

func (p *profile) addSwatches(s *jobs.Sample, room int) {
	for _, column := range s.Columns {
		if column.Type != feature.Color {
			continue
		}
		var colors []colorful.Color
		for row, text := range column.Texts {
			if s.Cluster[row] != p.ID || len(colors) == min(room, cardSwatches) {
				continue
			}
			if c, err := colorful.Hex(text); err == nil {
				colors = append(colors, c)
			}
		}
		room -= len(colors)
		var swatches []string
		for _, c := range colorful.Sorted(colors) {
			swatches = append(swatches, c.Hex())
		}
		p.Swatches = append(p.Swatches, swatches)
	}
}

// chooseTraits charts the columns that set a cluster apart, where they are
// amounts or categories.
func (p *profile) chooseTraits(traits []jobs.Trait, axes []*axis) {
	for _, trait := range traits {
		i := slices.IndexFunc(axes, func(a *axis) bool { return a.Source && a.Name == trait.Column })
		if i >= 0 && (axes[i].Levels == nil || trait.Type == feature.Category) && len(p.Traits) < traitCharts && !slices.Contains(p.Traits, i) {
			p.Traits = append(p.Traits, i)
		}
	}
}
