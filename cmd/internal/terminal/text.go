// Package terminal writes tables, bars and progress for people to read. Every
// text that passes through it is stripped of its power over the terminal.
package terminal

import (
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/dustin/go-humanize"

	"github.com/fiedlerdb/fiedler/internal/seq"
)

// clean spells out the characters that would move the cursor, start an escape
// sequence or reverse the direction of what follows.
func clean(text string) string {
	var b strings.Builder
	for _, r := range text { // An invalid byte becomes U+FFFD.
		if unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp) {
			b.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}

// cleanLines is clean for a text whose line breaks and indents are ours.
func cleanLines(text string) string {
	lines := strings.Split(strings.ReplaceAll(text, "\n\t", "\n  "), "\n")
	return strings.Join(seq.Map(lines, clean), "\n")
}

var plainWord = regexp.MustCompile(`^[\pL\pN_=.,/+-]+$`)

// ShellWord quotes text for a command that the user may paste.
func ShellWord(text string) string {
	if plainWord.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}

// Bar draws value as a share of full, in up to width cells. Anything above zero shows.
func Bar(value, full float64, width int) string {
	if !(value > 0 && full > 0) {
		return ""
	}
	eighths := max(1, int(math.Round(min(value/full, 1)*float64(8*width))))
	return strings.Repeat("█", eighths/8) + []string{"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"}[eighths%8]
}

// Sparkline draws values from zero to their largest, a cell each.
func Sparkline(values []float64) string {
	levels := []rune("▁▂▃▄▅▆▇█")
	top := math.SmallestNonzeroFloat64
	for _, value := range values {
		top = max(top, value)
	}
	return string(seq.Map(values, func(value float64) rune { return levels[int(math.Round(max(value, 0)/top*float64(len(levels)-1)))] }))
}

// Count writes "1 row" or "1,200 rows".
func Count[N int | int64](n N, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return humanize.Comma(int64(n)) + " " + noun
}

// Percent writes a share, and never rounds a small one to nothing.
func Percent(share float64) string {
	if share > 0 && share < 0.01 {
		return "<1%"
	}
	return strconv.FormatFloat(100*share, 'f', 0, 64) + "%"
}

// Number writes three significant digits.
func Number(x float64) string { return strconv.FormatFloat(x, 'g', 3, 64) }

// Duration writes a time span to about three digits.
func Duration(d time.Duration) string {
	switch {
	case d < time.Second:
		return d.Round(time.Millisecond).String()
	case d < time.Minute:
		return d.Round(100 * time.Millisecond).String()
	}
	return d.Round(time.Second).String()
}

// Time writes a moment in the local zone, and nothing for nil.
func Time(t *time.Time) string {
	if t == nil {
		return ""
	}
	return t.Local().Format("2006-01-02 15:04:05 MST")
}
