package main

import (
	"context"
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/fiedlerdb/fiedler/internal/literal"
	"github.com/fiedlerdb/fiedler/internal/seq"
	"github.com/fiedlerdb/fiedler/internal/table"
	"github.com/fiedlerdb/fiedler/jobs"
	"github.com/fiedlerdb/fiedler/jobs/spec"
)

// memoryTable is a [jobs.Source] whose key is a whole number. Jobs on it prepare
// columns as they do on an imported file, with no database.
type memoryTable struct {
	schema table.Schema
	rows   *table.Batch
}

// newMemoryTable types the columns of clean records, in which an empty cell is
// NULL. keys has one for each record; nil numbers them from 0.
func newMemoryTable(names []string, records [][]string, keys []int) *memoryTable {
	t := &memoryTable{rows: &table.Batch{Rows: len(records)}}
	t.schema.Rows = int64(len(records))
	if keys == nil {
		keys = seq.UpTo[int](len(records))
	}
	for _, key := range keys {
		t.rows.Keys.Append(encodeKey(key))
	}
	for j, name := range names {
		for _, c := range columnTypes {
			if values, ok := readColumn(records, j, c.Kind); ok {
				c.Name = name
				t.schema.Columns, t.rows.Columns = append(t.schema.Columns, c), append(t.rows.Columns, values)
				break
			}
		}
	}
	t.schema.Columns = append(t.schema.Columns, table.Column{Name: table.RowNumber, Kind: table.Integer, Type: "bigint"})
	t.schema.Bytes = t.rows.Size()
	return t
}

// columnTypes are tried in turn.
var columnTypes = []table.Column{
	{Kind: table.Integer, Type: "bigint"},
	{Kind: table.Number, Type: "double precision"},
	{Kind: table.Boolean, Type: "boolean"},
	{Kind: table.Time, Type: "timestamp with time zone"},
	{Kind: table.Vector, Type: "double precision[]"},
	{Kind: table.Text, Type: "text"},
}

// readColumn reports whether every cell of a column is of that kind.
func readColumn(records [][]string, column int, kind table.Kind) (v table.Values, ok bool) {
	v.Null = make([]bool, len(records))
	for i, record := range records {
		cell := record[column]
		switch v.Null[i], ok = cell == "", true; kind {
		case table.Text:
			v.Blobs.Append([]byte(cell))
		case table.Vector:
			var vector []float64
			vector, ok = literal.Array(nil, cell, nil)
			ok = ok && strings.HasPrefix(cell, "[")
			v.Vectors.Append(vector...)
		case table.Time:
			var moment literal.Moment
			moment, ok = literal.Time(cell)
			v.Numbers = append(v.Numbers, float64(moment.Unix()))
		case table.Boolean:
			var set bool
			set, ok = literal.Bool(cell)
			v.Numbers = append(v.Numbers, map[bool]float64{true: 1}[set])
		default:
			var x float64
			x, ok = literal.Number(cell)
			code := len(cell) > 1 && cell[0] == '0' && cell[1] != '.' // As 007 is.
			ok = ok && !code && (kind == table.Number || x == math.Trunc(x))
			v.Numbers = append(v.Numbers, x)
		}
		if !ok && cell != "" {
			return v, false
		}
	}
	if !slices.Contains(v.Null, true) {
		v.Null = nil
	}
	return v, true
}

func encodeKey(key int) []byte { return binary.BigEndian.AppendUint64(nil, uint64(key)) }
func decodeKey(key []byte) int { return int(binary.BigEndian.Uint64(key)) }

func (t *memoryTable) Schema() table.Schema                     { return t.schema }
func (t *memoryTable) CheckKey(context.Context, []string) error { return nil }

func (t *memoryTable) project(names ...string) *table.Batch {
	all := table.Names(t.schema.Columns)
	return t.rows.Project(seq.Map(names, func(name string) int { return slices.Index(all, name) }))
}

func (t *memoryTable) Scan(_ context.Context, scan jobs.Scan, yield func(*table.Batch) error) error {
	const batchRows, batchBytes = 16384, 4 << 20 // About what comes from Postgres at a time.
	all := t.project(scan.Columns...)
	for rows := range slices.Chunk(seq.UpTo[int](all.Rows), min(batchRows, 1+batchBytes*all.Rows/int(1+all.Size()))) {
		if err := yield(all.Take(rows)); err != nil {
			return err
		}
	}
	return nil
}

func (t *memoryTable) KeyTexts(_ context.Context, _ []string, keys table.Blobs) (texts []string, err error) {
	for i := range keys.Ends {
		texts = append(texts, strconv.Itoa(decodeKey(keys.At(i))))
	}
	return texts, nil
}

// Nodes takes unweighted edges between nodes that are numbered from 0, with none left out.
func (t *memoryTable) Nodes(_ context.Context, from, to, _ string, _ bool, yield func(*table.Batch) error) (keys table.Blobs, err error) {
	edges := t.project(from, to)
	ends := slices.Concat(edges.Columns[0].Numbers, edges.Columns[1].Numbers)
	if len(ends) == 0 {
		return keys, fmt.Errorf("the nodes in %s and %s are not numbers", from, to)
	}
	for node := range int(slices.Max(ends)) + 1 {
		keys.Append(encodeKey(node))
	}
	return keys, yield(edges)
}

// memoryVersion is what a cluster job on a memoryTable gave.
type memoryVersion struct {
	*jobs.ClusterOutcome
	options    spec.ClusterOptions
	labels     map[int]int32 // Cluster ids, by key.
	confidence map[int]float32
}

// cluster runs a job, as a refit of current unless that is nil.
func (t *memoryTable) cluster(ctx context.Context, options spec.ClusterOptions, current *memoryVersion) (*memoryVersion, error) {
	sink := &memorySink{memoryTable: t}
	job := jobs.ClusterJob{Source: t, Sink: sink, Options: options}
	if current != nil {
		job.Current, job.NextID = &jobs.Version{Model: current.Model, Options: current.options}, current.NextID
		sink.current = current.labels
	}
	outcome, err := jobs.Cluster(ctx, job)
	return &memoryVersion{outcome, options, sink.written, sink.confidence}, err
}

// memorySink is a [jobs.Sink], and its only [jobs.Part].
type memorySink struct {
	*memoryTable
	current, written map[int]int32
	confidence       map[int]float32
	tallies          [][]byte
}

func (s *memorySink) Begin(context.Context, []table.Column, bool) error {
	s.written, s.confidence, s.tallies = map[int]int32{}, map[int]float32{}, nil
	return nil
}

func (s *memorySink) Next(context.Context) (jobs.Part, error) {
	if s.tallies != nil {
		return nil, nil
	}
	return s, nil
}

func (s *memorySink) Write(_ context.Context, labels *jobs.Labels) error {
	for i, id := range labels.Cluster {
		key := decodeKey(labels.Keys.At(i))
		s.written[key], s.confidence[key] = id, labels.Confidence[i]
	}
	return nil
}

func (s *memorySink) Commit(_ context.Context, tally []byte) error {
	s.tallies = [][]byte{tally}
	return nil
}

func (s *memorySink) Close()                                   {}
func (s *memorySink) Finish(context.Context) ([][]byte, error) { return s.tallies, nil }

func (s *memorySink) CurrentLabels(_ context.Context, keys table.Blobs) (ids []int32, err error) {
	for i := range keys.Ends {
		ids = append(ids, s.current[decodeKey(keys.At(i))])
	}
	return ids, nil
}

func (s *memorySink) Moves(context.Context) (moves []jobs.Move, err error) {
	counts := map[[2]int32]int64{}
	for key, id := range s.written {
		counts[[2]int32{s.current[key], id}]++
	}
	for key, id := range s.current {
		if _, stayed := s.written[key]; !stayed {
			counts[[2]int32{id, 0}]++
		}
	}
	for ids, rows := range counts {
		moves = append(moves, jobs.Move{From: ids[0], To: ids[1], Rows: rows})
	}
	return moves, nil
}
