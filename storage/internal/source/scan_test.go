package source

import (
	"context"
	"errors"
	"slices"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/fiedlerdb/fiedler/internal/table"
	"github.com/fiedlerdb/fiedler/jobs"
)

const largeRows = 20000

// openLarge opens a table as if it were large enough for many chunks and for helpers.
func (db database) openLarge(name string) *Source {
	db.Helper()
	s := db.open(name)
	s.schema.Rows = 8 * chunkRows
	return s
}

func (db database) chunks(s *Source, scan jobs.Scan) int {
	db.Helper()
	p, err := s.plan(db.Context(), scan)
	if err != nil {
		db.Fatal(err)
	}
	return len(p.chunks)
}

func TestChunksGiveEachRowOnce(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, `
		CREATE TABLE t AS SELECT i AS id, md5(i::text) AS name FROM generate_series(1, 20000) i;
		ALTER TABLE t ADD PRIMARY KEY (id); CREATE INDEX ON t (name);
		CREATE TABLE parts (LIKE t INCLUDING ALL) PARTITION BY RANGE (id);
		CREATE TABLE low PARTITION OF parts FOR VALUES FROM (0) TO (5000); CREATE TABLE high PARTITION OF parts DEFAULT;
		INSERT INTO parts TABLE t;
		CREATE TABLE labels AS SELECT 1 run, id k1, id::int8 hash, 1 "cluster", false outlier FROM t WHERE id % 2 = 0;
		ALTER TABLE labels ADD PRIMARY KEY (run, k1)`)
	byID, byName := column1[float64](db, `SELECT id::float8 FROM t ORDER BY t.id`), column1[float64](db, `SELECT id::float8 FROM t ORDER BY name`)
	sources := []*Source{db.openLarge("t"), db.openLarge("parts")}
	db.exec(`DELETE FROM t WHERE id % 100 = 0; DELETE FROM parts WHERE id % 100 = 0`)
	for _, s := range sources {
		ordered := jobs.Scan{Key: []string{"id"}, Columns: []string{"id"}, Ordered: true, Known: true}
		if a, b := db.chunks(s, ordered), db.chunks(s, jobs.Scan{}); a < 4 || b < 4 {
			t.Errorf("%s is read in %d chunks by key and %d by page", s.label, a, b)
		}
		if got := db.numbers(s, "id"); !slices.Equal(slices.Sorted(slices.Values(got)), byID) {
			t.Errorf("%s by page: got %d rows", s.label, len(got))
		}
		if !slices.Equal(db.numbers(s, "id", "id"), byID) || !slices.Equal(db.numbers(s, "id", "name"), byName) {
			t.Errorf("%s is not read in key order", s.label)
		}
		s.SetKnown(pgx.Identifier{"public", "labels"}, 1)
		ranges, err := s.Split(t.Context(), ordered.Key, 2)
		if err != nil {
			t.Fatal(err)
		}
		id := 0
		for _, r := range ranges {
			for _, b := range db.batches(s.Range(r), ordered) {
				for _, known := range b.Known {
					if id++; known.Found != (id%2 == 0) || known.Found && known.Hash != int64(id) {
						t.Fatalf("%s: row %d is known as %+v", s.label, id, known)
					}
				}
			}
		}
		if id != largeRows {
			t.Errorf("%s: the ranges have %d rows", s.label, id)
		}
	}
}

func TestASampleOfKeysGrowsWithTheRangesAndNotTheRows(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, `CREATE TABLE t AS SELECT generate_series(1, 20000) id`)
	s := db.open("t")
	key, _ := s.findKey([]string{"id"})
	sample, err := s.sampleKeys(t.Context(), key, 4)
	if err != nil {
		t.Fatal(err)
	}
	ranges := sample.cut(Range{}, []string{"id"}, 4)
	if kept := len(sample.keys.Ends); kept > 200 || !sample.clustered || len(ranges) != 4 {
		t.Fatalf("%d keys are kept for %d ranges; clustered is %t", kept, len(ranges), sample.clustered)
	}
	for _, r := range ranges {
		if rows := len(db.numbers(s.Range(r), "id")); rows < 4800 || rows > 5200 {
			t.Errorf("a quarter has %d of 20,000 rows", rows)
		}
	}
}

func TestScanStopsEarly(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, `CREATE TABLE t AS SELECT generate_series(1, 20000) id`)
	s, scan, enough := db.openLarge("t"), jobs.Scan{Columns: []string{"id"}}, errors.New("enough")
	if err := s.Scan(t.Context(), scan, func(*table.Batch) error { return enough }); !errors.Is(err, enough) {
		t.Errorf("got %v, want %v", err, enough)
	}
	if got := len(db.numbers(s, "id")); got != largeRows {
		t.Errorf("the next scan has %d rows", got)
	}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	if err := s.Scan(ctx, scan, func(*table.Batch) error { cancel(); return nil }); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want %v", err, context.Canceled)
	}
}

func TestBatchesAreBoundedInBytes(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, `CREATE TABLE t AS SELECT repeat('x', 1 << 20) AS s FROM generate_series(1, 10)`)
	for _, b := range db.batches(db.open("t"), jobs.Scan{Columns: []string{"s"}}) {
		if b.Rows > 4 {
			t.Errorf("a batch has %d rows of 1 MiB", b.Rows)
		}
	}
}

func BenchmarkScan(b *testing.B) {
	const eight = `random() a, random() b, random() c, random() d, random() e, random() f, random() g, random() h FROM generate_series(1, 1000000) i`
	for _, c := range []struct{ name, rows string }{
		{"1000000x8", `i AS id, ` + eight},
		{"1000000x8 by uuid", `gen_random_uuid() AS id, ` + eight},
		{"10000x784", `i AS id, ARRAY(SELECT greatest(0, floor(random() * 512 - 256))::real FROM generate_series(i, i + 783)) v FROM generate_series(1, 10000) i`},
	} {
		b.Run(c.name, func(b *testing.B) {
			db := newDatabase(b, `CREATE TABLE t AS SELECT `+c.rows+`; ALTER TABLE t ADD PRIMARY KEY (id)`)
			s := db.open("t")
			for name, ordered := range map[string]bool{"by key": true, "by page": false} {
				scan := jobs.Scan{Key: []string{"id"}, Ordered: ordered}
				for _, column := range s.Schema().Columns[1:] {
					scan.Columns = append(scan.Columns, column.Name)
				}
				b.Run(name, func(b *testing.B) {
					b.ReportAllocs()
					for b.Loop() {
						if err := s.Scan(b.Context(), scan, func(*table.Batch) error { return nil }); err != nil {
							b.Fatal(err)
						}
					}
				})
			}
		})
	}
}
