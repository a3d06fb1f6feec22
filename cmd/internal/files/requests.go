package files

import (
	"slices"

	"github.com/fiedlerdb/fiedler/internal/feature"
	"github.com/fiedlerdb/fiedler/internal/table"
	"github.com/fiedlerdb/fiedler/jobs"
	"github.com/fiedlerdb/fiedler/jobs/spec"
	"github.com/fiedlerdb/fiedler/spectral"
)

// use is what a job does with a column.
type use int

const (
	used use = iota
	unused
	asKey
)

// request is what the job asks of a column.
type request struct {
	use              use
	graph            bool
	wanted           class
	forced, expected bool // --types or the model wants that class.
	wantsFractions   bool
	wantsClock       bool
	verbatim         bool // Its texts are compared letter by letter.
}

// markLetters marks the texts that the distance compares letter by letter. A
// lone column is one of those even if its letters are all digits.
func (f *File) markLetters(typings []*typing) {
	distance := f.options.Distance
	if distance != spectral.Edit && distance != spectral.Hamming {
		return
	}
	inUse := slices.DeleteFunc(slices.Clone(typings), func(t *typing) bool { return t.use != used || t.isID() || t.forced })
	for _, t := range inUse {
		t.verbatim = len(inUse) == 1 || distance == spectral.Edit && t.digitsOnly == 0
	}
}

// What the cells of a model's column, and of one that --types names, must be. Any other is text.
var (
	classOfKind = map[table.Kind]class{
		table.Integer: classNumber, table.Number: classNumber, table.Boolean: classBoolean, table.Time: classDate, table.Vector: classArray,
	}
	classOfType = map[feature.Type]class{
		feature.Number: classNumber, feature.Date: classDate, feature.Array: classArray, feature.Embedding: classArray,
	}
)

func (f *File) request(name string) (r request) {
	o := &f.options
	r.graph = !o.hasRows()
	if i := slices.IndexFunc(o.Expect, func(c table.Column) bool { return c.Name == name }); i >= 0 {
		r.wanted, r.expected, r.wantsFractions = classOfKind[o.Expect[i].Kind], true, o.Expect[i].Kind == table.Number
		r.wantsClock = o.Expect[i].Clock()
		return r
	}
	if t, ok := feature.TypeNamed(o.Types[name]); ok {
		r.wanted, r.forced, r.verbatim = classOfType[t], true, t == feature.Text
		return r
	}
	switch {
	case slices.Contains(o.Key, name):
		r.use = asKey
	case o.Expect != nil, slices.Contains(o.Exclude, name), len(o.Columns) > 0 && !slices.Contains(o.Columns, name):
		r.use = unused
	}
	return r
}

// markNodes marks the columns that name a graph's nodes as keys, so that any
// text in them is a name.
func (f *File) markNodes(typings []*typing) {
	inUse := slices.DeleteFunc(slices.Clone(typings), func(t *typing) bool { return t.use == unused })
	switch f.options.Input {
	case spec.InputMatrix:
		if len(inUse) > f.rows && len(f.options.Key) == 0 {
			inUse[0].use = asKey
		}
	case spec.InputEdges:
		edge := f.options.Columns
		if len(edge) == 0 {
			edge = edgeColumns(inUse)
		}
		for _, t := range inUse {
			switch place := slices.Index(edge, t.Name); {
			case place < 0:
				t.use = unused
			case place < 2:
				t.use = asKey
			}
		}
	}
}

// edgeColumns names the source, the target and any weight as the job will
// choose them, or none if it will refuse to.
func edgeColumns(typings []*typing) []string {
	columns := make([]table.Column, len(typings))
	for i, t := range typings {
		columns[i] = table.Column{Name: t.Name, Kind: table.Text}
		if 2*t.classes[classNumber].count > t.values {
			columns[i].Kind = table.Number
		} else if t.values > 0 && t.classes[classDate].count == t.values {
			columns[i].Kind = table.Time
		}
	}
	chosen, _ := jobs.EdgeColumns(table.Schema{}, columns)
	return table.Names(chosen)
}
