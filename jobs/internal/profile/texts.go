package profile

import (
	"fmt"
	"math"
	"strings"

	"github.com/fiedlerdb/fiedler/internal/feature"
	"github.com/fiedlerdb/fiedler/internal/table"
	"github.com/fiedlerdb/fiedler/jobs/internal/encode"
	"github.com/fiedlerdb/fiedler/jobs/internal/topics"
	"github.com/fiedlerdb/fiedler/jobs/internal/words"
)

const (
	summaryPhrases = 6
	tellingPhrases = 10
)

// Texts is a column of free text in some rows, which are in random order.
type Texts struct {
	Column string
	Alone  bool // No other column describes the clusters.
	Texts  [][]byte
	Labels []int // From 1.
	Keys   table.Blobs
}

// Tell gives the profiles of clusters of these sizes their most telling words
// and phrases, as traits, and their most typical texts. spell is for keys.
func (t *Texts) Tell(profiles []Profile, sizes []int64, spell func(table.Blobs) ([]string, error)) error {
	groups, rows, weights := make([][][]byte, len(profiles)), make([][]int, len(profiles)), make([]float64, len(profiles))
	for i, label := range t.Labels {
		if g := label - 1; len(t.Texts[i]) > 0 {
			groups[g], rows[g], weights[g] = append(groups[g], t.Texts[i]), append(rows[g], i), float64(sizes[g])
		}
	}
	var keys table.Blobs
	var typical []*TypicalRow
	for g, told := range words.Tell(groups, weights, tellingPhrases) {
		p := &profiles[g]
		t.addPhrases(p, told.Phrases)
		if !t.Alone || len(told.Typical) == 0 {
			continue
		}
		p.Typical = make([]TypicalRow, min(typicalRows, len(told.Typical)))
		for n := range p.Typical {
			text := words.Excerpt(groups[g][told.Typical[n]])
			p.Typical[n] = TypicalRow{Text: text, Values: map[string]string{t.Column: text}}
			typical = append(typical, &p.Typical[n])
			keys.Append(t.Keys.At(rows[g][told.Typical[n]]))
		}
	}
	if typical == nil {
		return nil
	}
	spelled, err := spell(keys)
	for i, key := range spelled {
		typical[i].Key = key
	}
	return err
}

func (t *Texts) addPhrases(p *Profile, phrases []words.Phrase) {
	var leading []string
	for _, phrase := range phrases {
		effect := (phrase.Share - phrase.Overall) / math.Sqrt(max(phrase.Overall*(1-phrase.Overall), 1e-9))
		if !t.Alone && effect < leastEffect {
			continue
		}
		p.Traits = append(p.Traits, Trait{
			Column: t.Column, Type: feature.Words, Value: phrase.Text,
			Text: fmt.Sprintf("%s has %q (%s against %s)", t.Column, phrase.Text, encode.FormatShare(phrase.Share), encode.FormatShare(phrase.Overall)),
			Mean: significant(phrase.Share, 6), Overall: significant(phrase.Overall, 6), Effect: significant(effect, 6),
		})
		leading = append(leading, phrase.Text)
	}
	if t.Alone && leading != nil {
		p.Summary = strings.Join(leading[:min(summaryPhrases, len(leading))], ", ")
	} else if leading != nil {
		p.Summary = strings.TrimPrefix(p.Summary+"; ", "; ") + t.Column + " has " + strings.Join(leading[:min(summaryTraits, len(leading))], ", ")
	}
}

// wordsShift compares the shares of texts that fit their topics poorly. Those that
// were fitted shaped the topics, so they stand for no less than [topics.WeakShare].
func wordsShift(c *encode.Column, before, now *encode.ColumnStats) (s Shift) {
	m, n := before.Bins[0]+before.Bins[1], now.Bins[0]+now.Bins[1]
	if was, is := max(topics.WeakShare, before.Bins[0]/m), now.Bins[0]/n; is > was {
		s.Change, s.Chance = variation([]float64{was, 1 - was}, []float64{is, 1 - is}, m, n)
		s.Text = fmt.Sprintf("%s fits its topic poorly in %s of rows against %s", c.Source.Name, encode.FormatShare(is), encode.FormatShare(was))
	}
	return s
}
