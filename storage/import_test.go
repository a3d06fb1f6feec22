package storage_test

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/fiedlerdb/fiedler/internal/table"
	"github.com/fiedlerdb/fiedler/internal/testenv"
	"github.com/fiedlerdb/fiedler/jobs"
	"github.com/fiedlerdb/fiedler/jobs/spec"
	"github.com/fiedlerdb/fiedler/storage"
	"github.com/fiedlerdb/fiedler/storage/internal/source"
)

type importer struct {
	*storage.Store
	pool *pgxpool.Pool
}

func TestImports(t *testing.T) {
	t.Parallel()
	url := testenv.Database(t)
	store, err := storage.Open(t.Context(), url)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(store.Close)
	pool, err := pgxpool.New(t.Context(), url)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(pool.Close)
	i := importer{store, pool}
	t.Run("every type", i.testTypes)
	t.Run("wider than a table", i.testWide)
	t.Run("query", i.testQuery)
	t.Run("failure leaves nothing", i.testFailure)
}

// json gives a relation's rows as Postgres spells them.
func (i importer) json(t *testing.T, relation string) (rows string) {
	t.Helper()
	sql := `SELECT string_agg(to_json(r)::text, ' ' ORDER BY fiedler_row) FROM ` + relation + ` r, set_config('TimeZone', 'UTC', true)`
	if err := i.pool.QueryRow(t.Context(), sql).Scan(&rows); err != nil {
		t.Fatal(err)
	}
	return rows
}

func (i importer) testTypes(t *testing.T) {
	columns := []storage.ImportColumn{
		{Name: "n", Type: storage.TypeInteger}, {Name: `"; x`, Type: storage.TypeNumber}, {Name: "", Type: storage.TypeBoolean},
		{Name: "n", Type: storage.TypeText}, {Name: "day", Type: storage.TypeDate}, {Name: "at", Type: storage.TypeTimestamp},
		{Name: "clock", Type: storage.TypeTime}, {Name: "v", Type: storage.TypeVector}, {Name: "b", Type: storage.TypeBytes},
	}
	relation, err := i.Sources.ImportRows(t.Context(), storage.Import{Columns: columns, Write: func(w *storage.RowWriter) error {
		at := time.Date(1969, 7, 20, 20, 17, 40, 5e8, time.UTC)
		w.Int(math.MinInt64)
		w.Float(0.1)
		w.Bool(true)
		w.Text("é")
		w.Time(at)
		w.Time(at)
		w.Time(at)
		w.Vector([]float64{1, math.NaN()})
		w.Bytes([]byte{0, 255})
		err := w.EndRow()
		for range columns {
			w.Null()
		}
		return errors.Join(err, w.EndRow())
	}})
	if err != nil {
		t.Fatal(err)
	}
	const want = `{"fiedler_row":1,"n":-9223372036854775808,"\"; x":0.1,"column_3":true,"n_2":"é","day":"1969-07-20",` +
		`"at":"1969-07-20T20:17:40.5+00:00","clock":"20:17:40.5","v":[1,null],"b":"\\x00ff"} ` +
		`{"fiedler_row":2,"n":null,"\"; x":null,"column_3":null,"n_2":null,"day":null,"at":null,"clock":null,"v":null,"b":null}`
	if got := i.json(t, relation); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func (i importer) testWide(t *testing.T) {
	const width, rows = 3000, 20
	columns := make([]storage.ImportColumn, width)
	for j := range columns {
		columns[j] = storage.ImportColumn{Name: fmt.Sprint("x", j), Type: storage.TypeNumber}
	}
	columns[1500], columns[2999] = storage.ImportColumn{Name: "sample_id", Type: storage.TypeText}, storage.ImportColumn{Name: `it's \`, Type: storage.TypeNumber}
	for j := 2500; j < 2900; j++ {
		columns[j].Type = storage.TypeText
	}
	relation, err := i.Sources.ImportRows(t.Context(), storage.Import{Columns: columns, Key: []string{"x700"}, Write: func(w *storage.RowWriter) (err error) {
		for row := 0; row < rows && err == nil; row++ {
			for j, c := range columns {
				switch {
				case c.Type == storage.TypeText:
					w.Text(fmt.Sprint(row*width + j))
				case j == 2000+row:
					w.Null()
				default:
					w.Float(float64(row*width + j))
				}
			}
			err = w.EndRow()
		}
		return err
	}})
	if err != nil {
		t.Fatal(err)
	}
	name := strings.Split(relation, `"`)
	s, err := source.Open(t.Context(), i.pool, source.Config{Schema: name[1], Name: name[3]})
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	var names []string
	for _, c := range s.Schema().Columns[1:] {
		names = append(names, c.Name)
	}
	if !slices.EqualFunc(names, columns, func(name string, c storage.ImportColumn) bool { return name == c.Name }) {
		t.Fatal("the source does not show the columns as they were imported")
	}
	if err := errors.Join(s.CheckKey(t.Context(), []string{"sample_id"}), s.CheckKey(t.Context(), []string{"x700"})); err != nil {
		t.Error(err)
	}
	read := 0
	err = s.Scan(t.Context(), jobs.Scan{Key: []string{table.RowNumber}, Columns: names, Ordered: true}, func(b *table.Batch) error {
		for r := range b.Rows {
			for j, v := range b.Columns {
				want := read*width + j
				if columns[j].Type == storage.TypeText && string(v.Blobs.At(r)) != fmt.Sprint(want) ||
					columns[j].Type == storage.TypeNumber && (v.IsNull(r) != (j == 2000+read) || !v.IsNull(r) && v.Numbers[r] != float64(want)) {
					return fmt.Errorf("row %d differs in column %d", read, j)
				}
			}
			read++
		}
		return nil
	})
	if err != nil || read != rows {
		t.Errorf("read %d rows: %v", read, err)
	}
}

func (i importer) testQuery(t *testing.T) {
	relation, err := i.Sources.ImportQuery(t.Context(), "SELECT g, g * 2, 'a;' AS g FROM generate_series(1, 2) g ORDER BY 1 DESC; -- newest first\n")
	if err != nil {
		t.Fatal(err)
	}
	const want = `{"fiedler_row":1,"g":2,"column_2":4,"g_2":"a;"} {"fiedler_row":2,"g":1,"column_2":2,"g_2":"a;"}`
	if got := i.json(t, relation); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
	for query, want := range map[string]string{
		"SELECT * FROM nothing": "does not exist", "SELECT 1; SELECT 2": "multiple", "SELECT 1) q, (SELECT 2": "syntax",
		"DROP TABLE x": "SELECT", "": "SELECT", "SELECT 1 / 0": "division",
	} {
		if _, err := i.Sources.ImportQuery(t.Context(), query); !spec.IsRefusal(err) || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want a refusal with %q", query, err, want)
		}
	}
}

func (i importer) testFailure(t *testing.T) {
	failure := errors.New("the file is gone")
	_, err := i.Sources.ImportRows(t.Context(), storage.Import{
		Columns: []storage.ImportColumn{{Name: "doomed", Type: storage.TypeBytes}},
		Write: func(w *storage.RowWriter) error {
			w.Bytes(make([]byte, 2<<20))
			return errors.Join(w.EndRow(), failure)
		},
	})
	var left bool
	if err := i.pool.QueryRow(t.Context(), `SELECT EXISTS (SELECT FROM pg_attribute WHERE attname = 'doomed')`).Scan(&left); err != nil {
		t.Fatal(err)
	}
	if !errors.Is(err, failure) || left {
		t.Errorf("got %v; a table is left: %v", err, left)
	}
}

func TestColumnNames(t *testing.T) {
	long := strings.Repeat("é", 40)
	got := storage.ColumnNames([]string{"a", "a", "a_2", "", "column_4", "xmin", table.RowNumber, long + "1", long + "2"})
	want := []string{"a", "a_3", "a_2", "column_4_2", "column_4", "xmin_2", "fiedler_row_2", long[:62], long[:60] + "_2"}
	if !slices.Equal(got, want) {
		t.Errorf("got  %q\nwant %q", got, want)
	}
}
