// Package words splits free text into words, in any script, and finds the words
// and phrases that tell groups of texts apart. It knows no language: it has no
// stop list and no stemmer.
package words

import (
	"bytes"
	"iter"
	"unicode"
	"unicode/utf8"

	uax29 "github.com/clipperhouse/uax29/v2/words"
	"golang.org/x/net/html"
	"golang.org/x/text/unicode/norm"
)

// What is read of a text: its subject shows well before either limit.
const (
	MaxBytes = 32 << 10
	maxWords = 1000
)

// maxWordBytes is the length beyond which a word is a hash or some encoded data.
const maxWordBytes = 60

// Word is a word in lower case. In a script without spaces, such as Chinese or
// Thai, each two characters in a row stand for one.
type Word struct {
	Text     []byte
	Unspaced bool
	Follows  bool // Nothing but space parts it from the word before.
	Overlap  int  // The bytes at its start that also end the word before.
}

// Split yields the words of a text, without its markup, addresses and numbers.
func Split(text []byte) iter.Seq[Word] {
	return func(yield func(Word) bool) {
		text := bytes.ToLower(norm.NFKC.Bytes(Plain(text)))
		blankAddresses(text)
		var run []int // Where the characters start of a run without spaces.
		count, follows := 0, false
		put := func(w Word) bool {
			w.Follows, follows, count = follows, true, count+1
			return count <= maxWords && yield(w)
		}
		for tokens := uax29.FromBytes(text); tokens.Next(); {
			token := tokens.Value()
			first, _ := utf8.DecodeRune(token)
			if isUnspaced(first) {
				run = append(run, tokens.Start())
				next, _ := utf8.DecodeRune(text[tokens.End():])
				w := Word{Text: text[run[max(0, len(run)-2)]:tokens.End()], Unspaced: true}
				if len(run) > 2 {
					w.Overlap = len(w.Text) - len(token)
				}
				if (len(run) > 1 || !isUnspaced(next)) && !put(w) {
					return
				}
				continue
			}
			switch run = run[:0]; {
			case first == ' ':
			case len(token) > maxWordBytes || !bytes.ContainsFunc(token, isWordy):
				follows = false
			case !put(Word{Text: token}):
				return
			}
		}
	}
}

// isWordy accepts letters, and symbols such as emoji.
func isWordy(r rune) bool {
	return unicode.IsLetter(r) || r > unicode.MaxLatin1 && r != utf8.RuneError && unicode.Is(unicode.So, r)
}

// isUnspaced reports whether Unicode's rules leave a letter's words to a dictionary.
func isUnspaced(r rune) bool {
	const firstThai = 0xe00
	return r >= firstThai && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar, unicode.Tibetan) &&
		unicode.IsLetter(r)
}

// Plain gives the start of a text without any HTML. It may share the text's memory.
func Plain(text []byte) []byte {
	text = text[:min(len(text), MaxBytes)]
	if !bytes.ContainsAny(text, "<&") {
		return text
	}
	var plain []byte
	hidden := false
	for page := html.NewTokenizer(bytes.NewReader(text)); ; {
		switch kind := page.Next(); {
		case kind == html.ErrorToken && len(text) < MaxBytes: // What is left is no tag, as in "a<b".
			return append(plain, page.Raw()...)
		case kind == html.ErrorToken:
			return plain
		case kind == html.TextToken && !hidden:
			plain = append(plain, page.Text()...)
		default:
			name, _ := page.TagName()
			plain, hidden = append(plain, ' '), kind == html.StartTagToken && (string(name) == "script" || string(name) == "style")
		}
	}
}

// Excerpt gives the start of a text on one line, to show.
func Excerpt(text []byte) string {
	const most = 200
	line := bytes.Join(bytes.Fields(Plain(text)), []byte{' '})
	if len(line) > most {
		return string(bytes.ToValidUTF8(line[:most], nil)) + "…"
	}
	return string(bytes.ToValidUTF8(line, nil))
}

// blankAddresses overwrites web and mail addresses, and @names, with punctuation.
func blankAddresses(text []byte) {
	outside := func(r rune) bool {
		return r <= ' ' || r > '~' || r == '(' || r == ')' || r == '[' || r == ']' || r == '"'
	}
	for _, mark := range [...]string{"://", "www.", "@"} {
		for rest := text; ; {
			at := bytes.Index(rest, []byte(mark))
			if at < 0 {
				break
			}
			for at > 0 && !outside(rune(rest[at-1])) {
				at--
			}
			for ; at < len(rest) && !outside(rune(rest[at])); at++ {
				rest[at] = '/'
			}
			rest = rest[at:]
		}
	}
}

// Pieces yields the overlapping parts of a word, which it shares with its other
// forms and with its compounds. buf is scratch space.
func (w Word) Pieces(buf *[]byte) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		text, letters := w.Text, 1
		if first, _ := utf8.DecodeRune(text); !w.Unspaced {
			*buf = append(append(append((*buf)[:0], '<'), text...), '>') // The ends of a word count as letters.
			if text, letters = *buf, 4; first >= 0xac00 && unicode.Is(unicode.Hangul, first) {
				letters = 2 // Each is a syllable.
			}
		}
		for start, end, held := 0, 0, 0; end < len(text); {
			_, size := utf8.DecodeRune(text[end:])
			if end, held = end+size, held+1; held >= letters {
				if !yield(text[start:end]) {
					return
				}
				_, size = utf8.DecodeRune(text[start:])
				start += size
			}
		}
	}
}

// IsProse reports whether texts are free text, and not names or codes. Names
// have few words and start them with capitals, which only headlines do at length.
func IsProse(texts [][]byte) bool {
	const enough, leastSmall, leastWords = 500, 2.2, 6 // The last two are means for a text.
	var count, small, words float64
	for _, text := range texts {
		if len(text) == 0 {
			continue
		}
		for field := range bytes.FieldsSeq(Plain(text)) {
			unspaced := 0.0
			for _, r := range string(field) {
				if isUnspaced(r) {
					unspaced += 0.5 // A word has about two characters.
				}
			}
			if first, _ := utf8.DecodeRune(field); unicode.IsLetter(first) || unspaced > 0 {
				if words += max(1, unspaced); !unicode.IsUpper(first) || unspaced > 0 {
					small += max(1, unspaced)
				}
			}
		}
		if count++; count == enough {
			break
		}
	}
	return small > leastSmall*count || words > leastWords*count
}
