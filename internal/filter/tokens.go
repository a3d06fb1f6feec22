package filter

import (
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"
)

type tokenKind int

const (
	end tokenKind = iota
	word
	quotedName
	text
	number
	symbol
)

type token struct {
	kind    tokenKind
	value   string // Without quotes; a word in lower case.
	written string
}

// tokenPattern has a group for each kind of token after end. A run of an
// operator's characters is one token, as in Postgres, so that "--" and "!=-" are
// refused rather than read in another way. Only "=-1" and its like come apart.
var tokenPattern = regexp.MustCompile(`^(?:([A-Za-z_\pL][\w$\pL\pN\pM]*)|"((?:[^"]|"")+)"|'((?:[^']|'')*)'|` +
	`((?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?[\w\pL]*)|([(),]|::|[<>=]+|[-+]{1,2}|[<>=!*/~@#%^&|?+-]+))`)

// escapedText is how quote_literal and format's %L write a value with a backslash.
var (
	escapedText = regexp.MustCompile(`^[eE]'((?:[^'\\]|''|\\\\)*)'`)
	unescape    = strings.NewReplacer(`''`, `'`, `\\`, `\`)
)

var plainNumber = regexp.MustCompile(`^[\d.]+([eE][-+]?\d+)?$`)

func tokenize(condition string) (tokens []token, err error) {
	for rest := condition; ; {
		if rest = strings.TrimLeft(rest, " \t\r\n\f"); rest == "" {
			return append(tokens, token{kind: end}), nil
		}
		if escaped := escapedText.FindStringSubmatch(rest); escaped != nil {
			tokens, rest = append(tokens, token{text, unescape.Replace(escaped[1]), escaped[0]}), rest[len(escaped[0]):]
			continue
		}
		match := tokenPattern.FindStringSubmatchIndex(rest)
		if match == nil {
			if first, _ := utf8.DecodeRuneInString(rest); first == '\'' || first == '"' {
				return nil, fmt.Errorf("has a quote that is not closed, at %.30q", rest)
			}
			return nil, fmt.Errorf("has something that is not allowed, at %.30q", rest)
		}
		t := token{kind: word, written: rest[:match[1]]}
		for match[2*t.kind] < 0 {
			t.kind++
		}
		switch t.value = rest[match[2*t.kind]:match[2*t.kind+1]]; t.kind {
		case word:
			t.value = lowerASCII(t.value)
		case quotedName:
			t.value = strings.ReplaceAll(t.value, `""`, `"`)
		case text:
			t.value = strings.ReplaceAll(t.value, `''`, `'`)
		case number:
			if !plainNumber.MatchString(t.value) {
				return nil, fmt.Errorf("has %.30q, which is not a number", t.written)
			}
		}
		tokens, rest = append(tokens, t), rest[match[1]:]
	}
}

func lowerASCII(name string) string {
	return strings.Map(func(r rune) rune {
		if 'A' <= r && r <= 'Z' {
			return r + 'a' - 'A'
		}
		return r
	}, name)
}
