package files

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/fiedlerdb/fiedler/jobs/spec"
	"github.com/fiedlerdb/fiedler/storage"
)

// fromPyarrow gives a file that testdata/write_parquet.py wrote.
func fromPyarrow(t *testing.T, name string) string {
	t.Helper()
	content, err := os.ReadFile("testdata/" + name + ".parquet")
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

var (
	typesHeader = "small:int8|unsigned:int8|single:float8|half:float8|double:float8|price:float8|ok:bool|day:date|at:timestamptz|zoned:timestamptz|" +
		"clock:time|kind:text|code:text|uuid:text|vector:_float8|list:_float8|tags:text|nested.x:int8|nested.y.z:_float8"
	typesRows = []string{
		"-1|4000000000|0.1|0.5|1.234|-12.5|true|1969-07-20|2024-01-31 12:30:15|2024-01-31 12:30:15|1970-01-01 12:30:15|Zoë|12|" +
			`00000000-0000-0000-0000-000000000001|[1 2]|[1 NaN]|["a","b c"]|1|[1 2 3]`,
		"NULL|0|NULL|1|NULL|0.05|false|NULL|NULL|2024-01-31 12:30:15|NULL|NULL|13|NULL|[3 4]|[]|[]|NULL|NULL",
		"3|1|2|2|-2.5|NULL|NULL|2024-01-31|2024-01-31 12:30:15|NULL|1970-01-01 00:00:01|Zoë|x|NULL|[5 0.5]|NULL|NULL|2|NULL",
	}
)

func TestParquetIsRead(t *testing.T) {
	types := typesHeader + " / " + strings.Join(typesRows, " / ")
	cases := map[string]reading{
		"types": {content: fromPyarrow(t, "types"), table: types},
		"list as a set": {
			content: fromPyarrow(t, "types"), options: Options{Types: map[string]string{"list": "set"}},
			table: strings.NewReplacer("list:_float8", "list:text", "[1 NaN]", "[1,null]").Replace(types),
		},
		"long texts": {content: fromPyarrow(t, "long_texts"), refusal: []string{"expands", "256 MiB"}},
		"many rows":  {content: fromPyarrow(t, "many_rows"), refusal: []string{"expands", "256 MiB"}},
		"cut short":  {content: fromPyarrow(t, "types")[:1000], refusal: []string{"Parquet", "cut short"}},
	}
	for _, name := range []string{"zstd", "gzip", "brotli", "lz4", "spark"} {
		cases[name] = reading{
			content: fromPyarrow(t, name),
			table:   "x:float8|at:timestamptz" + strings.Repeat(" / 1.5|2024-01-31 12:30:15 / NULL|2024-01-31 12:30:15", 50),
		}
	}
	checkAll(t, cases)
}

func TestDamagedParquetIsReadOrRefused(t *testing.T) {
	for _, name := range []string{"lz4", "zstd", "spark"} {
		sound := fromPyarrow(t, name)
		for at := len("PAR1\x15"); at < len(sound); at += 2 {
			damaged := []byte(sound)
			damaged[at] ^= 0xff >> (at % 7)
			if _, _, err := read(t.Context(), string(damaged), Options{}); err != nil && !spec.IsRefusal(err) {
				t.Errorf("%s, byte %d: %v", name, at, err)
			}
		}
	}
}

func TestResultsAsParquet(t *testing.T) {
	labels := func(put func(*storage.ResultRow) error) (err error) {
		for i, row := range []storage.ResultRow{{Cluster: 2, Confidence: 0.9, ClusterName: "=big"}, {Reason: "no x"}, {Cluster: 1, Outlier: true}} {
			if row.Cells = []string{fmt.Sprint(i), "{1,NULL}", "2024-01-31 10:00:00+02"}; err == nil {
				err = put(&row)
			}
		}
		return err
	}
	labelled := func(header string, rows ...string) string {
		return fmt.Sprintf("%s|cluster:int8|confidence:float8|outlier:bool|reason:text|cluster_name:text / "+
			"%s|2|0.9|false|NULL|=big / %s|NULL|NULL|NULL|no x|NULL / %s|1|0|true|NULL|NULL", header, rows[0], rows[1], rows[2])
	}
	for content, want := range map[string]string{
		fromPyarrow(t, "types"): labelled(typesHeader, typesRows...),
		"z;cluster;day;t\n1,5;a;31.01.2024;9:30\nNA;b;;\n2;c;01.02.1960;0:00\n": labelled("z:float8|cluster_2:text|day:date|t:time",
			"1.5|a|2024-01-31|1970-01-01 09:30:00", "NULL|b|NULL|NULL", "2|c|1960-02-01|1970-01-01"),
	} {
		f, err := Open(t.Context(), Stdin, strings.NewReader(content), Options{})
		if err != nil {
			t.Fatal(err)
		}
		var out strings.Builder
		if err := f.WriteLabels(t.Context(), &out, Parquet, labels); err != nil {
			t.Error(err)
		}
		f.Close()
		reading{content: out.String(), table: want}.check(t)
	}
	var out strings.Builder
	columns := []storage.ImportColumn{{Name: "id", Type: storage.TypeInteger}, {Name: "v", Type: storage.TypeVector}, {Name: "at", Type: storage.TypeTimestamp}}
	if err := WriteResult(&out, Parquet, columns, labels); err != nil {
		t.Fatal(err)
	}
	const rest = "|[1 NaN]|2024-01-31 08:00:00"
	reading{content: out.String(), table: labelled("id:int8|v:_float8|at:timestamptz", "0"+rest, "1"+rest, "2"+rest)}.check(t)
}
