package files

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/xuri/excelize/v2"
	"github.com/xuri/nfp"
)

// cellFormat is what a number in a workbook stands for: one of these, or as
// many zeros as a code such as 02134 is padded to.
type cellFormat string

const (
	formatNumber cellFormat = ""
	formatDate   cellFormat = "date" // With or without a time.
	formatClock  cellFormat = "clock"
)

// markPrefix starts what a marked style shows, which no cell of digits shows otherwise.
const markPrefix = "format:"

// markFormats makes each style show its cellFormat in place of the value,
// since streamed rows give only a cell's text and not its style.
func markFormats(book *excelize.File) error {
	if book.Styles == nil || book.Styles.CellXfs == nil {
		return nil
	}
	formats := make([]cellFormat, len(book.Styles.CellXfs.Xf))
	for id := range formats {
		if style, err := book.GetStyle(id); err == nil {
			formats[id] = formatOf(style)
		}
	}
	marks := map[cellFormat]*int{}
	for id, format := range formats {
		if marks[format] == nil {
			code := strconv.Quote(markPrefix + string(format))
			marked, err := book.NewStyle(&excelize.Style{CustomNumFmt: &code})
			if err != nil {
				return err
			}
			marks[format] = book.Styles.CellXfs.Xf[marked].NumFmtID
		}
		book.Styles.CellXfs.Xf[id].NumFmtID = marks[format]
	}
	return nil
}

// formatOf goes by a style's format code, which is the same in every language.
// A duration, such as [h]:mm or mm:ss, stays a number of days.
func formatOf(style *excelize.Style) cellFormat {
	if style.CustomNumFmt == nil {
		return builtInFormat(style.NumFmt)
	}
	parser := nfp.NumberFormatParser()
	sections := parser.Parse(*style.CustomNumFmt)
	if len(sections) == 0 {
		return formatNumber
	}
	var fields string // The first letter of each part of a date or a time.
	for _, token := range sections[0].Items {
		switch token.TType {
		case nfp.TokenTypeElapsedDateTimes:
			return formatNumber
		case nfp.TokenTypeDateTimes:
			fields += strings.ToLower(token.TValue[:1])
		}
	}
	zeros, _, _ := strings.Cut(*style.CustomNumFmt, ";")
	switch {
	case strings.ContainsAny(fields, "ydegb"): // The last three are years of other calendars.
		return formatDate
	case strings.Contains(fields, "h"):
		return formatClock
	case strings.Contains(fields, "m") && !strings.Contains(fields, "s"):
		return formatDate
	case strings.Trim(zeros, "0") == "":
		return cellFormat(zeros)
	}
	return formatNumber
}

// builtInFormat knows the formats that have a number and no code: see ECMA-376
// part 1, 18.8.30. Those from 27 on are East Asian and Thai.
func builtInFormat(id int) cellFormat {
	switch {
	case slices.Contains([]int{18, 19, 20, 21, 32, 33, 75, 76}, id):
		return formatClock
	case 14 <= id && id <= 22, 27 <= id && id <= 36, 50 <= id && id <= 58, 71 <= id && id <= 77, id == 81:
		return formatDate
	}
	return formatNumber
}

// spell writes a stored number as text that has its type, given what its marked style shows.
func spell(stored, shown string, from1904 bool) string {
	mark, marked := strings.CutPrefix(shown, markPrefix)
	switch format := cellFormat(mark); {
	case (shown == "TRUE" || shown == "FALSE") && (stored == "0" || stored == "1"):
		return strings.ToUpper(strconv.FormatBool(stored == "1"))
	case !marked:
	case format == formatDate, format == formatClock:
		days, _ := strconv.ParseFloat(stored, 64)
		t, ok := serialTime(days, from1904)
		switch {
		case !ok:
		case days < 1 && (format == formatClock || !from1904), format == formatClock && days < year1908:
			return t.Format(time.TimeOnly)
		case t.Equal(t.Truncate(24 * time.Hour)):
			return t.Format(time.DateOnly)
		default:
			return t.Format(time.DateTime)
		}
	case len(format) > len(stored) && plainNumber(stored).digitsOnly:
		return mark[len(stored):] + stored
	}
	return stored
}

// year1908, as a spreadsheet's count of days, is the earliest that is taken for
// a date when no format says so. Anything less is more likely a year.
const year1908 = 3000

// serialTime converts a spreadsheet's count of days.
func serialTime(days float64, from1904 bool) (time.Time, bool) {
	const year10000 = 2958466
	if !(0 <= days && days < year10000) {
		return time.Time{}, false
	}
	t, err := excelize.ExcelDateToTime(days, from1904)
	return t.Round(time.Second), err == nil
}
