package files

import (
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/fiedlerdb/fiedler/jobs"
	"github.com/fiedlerdb/fiedler/jobs/features"
	"github.com/fiedlerdb/fiedler/jobs/table"
	"github.com/fiedlerdb/fiedler/spectral"
	"github.com/fiedlerdb/fiedler/storage"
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
	verbatim         bool // Its texts are compared letter by letter.
}

// indexName names the index that pandas and R write under an empty name.
const indexName = "row_id"

// nameColumns sets f.columns, leaving out those with neither a name nor a cell.
func (f *File) nameColumns(tallies []tally) []*typing {
	var names []string
	for at, t := range tallies {
		name := ""
		if at < len(f.layout.names) {
			name = strings.Join(strings.Fields(normalize(f.layout.names[at])), " ")
		}
		if at == 0 && name == "" && len(f.layout.names) > 1 && t.values > 0 && t.digitsOnly == t.values && f.options.Input != jobs.InputMatrix {
			name = indexName
		}
		if name != "" || t.values > 0 || t.spelled > spelledEmpty {
			names = append(names, name)
			f.columns = append(f.columns, column{at: at, spellings: spelledAny, missing: f.options.missing})
		}
	}
	stored := storage.ColumnNames(names)
	for i, name := range names {
		if name != "" && stored[i] != name && f.options.Input != jobs.InputMatrix {
			f.notice("column %d is named %q, since its own name is taken or too long", f.columns[i].at+1, stored[i])
		}
	}
	f.matchPlaces(stored)
	f.matchNames(stored)
	typings := make([]*typing, len(f.columns))
	for i := range f.columns {
		c := &f.columns[i]
		c.Name = stored[i]
		typings[i] = &typing{column: c, tally: &tallies[c.at], request: f.request(c.Name)}
		c.lenient = typings[i].forced
	}
	f.markNodes(typings)
	f.markLetters(typings)
	return typings
}

// matchPlaces names the columns by their order, where the file or the one that
// the model was fitted on has no header. They must be as many as that one had,
// or as many as the model uses.
func (f *File) matchPlaces(names []string) {
	used := table.Names(f.options.Expect)
	named := func(name string) bool { return !madeUpName.MatchString(name) }
	if len(used) == 0 || slices.ContainsFunc(used, named) == (f.layout.names != nil) || slices.Contains(names, used[0]) {
		return
	}
	all := f.options.Fitted
	for _, wanted := range [][]string{all, slices.DeleteFunc(slices.Clone(all), func(name string) bool { return !slices.Contains(used, name) })} {
		if len(wanted) == len(names) {
			copy(names, wanted)
			f.notice("with no names to match, the columns are taken in the model's order: %.200s", strings.Join(wanted, ", "))
			return
		}
	}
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

// matchNames gives a name that the model or an option uses to the column that
// spells it another way, as "Body Mass" does body_mass.
func (f *File) matchNames(names []string) {
	o := &f.options
	wanted := slices.Concat(o.Key, o.Columns, o.Exclude, slices.Sorted(maps.Keys(o.Types)))
	for _, c := range o.Expect {
		wanted = append(wanted, c.Name)
	}
	present, spare := map[string]bool{}, map[string][]int{}
	for i, name := range names {
		if present[name] = true; !slices.Contains(wanted, name) {
			spare[letters(name)] = append(spare[letters(name)], i)
		}
	}
	for _, name := range wanted {
		if key := letters(name); !present[name] && key != "" && len(spare[key]) == 1 {
			names[spare[key][0]], present[name] = name, true
			delete(spare, key)
		}
	}
}

func letters(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return r
		}
		return -1
	}, fold(name))
}

var (
	classOfKind = map[table.Kind]class{
		table.Integer: classNumber, table.Number: classNumber, table.Boolean: classBoolean, table.Time: classDate,
		table.Vector: classArray, table.Text: classText, table.Bytes: classText, table.Other: classText,
	}
	classOfType = map[features.Type]class{
		features.Number: classNumber, features.Date: classDate, features.Array: classArray, features.Embedding: classArray,
		features.Color: classText, features.Text: classText, features.Set: classText, features.Image: classText,
		features.Category: classText,
	}
)

func (f *File) request(name string) (r request) {
	o := &f.options
	r.graph = o.Input == jobs.InputEdges || o.Input == jobs.InputMatrix
	if i := slices.IndexFunc(o.Expect, func(c table.Column) bool { return c.Name == name }); i >= 0 {
		r.wanted, r.expected, r.wantsFractions = classOfKind[o.Expect[i].Kind], true, o.Expect[i].Kind == table.Number
		return r
	}
	if t, ok := features.TypeNamed(o.Types[name]); ok {
		r.wanted, r.forced, r.verbatim = classOfType[t], true, t == features.Text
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
	case jobs.InputMatrix:
		if len(inUse) > f.rows && len(f.options.Key) == 0 {
			inUse[0].use = asKey
		}
	case jobs.InputEdges:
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
