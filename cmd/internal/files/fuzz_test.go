package files

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/fiedlerdb/fiedler/internal/table"
	"github.com/fiedlerdb/fiedler/jobs/spec"
)

// FuzzFile checks that any file is either refused or imported whole, with
// every cell fitting the type that was chosen for its column.
func FuzzFile(f *testing.F) {
	for i, seed := range []string{
		cleanFile, gzipped(cleanFile), "a;b\n1,5;\"x\"\"\"\n(2);-\n", "# x y\n1 2\n3 4\n", ",a\na,1\n", "a,b\n5%,1/2/24 3:04 PM\n$1,[1 2]\n",
		`{"a":[1,null],"b":{"c":NaN}}`, "[[1],[2]]", "a\tb\r\n007\tyes\r\nTotal\t\r\n",
	} {
		f.Add(seed, uint8(i))
	}
	variants := []Options{
		{}, {Input: spec.InputEdges}, {Input: spec.InputMatrix}, {Types: map[string]string{"a": "number", "b": "date"}},
		{Expect: []table.Column{{Name: "a", Kind: table.Time}, {Name: "b", Kind: table.Boolean}}},
		withFlags(f, Options{Key: []string{"a"}}, "--decimal comma --date-order mdy --header 1"),
	}
	f.Fuzz(func(t *testing.T, content string, variant uint8) {
		got, _, err := read(t.Context(), content, variants[int(variant)%len(variants)])
		if err != nil && !spec.IsRefusal(err) {
			t.Fatal(err)
		}
		if !utf8.ValidString(got) || strings.Contains(got, "\x00") {
			t.Errorf("Postgres would not take %q", got)
		}
	})
}

// FuzzCell checks that the quick reading of numbers agrees with the full one and with strconv.
func FuzzCell(f *testing.F) {
	for _, seed := range []string{"-1.5e3", "1.", "1.234", "($1,234.50)", "2024-01-31T10:00Z", "1 Jan 24", "{1,NULL}"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, cell string) {
		classOf(cell)
		if !plainNumber(cell).ok || len(cell) > 100 {
			return
		}
		want, _ := strconv.ParseFloat(cell, 64)
		if n, _ := parseNumber(cell); !n.valid[point] || n.value[point] != want {
			t.Errorf("%q gives %+v, want %v", cell, n, want)
		}
	})
}

type discard struct{}

func (discard) Null()            {}
func (discard) Int(int64)        {}
func (discard) Float(float64)    {}
func (discard) Bool(bool)        {}
func (discard) Text(string)      {}
func (discard) Time(time.Time)   {}
func (discard) Vector([]float64) {}
func (discard) EndRow() error    { return nil }

func BenchmarkRead(b *testing.B) {
	random := rand.New(rand.NewPCG(1, 2))
	x := random.NormFloat64
	for name, row := range map[string]func() string{
		"numbers": func() string { return fmt.Sprintf("%v,%v,%v,%v,%v,%v,%v,%v", x(), x(), x(), x(), x(), x(), x(), x()) },
		"mixed": func() string {
			n := random.IntN(1e6)
			return fmt.Sprintf("C%d,%.2f,$%d.50,2024-01-%02d,2024-02-01 10:%02d:00,north,yes,user%[1]d@example.com", n, x(), n, 1+n%28, n%60)
		},
		"JSON": func() string { return fmt.Sprintf(`{"a":%v,"b":%v,"c":"north","d":[%v,%v]}`, x(), x(), x(), x()) },
	} {
		var content strings.Builder
		for range 100000 {
			content.WriteString(row() + "\n")
		}
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(content.Len()))
			for b.Loop() {
				f, err := Open(b.Context(), Stdin, strings.NewReader(content.String()), Options{})
				if err != nil {
					b.Fatal(err)
				}
				if err := f.write(b.Context(), discard{}); err != nil {
					b.Fatal(err)
				}
				f.Close()
			}
		})
	}
}
