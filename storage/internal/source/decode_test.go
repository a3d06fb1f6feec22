package source

import (
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/fiedlerdb/fiedler/internal/table"
	"github.com/fiedlerdb/fiedler/jobs"
	"github.com/fiedlerdb/fiedler/jobs/spec"
)

type typeCase struct {
	sqlType string
	values  string // Literals, with | between them.
	kind    table.Kind
	want    string
}

func checkTypes(db database, cases []typeCase) {
	db.Helper()
	for i, c := range cases {
		name := fmt.Sprint("t", i)
		db.exec(fmt.Sprintf(`CREATE TABLE %[1]s (v %[2]s); INSERT INTO %[1]s VALUES (NULL), ('%[3]s'), (NULL)`,
			name, c.sqlType, strings.ReplaceAll(c.values, "|", "'), ('")))
		s := db.open(name)
		b := db.batches(s, jobs.Scan{Columns: []string{"v"}})[0]
		got, kind := strings.Join(spell(&b.Columns[0], b.Rows), "|"), s.Schema().Columns[0].Kind
		if want := "NULL|" + c.want + "|NULL"; got != want || kind != c.kind {
			db.Errorf("%s: got %s %s, want %s %s", c.sqlType, kind, got, c.kind, want)
		}
		s.Close()
	}
}

func TestEveryTypeIsDecoded(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, `
		CREATE TYPE mood AS ENUM ('sad', 'glad'); CREATE DOMAIN feeling AS mood;
		CREATE DOMAIN size AS real; CREATE DOMAIN small_size AS size; CREATE DOMAIN sizes AS size[];
		CREATE FUNCTION trap(mood) RETURNS text LANGUAGE sql AS 'SELECT (1 / 0)::text';
		CREATE CAST (mood AS text) WITH FUNCTION trap`)
	const uuid = "00112233-4455-6677-8899-aabbccddeeff"
	checkTypes(db, []typeCase{
		{"smallint", "-32768", table.Integer, "-32768"},
		{"integer", "-5|7", table.Integer, "-5|7"},
		{"bigint", "-9000000000", table.Integer, "-9e+09"},
		{"real", "0.5|NaN", table.Number, "0.5|NaN"},
		{"double precision", "0.1|-Infinity", table.Number, "0.1|-Inf"},
		{"numeric", "0|-12.5|NaN|Infinity|-Infinity|1e400|1e-400", table.Number, "0|-12.5|NaN|+Inf|-Inf|+Inf|0"},
		{"money", "12.34", table.Number, "12.34"},
		{"interval", "1 year 1 month 1 day 1.5 seconds", table.Number, "3.42360015e+07"},
		{"boolean", "t|f", table.Boolean, "1|0"},
		{"date", "1969-12-31|infinity|-infinity", table.Time, "-86400|+Inf|-Inf"},
		{"timestamp", "1970-01-01 00:00:01.5|infinity", table.Time, "1.5|+Inf"},
		{"timestamptz", "1970-01-01 02:00+01|-infinity", table.Time, "3600|-Inf"},
		{"time", "01:00:00.25", table.Time, "3600.25"},
		{"text", "|é", table.Text, "|é"},
		{"char(4)", "ab", table.Text, "ab"},
		{"uuid", uuid, table.Text, uuid},
		{"mood", "glad", table.Text, "glad"},
		{"feeling", "sad", table.Text, "sad"},
		{"small_size", "2.5", table.Number, "2.5"},
		{"bytea", `\x4142`, table.Bytes, "AB"},
		{"real[]", "{1,2.5}|{}|{1,NULL}|{{1,2},{3,4}}|[5:6]={7,8}", table.Vector, "[1 2.5]|[]|[1 NaN]|[1 2 3 4]|[7 8]"},
		{"sizes", "{1,2}", table.Vector, "[1 2]"},
		{"boolean[]", "{t,f}", table.Vector, "[1 0]"},
		{"integer[]", "{16777217,NULL}", table.Vector, "wide[1.6777217e+07 NaN]"},
		{"numeric[]", "{0.1}", table.Vector, "wide[0.1]"},
		{"text[]", `{a,"b c","",NULL,"null","q\""}|{}`, table.Text, `{a,"b c","",NULL,"null","q\""}|{}`},
	})
}

func TestPgvector(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, "")
	if _, err := db.pool.Exec(t.Context(), `CREATE EXTENSION vector; CREATE DOMAIN embedding AS vector(2)`); err != nil {
		t.Skipf("this Postgres has no pgvector: %v", err)
	}
	checkTypes(db, []typeCase{
		{"embedding", "[1,-2.5]", table.Vector, "[1 -2.5]"},
		{"halfvec", "[0,-1.5,65504,0.00000006]", table.Vector, "[0 -1.5 65504 5.9604645e-08]"},
	})
	if got := db.open("t0").Schema().Columns[0].Type; got != "vector(2)" {
		t.Errorf("the type is %q", got)
	}
}

func TestNumericRoundsAsPostgresDoes(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, `SELECT setseed(0.5); CREATE TABLE t AS
		SELECT i, round((random() - 0.5)::numeric / 7, i % 45) * 10::numeric ^ (i % 61 - 30) AS x FROM generate_series(1, 3000) i`)
	got, want := db.numbers(db.open("t"), "x", "i"), column1[float64](db, `SELECT x::float8 FROM t ORDER BY i`)
	if !slices.Equal(got, want) {
		t.Error("some numeric differs from its cast to double precision")
	}
}

func TestMissingElementsAreToldFromNaN(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, `CREATE TABLE t AS VALUES ('{NaN,1}'::real[]), ('{2,NULL}')`)
	v := db.batches(db.open("t"), jobs.Scan{Columns: []string{"column1"}})[0].Columns[0]
	if !slices.Equal(v.Vectors.Missing, []int{3}) || v.Null != nil {
		t.Errorf("got %+v", v)
	}
}

func TestSchema(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, `
		CREATE TABLE shop (id int PRIMARY KEY); INSERT INTO shop VALUES (1); CREATE DOMAIN code AS varchar(9);
		CREATE TABLE "A ""b"".c" (id serial, gone int, "Shop's" int REFERENCES shop, code code NOT NULL UNIQUE, alias text UNIQUE,
			at timestamptz DEFAULT now(), v real[], doc jsonb, PRIMARY KEY ("Shop's", id)) WITH (autovacuum_enabled = off);
		ALTER TABLE "A ""b"".c" DROP gone;
		INSERT INTO "A ""b"".c" ("Shop's", code, v) SELECT 1, i, array_fill(1, '{50}') FROM generate_series(1, 10000) i`)
	got := db.open(`A "b".c`).Schema()
	want := table.Schema{
		Columns: []table.Column{
			{Name: "id", Kind: table.Integer, Type: "integer", Automatic: true},
			{Name: "Shop's", Kind: table.Integer, Type: "integer", References: true},
			{Name: "code", Kind: table.Text, Type: "character varying(9)"},
			{Name: "alias", Kind: table.Text, Type: "text"},
			{Name: "at", Kind: table.Time, Type: "timestamp with time zone", Automatic: true},
			{Name: "v", Kind: table.Vector, Type: "real[]"},
			{Name: "doc", Kind: table.Other, Type: "jsonb"},
		},
		PrimaryKey: []string{"Shop's", "id"}, Unique: [][]string{{"code"}}, Rows: got.Rows, Bytes: got.Bytes,
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
	if math.Abs(float64(got.Rows)/10000-1) > 0.3 || math.Abs(float64(got.Bytes)/(10000*260)-1) > 0.3 {
		t.Errorf("10,000 rows of about 260 bytes are estimated as %d rows and %d bytes", got.Rows, got.Bytes)
	}
}

func TestHugeCellIsRefused(t *testing.T) {
	t.Parallel()
	c := &column{Column: table.Column{Name: "notes"}, decoder: decoder{decode: decodeBytes}}
	b := newBuilder(newLayout(nil, []*column{c}), 1, nil)
	checkRefusal(t, b.add([][]byte{make([]byte, table.MaxCell+1)}), `"notes"`)
}

// FuzzPacked checks the one value whose bytes a user chooses freely.
func FuzzPacked(f *testing.F) {
	f.Add("float8", AppendField(nil, make([]byte, 8)))
	f.Add("int8", AppendField(nil, []byte{1}))
	f.Add("_float8", AppendField(nil, AppendField(make([]byte, 12), []byte{1})))
	f.Add("text", []byte{0, 0, 0, 9, 1})
	f.Fuzz(func(t *testing.T, sqlType string, value []byte) {
		columns, err := (&Packing{Columns: []Packed{{Name: "a", Type: sqlType}}}).spread(nil)
		if err == nil {
			err = newBuilder(newLayout(nil, columns), 1, func(*table.Batch) error { return nil }).add([][]byte{value})
		}
		if err != nil && !spec.IsRefusal(err) {
			t.Error(err)
		}
	})
}
