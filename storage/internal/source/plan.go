package source

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/fiedlerdb/fiedler/internal/seq"
	"github.com/fiedlerdb/fiedler/internal/table"
	"github.com/fiedlerdb/fiedler/jobs"
	"github.com/fiedlerdb/fiedler/jobs/spec"
)

const (
	chunkBytes = 8 << 20 // Of decoded values.
	chunkRows  = 4 * batchRows
	// Beyond this size, fetching a row from a random page costs little beside sending it.
	wideRow = 1024
)

// plan is the statements that make up a scan.
type plan struct {
	*layout
	join   string // To the earlier classification, without bounds.
	chunks []query
	avoid  []string // Kinds of plan to turn off, as in enable_sort.
}

func (s *Source) plan(ctx context.Context, scan jobs.Scan) (*plan, error) {
	key, err := s.findKey(scan.Key)
	if err != nil {
		return nil, err
	}
	columns, err := s.find(scan.Columns)
	if err != nil {
		return nil, err
	}
	for _, c := range columns {
		if c.Kind == table.Other {
			return nil, spec.Refuse("column %q has the type %s, which cannot be a feature", c.Name, c.Type).
				Advise("leave it out, or convert it with --query")
		}
	}
	p := &plan{layout: newLayout(key, columns)}
	if scan.Known && s.known != nil && len(key) > 0 {
		p.known, p.fields = len(p.fields), append(p.fields, knownFields...)
		// Statistics on labels that were just written say that there are none.
		p.avoid = []string{"nestloop"}
	}
	ordered := scan.Ordered && len(key) > 0
	count := int(max(s.schema.Bytes/chunkBytes, s.schema.Rows/chunkRows))
	if count > 1 && !ordered && p.known < 0 && s.within.whole() {
		return p, s.planByPage(p, count)
	}
	ranges := []Range{s.within}
	if count > 1 && s.indexed(scan.Key, key, p.known >= 0) {
		sample, err := s.sampleKeys(ctx, key, count)
		if err != nil {
			return nil, err
		}
		// Through the index, a table that lies in key order reads almost as fast
		// as a plain scan. One that does not is better sorted by Postgres, once.
		if sample.clustered || s.schema.Bytes >= wideRow*s.schema.Rows {
			ranges, ordered = sample.cut(s.within, scan.Key, count), true
			p.avoid = append(p.avoid, "sort", "seqscan", "bitmapscan", "gathermerge")
		}
	}
	for _, within := range ranges {
		if err := s.addChunk(p, within, "", ordered); err != nil {
			return nil, err
		}
	}
	return p, nil
}

// indexed reports whether reading a range of keys costs only that range.
func (s *Source) indexed(names []string, key []*column, known bool) bool {
	return len(key) > 0 && s.sorted(names) && ordinary(key) &&
		(s.within.whole() || slices.Equal(s.within.Key, names)) &&
		(!known || !slices.ContainsFunc(key, isCollated))
}

func isCollated(c *column) bool { return c.collated }

// planByPage cuts the table by where its rows lie.
func (s *Source) planByPage(p *plan, count int) error {
	p.avoid = []string{"seqscan"}
	step := s.longest/int64(count) + 1
	for page := int64(0); page < s.longest; page += step {
		// Rows in later pages were added after the snapshot.
		pages := fmt.Sprintf(` AND t.ctid >= '(%d,0)'::tid AND t.ctid < '(%d,0)'::tid`, page, page+step)
		if err := s.addChunk(p, Range{}, pages, false); err != nil {
			return err
		}
	}
	return nil
}

func (s *Source) addChunk(p *plan, within Range, condition string, ordered bool) error {
	var q query
	bounds, err := s.bounds(&q, within, sourceColumn)
	if err != nil {
		return err
	}
	var join, knownBounds string
	if p.known >= 0 {
		// Postgres does not carry bounds across a join by itself.
		if slices.Equal(within.Key, names(p.key)) && !slices.ContainsFunc(p.key, isCollated) {
			if knownBounds, err = s.bounds(&q, within, knownColumn); err != nil {
				return err
			}
		}
		p.join, join = s.known.join(p.key, ""), s.known.join(p.key, knownBounds)
	}
	q.sql = `SELECT ` + strings.Join(p.fields, ", ") + s.from(join) + bounds + condition
	if ordered {
		q.sql += ` ORDER BY ` + list(p.key, ", ", sourceColumn)
	}
	p.chunks = append(p.chunks, q)
	return nil
}

func sourceColumn(_ int, c *column) string { return c.sql() }

func names(columns []*column) []string {
	return seq.Map(columns, func(c *column) string { return c.Name })
}
