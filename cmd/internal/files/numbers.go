package files

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/currency"
	"golang.org/x/text/width"

	"github.com/fiedlerdb/fiedler/internal/literal"
)

// The two ways to read a number, by its decimal mark.
const (
	point = iota
	comma
)

// plain describes a number as programs write it: 12, -1.5 or 1e-3.
type plain struct {
	ok         bool
	digitsOnly bool
	point      bool
	fraction   bool // A digit after the point is not 0.
	exponent   bool
	thousands  bool // Its point could separate thousands, as in 1.234.
}

// plainNumber is the path that nearly every cell of a large file takes, so it
// only looks at the characters.
func plainNumber(cell string) (p plain) {
	start := 0
	if cell != "" && (cell[0] == '-' || cell[0] == '+') {
		start = 1
	}
	at := skipDigits(cell, start)
	whole, decimals := at-start, 0
	if p.point = at < len(cell) && cell[at] == '.'; p.point {
		end := skipDigits(cell, at+1)
		decimals = end - at - 1
		for i := end - 1; i > at && !p.fraction; i-- {
			p.fraction = cell[i] != '0'
		}
		at = end
	}
	if whole+decimals == 0 {
		return plain{}
	}
	if end := skipExponent(cell, at); end > at {
		at, p.exponent = end, true
	}
	if at < len(cell) {
		return plain{}
	}
	p.ok, p.digitsOnly = true, whole == len(cell)
	p.thousands = decimals == 3 && 1 <= whole && whole <= 3 && cell[start] != '0' && !p.exponent
	return p
}

func isDigit(c byte) bool { return c-'0' <= 9 }

func skipDigits(text string, at int) int {
	for at < len(text) && isDigit(text[at]) {
		at++
	}
	return at
}

func skipExponent(text string, at int) int {
	if at+1 >= len(text) || text[at]|0x20 != 'e' {
		return at
	}
	digits := at + 1
	if text[digits] == '-' || text[digits] == '+' {
		digits++
	}
	if end := skipDigits(text, digits); end > digits {
		return end
	}
	return at
}

// number is a cell read with each decimal mark.
type number struct {
	value [2]float64
	valid [2]bool
	unit  string
	money bool // The unit is a currency.
}

var typography = strings.NewReplacer("\u00a0", " ", "\u202f", " ", "\u2009", " ", "−", "-", "–", "-", "’", "'")

// parseNumber reads numbers as people and spreadsheets write them too:
// 1,234.5 and 1.234,5; $12, (12.00) and 12 €; 12%, which is 0.12; and 12 kg.
func parseNumber(cell string) (n number, ok bool) {
	const longest = 400
	if len(cell) > longest {
		return n, false
	}
	if !isASCII(cell) {
		cell = typography.Replace(width.Fold.String(cell))
	}
	start := strings.IndexAny(cell, "0123456789")
	if start < 0 {
		if sign := strings.Trim(cell, "- "); strings.Count(cell, "-") == 1 && isCurrencySign(sign) {
			return number{valid: [2]bool{true, true}, unit: sign, money: true}, true // An accountant's zero.
		}
		if len(cell) > len("-Infinity") || !strings.ContainsAny(cell, "fF∞") { // Failing to parse is slow.
			return n, false
		}
		x, ok := literal.Number(strings.Replace(cell, "∞", "inf", 1))
		return number{value: [2]float64{x, x}, valid: [2]bool{ok, ok}}, ok
	}
	if start > 0 && (cell[start-1] == '.' || cell[start-1] == ',') {
		start--
	}
	end := start
	for i := start; i < len(cell) && (isDigit(cell[i]) || strings.IndexByte(".,' ", cell[i]) >= 0); i++ {
		if isDigit(cell[i]) {
			end = i + 1
		}
	}
	if strings.HasPrefix(cell[end:], ".") && plainNumber(cell).ok { // As in 5. and 5.e3.
		end++
	}
	after := skipExponent(cell, end)
	negative, ok := n.readAffixes(cell[:start], cell[after:])
	if !ok {
		return n, false
	}
	exponent := cell[end:after]
	if n.unit == "%" {
		power, _ := strconv.Atoi(strings.TrimLeft(exponent, "eE"))
		exponent = "e" + strconv.Itoa(power-2) // Dividing would round a second time.
	}
	for way, mark := range [...]string{point: ".", comma: ","} {
		if digits, ok := ungroup(cell[start:end], mark); ok {
			n.value[way], _ = strconv.ParseFloat(digits+exponent, 64) // Out of range gives an infinity.
			if n.valid[way] = true; negative {
				n.value[way] = -n.value[way]
			}
		}
	}
	return n, n.valid[point] || n.valid[comma]
}

func isASCII(text string) bool { return utf8.RuneCountInString(text) == len(text) }

// readAffixes reads the sign and the unit from what surrounds the digits.
func (n *number) readAffixes(before, after string) (negative, ok bool) {
	minuses := strings.Count(before, "-")
	if strings.Contains(before, "(") && strings.HasSuffix(after, ")") {
		before, after, minuses = strings.Replace(before, "(", "", 1), after[:len(after)-1], minuses+1
	} else if after == "-" {
		after, minuses = "", minuses+1
	}
	dashed := strings.HasSuffix(before, "-")
	before = strings.Trim(before, "+- ")
	spaced := strings.HasPrefix(after, " ")
	after = strings.TrimSpace(after)
	switch {
	case minuses > 1, before != "" && after != "":
		return false, false
	case before != "":
		// ALL-17 and TOP10 are codes, whatever ISO 4217 says.
		n.unit, n.money = before, true
		return minuses == 1, isCurrencySign(before) || isCurrency(before) && !dashed
	case after != "":
		n.unit, n.money = after, isCurrency(after)
		return minuses == 1, n.money || isUnit(after) || spaced && unitWord.MatchString(after)
	}
	return minuses == 1, true
}

// ungroup rewrites digits with a decimal mark, and any separator of thousands,
// the plain way. It fails if the groups are not of three, or of two as in India.
func ungroup(text, mark string) (string, bool) {
	whole, decimals, marked := strings.Cut(text, mark)
	if skipDigits(decimals, 0) < len(decimals) {
		return "", false
	}
	if first := skipDigits(whole, 0); first < len(whole) {
		separator := whole[first : first+1]
		groups := strings.Split(whole, separator)
		for i, group := range groups[1:] {
			indian := separator == "," && len(group) == 2 && i+2 < len(groups) && first <= 2
			if len(group) != 3 && !indian || skipDigits(group, 0) < len(group) {
				return "", false
			}
		}
		if first == 0 || first > 3 || whole[0] == '0' {
			return "", false
		}
		whole = strings.Join(groups, "")
	}
	if marked {
		return whole + "." + decimals, true
	}
	return whole, true
}

// isCurrencySign accepts $, € and the like, also as in US$ and R$.
func isCurrencySign(text string) bool {
	sign, size := utf8.DecodeLastRuneInString(text)
	country := text[:len(text)-size]
	return unicode.Is(unicode.Sc, sign) && len(country) <= 2 && strings.Trim(country, "ABCDEFGHIJKLMNOPQRSTUVWXYZ") == ""
}

func isCurrency(text string) bool {
	if len(text) == 3 && isASCII(text) && text == strings.ToUpper(text) {
		if _, err := currency.ParseISO(text); err == nil {
			return true
		}
	}
	return isCurrencySign(text) || slices.Contains([]string{"kr", "kr.", "zł", "Kč", "Ft", "Fr.", "円", "元"}, text)
}

// units may follow a number with no space between. Any short word may after a space.
var (
	units    = strings.Fields("% ‰ ° °C °F ℃ mm cm m km µm nm in ft mi mg g kg lb lbs oz ml mL l s ms min h yr yrs years days km/h mph m² m2 kW kWh Hz kB MB GB")
	unitWord = regexp.MustCompile(`^[\pL°][\pL/°²³]{0,11}[23]?$`)
)

func isUnit(text string) bool { return slices.Contains(units, text) }
