package source

import (
	"bytes"
	"context"
	"errors"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/fiedlerdb/fiedler/internal/table"
)

// Range is the rows whose key is at least From and less than To. An empty
// bound is no bound, so the zero Range is all rows.
type Range struct {
	Key  []string `json:"key,omitempty"`
	From []byte   `json:"from,omitempty"`
	To   []byte   `json:"to,omitempty"`
}

func (r Range) whole() bool { return len(r.From) == 0 && len(r.To) == 0 }

// Range returns the source with its scans limited to a range of keys.
func (s *Source) Range(within Range) *Source { return &Source{relation: s.relation, within: within} }

// Export names the snapshot for [Config.Snapshot]. The name holds until the
// source is closed.
func (s *Source) Export(ctx context.Context) (string, error) {
	if s.snapshot == "" {
		if err := s.tx.QueryRow(ctx, `SELECT pg_export_snapshot()`, pgx.QueryExecModeExec).Scan(&s.snapshot); err != nil {
			return "", s.explain(err)
		}
	}
	return s.snapshot, nil
}

// Split cuts the rows into at most n ranges of about equal size, in key order.
// It returns nil for a source that cannot be shared: a spooled one, one with
// hardly any rows, or one whose key has an extension's type.
func (s *Source) Split(ctx context.Context, key []string, n int) ([]Range, error) {
	columns, err := s.findKey(key)
	if err != nil || s.spooled || len(key) == 0 || !ordinary(columns) {
		return nil, err
	}
	const precision = 32 // Parts should be nearer in size than chunks need to be.
	sample, err := s.sampleKeys(ctx, columns, precision*n)
	if err != nil {
		return nil, s.explain(err)
	}
	if ranges := sample.cut(s.within, key, n); len(ranges) > 1 {
		return ranges, nil
	}
	return nil, nil
}

// ordinary reports whether the operators of pg_catalog order a key as ORDER BY does.
func ordinary(key []*column) bool {
	return !slices.ContainsFunc(key, func(c *column) bool { return !c.base.builtIn() && !c.Enum })
}

// bounds gives the conditions of a range, each after an AND.
func (r *relation) bounds(q *query, within Range, name func(int, *column) string) (string, error) {
	key, err := r.findKey(within.Key)
	if err != nil {
		return "", err
	}
	sql := ""
	for i, bound := range [][]byte{within.From, within.To} {
		if len(bound) == 0 {
			continue
		}
		fields := KeyFields(bound)
		if len(fields) != len(key) {
			return "", errors.New("a range does not fit its key")
		}
		values := list(key, ", ", func(j int, c *column) string { return q.param(fields[j], c.base.OID) })
		sql += ` AND (` + list(key, ", ", name) + `) ` + [...]string{">=", "<"}[i] + ` (` + values + `)`
	}
	return sql, nil
}

// keySample is evenly spaced keys of some pages, ascending.
type keySample struct {
	keys      table.Blobs
	share     float64 // Of the source's rows, those in the sampled range.
	clustered bool    // Rows with neighbouring keys mostly share a page.
}

// sampleKeys reads enough keys to cut the whole source into count ranges.
func (s *Source) sampleKeys(ctx context.Context, key []*column, count int) (*keySample, error) {
	const pagesPerRange, fewestPages, keysPerRange = 8, 128, 32
	var q query
	bounds, err := s.bounds(&q, s.within, sourceColumn)
	if err != nil {
		return nil, err
	}
	clause, share := s.sample(max(fewestPages, pagesPerRange*int64(count)))
	columns := list(key, ", ", sourceColumn)
	q.sql = `SELECT t.ctid, ` + columns + s.from(clause) + bounds + ` ORDER BY ` + columns
	sample := &keySample{share: 1}
	// Of narrow rows, those pages hold a hundredth of the source's keys: too many to keep.
	stride := max(1, int(share*float64(s.schema.Rows))/(keysPerRange*count))
	rows, lastPage, together := 0, -1, 0
	err = q.each(ctx, s.conn(), func(fields [][]byte) error {
		page := int32At(fields[0], 0)
		if page == lastPage {
			together++
		}
		lastPage = page
		if rows++; (rows-1)%stride != 0 {
			return nil
		}
		return appendKey(&sample.keys, key, fields[1:])
	})
	sample.clustered = 2*together > rows
	if !s.within.whole() {
		sample.share = min(1, float64(rows)/share/float64(max(1, s.schema.Rows)))
	}
	return sample, err
}

// cut divides the sampled range as finely as count ranges would the whole source.
func (s *keySample) cut(within Range, key []string, count int) []Range {
	rows := len(s.keys.Ends)
	count = min(int(float64(count)*s.share), rows)
	var ranges []Range
	from := within.From
	for i := 1; i < count; i++ {
		if to := s.keys.At(i * rows / count); !bytes.Equal(to, from) {
			ranges = append(ranges, Range{Key: key, From: from, To: bytes.Clone(to)})
			from = ranges[len(ranges)-1].To
		}
	}
	return append(ranges, Range{Key: key, From: from, To: within.To})
}
