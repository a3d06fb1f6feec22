package files

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"testing/iotest"

	"golang.org/x/text/encoding/unicode"

	"github.com/fiedlerdb/fiedler/internal/table"
	"github.com/fiedlerdb/fiedler/jobs/spec"
)

const (
	cleanFile  = "id,name,mass,seen\n1,Zoë,39.1,2024-01-31\n2,Ann,,2024-02-01\n3,Bo,1250.5,2024-02-13\n"
	cleanTable = "id:int8|name:text|mass:float8|seen:date / 1|Zoë|39.1|2024-01-31 / 2|Ann|NULL|2024-02-01 / 3|Bo|1250.5|2024-02-13"
)

func gzipped(text string) string {
	var buffer bytes.Buffer
	w, _ := gzip.NewWriterLevel(&buffer, gzip.BestSpeed)
	_, _ = w.Write([]byte(text))
	w.Close()
	return buffer.String()
}

func utf16(text string, order unicode.Endianness, bom unicode.BOMPolicy) string {
	encoded, _ := unicode.UTF16(order, bom).NewEncoder().String(text)
	return encoded
}

func TestEveryWayOfSavingGivesTheCleanTable(t *testing.T) {
	replace := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(cleanFile) }
	for name, content := range map[string]string{
		"clean":              cleanFile,
		"gzip":               gzipped(cleanFile),
		"CRLF":               replace("\n", "\r\n"),
		"CR":                 replace("\n", "\r"),
		"CR CR LF":           replace("\n", "\r\r\n"),
		"no last line end":   strings.TrimSpace(cleanFile),
		"BOM":                "\ufeff" + cleanFile,
		"UTF-16 LE":          utf16(replace(",", "\t", "\n", "\r\n"), unicode.LittleEndian, unicode.UseBOM),
		"UTF-16 BE":          utf16(cleanFile, unicode.BigEndian, unicode.UseBOM),
		"separate accent":    replace("ë", "e\u0308"),
		"tabs":               replace(",", "\t"),
		"bars":               replace(",", "|"),
		"semicolons":         replace(",", ";"),
		"decimal commas":     replace(",", ";", "1250.5", "1.250,5", ".", ","),
		"spaced thousands":   replace(",", ";", "1250.5", "1\u202f250,5", ".", ","),
		"quoted commas":      replace("39.1", `"39,1"`, "1250.5", `"1250,5"`),
		"thousands":          replace("1250.5", `"1,250.50"`),
		"currency":           replace("39.1", "$39.10", "1250.5", `"$1,250.50"`),
		"units":              replace("39.1", "39.1 kg", "1250.5", "1250.5kg"),
		"percent":            replace("39.1", "3910%", "1250.5", "125050%"),
		"exponents":          replace("39.1", "3.91E+01", "\n2,", "\n2e0,", "\n3,", "\n3.0,"),
		"wide digits":        replace("39.1", "３９．１"),
		"spaces":             replace(",", " , "),
		"all quoted":         `"` + strings.TrimSuffix(replace(",", `","`, "\n", "\"\n\""), `"`),
		"space after quote":  replace("Ann", `"Ann" `),
		"sep line":           "sep=;\n" + replace(",", ";"),
		"title":              "Penguins, 2024\n\n" + cleanFile,
		"padded title":       "Penguins,,,\n,,,\n" + cleanFile,
		"details":            "Exported,2024-03-01\nRows,3\n" + cleanFile,
		"comments":           "# made by a script, with care\n" + cleanFile,
		"header in comment":  "# " + cleanFile,
		"fence":              "```csv\n" + cleanFile + "```\n",
		"group names":        "Who,Who,What,What\n" + cleanFile,
		"units row":          replace("seen\n", "seen\n,,kg,\n"),
		"dashes":             replace("seen\n", "seen\n-,-,-,-\n"),
		"total":              cleanFile + "Total,,1289.6,\n",
		"average":            cleanFile + "Average,,644.8,\n",
		"empty rows":         replace("\n2,", "\n\n,,,\n  \n2,") + ",,,\n\n",
		"trailing delimiter": replace("\n", ",\n"),
		"empty first column": "," + strings.TrimSuffix(replace("\n", "\n,"), ","),
		"header again":       replace("\n3,", "\nid,name,mass,seen\n3,"),
		"NA":                 replace(",,", ",NA,"),
		"dash":               replace(",,", ",-,"),
		"failed formula":     replace(",,", ",#DIV/0!,"),
		"day first":          replace("2024-01-31", "31/01/2024", "2024-02-01", "01/02/2024", "2024-02-13", "13/02/2024"),
		"month first":        replace("2024-01-31", "1/31/24", "2024-02-01", "2/1/24", "2024-02-13", "2/13/24"),
		"other dates":        replace("2024-01-31", "31 Jan 2024", "2024-02-01", "1.2.2024", "2024-02-13", `"February 13, 2024"`),
		"JSON Lines": `{"id":1,"name":"Zo\u00eb","mass":39.1,"seen":"2024-01-31"}` + "\n" + `{"seen":"2024-02-01","id":2,"name":"Ann","mass":NaN}` +
			"\n\n" + `{"id":"3","name":"Bo","mass":1250.5,"seen":"2024-02-13"}`,
		"JSON array": `[{"id":1,"name":"Zoë","mass":39.1,"seen":"2024-01-31"},` + "\n" + `{"id":2,"name":"Ann","seen":"2024-02-01"},` +
			`{"id":3,"name":"Bo","mass":1250.5,"seen":"2024-02-13"}]`,
	} {
		t.Run(name, reading{content: content, table: cleanTable}.check)
	}
}

func TestFlagsSettleTheText(t *testing.T) {
	latin := strings.Replace(cleanFile, "ë", "\xeb", 1)
	bare := utf16("a,b\n1,2\n", unicode.LittleEndian, unicode.IgnoreBOM)
	checkAll(t, map[string]reading{
		"Windows":       {content: latin, refusal: []string{"line 2", "--encoding"}},
		"Windows named": {content: latin, flags: "--encoding windows-1252", table: cleanTable},
		"no BOM":        {content: bare, refusal: []string{"--encoding utf-16le"}},
		"no BOM named":  {content: bare, flags: "--encoding utf-16le", table: "a:int8|b:int8 / 1|2"},
		"delimiter":     {content: "a:b\n1:2\n", flags: "--delimiter :", table: "a:int8|b:int8 / 1|2"},
		"no delimiter":  {content: "a,b\nc,d\n", flags: "--delimiter none --header none", table: "column_1:text / a,b / c,d"},
		"header":        {content: "x,y\n10,20\n1,2\n", flags: "--header 2", table: "10:int8|20:int8 / 1|2"},
		"no such line":  {content: "x,y\n1,2\n", flags: "--header 7", refusal: []string{"line 7", "--header"}},
		"note":          {content: cleanFile + "Source: us\n", refusal: []string{"line 5", "1 cells", "--skip-lines 5"}},
		"note skipped":  {content: cleanFile + "Source: us\nand you\n", flags: "--skip-lines 5-", table: cleanTable},
	})
}

func TestHeaderIsFound(t *testing.T) {
	edges, matrix := Options{Input: spec.InputEdges}, Options{Input: spec.InputMatrix}
	checkAll(t, map[string]reading{
		"list":           {content: "1\n2\n10\n12\n", table: "column_1:int8 / 1 / 2 / 10 / 12", notice: "no header"},
		"one number":     {content: "7", table: "column_1:int8 / 7"},
		"named list":     {content: "My list\n\nvalue\n1\n2\n3\n", table: "value:int8 / 1 / 2 / 3"},
		"decimal list":   {content: "x\n1,5\n2,25\n", table: "x:float8 / 1.5 / 2.25"},
		"colours":        {content: "#ff0000\n#00ff00\n", table: "column_1:text / #ff0000 / #00ff00"},
		"words":          {content: "word\ncat\nhot dog\n", table: "word:text / cat / hot dog", notice: "--header none"},
		"arrays":         {content: "{1,2}\n{3,4}\n", table: "column_1:_float8 / [1 2] / [3 4]"},
		"x and y":        {content: "x,y\n1,2\n", table: "x:int8|y:int8 / 1|2"},
		"none":           {content: "1,2,a\n1.5,3,b\n", table: "column_1:float8|column_2:int8|column_3:text / 1|2|a / 1.5|3|b"},
		"none, gap":      {content: ",7\n1,3\n2,9\n", table: "column_1:int8|column_2:int8 / NULL|7 / 1|3 / 2|9"},
		"none, title":    {content: "Points\n1,2,7\n4,5,9\n", table: "column_1:int8|column_2:int8|column_3:int8 / 1|2|7 / 4|5|9"},
		"spaces":         {content: "1.5  2 \n3 4\n", table: "column_1:float8|column_2:int8 / 1.5|2 / 3|4"},
		"narrow details": {content: "By,Jo\nRows,2\n\nx,y\n1,2\n3,5\n4,7\n", table: "x:int8|y:int8 / 1|2 / 3|5 / 4|7"},
		"pandas":         {content: ",0,1\n0,5,9\n1,7,3\n", table: "row_id:int8|0:int8|1:int8 / 0|5|9 / 1|7|3"},
		"pandas, text":   {content: ",hue\n4,red\n9,tan\n", table: "row_id:int8|hue:text / 4|red / 9|tan"},
		"empty row":      {content: "x,y\n1,2\n,\n3,4\n", table: "x:int8|y:int8 / 1|2 / 3|4", notice: "left out: 1, from line 3"},
		"years":          {content: "land,2019,2020\nA,5,9\nB,7,3\n", table: "land:text|2019:int8|2020:int8 / A|5|9 / B|7|3"},
		"R row names":    {content: "x,y\na,1,2\nb,3,5\n", table: "column_1:text|x:int8|y:int8 / a|1|2 / b|3|5"},
		"odd names":      {content: "a,a,,ctid,#\n1,2,4,7,9\n", table: "a:int8|a_2:int8|column_3:int8|ctid_2:int8|#:int8 / 1|2|4|7|9"},
		"all text":       {content: "size,hue\nbig,red\nbig,tan\n", table: "size:text|hue:text / big|red / big|tan"},
		"all text, none": {content: "big,red\nbig,tan\nwee,red\n", table: "column_1:text|column_2:text / big|red / big|tan / wee|red"},
		"inch mark":      {content: "what,n\n5\" pipe,1\n\"a, b\",2\n", table: "what:text|n:int8 / 5\" pipe|1 / a, b|2"},
		"quotes in TSV":  {content: "n\twhat\n1\t\"a\n2\tb\n3\t\"c\n", table: "n:int8|what:text / 1|\"a / 2|b / 3|\"c"},
		"total category": {content: "k,n\nTotal,1\nb,2\nTotal,4\n", table: "k:text|n:int8 / Total|1 / b|2 / Total|4"},

		"edges":        {content: "a,b\nb,NA\n", options: edges, table: "column_1:text|column_2:text / a|b / b|NA"},
		"named edges":  {content: "from,to\n1,x\n2,1\n", options: edges, table: "from:text|to:text / 1|x / 2|1"},
		"weight first": {content: "weight,source,target\n1,1,x\n2,2,1\n", options: edges, table: "weight:int8|source:text|target:text / 1|1|x / 2|2|1"},
		"SNAP edges":   {content: "# Nodes: 3\n0 1\n1 2 0.5\n2 0\n", options: edges, table: "column_1:int8|column_2:int8|column_3:float8 / 0|1|1 / 1|2|0.5 / 2|0|1"},
		"matrix":       {content: "0,1\n1,0\n", options: matrix, table: "column_1:int8|column_2:int8 / 0|1 / 1|0"},
		"named matrix": {content: ",a,NA\na,1,.5\nNA,.5,1\n", options: matrix, table: "column_1:text|a:float8|NA:float8 / a|1|0.5 / NA|0.5|1"},
		"no diagonal":  {content: ",1,1\n1,,0\n1,0,\n", options: matrix, table: "column_1:int8|column_2:int8|column_3:int8 / NULL|1|1 / 1|NULL|0 / 1|0|NULL"},
		"node far down": {
			content: "tom,b\n" + strings.Repeat("c,d\n", 200) + "d,tom\n", options: edges,
			table: "column_1:text|column_2:text / tom|b" + strings.Repeat(" / c|d", 200) + " / d|tom",
		},
		"numbered":       {content: "7,9\n1,0\n0,1\n", options: matrix, table: "7:int8|9:int8 / 1|0 / 0|1"},
		"numbered, both": {content: ",7,9\n7,1,0\n9,0,1\n", options: matrix, table: "column_1:int8|7:int8|9:int8 / 7|1|0 / 9|0|1"},
	})
}

func TestBrokenFilesAreRefused(t *testing.T) {
	cut := gzipped(strings.Repeat(cleanFile, 20))
	checkAll(t, map[string]reading{
		"empty":       {content: "\n", refusal: []string{"is empty"}},
		"only names":  {content: "a,b\n", refusal: []string{"no rows"}},
		"long row":    {content: "a,b\n1,2\n3,4,5\n6,7\n8,9\n", refusal: []string{"line 3", "3 cells"}},
		"cut row":     {content: "a,b,c\n1,2,3\n4,5,6\n7,8", refusal: []string{"line 4", "2 cells"}},
		"open quote":  {content: "a,b\n1,\"x\n2,y\n3,z\n", refusal: []string{"line 2", "cell 2", "quote"}},
		"two quotes":  {content: "a,b\n1,\"x\n2,y\n3,\"z\n", refusal: []string{"line 2", "quote"}},
		"cut gzip":    {content: cut[:len(cut)-9], refusal: []string{"cut short"}},
		"old Excel":   {content: "\xd0\xcf\x11\xe0", refusal: []string{"Excel", "xlsx"}},
		"zip":         {content: "PK\x03\x04rest", refusal: []string{"zip"}},
		"cut JSON":    {content: "{\"a\":1}\n{\"a\":", refusal: []string{"line 2", "JSON"}},
		"no sheets":   {content: cleanFile, flags: "--sheet 2", refusal: []string{"--sheet"}},
		"too wide":    {content: strings.Repeat("1,", maxColumns+1), refusal: []string{"limit of 20000"}},
		"huge cell":   {content: gzipped("a\n\"") + strings.Repeat(gzipped(strings.Repeat("x", 1<<20)), 66), refusal: []string{"64 MiB"}},
		"mixed lines": {content: "{\"a\":1}\n[1]\n", refusal: []string{"line 2", "object"}},
	})
}

func TestExpansionIsLimited(t *testing.T) {
	f := &File{label: "big.gz"}
	text := &textReader{file: f, decoded: strings.NewReader(strings.Repeat("1\n", 5000)), limit: 1000}
	_, err := new(bytes.Buffer).ReadFrom(text)
	checkRefusal(t, err, "big.gz expands")
}

func TestLineEndsAcrossReads(t *testing.T) {
	text := &textReader{decoded: iotest.OneByteReader(strings.NewReader("a\r\nb\r\r\nc\rd\n\n")), limit: 100}
	var got bytes.Buffer
	if _, err := got.ReadFrom(text); err != nil || got.String() != "a\nb\n\nc\nd\n\n" {
		t.Errorf("got %q, %v", got.String(), err)
	}
}

func TestFileThatChangesIsNotImported(t *testing.T) {
	path := filepath.Join(t.TempDir(), "Sales 2024.CSV")
	if err := os.WriteFile(path, []byte("a\n1\n2\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	f, err := Open(t.Context(), path, nil, Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer f.Close()
	if got := f.Import(t.Context()); got.Name != "Sales 2024" || got.Origin != "file "+path {
		t.Errorf("the name is %q and the origin %q", got.Name, got.Origin)
	}
	for _, content := range []string{"a\n1\nx\n", "a\n1\n"} {
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		if err := f.write(t.Context(), new(recorder)); err == nil || !strings.Contains(err.Error(), "changed") {
			t.Errorf("%q: got %v, want an error that says that the file changed", content, err)
		}
	}
}

func TestHeaderOfSeveralRows(t *testing.T) {
	const (
		rows    = "a,1,5,9\nb,2,7,3\nc,4,6,1\nd,8,2,2\n"
		values  = " / a|1|5|9 / b|2|7|3 / c|4|6|1 / d|8|2|2"
		survey  = "Id,Q1,Q2,Q3\nResponse ID,Agree?,Why?,When?\n" + `"{""ImportId"":""a""}","{""ImportId"":""b""}","{""ImportId"":""c""}","{""ImportId"":""d""}"` + "\n" + rows
		asked   = "Id:text|Q1:int8|Q2:int8|Q3:int8" + values
		grouped = ",age,spend,spend\n,max,sum,count\ncustomer,,,\n" + rows
		joined  = "customer:text|age_max:int8|spend_sum:int8|spend_count:int8" + values
		narrow  = "who,Q1\nName,Agree?\nx,y\na,1\nb,2\nc,3\nd,5\n"
	)
	model := Options{Expect: []table.Column{{Name: "age_max", Kind: table.Integer}, {Name: "spend_sum", Kind: table.Integer}}}
	checkAll(t, map[string]reading{
		"survey":        {content: survey, table: asked, notice: "lines 2 to 3 belong to the header"},
		"survey, named": {content: survey, flags: "--header 1", table: asked},
		"pandas":        {content: grouped, table: joined, notice: "joined from lines 1 to 3"},
		"pandas, named": {content: grouped, flags: "--header 1-3", table: joined},
		"merged cells":  {content: strings.Replace(grouped, "spend,spend", "spend,", 1), table: joined},
		"index reset":   {content: "customer,age,spend,spend\n,max,sum,count\n" + rows, table: joined},
		"for a model":   {content: grouped, options: model, table: joined},
		"by one level":  {content: grouped, options: Options{Exclude: []string{"age"}}, table: strings.Replace(joined, "age_max", "age", 1)},
		"pivot": {
			content: ",sum,sum,n\nyear,2023,2024,2024\nshop,,,\n" + rows,
			table:   "shop:text|sum_2023:int8|sum_2024:int8|n_2024:int8" + values,
		},
		"empty first rows": {content: ",x,y\na,1,2\nb,,\nc,3,5\nd,4,4\n", table: "column_1:text|x:int8|y:int8 / a|1|2 / b|NULL|NULL / c|3|5 / d|4|4"},
		"doubtful":         {content: narrow, refusal: []string{"--header 1-3"}},
		"advice taken":     {content: narrow, flags: "--header 1-3", table: "who:text|Q1:int8 / a|1 / b|2 / c|3 / d|5"},
	})
}

func TestRowOfMillionsOfCellsIsRefusedInLittleMemory(t *testing.T) {
	const size = 20 << 20
	for name, row := range map[string]string{
		"commas":        "a,b\n1,2\n" + strings.Repeat(",", size),
		"after a quote": "a,b\n1,2\n5\" pipe" + strings.Repeat(",", size),
		"JSON":          "[[1,2],\n[" + strings.Repeat("1,", size/8) + "1]]",
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, _, err := read(t.Context(), row+"\n", Options{})
		runtime.ReadMemStats(&after)
		checkRefusal(t, err, "limit of 20000")
		if taken := after.TotalAlloc - before.TotalAlloc; taken > 32*size { // The CSV reader would take 40 bytes a cell, and more as it grows.
			t.Errorf("%s: took %d MiB", name, taken>>20)
		}
	}
	text := strings.Repeat(",", 2*maxDelimiters)
	reading{content: "a,b\n1,\"" + text + "\"\n", table: "a:int8|b:text / 1|" + text}.check(t)
}

func TestRareKeysAreLeftOut(t *testing.T) {
	var some, none strings.Builder
	for i := range 300 {
		fmt.Fprintf(&some, `{"x":1,"key%d":2}`+"\n", i)
		fmt.Fprintf(&none, `{"key%d":2}`+"\n", i)
	}
	checkAll(t, map[string]reading{
		"beside others": {content: some.String(), table: "x:int8" + strings.Repeat(" / 1", 300), notice: "300 keys"},
		"named":         {content: some.String(), options: Options{Columns: []string{"x", "key0"}}, table: "x:int8|key0:int8 / 1|2" + strings.Repeat(" / 1|NULL", 299)},
		"alone":         {content: none.String(), refusal: []string{"300 keys", "the same keys"}},
	})
}
