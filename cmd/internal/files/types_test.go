package files

import (
	"fmt"
	"strings"
	"testing"

	"github.com/fiedlerdb/fiedler/internal/table"
	"github.com/fiedlerdb/fiedler/spectral"
)

func TestNumbers(t *testing.T) {
	const no = "-"
	for cell, want := range map[string]string{ // With a decimal point, then with a comma.
		"1,234": "1234 1.234", "1.234": "1.234 1234", "1,234.5": "1234.5 -", "1.234,5": "- 1234.5", "0,123": "- 0.123",
		"12,34,567": "1.234567e+06 -", "1'234.5": "1234.5 -", "-$5": "-5 -5", "$-5": "-5 -5", "($5.25)": "-5.25 -",
		"5-": "-5 -5", "−5": "-5 -5", "12,5 €": "- 12.5", "USD 7": "7 7", "R$ 7": "7 7", "7.1%": "0.071 -", "1,5E3": "- 1500",
		"-Infinity": "-Inf -Inf", "$ -": "0 0", ".5": "0.5 -", "3 m/s": "3 3",
		"1,2,3": no, "1.2.3": no, "12a": no, "4G": no, "A12": no, "ALL-17": no, "1-2": no, "--5": no, "0x10": no, "1_000": no, "10²": no,
	} {
		n, ok := parseNumber(cell)
		ways := []string{no, no}
		for way := range ways {
			if n.valid[way] {
				ways[way] = fmt.Sprint(n.value[way])
			}
		}
		if got := strings.Join(ways, " "); ok && got != want || !ok && want != no {
			t.Errorf("%q gives %s, want %s", cell, got, want)
		}
	}
}

func TestColumnsAreTyped(t *testing.T) {
	checkAll(t, map[string]reading{
		"padded key":    {content: "id,x\n007,1\n12,2\n", table: "id:text|x:int8 / 007|1 / 12|2"},
		"zip codes":     {content: "zip\n02134\n90210\n", table: "zip:text / 02134 / 90210", notice: "--types zip=number"},
		"one padded":    {content: "x\n07\n120\n3\n", table: "x:int8 / 7 / 120 / 3"},
		"kept by Excel": {content: "id,x\n=\"01\",1\n=\"02\",2\n", table: "id:text|x:int8 / 01|1 / 02|2"},
		"big key":       {content: "id\n9007199254740993\n", table: "id:int8 / 9007199254740993"},
		"long key":      {content: "id\n123456789012345678901\n", table: "id:text / 123456789012345678901"},
		"infinity":      {content: "x\n1\n-inf\nNaN\n", table: "x:float8 / 1 / -Inf / NULL"},
		"booleans":      {content: "ok\nYes\nFALSE\nNA\n", table: "ok:bool / true / false / NULL"},
		"sex":           {content: "sex,n\nF,1\nM,2\nF,4\n", table: "sex:text|n:int8 / F|1 / M|2 / F|4"},
		"arrays":        {content: "v,n\n\"{1,NULL}\",1\n[3 4.5],2\n", table: "v:_float8|n:int8 / [1 NaN]|1 / [3 4.5]|2"},
		"timestamps": {
			content: "at\n2024-01-31T10:00:00+02:00\n2024-01-31 23:59:59.5\n2024-02-01\n1/13/55 2:30 pm\n",
			table:   "at:timestamptz / 2024-01-31 08:00:00 / 2024-01-31 23:59:59 / 2024-02-01 / 1955-01-13 14:30:00",
		},
		"days":           {content: "Order date,sum\n45322,45322\n", table: "Order date:date|sum:int8 / 2024-01-31|45322", notice: "count of days"},
		"other spelling": {content: "BODY MASS,n\n1,2\n", options: Options{Exclude: []string{"body_mass"}}, table: "body_mass:int8|n:int8 / 1|2"},
		"times":          {content: "at\n9:30\n17:45:10\n", table: "at:time / 1970-01-01 09:30:00 / 1970-01-01 17:45:10"},
		"countries":      {content: "land,n\nNA,1\nFR,2\n", table: "land:text|n:int8 / NA|1 / FR|2"},
		"NA in text":     {content: "sex,n\nNA,1\nmale,2\n", table: "sex:text|n:int8 / NULL|1 / male|2"},
		"None is kept":   {content: "pool,n\nNone,1\nbig,2\n", table: "pool:text|n:int8 / None|1 / big|2"},
		"yes or none":    {content: "phone,plan\nyes,none\nnone,bank\n", table: "phone:text|plan:text / yes|none / none|bank"},
		"None is not":    {content: "pool,n\nNone,1\nbig,None\nbig,2\n", table: "pool:text|n:int8 / NULL|1 / big|NULL / big|2"},
		"own missing":    {content: "area,n\nNA,1\nAsia,-9\n", flags: "--missing -9", table: "area:text|n:int8 / NA|1 / Asia|NULL"},
		"NUL":            {content: "s,n\na\x00b\x00,1\n", table: "s:text|n:int8 / ab|1"},
		"nested JSON": {
			content: `{"a":{"b":1.234},"v":[1,2],"ok":true}` + "\n" + `{"late":"x"}` + "\n{}",
			table:   "a.b:float8|v:_float8|ok:bool|late:text / 1.234|[1 2]|true|NULL / NULL|NULL|NULL|x / NULL|NULL|NULL|NULL",
		},
		"JSON rows": {content: "[[1,7],\n[3,4]]\n", table: "column_1:int8|column_2:int8 / 1|7 / 3|4"},
	})
}

func TestAmbiguityNamesTheCellAndTheFlag(t *testing.T) {
	const stray, dates = "n,x\n1,1.5\n2,about 2\n3,3.5\n", "d,n\n01/02/2024,1\n03/04/2024,2\n"
	checkAll(t, map[string]reading{
		"stray":          {content: stray, refusal: []string{"line 3, column 2 (x)", `"about 2"`, "--missing 'about 2'", "--types x=number"}},
		"stray missing":  {content: stray, options: Options{Types: map[string]string{"x": "number"}}, table: "n:int8|x:float8 / 1|1.5 / 2|NULL / 3|3.5", notice: "line 3"},
		"stray category": {content: stray, options: Options{Types: map[string]string{"x": "category"}}, table: "n:int8|x:text / 1|1.5 / 2|about 2 / 3|3.5"},
		"stray excluded": {content: stray, options: Options{Exclude: []string{"x"}}, table: "n:int8|x:text / 1|1.5 / 2|about 2 / 3|3.5"},
		"stray in key":   {content: stray, options: Options{Key: []string{"x"}}, table: "n:int8|x:text / 1|1.5 / 2|about 2 / 3|3.5"},
		"stray in id":    {content: "user_id,n\n1,5\n2b,7\n3,9\n", table: "user_id:text|n:int8 / 1|5 / 2b|7 / 3|9"},
		"late stray":     {content: "x\n" + strings.Repeat("1.5\n", 5000) + "oops\n", refusal: []string{"line 5002", "oops"}},
		"first stray":    {content: "n,x\n1,oops\n2,5\n3,6\n", refusal: []string{"line 2", "oops"}},
		"other unit":     {content: "w\n5 kg\n300 g\n7 kg\n", refusal: []string{"line 3", "same unit"}},
		"some percent":   {content: "w\n5%\n12\n7%\n", refusal: []string{"line 3", "same unit"}},
		"three or more": {
			content: "kids\n" + strings.Repeat("0\n1\n3+\n", 3),
			table:   "kids:text" + strings.Repeat(" / 0 / 1 / 3+", 3), notice: "--types kids=number",
		},
		"thousands":       {content: "a;b\n1.234;1\n", refusal: []string{"line 2, column 1 (a)", "1.234 or 1234", "--decimal"}},
		"thousands named": {content: "a;b\n1.234;1\n", flags: "--decimal comma", table: "a:int8|b:int8 / 1234|1"},
		"thousands shown": {content: "a;b\n1.234;1,5\n", table: "a:int8|b:float8 / 1234|1.5"},
		"three decimals":  {content: "a,b\n1.234,1\n", table: "a:float8|b:int8 / 1.234|1"},
		"quoted":          {content: "a,b\n\"3,750\",1\n", refusal: []string{"3750 or 3.75"}},
		"both marks":      {content: "a;b\n1,5;1\n2.5;2\n3,5;3\n", refusal: []string{"line 3", "decimal point", "line 2"}},
		"dates":           {content: dates, refusal: []string{"line 2, column 1 (d)", "1 February 2024 or 2 January 2024", "--date-order"}},
		"dates named":     {content: dates, flags: "--date-order mdy", table: "d:date|n:int8 / 2024-01-02|1 / 2024-03-04|2"},
		"dates unused":    {content: dates, options: Options{Columns: []string{"n"}}, table: "d:text|n:int8 / 01/02/2024|1 / 03/04/2024|2"},
		"both orders":     {content: "d\n13/01/2024\n01/13/2024\n", refusal: []string{"line 3", "another order"}},
	})
}

func TestFileIsTypedAsTheModelExpects(t *testing.T) {
	options := Options{Key: []string{"id"}, Expect: []table.Column{
		{Name: "zip", Kind: table.Text}, {Name: "body_mass", Kind: table.Number}, {Name: "ok", Kind: table.Boolean}, {Name: "day", Kind: table.Time},
	}}
	checkAll(t, map[string]reading{
		"other spellings": {
			content: "ID,zip,Body Mass,ok,day,note\n1,90210,NA,1,45322,5\n2,10001,,0,20240201,x\n", options: options,
			table: "id:int8|zip:text|body_mass:float8|ok:bool|day:date|note:text / 1|90210|NULL|true|2024-01-31|5 / 2|10001|NULL|false|2024-02-01|x",
		},
		"list": {content: "cat\ndog\n", options: Options{Expect: []table.Column{{Name: "column_1", Kind: table.Text}}}, table: "column_1:text / cat / dog"},
		"numbered": {
			content: "450,600\n1,5\n", options: Options{Expect: []table.Column{{Name: "450", Kind: table.Integer}, {Name: "600", Kind: table.Integer}}},
			table: "450:int8|600:int8 / 1|5",
		},
		"retyped": {content: "id,body_mass\n1,heavy\n", options: options, refusal: []string{"line 2, column 2 (body_mass)", "as the model expects"}},
	})
}

func TestColumnsWithoutNamesAreMatchedByOrder(t *testing.T) {
	named := Options{Expect: []table.Column{{Name: "y", Kind: table.Number}, {Name: "x", Kind: table.Number}}, Fitted: []string{"id", "x", "y"}}
	unnamed := Options{Expect: []table.Column{{Name: "column_1", Kind: table.Number}}, Fitted: []string{"column_1"}}
	checkAll(t, map[string]reading{
		"all":           {content: "7,1.5,2\n", options: named, table: "id:int8|x:float8|y:float8 / 7|1.5|2", notice: "model's order: id, x, y"},
		"those in use":  {content: "1.5,2\n", options: named, table: "x:float8|y:float8 / 1.5|2"},
		"another count": {content: "1.5\n", options: named, table: "column_1:float8 / 1.5"},
		"other names":   {content: "a,b\n1.5,2\n", options: named, table: "a:float8|b:int8 / 1.5|2"},
		"none fitted":   {content: "x\n1.5\n", options: unnamed, table: "column_1:float8 / 1.5"},
	})
}

func TestLettersAreKeptForDistancesThatCompareThem(t *testing.T) {
	edit, hamming := Options{Distance: spectral.Edit}, Options{Distance: spectral.Hamming}
	checkAll(t, map[string]reading{
		"bits":    {content: "id,bits\n1,1010\n2,1100\n", options: hamming, table: "id:int8|bits:text / 1|1010 / 2|1100"},
		"answers": {content: "a,b\n10,30\n20,10\n", options: hamming, table: "a:int8|b:int8 / 10|30 / 20|10"},
		"capitals": {
			content: "w\n" + strings.Repeat("pear\n", 4) + "Pear\n", options: edit,
			table: "w:text" + strings.Repeat(" / pear", 4) + " / Pear",
		},
	})
}

func TestMissingNumberMatchesEverySpelling(t *testing.T) {
	const want = "x:int8|n:int8 / 1|1 / NULL|2 / NULL|3 / 4|4"
	checkAll(t, map[string]reading{
		"points":    {content: "x,n\n1,1\n-999.0,2\n-9.99e2,3\n4,4\n", flags: "--missing=-999", table: want},
		"commas":    {content: "x;n\n1;1\n-999,00;2\n-999,000;3\n4;4\n", flags: "--missing=-999 --decimal comma", table: want},
		"flag":      {content: "x,n\n1,1\n-999,2\n-999.000,3\n4,4\n", flags: "--missing=-999.0", table: want},
		"thousands": {content: "x;n\n1;1\n9.999;2\n9999;3\n4;4\n", flags: "--missing=9999 --decimal comma", table: want},
		"fraction":  {content: "x,n\n9.999,1\n", flags: "--missing=9999", table: "x:float8|n:int8 / 9.999|1"},
		"in dates":  {content: "d,n\n2024-01-31,1\n-1.0,2\n", flags: "--missing=-1", table: "d:date|n:int8 / 2024-01-31|1 / NULL|2"},
	})
}
