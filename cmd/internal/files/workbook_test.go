package files

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/xuri/excelize/v2"
)

// workbook saves sheets of rows. formats are for the columns of each.
func workbook(t testing.TB, sheets map[string][][]any, formats ...string) string {
	t.Helper()
	book := excelize.NewFile()
	defer book.Close()
	var errs []error
	for name, rows := range sheets {
		_, err := book.NewSheet(name)
		errs = append(errs, err)
		for i, row := range rows {
			errs = append(errs, book.SetSheetRow(name, fmt.Sprint("A", i+1), &row))
		}
		for j, format := range formats {
			style, err := book.NewStyle(&excelize.Style{CustomNumFmt: &format})
			column := string(rune('A' + j))
			errs = append(errs, err, book.SetCellStyle(name, column+"1", fmt.Sprint(column, len(rows)), style))
		}
	}
	content, err := book.WriteToBuffer()
	if err := errors.Join(append(errs, err)...); err != nil {
		t.Fatal(err)
	}
	return content.String()
}

func TestWorkbookGivesStoredValues(t *testing.T) {
	day := time.Date(2024, 2, 1, 0, 0, 0, 0, time.UTC)
	content := workbook(t, map[string][][]any{"Data": {
		{"Report"}, {},
		{"zip", "price", "share", "day", "at", "ok", "built in"},
		{2134, 1234.5678, 0.125, day, 0.5, true, day.Add(90 * time.Minute)},
		{90210, -1.234, nil, day.AddDate(0, 1, 0), 0.75, false},
	}}, "00000", "$#,##0.00;($#,##0.00)", "0%", "dd/mm/yy", "h:mm AM/PM")
	reading{content: content, table: "zip:text|price:float8|share:float8|day:date|at:time|ok:bool|built in:timestamptz / " +
		"02134|1234.5678|0.125|2024-02-01|1970-01-01 12:00:00|true|2024-02-01 01:30:00 / 90210|-1.234|NULL|2024-03-01|1970-01-01 18:00:00|false|NULL",
	}.check(t)
}

func TestWorkbookFindsADateFarDown(t *testing.T) {
	rows := [][]any{{"day", "n"}}
	for range 2 * sampleRows {
		rows = append(rows, []any{nil, 1})
	}
	rows = append(rows, []any{45322, 1}, []any{45323, 1})
	reading{
		content: workbook(t, map[string][][]any{"Data": rows}, "d-mmm"),
		table:   "day:date|n:int8" + strings.Repeat(" / NULL|1", 2*sampleRows) + " / 2024-01-31|1 / 2024-02-01|1",
	}.check(t)
}

func TestWorkbookFindsAStrayDateFarDown(t *testing.T) {
	rows := [][]any{{"size"}}
	for range 2 * sampleRows {
		rows = append(rows, []any{1.4})
	}
	rows = append(rows, []any{time.Date(2024, 5, 1, 0, 0, 0, 0, time.UTC)}) // What a spreadsheet makes of 1.5.
	reading{content: workbook(t, map[string][][]any{"Data": rows}), refusal: []string{"row 202", "2024-05-01"}}.check(t)
}

func TestWorkbookOfTypedNumbers(t *testing.T) {
	content := workbook(t, map[string][][]any{"Data": {{"length", "mass", "ratio"}, {"39,1", "3.750", 1.234}, {"40,25", "3.801", 2.345}}})
	reading{content: content, table: "length:float8|mass:float8|ratio:float8 / 39.1|3750|1.234 / 40.25|3801|2.345"}.check(t)
}

func TestSheetIsChosen(t *testing.T) {
	north, south := [][]any{{"a", "b"}, {1, 2}}, [][]any{{"a", "b"}, {3, 4}}
	two := workbook(t, map[string][][]any{"North": north, "South": south})
	checkAll(t, map[string]reading{
		"notes":    {content: workbook(t, map[string][][]any{"Notes": {{"Read me"}}, "North": north}), table: "a:int8|b:int8 / 1|2", notice: "North"},
		"two":      {content: two, refusal: []string{"North", "South", "--sheet"}},
		"named":    {content: two, flags: "--sheet south", table: "a:int8|b:int8 / 3|4"},
		"mistyped": {content: two, flags: "--sheet Soth", refusal: []string{`did you mean "South"`}},
	})
}

func TestWorkbookIsTypedByFormatCode(t *testing.T) {
	const number, date = "x:int8 / 45322", "x:date / 2024-01-31"
	for _, c := range []struct {
		code  string
		value float64
		want  string
	}{
		{`0" marks"`, 45322, number}, {`0"/100"`, 45322, number}, {`0\d`, 45322, number}, {`[Red]0 "days"`, 45322, number},
		{`000-00-0000`, 45322, number}, {`0.00E+00`, 45322, number}, {`General`, 45322, number}, {`#,##0 [$kr-41D]`, 45322, number},
		{`# ?/?`, 0.5, "x:float8 / 0.5"}, {`000000`, 45322, "x:text / 045322"},
		{`[$-407]d\.\ mmmm\ yyyy`, 45322, date}, {`[$-40C]d mmm yy;@`, 45322, date}, {`[$-C0A]d "de" mmmm "de" yyyy`, 45322, date},
		{`yyyymmdd`, 45322, date}, {`YYYY"年"M"月"`, 45322, date}, {`dddd`, 45322, date}, {`mmm`, 45322, date}, {`[$-411]ggge"年"`, 45322, date},
		{`dd.mm.yyyy hh:mm`, 45322.5, "x:timestamptz / 2024-01-31 12:00:00"}, {`hh:mm`, 45322.5, "x:timestamptz / 2024-01-31 12:00:00"},
		{`hh"h"mm`, 0.75, "x:time / 1970-01-01 18:00:00"}, {`h AM/PM`, 1.25, "x:time / 1970-01-01 06:00:00"},
		{`[h]:mm:ss`, 0.25, "x:float8 / 0.25"}, {`[h]:mm:ss`, 1.25, "x:float8 / 1.25"}, {`mm:ss.0`, 0.01, "x:float8 / 0.01"},
	} {
		t.Run(c.code, reading{content: workbook(t, map[string][][]any{"Data": {{"x"}, {c.value}}}, c.code), table: c.want}.check)
	}
}
