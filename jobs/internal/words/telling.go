package words

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"
	"unicode/utf8"
)

const (
	// Telling reads the first words of the first texts of each group, and fewer texts if there are many groups.
	tellingWords = 150
	tellingTexts = 500
	allWords     = 500_000
	// A phrase grows by a word that stands next to it in phraseShare of the texts that have it.
	phraseShare = 0.4
	phraseWords = 5
	// A word is telling, and may end a phrase, if it is so many times as common in its group as elsewhere.
	leastLift = 2
	// A word of up to shortWord letters that commonShare of the other texts have is likely one such as "my" or "the", and needs shortLift.
	shortWord, commonShare, shortLift = 4, 0.04, 8
)

// Phrase is a word, or a few in a row, that tells a group of texts from the others.
type Phrase struct {
	Text           string
	Share, Overall float64 // Of the group's texts that have it, and of all.
}

// Group is what sets a group of texts apart.
type Group struct {
	Phrases []Phrase // The most telling first.
	// Typical lists the texts that were read, by their places, from the one that has most of the group's vocabulary.
	Typical []int
}

// token is a [Word] as its place in a list of them.
type token struct {
	word    int32
	overlap int8
	follows bool
}

type teller struct {
	words    []string
	unspaced []bool
	texts    [][][]token // By group.
	weights  []float64   // Of one text of each group, as a share of all rows.
	overall  []float64   // For each word, the share of all rows that have it.
}

// Tell finds up to so many phrases for each group of texts. The texts are in
// random order, and stand for groups of the given sizes.
func Tell(groups [][][]byte, sizes []float64, phrases int) []Group {
	t := newTeller(groups, sizes)
	told := make([]Group, len(groups))
	for g := range told {
		scores := t.scores(g)
		ranked := slices.SortedFunc(maps.Keys(scores), func(a, b int32) int { return cmp.Or(cmp.Compare(scores[b], scores[a]), cmp.Compare(a, b)) })
		var said []int32
		repeats := func(w token) bool {
			return scores[w.word] > 0 && slices.ContainsFunc(said, func(other int32) bool { return t.alike(w.word, other) })
		}
		for _, word := range ranked {
			if len(told[g].Phrases) == phrases {
				break
			}
			if repeats(token{word: word}) {
				continue
			}
			phrase := t.grow(g, word, scores)
			if slices.ContainsFunc(phrase, repeats) {
				phrase = []token{{word: word}}
			}
			for _, w := range phrase {
				said = append(said, w.word)
			}
			told[g].Phrases = append(told[g].Phrases, t.describe(g, phrase))
		}
		told[g].Typical = t.typical(g, scores)
	}
	return told
}

func newTeller(groups [][][]byte, sizes []float64) *teller {
	t := &teller{texts: make([][][]token, len(groups)), weights: make([]float64, len(groups))}
	places, total := map[string]int32{}, 0.0
	for _, size := range sizes {
		total += size
	}
	for g, texts := range groups {
		for i, read := 0, 0; i < min(len(texts), tellingTexts) && read < allWords/len(groups); i++ {
			var tokens []token
			for w := range Split(texts[i]) {
				place, ok := places[string(w.Text)]
				if !ok {
					place = int32(len(t.words))
					t.words, t.unspaced = append(t.words, string(w.Text)), append(t.unspaced, w.Unspaced)
					places[t.words[place]] = place
				}
				if tokens = append(tokens, token{place, int8(w.Overlap), w.Follows}); len(tokens) == tellingWords {
					break
				}
			}
			t.texts[g], read = append(t.texts[g], tokens), read+len(tokens)
		}
		t.weights[g] = sizes[g] / total / float64(max(1, len(t.texts[g])))
	}
	t.overall = make([]float64, len(t.words))
	for g := range groups {
		for word, n := range t.counts(g) {
			t.overall[word] += n * t.weights[g]
		}
	}
	return t
}

// alike reports whether two words seem forms of one, as "film" and "films" do, or may overlap.
func (t *teller) alike(a, b int32) bool {
	const stem, ending = 4, 2 // Bytes.
	short, long := t.words[a], t.words[b]
	if len(short) > len(long) {
		short, long = long, short
	}
	return a == b || t.unspaced[a] && strings.ContainsAny(short, long) ||
		len(short) >= stem && len(long) <= len(short)+ending && strings.HasPrefix(long, short)
}

// counts gives the number of a group's texts that have each word.
func (t *teller) counts(g int) map[int32]float64 {
	counts := map[int32]float64{}
	for _, text := range t.texts[g] {
		for _, word := range distinct(text) {
			counts[word]++
		}
	}
	return counts
}

func distinct(text []token) []int32 {
	words := make([]int32, len(text))
	for i, w := range text {
		words[i] = w.word
	}
	slices.Sort(words)
	return slices.Compact(words)
}

// scores gives p log(p / q) for a group's telling words, where p is the share
// of its texts that have the word and q that of the other groups' texts. Words
// that are common there too count for less. A lone group has its commonest
// words, each weighed by its rarity and its length, which is least for "the" and its like.
func (t *teller) scores(g int) map[int32]float64 {
	scores, n := map[int32]float64{}, float64(len(t.texts[g]))
	rest := 1 - n*t.weights[g]
	for word, count := range t.counts(g) {
		p := count / n
		if count < min(2, n) {
			continue
		}
		if rest < 1e-9 {
			scores[word] = p * math.Log(2/p) * math.Pow(float64(min(len(t.words[word]), 6)), 3)
		} else if q := (t.overall[word]-count*t.weights[g])/rest + 0.5/(n+tellingTexts); p > t.lift(word, q)*q {
			scores[word] = p * math.Log(p/q) * (1 - q) * (1 - q)
		}
	}
	return scores
}

func (t *teller) lift(word int32, elsewhere float64) float64 {
	if elsewhere > commonShare && !t.unspaced[word] && utf8.RuneCountInString(t.words[word]) <= shortWord {
		return shortLift
	}
	return leastLift
}

// grow extends a word to the phrase that it mostly stands in.
func (t *teller) grow(g int, word int32, scores map[int32]float64) []token {
	phrase := []token{{word: word}}
	least := 0.0
	for len(phrase) < phraseWords {
		type side struct {
			token
			before bool
		}
		beside, best, found := map[side]float64{}, side{}, 0.0
		see := func(s side) {
			if beside[s]++; beside[s] > beside[best] {
				best = s
			}
		}
		for _, text := range t.texts[g] {
			if at := find(text, phrase); at >= 0 {
				if found++; at > 0 && text[at].follows {
					see(side{token{text[at-1].word, text[at].overlap, true}, true})
				}
				if end := at + len(phrase); end < len(text) && text[end].follows {
					see(side{text[end], false})
				}
			}
		}
		if least = max(least, phraseShare*found, 2); beside[best] < least {
			break
		}
		if best.before {
			phrase[0].overlap = best.overlap
			phrase = slices.Insert(phrase, 0, token{word: best.word})
		} else {
			phrase = append(phrase, best.token)
		}
	}
	idle := func(w token) bool { return scores[w.word] == 0 } // It may only join others.
	for idle(phrase[0]) {
		phrase = phrase[1:]
	}
	for idle(phrase[len(phrase)-1]) {
		phrase = phrase[:len(phrase)-1]
	}
	return phrase
}

// find gives where a phrase first stands in a text, or -1.
func find(text, phrase []token) int {
	for at := range max(0, len(text)-len(phrase)+1) {
		n := 0
		for n < len(phrase) && text[at+n].word == phrase[n].word && (n == 0 || text[at+n].follows) {
			n++
		}
		if n == len(phrase) {
			return at
		}
	}
	return -1
}

func (t *teller) describe(g int, phrase []token) (p Phrase) {
	var text strings.Builder
	for i, w := range phrase {
		word := t.words[w.word]
		if i > 0 && w.overlap > 0 {
			word = word[w.overlap:]
		} else if i > 0 {
			text.WriteByte(' ')
		}
		text.WriteString(word)
	}
	p.Text = text.String()
	count := func(texts [][]token) (n float64) {
		for _, text := range texts {
			if find(text, phrase) >= 0 {
				n++
			}
		}
		return n
	}
	if p.Share, p.Overall = count(t.texts[g])/float64(len(t.texts[g])), t.overall[phrase[0].word]; len(phrase) > 1 {
		p.Overall = 0
		for other, texts := range t.texts {
			p.Overall += count(texts) * t.weights[other]
		}
	}
	return p
}

// typical ranks a group's texts by the cosine of their words with the scores. Each
// counts as longer by the mean length, or a text of one telling word would win.
func (t *teller) typical(g int, scores map[int32]float64) []int {
	mean := 0.0
	for _, text := range t.texts[g] {
		mean += float64(len(text)) / float64(len(t.texts[g]))
	}
	order, cosines := make([]int, len(t.texts[g])), make([]float64, len(t.texts[g]))
	for i, text := range t.texts[g] {
		words := distinct(text)
		for _, word := range words {
			cosines[i] += math.Sqrt(scores[word] / (mean + float64(len(words))))
		}
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(cosines[b], cosines[a]) })
	return order
}
