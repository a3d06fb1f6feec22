package files

import (
	"strings"
	"time"

	"github.com/fiedlerdb/fiedler/internal/literal"
)

// The two ways to read 01/02/2024.
const (
	dayFirst = iota
	monthFirst
)

// lastShortYear is the latest that two digits can stand for.
const lastShortYear = 2039

// moment is a cell read as a date, a time of day or both, in each order of day
// and month. A time with no zone is in UTC.
type moment struct {
	value       [2]time.Time
	valid       [2]bool
	date, clock bool
}

var (
	yearFirstLayouts = []string{literal.DateLayout, "2006/1/2", "2006.1.2", "2006年1月2日", "2006-Jan-2"}
	namedLayouts     = []string{
		"2 Jan 2006", "2 January 2006", "2-Jan-2006", "2-Jan-06", "2 Jan 06", "2/Jan/2006", "2Jan2006", "2. Jan 2006", "2. January 2006",
		"Jan 2, 2006", "January 2, 2006", "Jan 2 2006", "January 2 2006", "Jan. 2, 2006", "Jan 2006", "January 2006",
		"Mon, 2 Jan 2006", "Mon, Jan 2, 2006", "Monday, January 2, 2006", "Monday, 2 January 2006",
	}
	// Those who write points put the day first. 1.2.10 is more likely a version.
	numericLayouts = map[byte][2][]string{
		'/': {dayFirst: {"2/1/2006", "2/1/06"}, monthFirst: {"1/2/2006", "1/2/06"}},
		'-': {dayFirst: {"2-1-2006", "02-01-06"}, monthFirst: {"1-2-2006", "01-02-06"}},
		'.': {dayFirst: {"2.1.2006", "02.01.06"}},
	}
)

func parseMoment(cell string) (m moment, ok bool) {
	const shortest, longest = len("1:00"), 60
	if len(cell) < shortest || len(cell) > longest {
		return m, false
	}
	date, clock, ok := literal.CutClock(cell)
	if !ok || date == "" {
		return moment{value: [2]time.Time{clock.Time, clock.Time}, valid: [2]bool{ok, ok}, clock: ok}, ok
	}
	m.date, m.clock = true, clock.HasClock
	layouts, ordered := dateLayouts(date)
	for way := range m.value {
		if way == monthFirst && !ordered {
			m.value[way], m.valid[way] = m.value[dayFirst], m.valid[dayFirst]
		} else if day, ok := parseDay(date, layouts[way]); ok {
			m.value[way], m.valid[way] = clock.On(day).Time, true
		}
	}
	return m, m.valid[dayFirst] || m.valid[monthFirst]
}

// dateLayouts narrows down what a date may be, so that other text fails
// quickly. Unless ordered, the first list serves for both orders.
func dateLayouts(date string) (layouts [2][]string, ordered bool) {
	digits := skipDigits(date, 0)
	switch {
	case len(date) < len("1/1/24") || digits == len(date):
	case digits == 4:
		layouts[dayFirst] = yearFirstLayouts
	case digits > 0 && digits <= 2 && isDigit(date[digits+1]):
		layouts = numericLayouts[date[digits]]
	case digits <= 2 && isDigit(date[len(date)-1]) && hasMonthName(date):
		layouts[dayFirst] = namedLayouts
	}
	return layouts, layouts[monthFirst] != nil
}

func hasMonthName(text string) bool {
	text = strings.ToLower(text)
	for month := range strings.FieldsSeq("jan feb mar apr may jun jul aug sep oct nov dec") {
		if strings.Contains(text, month) {
			return true
		}
	}
	return false
}

func parseDay(date string, layouts []string) (time.Time, bool) {
	for _, layout := range layouts {
		if t, err := time.Parse(layout, date); err == nil {
			if t.Year() > lastShortYear && !strings.Contains(layout, "2006") {
				t = t.AddDate(-100, 0, 0)
			}
			return t, true
		}
	}
	return time.Time{}, false
}

// dateOfNumber reads a number that must be a date: 20240131, or a spreadsheet's count of days.
func dateOfNumber(cell string, days float64) (time.Time, bool) {
	if t, err := time.Parse("20060102", cell); err == nil {
		return t, true
	}
	t, ok := serialTime(days, false)
	return t, ok && days >= year1908
}
