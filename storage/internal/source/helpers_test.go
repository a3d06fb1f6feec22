package source

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/fiedlerdb/fiedler/internal/table"
	"github.com/fiedlerdb/fiedler/internal/testenv"
	"github.com/fiedlerdb/fiedler/jobs"
	"github.com/fiedlerdb/fiedler/jobs/spec"
)

type database struct {
	testing.TB
	pool *pgxpool.Pool
}

func newDatabase(t testing.TB, setup string) database {
	t.Helper()
	db := connect(t, testenv.Database(t))
	db.exec(setup)
	return db
}

func connect(t testing.TB, url string) database {
	t.Helper()
	config, err := pgxpool.ParseConfig(url)
	if err != nil {
		t.Fatal(err)
	}
	config.MaxConns, config.ConnConfig.DefaultQueryExecMode = 10, pgx.QueryExecModeCacheDescribe
	pool, err := pgxpool.NewWithConfig(context.WithoutCancel(t.Context()), config)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(pool.Close)
	return database{t, pool}
}

func (db database) exec(sql string) {
	db.Helper()
	if _, err := db.pool.Exec(db.Context(), sql); err != nil {
		db.Fatalf("%s: %v", sql, err)
	}
}

func column1[T any](db database, sql string) []T {
	db.Helper()
	rows, _ := db.pool.Query(db.Context(), sql)
	values, err := pgx.CollectRows(rows, pgx.RowTo[T])
	if err != nil {
		db.Fatalf("%s: %v", sql, err)
	}
	return values
}

func (db database) open(name string) *Source {
	db.Helper()
	return db.openWith(Config{Schema: "public", Name: name})
}

func (db database) openWith(config Config) *Source {
	db.Helper()
	config.Spare = func(context.Context) (Beginner, func()) { return db.pool, func() {} }
	s, err := Open(db.Context(), db.pool, config)
	if err != nil {
		db.Fatal(err)
	}
	db.Cleanup(s.Close)
	return s
}

func (db database) batches(s *Source, scan jobs.Scan) (batches []*table.Batch) {
	db.Helper()
	if err := s.Scan(db.Context(), scan, func(b *table.Batch) error {
		batches = append(batches, b)
		return nil
	}); err != nil {
		db.Fatal(err)
	}
	return batches
}

// numbers reads one column of numbers, in the order of the key if there is one.
func (db database) numbers(s *Source, column string, key ...string) (numbers []float64) {
	db.Helper()
	for _, b := range db.batches(s, jobs.Scan{Key: key, Columns: []string{column}, Ordered: true}) {
		numbers = append(numbers, b.Columns[0].Numbers...)
	}
	return numbers
}

// spell gives each value of a column as text.
func spell(v *table.Values, rows int) []string {
	texts := make([]string, rows)
	for i := range texts {
		switch {
		case v.IsNull(i):
			texts[i] = "NULL"
		case v.Numbers != nil:
			texts[i] = fmt.Sprint(v.Numbers[i])
		case v.Blobs.Ends != nil:
			texts[i] = string(v.Blobs.At(i))
		case v.Vectors.Wide != nil:
			lo, hi := v.Vectors.Span(i)
			texts[i] = fmt.Sprint("wide", v.Vectors.Wide[lo:hi])
		default:
			lo, hi := v.Vectors.Span(i)
			texts[i] = fmt.Sprint(v.Vectors.Narrow[lo:hi])
		}
	}
	return texts
}

func checkRefusal(t testing.TB, err error, part string) {
	t.Helper()
	if !spec.IsRefusal(err) || !strings.Contains(err.Error(), part) {
		t.Errorf("got %v, want a refusal with %q", err, part)
	}
}
