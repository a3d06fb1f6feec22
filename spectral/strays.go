package spectral

import (
	"bytes"
	"context"
	"encoding/gob"
	"math"
	"slices"

	"github.com/fiedlerdb/fiedler/internal/parallel"
	"github.com/fiedlerdb/fiedler/spectral/internal/cut"
	"github.com/fiedlerdb/fiedler/spectral/internal/graph"
	"github.com/fiedlerdb/fiedler/spectral/internal/neighbors"
)

const (
	strayRemoteness = 1.25 // From here a row is a stray.
	// groupRemoteness is what every row of a group has at least. The tail of a
	// cluster is no group, since it reaches all the way in.
	groupRemoteness = 1.6
	largestGroup    = 200 // Rows of one group that go into the graph.
	mostStrays      = 4000
	strayValues     = 1_000_000
)

// Strays gathers, in bounded memory, rows far from everything that a model was
// fitted on, so that a small group which the sample missed is still found.
// Its zero value is ready to use. It is not safe for concurrent use.
type Strays struct {
	picker  *Picker
	rows    []stray   // By slot.
	grouped strayRows // Set by Grouped.
}

type stray struct {
	Values     []float64
	Copies     float64
	Label      int
	Remoteness float32
}

// Add keeps the far rows of a classified batch.
func (s *Strays) Add(rows Rows, a Assignments) {
	_, columns := rows.Dims()
	var buf []float64
	for i, remoteness := range a.Remoteness {
		if remoteness > strayRemoteness {
			buf = slices.Grow(buf[:0], columns)[:columns]
			s.add(stray{rows.Row(i, buf), 1, a.Labels[i], remoteness}, columns)
		}
	}
}

func (s *Strays) add(row stray, columns int) {
	if s.picker == nil {
		s.picker = NewPicker(max(largestGroup, min(mostStrays, strayValues/max(1, columns))))
	}
	if slot := s.picker.add(hashRow(row.Values), row.Copies); slot >= 0 {
		row.Values = slices.Clone(row.Values)
		if slot == len(s.rows) {
			s.rows = append(s.rows, row)
		}
		s.rows[slot] = row
	}
}

// Merge adds what another part of the source gathered.
func (s *Strays) Merge(other *Strays) { s.addAll(other.picked()) }

func (s *Strays) addAll(rows strayRows) {
	_, columns := rows.Dims()
	for _, row := range rows {
		s.add(row, columns)
	}
}

func (s *Strays) picked() (rows strayRows) {
	if s.picker == nil {
		return nil
	}
	slots, copies := s.picker.Picked()
	for i, slot := range slots {
		rows = append(rows, s.rows[slot])
		rows[i].Copies = copies[i]
	}
	return rows
}

// Grouped reports whether the strays hold a group that the model's sample
// missed. If so, fit once more with Sample.Strays set, and label again.
func (s *Strays) Grouped(ctx context.Context, m *Model) (found bool, err error) {
	defer parallel.Recover(&err)
	if s.grouped = nil; m.centers {
		return false, nil
	}
	groups, err := s.groups(ctx, m, math.Inf(1))
	for _, group := range groups {
		for i, taken := 0, 0.0; i < len(group) && taken < largestGroup; i++ {
			s.grouped, taken = append(s.grouped, group[i]), taken+group[i].Copies
		}
	}
	return len(s.grouped) > 0, err
}

// groups finds the strays that lie together, and are no cluster's tail or else have at least so many rows.
func (s *Strays) groups(ctx context.Context, m *Model, many float64) (groups []strayRows, err error) {
	rows := s.picked()
	if float64(len(rows)) < many && !slices.ContainsFunc(rows, func(r stray) bool { return r.Remoteness >= groupRemoteness }) {
		return nil, nil
	}
	group, count, err := rows.link(ctx, m)
	if err != nil {
		return nil, err
	}
	linked, sizes, tail := make([]strayRows, count), make([]float64, count), make([]bool, count)
	for i, row := range rows {
		g := group[i]
		linked[g], sizes[g], tail[g] = append(linked[g], row), sizes[g]+row.Copies, tail[g] || row.Remoteness < groupRemoteness
	}
	for g, size := range sizes {
		if size >= cut.LeastGroup && (!tail[g] || size >= many) {
			groups = append(groups, linked[g])
		}
	}
	return groups, nil
}

// link groups strays that are nearer to each other than to the model's rows.
func (rows strayRows) link(ctx context.Context, m *Model) (group []int32, count int, err error) {
	index, err := neighbors.Build(ctx, scaled(rows, m.scales), neighbors.Config{Metric: m.metric()})
	if err != nil {
		return nil, 0, err
	}
	lists, err := index.Self(ctx, fewNeighbors)
	if err != nil {
		return nil, 0, err
	}
	reach := func(i int32) float64 { return 0.7 * float64(rows[i].Remoteness) * m.limits[rows[i].Label-1] }
	var edges []graph.Edge
	for at, j := range lists.Index {
		if i := int32(at / lists.K); lists.Distance[at] < min(reach(i), reach(j)) {
			edges = append(edges, graph.Edge{From: i, To: j, Weight: 1})
		}
	}
	group, count = graph.FromEdges(len(rows), edges).Components()
	return group, count, nil
}

// MarshalBinary encodes the strays, to pass them between the workers of one job.
func (s *Strays) MarshalBinary() ([]byte, error) {
	var data bytes.Buffer
	err := gob.NewEncoder(&data).Encode(s.picked())
	return data.Bytes(), err
}

// UnmarshalBinary decodes what [Strays.MarshalBinary] wrote.
func (s *Strays) UnmarshalBinary(data []byte) error {
	var rows strayRows
	if err := gob.NewDecoder(bytes.NewReader(data)).Decode(&rows); err != nil {
		return err
	}
	*s = Strays{}
	s.addAll(rows)
	return nil
}

type strayRows []stray

func (rows strayRows) Dims() (n, columns int) {
	if len(rows) == 0 || slices.ContainsFunc(rows, func(r stray) bool { return len(r.Values) != len(rows[0].Values) }) {
		return len(rows), 0
	}
	return len(rows), len(rows[0].Values)
}

func (rows strayRows) Row(i int, _ []float64) []float64 { return rows[i].Values }

// joinedRows are the first n rows and then some strays.
type joinedRows struct {
	Rows
	n      int
	strays strayRows
}

func (j joinedRows) Dims() (rows, columns int) {
	_, columns = j.Rows.Dims()
	return j.n + len(j.strays), columns
}

func (j joinedRows) Row(i int, buf []float64) []float64 {
	if i < j.n {
		return j.Rows.Row(i, buf)
	}
	return j.strays[i-j.n].Values
}
